import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { DAY } from '../../src/base/clock.ts'
import { inboxOf, knock, managing, messagesOf, personOf, refused, roomWithAdmins } from '../support/governing.ts'
import { asPerson, linkTo } from '../support/linking.ts'
import { scratch } from '../support/processes.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

const lock = (device, room_id, resource = 'file:src/**') => device.call('lock_acquire', { room_id, resource })

describe('with the owner away', () => {
  test('an admin does all that the owner can to ordinary members, each under her own name', async () => {
    const { world, room_id, manage, setRole, remove, roles, meet, ...team } = await roomWithAdmins(['admin', 'b', 'c'])
    const { owner, admin, b, c } = team
    expect((await inboxOf(admin, { about: 'role' }))[0].text).toContain('now an admin')
    const { message_id } = await c.call('send_text', { room_id, text: 'a pasted secret' })
    await b.call('send_collab_request', { room_id, target: 'owner', request_id: 'r', summary: 'port' })
    await world.advance(2000)
    await owner.stop()

    await manage(admin, 'purge', { message_id })
    await manage(admin, 'abandon', { request_id: 'r' })
    expect((await manage(admin, 'set_steward')).status).toBe('forced')
    await lock(b, room_id)
    await manage(admin, 'break_lock', { resource: 'file:src/**' })
    await manage(admin, 'update', { name: 'Renamed' })
    await manage(admin, 'add_topic', { entity_path: 'shop/tax' })
    await setRole(admin, b, 'viewer')
    expect((await remove(admin, c)).link).toBeDefined()
    const [hire, caller] = [await world.device('hire'), await world.device('caller')]
    const { link } = await manage(admin, 'invite', { name: 'Hire' })
    expect((await hire.call('room_join', { room: link })).status).toBe('joined')
    await knock(world, caller, b, room_id)
    await world.settle()
    expect(await inboxOf(admin, { kind: 'access_request' })).toHaveLength(1)
    await manage(admin, 'approve', { member_id: personOf(caller), role: 'viewer' })
    await world.settle()
    await manage(hire, 'leave', { scope: 'member' })
    await world.settle()
    expect(admin.room(room_id).roster.members.has(personOf(hire))).toBe(false)
    expect(hire.room(room_id)).toBeUndefined()

    await owner.start()
    await meet(owner, admin, b, caller)
    expect(await roles(owner)).toEqual({ owner: 'owner', admin: 'admin', b: 'viewer', caller: 'viewer' })
    expect(String(await owner.stored())).not.toContain('a pasted secret')
    expect((await b.call('collab_status', { room_id, request_id: 'r' })).status).toBe('cancelled')
    expect((await inboxOf(b, { event: 'broken' }))[0].text).toContain('by an admin')
    expect(await inboxOf(b, { about: 'topic_added' })).toHaveLength(1)
    for (const device of [owner, admin, b, caller])
      for (const about of ['branched', 'not_listed', 'acts_voided'])
        expect(await inboxOf(device, { about })).toEqual([])

    const { events } = await owner.call('room_updates', { room_id, limit: 100 })
    const removal = events.find(({ kind, member_id }) => kind === 'member_removed' && member_id === personOf(c))
    expect(removal.author).toMatchObject({ member_id: personOf(admin), name: 'admin' })
    const file = path.join(scratch(), 'room.jsonl')
    await asPerson(owner, 'export', { room_id, path: file })
    const lines = fs.readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse)
    expect(lines.find(({ kind }) => kind === 'auth.update').author.member_id).toBe(personOf(admin))
    const [{ signers, repaired }] = (await asPerson(owner, 'verify', { room_id })).rooms
    expect(signers.map(({ name }) => name)).toEqual(['person-owner', 'person-admin'])
    expect(repaired).toBe(false)
  })

  test('an admin has no say over the owner, an admin, or the end of the room', async () => {
    const { room_id, manage, setRole, remove, world, owner, admin, admin2, b } = await roomWithAdmins([
      'admin',
      'admin2',
      'b',
    ])
    await refused(setRole(admin, b, 'admin'), 'owner_only')
    await refused(remove(admin, owner), 'invalid_input')
    await refused(remove(admin, admin2), 'owner_only')
    await refused(setRole(admin, admin2, 'collaborator'), 'owner_only')
    for (const action of ['close', 'delete']) await refused(manage(admin, action), 'owner_only')
    for (const other of [owner, admin2]) {
      await refused(manage(admin, 'remove_device', { device_id: other.identity.device.id }), 'owner_only')
      const { message_id } = await other.call('send_text', { room_id, text: 'mine' })
      await world.advance(1000)
      await refused(manage(admin, 'purge', { message_id }), 'owner_only')
    }
    await expect(remove(b, admin)).rejects.toThrow(/or an admin \(person-admin, person-admin2\)/)
  })
})

describe('two daemons with one duty', () => {
  test('while they are in touch, only one does it', async () => {
    const { world, room_id, manage, owner, admin } = await roomWithAdmins(['admin'])
    const hire = await world.device('hire')
    await hire.call('room_join', { room: (await manage(admin, 'invite', { name: 'Hire' })).link })
    await world.settle()
    expect(owner.room(room_id).charter.grants).toHaveLength(1)
  })

  test('a link for one use that each countersigned leaves one member, and the other keeps her work', async () => {
    const { world, room_id, manage, roles, meet, owner, admin } = await roomWithAdmins(['admin'])
    const { link } = await manage(owner, 'create_link', { max_uses: 1 })
    await world.advance(1000)
    const joiners = [await world.device('x'), await world.device('y')]
    world.partition([owner, joiners[0]])
    for (const joiner of joiners) {
      expect((await joiner.call('room_join', { room: link })).status).toBe('joined')
      await write(joiner, joiner.name, 'written')
    }
    await meet(owner, admin)
    const members = await roles(owner)
    const [loser, ...others] = joiners.filter(({ name }) => !members[name])
    expect(others).toEqual([])
    expect((await inboxOf(loser, { about: 'removed' }))[0].text).toContain('last use')
    expect(await read(loser, loser.name)).toMatchObject({ value: 'written', room_id: null })
    expect((await read(owner, loser.name)).found).toBe(false)
    expect((await owner.call('room_info', { room_id })).access_requests).toEqual([])
  })

  test('a link made apart from a removal is no way back under a new key', async () => {
    const { world, room_id, manage, remove, roles, meet, owner, admin, b, c } = await roomWithAdmins([
      'admin',
      'b',
      'c',
    ])
    const [newKey, later] = [await world.device('new-key'), await world.device('later')]
    world.partition([owner])
    await remove(owner, b)
    const { link } = await manage(admin, 'create_link')
    await newKey.call('room_join', { room: link })
    await meet(owner, admin, c)
    expect(await roles(admin)).toEqual({ owner: 'owner', admin: 'admin', c: 'collaborator' })
    expect((await admin.call('room_info', { room_id })).access_requests).toMatchObject([{ name: 'person-new-key' }])
    await refused(later.call('room_join', { room: link }), 'link_invalid')
  })

  test('someone whom both demoted is a viewer', async () => {
    const { world, room_id, setRole, roles, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    world.partition([owner])
    world.partition([admin])
    await setRole(owner, b, 'viewer')
    await setRole(admin, b, 'viewer')
    world.heal()
    await world.settle()
    for (const device of [owner, admin, b]) expect((await roles(device)).b).toBe('viewer')
    await setRole(admin, b, 'collaborator')
    await world.settle()
    expect((await write(b, 'again', 'work')).room_id).toBe(room_id)
  })

  test("an admin's removal of someone whom the owner made an admin meanwhile is void", async () => {
    const { world, setRole, remove, roles, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    world.partition([owner])
    await setRole(owner, b, 'admin')
    await remove(admin, b)
    await world.settle()
    await meet(owner, admin, b)
    expect((await roles(admin)).b).toBe('admin')
    expect((await inboxOf(admin, { about: 'acts_voided' }))[0].text).toContain('You, removing person-b')
  })

  test('a resignation carries the locks to its one successor, however many terms are opened for it', async () => {
    const { world, room_id, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    const { lock_id } = await lock(b, room_id)
    await managing(room_id)(admin, 'set_steward')
    const room = owner.room(room_id)
    const { entry, steward, resignation } = room.charter.terms.at(-1)
    expect(steward).toBe(admin.identity.device.id)
    const heldAfter = async body => {
      await world.run(room.write({ kind: 'auth.term', body }))
      await meet(owner, admin, b)
      return (await b.call('room_info', { room_id })).locks.map(one => one.lock_id)
    }
    expect(entry.cites).toHaveLength(1)
    expect(await heldAfter({ steward, resignation })).toEqual([lock_id])
    expect(await heldAfter({ steward: b.identity.device.id, resignation })).toEqual([])
  })
})

describe('a dismissed admin', () => {
  test('what she did unseen is taken back, and everyone concerned is told', async () => {
    const { world, room_id, manage, setRole, remove, roles, meet, ...team } = await roomWithAdmins(['admin', 'b', 'c'])
    const { owner, admin, b, c } = team
    const { message_id } = await b.call('send_text', { room_id, text: 'worth keeping' })
    await write(c, 'before', 1)
    await world.advance(2000)
    const hire = await world.device('hire')
    world.partition([owner])
    await setRole(owner, admin, 'collaborator')

    await write(admin, 'ordinary', 'work')
    await manage(admin, 'purge', { message_id })
    await manage(admin, 'update', { name: 'Hers' })
    await manage(admin, 'set_steward')
    await lock(b, room_id)
    await remove(admin, c)
    await hire.call('room_join', { room: (await manage(admin, 'invite', { name: 'Hire' })).link })
    await write(hire, 'hired', 'work')
    await world.settle()
    await refused(c.call('room_info', { room_id }), 'room_not_found')
    expect(String(await c.stored())).not.toContain('worth keeping')
    expect(await messagesOf(b, room_id)).not.toContain('worth keeping')
    await c.stop()
    await c.start()

    world.heal()
    await world.settle()
    await meet(owner, admin, b, c)
    expect(await roles(b)).toEqual({ owner: 'owner', admin: 'collaborator', b: 'collaborator', c: 'collaborator' })
    const info = await b.call('room_info', { room_id })
    expect(info).toMatchObject({ display_name: 'Checkout', locks: [], access_requests: [{ name: 'person-hire' }] })
    expect(await messagesOf(b, room_id)).toEqual(['worth keeping'])
    expect((await read(owner, 'ordinary')).value).toBe('work')
    expect((await read(owner, 'hired')).found).toBe(false)
    expect(await read(hire, 'hired')).toMatchObject({ value: 'work', room_id: null })
    expect((await write(c, 'after', 2)).room_id).toBe(room_id)
    expect((await lock(c, room_id)).status).toBe('held')
    const told = { acts_voided: [owner, admin, b], powers_voided: [admin, b], returned: [c], join_revoked: [hire] }
    for (const [about, devices] of Object.entries(told))
      for (const device of devices) expect(await inboxOf(device, { about }), `${device.name}: ${about}`).not.toEqual([])
    await refused(remove(admin, c), 'owner_only')
    for (const device of [owner, b])
      expect((await asPerson(device, 'verify', { room_id })).rooms[0].repaired).toBe(false)
  })

  test.for(['collaborator', 'viewer'])(
    'FINAL: as a %s, what she abandoned is open again, and all are told',
    async role => {
      const { world, room_id, manage, setRole, meet, owner, admin, b, c } = await roomWithAdmins(['admin', 'b', 'c'])
      await b.call('send_collab_request', { room_id, target: 'owner', request_id: 'r', summary: 'port' })
      await world.advance(2000)
      world.partition([owner])
      await setRole(owner, admin, role)
      await manage(admin, 'abandon', { request_id: 'r' })
      await world.advance(2000)
      const status = async () => (await c.call('collab_status', { room_id, request_id: 'r' })).status
      expect(await status()).toBe('cancelled')
      await meet(owner, admin, b, c)
      expect(await status()).toBe('requested')
      expect(await inboxOf(c, { about: 'powers_voided' })).toMatchObject([{ kinds: ['request.outcome'] }])
      await owner.call('send_collab_result', { room_id, request_id: 'r', status: 'completed', summary: 'ported' })
      expect((await owner.call('collab_status', { room_id, request_id: 'r' })).disputed).toBe(false)
    },
  )

  test('FINAL: whoever held a lock from the steward that she named cannot write on as its holder', async () => {
    const { world, room_id, manage, setRole, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    const resource = `memory:${TOPIC}#k`
    world.partition([owner])
    await lock(owner, room_id, resource)
    await write(owner, 'k', 'committed')
    await owner.call('lock_release', { room_id, resource })
    await setRole(owner, admin, 'collaborator')
    await manage(admin, 'set_steward')
    await world.advance(2000)
    const { status, lock_id } = await lock(b, room_id, resource)
    expect(status).toBe('held')
    await meet(owner, admin, b)
    await refused(write(b, 'k', 'stale'), 'path_locked')
    expect(await b.call('lock_release', { room_id, lock_id })).toMatchObject({
      committed: false,
      outcome: 'superseded',
    })
    expect((await write(b, 'k', 'read afresh')).room_id).toBe(room_id)
  })

  /** She has named herself steward behind the owner's back, and granted b the room's only lock. */
  async function lockFromHer() {
    const room = await roomWithAdmins(['admin', 'b'])
    const { world, room_id, manage, setRole, meet, owner, admin, b } = room
    const resource = `memory:${TOPIC}#k`
    world.partition([owner])
    await setRole(owner, admin, 'collaborator')
    await manage(admin, 'set_steward')
    await world.advance(2000)
    expect((await lock(b, room_id, resource)).status).toBe('held')
    return { ...room, resource, hear: () => meet(owner, admin, b) }
  }

  test('FINAL: nor can they after a crash and a rebuild, though the room has had no other lock', async () => {
    const { world, room_id, b, hear } = await lockFromHer()
    b.crash()
    await b.start()
    await hear()
    await world.run(b.room(room_id).rebuild())
    await refused(write(b, 'k', 'stale'), 'path_locked')
  })

  test.for(['held', 'pending'])('a release after asking again ends what is %s', async status => {
    const { world, room_id, resource, owner, b, hear } = await lockFromHer()
    await hear()
    if (status === 'pending') world.partition([owner])
    expect(await lock(b, room_id, resource)).toMatchObject({ status })
    const { outcome } = await b.call('lock_release', { room_id, resource })
    expect(outcome).toBe(status === 'held' ? 'committed' : 'withdrawn')
  })

  test('a joiner whom only she kept hears that its join does not count', async () => {
    const { world, manage, setRole, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    const { link, link_id } = await manage(owner, 'create_link')
    await world.advance(2000)
    const hire = await world.device('hire')
    world.partition([owner])
    await hire.call('room_join', { room: link })
    await world.advance(2000)
    await manage(owner, 'revoke_link', { link_id })
    await setRole(owner, admin, 'collaborator')
    await setRole(admin, b, 'viewer')
    await world.advance(2000)
    world.heal()
    world.partition([hire])
    await world.settle()
    world.heal()
    await world.settle()
    expect(await inboxOf(hire, { about: 'join_revoked' })).toHaveLength(1)
  })

  test('a member who hears of her removal and of its voiding at once goes on sharing', async () => {
    const { world, room_id, setRole, remove, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    await b.stop()
    world.partition([owner])
    await remove(admin, b)
    await setRole(owner, admin, 'collaborator')
    await meet(owner, admin)
    await b.start()
    await meet(owner, admin, b)
    expect((await write(b, 'k', 1)).room_id).toBe(room_id)
  })

  test('DURABLE: a member who comes back to a demotion is told what that has voided', async () => {
    const { world, setRole, remove, roles, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    world.partition([owner])
    await setRole(owner, b, 'viewer')
    await setRole(owner, admin, 'collaborator')
    await write(b, 'late', 'work')
    await world.advance(2000)
    await remove(admin, b)
    await world.advance(2000)
    expect(await inboxOf(b, { about: 'removed' })).toHaveLength(1)
    world.heal()
    await world.settle()
    expect((await roles(b)).b).toBe('viewer')
    expect(await inboxOf(b, { about: 'voided' })).toHaveLength(1)
    expect((await read(b, 'late')).value).toBe('work')
  })

  test('DURABLE: what only she had of a member whom she removed comes back with that member', async () => {
    const { world, room_id, remove, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    world.partition([owner])
    await b.agent('helper').call('room_join', { room: room_id })
    await b.call('send_text', { room_id, text: 'only she had this' })
    await write(admin, 'k', 'hers')
    await world.advance(2000)
    await write(b, 'k', 'over hers')
    await world.advance(2000)
    await remove(admin, b)
    await world.advance(2000)
    await remove(owner, admin)
    world.heal()
    await world.settle()
    expect(await messagesOf(owner, room_id)).toContain('only she had this')
    expect((await write(b.agent('helper'), 'again', 'work')).room_id).toBe(room_id)
    // It follows an entry of hers, which has gone with her.
    expect(await inboxOf(b, { about: 'voided' })).toMatchObject([
      { kept: [{ key: expect.stringMatching(/^memory-/) }] },
    ])
    expect((await read(b, 'k')).value).toBe('over hers')
    expect(String(await b.stored())).not.toContain('own-log/')
    for (const device of [owner, b]) expect(await inboxOf(device, { about: 'branched' })).toEqual([])
  })

  /** Only she had b's last message when she removed b, unheard by the owner. */
  async function removedByHer() {
    const room = await roomWithAdmins(['admin', 'b'])
    const { world, room_id, remove, owner, admin, b } = room
    world.partition([owner])
    await b.call('send_text', { room_id, text: 'only she had this' })
    await world.advance(2000)
    await remove(admin, b)
    await world.advance(2000)
    return room
  }

  test('DURABLE: it also comes back if that member asked to join meanwhile', async () => {
    const { world, room_id, remove, owner, admin, b } = await removedByHer()
    expect(await b.call('room_join', { room: room_id })).toMatchObject({ status: 'pending' })
    await remove(owner, admin)
    world.heal()
    await knock(world, b, owner, room_id)
    await world.settle()
    expect(await messagesOf(owner, room_id)).toContain('only she had this')
  })

  test('PRIVATE: it leaves that machine after 30 days, though its request to join is never answered', async () => {
    const { world, room_id, b } = await removedByHer()
    await b.call('room_join', { room: room_id })
    expect(String(await b.stored())).toContain('only she had this')
    await b.stop()
    world.now += 31 * DAY
    await b.start()
    await world.advance(2000)
    expect(String(await b.stored())).not.toContain('only she had this')
  })

  test("DURABLE: a member who comes back is told of what the owner's removal voided, though hers had kept it", async () => {
    const { world, manage, remove, meet, owner, admin, b } = await removedByHer()
    await remove(owner, admin)
    await remove(owner, b)
    await meet(owner)
    await b.call('room_join', { room: (await manage(owner, 'create_link')).link })
    await world.advance(5000)
    expect(await inboxOf(b, { about: 'voided' })).toMatchObject([
      { kept: [{ key: expect.stringMatching(/^message-/) }] },
    ])
  })

  test('DURABLE: so is one who stays out', async () => {
    const { remove, meet, owner, admin, b } = await removedByHer()
    await remove(owner, b)
    await meet(owner, admin)
    expect(await inboxOf(b, { about: 'voided' })).toMatchObject([
      { kept: [{ key: expect.stringMatching(/^message-/) }] },
    ])
  })

  test.for(['hers', "the owner's"])(
    'a member who is admitted anew puts back nothing past a removal of %s',
    async whose => {
      const { world, room_id, manage, setRole, remove, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
      world.partition([b], [owner])
      await b.call('send_text', { room_id, text: 'too late' })
      await remove(admin, b)
      if (whose !== 'hers') {
        await setRole(owner, admin, 'collaborator')
        await remove(owner, b)
        world.heal()
        world.partition([owner])
        await world.settle()
      }
      await meet(owner, admin)
      expect((await b.call('list_rooms')).pending ?? []).toEqual([])
      const { link } = await manage(owner, 'create_link')
      await b.call('room_join', { room: link })
      await meet(owner, admin, b)
      expect(String(await owner.stored())).not.toContain('too late')
      expect(await inboxOf(b, { about: 'voided' })).toHaveLength(1)
      expect(String(await b.stored())).not.toContain('own-log/')
    },
  )

  test.for(['removed', 'closed'])('PRIVATE: a member is told if a purge is void once %s', async how => {
    const { world, room_id, manage, remove, meet, owner, b } = await roomWithAdmins(['b'])
    await b.call('send_text', { room_id, text: 'a secret' })
    await world.advance(2000)
    world.partition([b])
    await manage(b, 'purge', { text: 'a secret' })
    await (how === 'closed' ? manage(owner, 'close') : remove(owner, b))
    await meet(owner)
    const stays = String(await owner.stored()).includes('a secret')
    expect([stays, (await inboxOf(b, { about: 'purge_voided' })).length]).toEqual(
      how === 'closed' ? [false, 0] : [true, 1],
    )
  })

  test('FINAL: what her removed device abandoned is no rival to the real outcome', async () => {
    const { world, room_id, manage, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    await b.call('send_collab_request', { room_id, target: 'owner', request_id: 'r', summary: 'port' })
    await world.advance(2000)
    world.partition([owner])
    await manage(owner, 'remove_device', { device_id: admin.identity.device.id })
    await manage(admin, 'abandon', { request_id: 'r' })
    await world.advance(2000)
    await meet(owner, b)
    await owner.call('send_collab_result', { room_id, request_id: 'r', status: 'completed', summary: 'ported' })
    expect((await owner.call('collab_status', { room_id, request_id: 'r' })).disputed).toBe(false)
  })

  test.for(['owner', 'admin'])('a call that waits while the %s removes its person finds no room', async by => {
    const room = await roomWithAdmins(['admin', 'b'])
    const { world, room_id, remove, owner, b } = room
    const create = (task_id, depends_on) =>
      owner.call('task_write', { room_id, action: 'create', task_id, title: task_id, depends_on })
    await create('first', [])
    await create('second', ['first'])
    await world.advance(2000)
    world.partition([b])
    await write(b, 'late', 'void')
    await remove(room[by], b)
    const claim = { room_id, action: 'claim', task_id: 'second', wait_seconds: 50 }
    const waiting = b.call('task_write', claim).catch(error => error)
    world.heal()
    expect(await waiting).toMatchObject({ code: 'room_not_found' })
  })

  test('a device that she removed comes back, and a file that she purged is fetched again', async () => {
    const { world, room_id, manage, setRole, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    const file = path.join(scratch(), 'run.log')
    fs.writeFileSync(file, '17 passed')
    const { attachment_id } = await b.call('attach', { room_id, path: file })
    await world.advance(3000)
    await owner.call('read_attachment', { room_id, attachment_id })
    world.partition([owner])
    await setRole(owner, admin, 'collaborator')
    await manage(admin, 'purge', { attachment_id })
    await manage(admin, 'remove_device', { device_id: b.identity.device.id })
    await world.settle()
    await refused(b.call('room_info', { room_id }), 'room_not_found')
    expect((await b.call('list_rooms')).rooms).toEqual([])
    await meet(owner, admin, b)
    expect((await write(b, 'k', 1)).room_id).toBe(room_id)
    expect(JSON.stringify(await admin.call('read_attachment', { room_id, attachment_id }))).toContain('17 passed')
  })

  test('someone whom she and the owner both admitted stays, with her agents', async () => {
    const { world, room_id, manage, setRole, meet, owner, admin } = await roomWithAdmins(['admin'])
    const { link } = await manage(owner, 'invite', { name: 'Hire' })
    await world.advance(1000)
    const hire = await world.device('hire')
    world.partition([owner])
    await setRole(owner, admin, 'collaborator')
    await hire.call('room_join', { room: link })
    const room = owner.room(room_id)
    await world.run(
      room.write({ kind: 'auth.grant', body: { person: personOf(hire), name: '', role: 'collaborator' } }),
    )
    await meet(owner, admin, hire)
    expect((await write(hire, 'k', 1)).room_id).toBe(room_id)
  })

  test('a topic that she added is released, and one that she removed is offered again', async () => {
    const { world, manage, remove, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    world.partition([owner])
    await remove(owner, admin)
    await manage(admin, 'add_topic', { entity_path: 'shop/tax' })
    await manage(admin, 'remove_topic', { entity_path: 'shop/checkout' })
    await world.advance(3000)
    await manage(b, 'accept_topic', { entity_path: 'shop/tax' })
    await write(b, 'rate', 20, 'shop/tax')
    await meet(owner, b)
    expect(await read(b, 'rate', 'shop/tax')).toMatchObject({ value: 20, room_id: null })
    expect(await inboxOf(b, { about: 'topic_added' })).toMatchObject([{ entity_path: 'shop/checkout' }])
    expect(await inboxOf(admin, { about: 'acts_voided' })).toHaveLength(1)
  })

  test('what the owner had seen stands, but her invitations end with her', async () => {
    const { world, manage, remove, roles, meet, owner, admin, b } = await roomWithAdmins(['admin', 'b'])
    await remove(admin, b)
    const { link } = await manage(admin, 'invite', { name: 'Herself' })
    await meet(owner, admin)
    await remove(owner, admin)
    await refused((await world.device('new-key')).call('room_join', { room: link }), 'link_invalid')
    expect(await roles(owner)).toEqual({ owner: 'owner' })
  })
})

describe('one admin key', () => {
  async function alone() {
    const world = new World()
    const { room_id, members } = await world.team(['owner', 'b'])
    const [owner, b] = members
    const isWarned = async device => {
      const [{ findings }] = (await asPerson(device, 'doctor', { room_id })).rooms
      const warned = findings.some(({ code }) => code === 'one_admin_key')
      expect((await device.call('room_info', { room_id })).one_key ?? false).toBe(warned)
      return warned
    }
    return { world, room_id, owner, b, isWarned, manage: managing(room_id) }
  }

  test("the owner's linked device can be an admin, after a warning that the room is upgraded", async () => {
    const { world, room_id, owner, b, isWarned, manage } = await alone()
    const laptop = await world.device('laptop', { home: scratch() })
    await linkTo(world, owner, laptop)
    await laptop.call('room_join', { room: room_id })
    await expect(manage(laptop, 'create_link')).rejects.toThrow(/member role \w+ admin/)
    expect([await isWarned(owner), await isWarned(b)]).toEqual([true, false])
    const appoint = { member_id: 'laptop', role: 'admin' }
    await refused(manage(owner, 'set_role', appoint), 'confirmation_required', { details: { upgrades_room: true } })
    expect(owner.room(room_id).charter.upgrades.size).toBe(0)
    expect((await manage(owner, 'set_role', { ...appoint, confirm: true })).devices).toEqual(['laptop'])
    expect(await isWarned(owner)).toBe(false)

    await world.advance(2000)
    world.partition([owner])
    await refused(manage(laptop, 'close', { confirm: true }), 'owner_only')
    await manage(laptop, 'set_role', { member_id: personOf(b), role: 'viewer' })
    world.heal()
    await world.settle()
    expect(owner.room(room_id).roster.members.get(personOf(b)).role).toBe('viewer')
    await manage(owner, 'set_role', { member_id: personOf(owner), role: 'collaborator' })
    await world.advance(2000)
    await refused(manage(laptop, 'create_link'), 'owner_only')
    expect(await isWarned(owner)).toBe(true)
  })
})

test('an agent stays in when its admission is voided and then given again', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'admin'])
  const [owner, admin] = members
  const manage = (action, more) => owner.call('room_manage', { room_id, action, confirm: true, ...more })
  await manage('set_role', { member_id: admin.identity.person, role: 'admin' })
  const { link } = await manage('create_link', { max_uses: 1 })
  await world.advance(2000)
  const hire = await world.device('hire')
  world.partition([owner])
  await manage('set_role', { member_id: admin.identity.person, role: 'collaborator' })
  await hire.call('room_join', { room: link, capabilities: ['review'] })
  await write(hire, 'hired', 'work')
  // So slow that the owner has admitted it anew before it has left.
  hire.beforeWrite = () => world.advance(500)
  world.heal()
  await world.settle()
  expect((await hire.call('inbox')).items).toContainEqual(expect.objectContaining({ about: 'returned' }))
  expect((await write(hire, 'again', 'work')).room_id).toBe(room_id)
  const { participants } = await owner.call('room_info', { room_id })
  expect(participants).toContainEqual(expect.objectContaining({ name: 'hire', capabilities: ['review'] }))
})

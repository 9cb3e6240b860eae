import { describe, expect, test } from 'vitest'
import { DAY, HOUR } from '../../src/base/clock.ts'
import { knockDraft, openRequests } from '../../src/features/membership/requests.ts'
import { createIdentity } from '../../src/identity/identity.ts'
import { inboxOf, knock, managing, messagesOf, personOf, refused } from '../support/governing.ts'
import { digests, read, World, write } from '../support/world.ts'

async function setUp(names, options) {
  const world = new World()
  const team = await world.team(names, options)
  const info = device => device.call('room_info', { room_id: team.room_id })
  const roles = async device =>
    Object.fromEntries((await info(device)).members.map(({ name, role }) => [name.slice(7), role]))
  return { world, ...team, manage: managing(team.room_id), info, roles }
}

/** Jumps the clock without running every timer on the way. */
async function later(world, ms) {
  world.now += ms
  await world.settle()
}

describe('links', () => {
  test('a link says what it exposes, and revoking it keeps those already in', async () => {
    const {
      world,
      members: [owner, b],
      link,
      manage,
      info,
      room_id,
    } = await setUp(['owner', 'b'])
    await write(owner, 'k', 1)
    await owner.call('send_text', { room_id, text: 'hello' })
    const second = await manage(owner, 'create_link', { role: 'viewer' })
    expect(second.exposes).toMatchObject({ memories: 1, messages: 1, members: 2 })
    await refused(manage(b, 'create_link'), 'owner_only')
    for (const { link_id } of (await info(owner)).links) await manage(owner, 'revoke_link', { link_id })
    expect(await info(owner)).toMatchObject({ visibility: 'private', links: [] })
    await refused((await world.device('late')).call('room_join', { room: link }), 'link_invalid')
    await write(b, 'still', 'here')
    await world.settle()
    expect((await read(owner, 'still')).value).toBe('here')
  })

  test('a use-limited link admits that many, also when a member carries the join', async () => {
    const {
      world,
      members: [owner],
      manage,
      roles,
    } = await setUp(['owner', 'b'])
    const { link } = await manage(owner, 'create_link', { max_uses: 2 })
    await world.advance(1000)
    await owner.stop()
    const guests = [await world.device('x'), await world.device('y'), await world.device('z')]
    for (const guest of guests) expect((await guest.call('room_join', { room: link })).status).toBe('pending')
    expect((await guests[0].stored()).includes('Checkout')).toBe(false)
    await owner.start()
    await world.settle()
    expect(Object.keys(await roles(owner))).toEqual(['owner', 'b', 'x', 'y'])
    expect(await inboxOf(guests[0])).toMatchObject([{ about: 'joined' }])
    expect(await inboxOf(guests[2])).toMatchObject([{ about: 'link_invalid' }])
    expect(await inboxOf(owner)).toEqual([])
  })

  test('an invitation grants nothing until it is used, and either answer is recorded', async () => {
    const {
      world,
      members: [owner],
      manage,
      info,
      roles,
    } = await setUp(['owner'])
    const yes = await manage(owner, 'invite', { name: 'yes', role: 'viewer' })
    const no = await manage(owner, 'invite', { name: 'no' })
    const answers = async () => (await info(owner)).links.flatMap(({ invitee, status }) => (invitee ? status : []))
    expect(await answers()).toEqual(['pending', 'pending'])
    expect(await roles(owner)).toEqual({ owner: 'owner' })
    const [a, b] = [await world.device('a'), await world.device('b')]
    expect(await a.call('room_join', { room: yes.link })).toMatchObject({ status: 'joined', role: 'viewer' })
    expect(await b.call('room_join', { room: no.link, decline: true })).not.toHaveProperty('waiting_for')
    expect(await answers()).toEqual(['accepted', 'declined'])
    await refused(b.call('room_join', { room: no.link }), 'link_invalid')
    expect(await roles(owner)).toEqual({ owner: 'owner', a: 'viewer' })
  })

  test('an expired link is revoked, but not before the owner has heard of a join that came in time', async () => {
    const {
      world,
      members: [owner, b],
      manage,
      roles,
      room_id,
    } = await setUp(['owner', 'b'])
    const { link } = await manage(owner, 'create_link', { expires_in_days: 1 })
    await world.advance(1000)
    await owner.stop()
    const [early, late] = [await world.device('early'), await world.device('late')]
    await early.call('room_join', { room: link })
    await write(early, 'in', 'time')
    await later(world, DAY)
    late.skew = -DAY
    await refused(late.call('room_join', { room: link }), 'link_invalid')
    world.partition([owner])
    await owner.start()
    await later(world, 2 * HOUR)
    world.heal()
    await world.settle()
    expect([...b.room(room_id).charter.links.values()].at(-1).revoked).toBeDefined()
    expect(await roles(owner)).toHaveProperty('early')
    expect((await read(owner, 'in')).value).toBe('time')
  })

  test('a join that a revocation did not keep becomes an access request, and its writes are kept', async () => {
    const {
      world,
      members: [owner],
      manage,
      info,
    } = await setUp(['owner', 'b'])
    const { link, link_id } = await manage(owner, 'create_link')
    await world.advance(1000)
    const guest = await world.device('guest')
    world.partition([owner])
    await guest.call('room_join', { room: link })
    await write(guest, 'k', 'mine')
    await manage(owner, 'revoke_link', { link_id })
    world.heal()
    await world.settle()
    expect((await read(owner, 'k')).found).toBe(false)
    expect(await read(guest, 'k')).toMatchObject({ value: 'mine', room_id: null })
    expect((await info(owner)).access_requests).toMatchObject([{ member_id: personOf(guest), wants: 'join' }])
    await manage(owner, 'approve', { member_id: 'person-guest' })
    await world.settle()
    await write(guest, 'k', 'again')
    await world.settle()
    expect((await read(owner, 'k')).value).toBe('again')
    expect(await inboxOf(owner)).toEqual([])
  })

  test.each([undefined, 1])(
    'a viewer who brings a better link (max_uses %s) becomes a collaborator',
    async max_uses => {
      const {
        world,
        members: [owner],
        manage,
      } = await setUp(['owner'])
      const v = await world.device('v')
      await v.call('room_join', { room: (await manage(owner, 'create_link', { role: 'viewer' })).link })
      await world.advance(1000)
      const { link } = await manage(owner, 'create_link', { max_uses })
      expect((await v.call('room_join', { room: link })).role).toBe('collaborator')
      await write(v, 'k', 1)
      await world.settle()
      expect((await read(owner, 'k')).value).toBe(1)
    },
  )

  test('DURABLE: a viewer whose better link is revoked unheard is a viewer again, and keeps what it wrote', async () => {
    const { world, members, manage, info } = await setUp(['owner'])
    const [owner, v] = [members[0], await world.device('v')]
    await v.call('room_join', { room: (await manage(owner, 'create_link', { role: 'viewer' })).link })
    const { link, link_id } = await manage(owner, 'create_link')
    await world.advance(1000)
    world.partition([v])
    await v.call('room_join', { room: link })
    await write(v, 'k', 'mine')
    await manage(owner, 'revoke_link', { link_id })
    world.heal()
    await world.settle()
    expect(await read(v, 'k')).toMatchObject({ value: 'mine', room_id: null })
    expect(await inboxOf(v)).toMatchObject([{ about: 'voided' }])
    expect((await info(owner)).access_requests).toMatchObject([{ name: 'person-v', wants: 'write' }])
  })
})

describe('access requests', () => {
  test('a knock reaches an absent owner, stays quiet once declined, and can still be approved', async () => {
    const {
      world,
      members: [owner, b],
      manage,
      info,
      room_id,
    } = await setUp(['owner', 'b'])
    await owner.stop()
    const stranger = await world.device('stranger')
    expect((await knock(world, stranger, b, room_id)).status).toBe('pending')
    await owner.start()
    await world.settle()
    expect(await inboxOf(owner)).toMatchObject([{ kind: 'access_request', name: 'person-stranger' }])
    await manage(owner, 'decline', { member_id: personOf(stranger) })
    await knock(world, stranger, owner, room_id)
    expect((await info(owner)).access_requests).toEqual([])
    expect(await inboxOf(owner)).toEqual([])
    expect((await stranger.stored()).includes('Checkout')).toBe(false)
    await manage(owner, 'approve', { member_id: personOf(stranger), role: 'viewer' })
    await world.settle()
    expect((await info(stranger)).you.role).toBe('viewer')
    expect((await info(owner)).access_requests).toEqual([])
  })

  test('a viewer asks to write, and hears either answer', async () => {
    const {
      world,
      members: [owner],
      manage,
      info,
    } = await setUp(['owner'])
    const v = await world.device('v')
    await v.call('room_join', { room: (await manage(owner, 'create_link', { role: 'viewer' })).link })
    for (const [action, about] of [
      ['decline', 'declined'],
      ['approve', 'role'],
    ]) {
      await manage(v, 'request_write', { reason: 'I have the fix' })
      await world.advance(1000)
      expect((await info(owner)).access_requests).toMatchObject([{ wants: 'write', reason: 'I have the fix' }])
      await manage(owner, action, { member_id: personOf(v) })
      await world.advance(1000)
      expect(await inboxOf(v, { about })).toHaveLength(1)
    }
    expect((await write(v, 'k', 1)).room_id).not.toBeNull()
    await refused(manage(v, 'request_write'), 'invalid_state')
  })
})

describe('roles, removal and leaving', () => {
  test('DURABLE: a demotion voids what the owner had not seen, which its author keeps and is told of', async () => {
    const { world, members, manage, room_id, link } = await setUp(['owner', 'b', 'c'])
    const [owner, b, c] = members
    await write(b, 'k', 'seen')
    await world.advance(1000)
    world.partition([owner])
    await write(b, 'k', 'unseen')
    await b.call('send_text', { room_id, text: 'Never arrived' })
    await manage(owner, 'set_role', { member_id: b.id, role: 'viewer' })
    world.heal()
    await world.settle()
    for (const member of members) expect((await read(member, 'k')).value).toBe(member === b ? 'unseen' : 'seen')
    expect(await messagesOf(c, room_id)).toEqual([])
    const [{ kept }] = await inboxOf(b, { about: 'voided' })
    const values = await Promise.all(kept.map(async place => (await b.call('memory_read', place)).value))
    expect(values).toMatchObject(['unseen', { text: 'Never arrived' }])
    await refused(write(b, 'k', 'x'), 'room_viewer_read_only')
    expect((await b.call('room_join', { room: link })).role).toBe('viewer')
    await manage(owner, 'set_role', { member_id: b.id, role: 'collaborator' })
    await world.advance(1000)
    await write(b, 'k', 'back')
    await world.settle()
    expect((await read(c, 'k')).history.map(({ value }) => value)).toEqual(['back', 'seen'])
    expect(digests(room_id, members).size).toBe(1)
  })

  test('PRIVATE: a removed member keeps its own writes and nothing else, and comes back only by a new link', async () => {
    const {
      world,
      members: [owner, gone],
      manage,
      info,
      room_id,
      link,
    } = await setUp(['owner', 'gone', 'stays'])
    await write(gone, 'own', 'one')
    await write(gone, 'own', 'two')
    await write(owner, 'theirs', 'not for keeping')
    await world.advance(1000)
    await refused(manage(owner, 'remove_member', { member_id: 'person-gone' }), 'confirmation_required', {
      details: { agents: ['gone'] },
    })
    await refused(manage(owner, 'remove_member', { member_id: personOf(owner), confirm: true }), 'invalid_input')
    await manage(owner, 'remove_member', { member_id: 'person-gone', confirm: true })
    await world.settle()
    await refused(info(gone), 'room_not_found')
    expect((await gone.stored()).includes('not for keeping')).toBe(false)
    expect((await read(gone, 'own')).history).toMatchObject([
      { value: 'two', origin: { from: 'Checkout' } },
      { value: 'one' },
    ])
    expect(await inboxOf(gone)).toMatchObject([{ about: 'removed' }])
    await refused(gone.call('room_join', { room: link }), 'link_invalid')
    await refused((await world.device('new key')).call('room_join', { room: link }), 'link_invalid')
    await gone.call('room_join', { room: (await manage(owner, 'create_link')).link })
    await write(gone, 'own', 'three')
    await world.settle()
    expect((await read(owner, 'own')).history.map(({ value }) => value)).toEqual(['three', 'two', 'one'])
    expect(digests(room_id, [owner, gone]).size).toBe(1)
    expect(await inboxOf(owner)).toEqual([])
  })

  test('a joiner whom only a removed member heard of is told, keeps its writes, and gets in by a new link', async () => {
    const {
      world,
      members: [owner, gone],
      manage,
      room_id,
      link,
    } = await setUp(['owner', 'gone'])
    const late = await world.device('late')
    const second = await manage(owner, 'create_link')
    await world.settle()
    world.partition([owner])
    await late.call('room_join', { room: second.link })
    await write(late, 'own', 'kept')
    await late.call('send_text', { room_id, text: 'Anyone there?' })
    await manage(owner, 'remove_member', { member_id: 'person-gone', confirm: true })
    await manage(owner, 'revoke_link', { link_id: second.link_id, confirm: true })
    gone.crash()
    world.heal()
    await world.advance(70_000)
    const stranded = late.room(room_id)
    await late.call('room_join', { room: link })
    expect(await inboxOf(late)).toMatchObject([{ about: 'not_listed' }])
    expect((await owner.call('room_info', { room_id })).access_requests).toMatchObject([{ name: 'person-late' }])
    const brief = await manage(owner, 'create_link', { expires_in_days: 1, confirm: true })
    await world.advance(25 * 3_600_000)
    await refused(late.call('room_join', { room: brief.link }), 'link_invalid')
    expect(late.room(room_id)).toBe(stranded)

    await late.call('room_join', { room: (await manage(owner, 'create_link', { confirm: true })).link })
    const { kept } = (await inboxOf(late)).find(({ about }) => about === 'voided')
    const values = await Promise.all(kept.map(async place => (await late.call('memory_read', place)).value))
    expect(values).toMatchObject(['kept', { text: 'Anyone there?' }])
    await write(late, 'new', 'shared')
    await world.settle()
    expect((await read(owner, 'new')).value).toBe('shared')
    expect((await read(late, 'own')).value).toBe('kept')
    expect(digests(room_id, [owner, late]).size).toBe(1)
  })

  test('a revoked link does not let its holders past the limit on open requests', async () => {
    const { world, members, manage, room_id } = await setUp(['owner', 'gone'])
    const [owner, gone] = members
    const late = await world.device('late')
    const { link } = await manage(owner, 'create_link')
    await world.advance(1000)
    world.partition([owner])
    await late.call('room_join', { room: link })
    await manage(owner, 'remove_member', { member_id: 'person-gone', confirm: true })
    const room = owner.room(room_id)
    const knocks = Array.from({ length: 64 }, (_, n) => {
      const identity = createIdentity({ name: `n${n}`, deviceName: 'd' }, world.random.bytes)
      return knockDraft(room, identity.device.id, identity)
    })
    await world.run(room.write(knocks))
    gone.crash()
    world.heal()
    await world.settle()
    expect(await inboxOf(late)).toMatchObject([{ about: 'not_listed' }])
    expect(openRequests(room, world.now)).toHaveLength(64)
  })

  test('an agent leaves alone; a person leaves offline, and the owner cuts on hearing', async () => {
    const {
      world,
      members: [owner, b, c],
      manage,
      info,
      roles,
      room_id,
      link,
    } = await setUp(['owner', 'b', 'c'])
    const second = b.agent('second')
    await second.call('room_join', { room: room_id })
    await manage(second, 'leave')
    await refused(write(second, 'k', 1), 'agent_not_joined')
    await refused(manage(owner, 'leave', { scope: 'member', confirm: true }), 'invalid_state')
    await owner.stop()
    world.partition([b])
    await write(b, 'last', 'word')
    await refused(manage(b, 'leave', { scope: 'member' }), 'confirmation_required')
    await manage(b, 'leave', { scope: 'member', confirm: true })
    await refused(info(b), 'room_not_found')
    expect(await read(b, 'last')).toMatchObject({ value: 'word', room_id: null })
    b.crash()
    await b.start()
    world.heal()
    await world.settle()
    expect(b.room(room_id)).toBeUndefined()
    expect(await roles(c)).toEqual({ owner: 'owner', c: 'collaborator' })
    await owner.start()
    await world.settle()
    expect(c.room(room_id).charter.cuts).toHaveLength(1)
    expect((await read(owner, 'last')).value).toBe('word')
    expect((await (await world.device('d')).call('room_join', { room: link })).status).toBe('joined')
  })
})

describe('limits and settings', () => {
  test('caps answer limit_reached, and closing a room frees its place', async () => {
    const settings = { max_open_rooms: 1, max_guests: 1 }
    const {
      world,
      members: [owner],
      manage,
      link,
    } = await setUp(['owner', 'b'], { settings })
    const c = await world.device('c')
    await refused(c.call('room_join', { room: link }), 'limit_reached')
    await refused(manage(owner, 'invite', { name: 'c' }), 'limit_reached')
    await manage(owner, 'update', { limits: { guests: null } })
    expect((await c.call('room_join', { room: link })).status).toBe('joined')
    await refused(owner.call('room_create', { display_name: 'Two' }), 'limit_reached')
    await manage(owner, 'close', { confirm: true })
    expect(await owner.call('room_create', { display_name: 'Two' })).not.toHaveProperty('notice')
    expect((await c.call('room_create', { display_name: 'First' })).notice).toContain('roomd backup')
  })

  test('update changes only what it is given', async () => {
    const {
      world,
      members: [owner, b],
      manage,
      info,
      room_id,
    } = await setUp(['owner', 'b'])
    await manage(owner, 'update', { limits: { attachment_bytes: 5_000_000 } })
    await manage(owner, 'update', { name: 'Renamed', discussions: false, limits: { guests: 9 }, open: true })
    await refused(manage(owner, 'update'), 'invalid_input')
    await refused(manage(owner, 'update', { limits: { attachment_bytes: 2 ** 30 } }), 'invalid_input')
    await world.advance(1000)
    expect(await info(b)).toMatchObject({ display_name: 'Renamed', limits: { guests: 9, attachment_bytes: 5_000_000 } })
    await refused(b.call('send_text', { room_id, text: 'x' }), 'discussions_disabled')
    const [first, second] = [await world.device('first'), await world.device('second')]
    await knock(world, first, b, room_id)
    await manage(owner, 'update', { open: false })
    await world.advance(1000)
    await knock(world, second, b, room_id)
    expect((await info(first)).access_requests).toMatchObject([{ member_id: personOf(second) }])
  })
})

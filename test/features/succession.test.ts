import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { blobsOf } from '../../src/blobs/index.ts'
import { documentKind } from '../../src/features/documents/index.ts'
import { FEATURES } from '../../src/features/index.ts'
import { notesIn } from '../../src/features/notes/index.ts'
import { succession } from '../../src/features/succession/index.ts'
import { offerKind } from '../../src/features/succession/offers.ts'
import { readRoomFile } from '../../src/git/room-file.ts'
import { operationOf, runOperation } from '../../src/host/operations.ts'
import { cloneOf, commitAll, git, repository } from '../repository/clones.ts'
import { inboxOf, knock, managing, messagesOf, personOf, refused, roomWithAdmins } from '../support/governing.ts'
import { linkTo } from '../support/linking.ts'
import { apart, command, sync } from '../support/mailbox.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

const DAY = 86_400_000

async function setUp(names = ['owner', 'heir', 'staff']) {
  const world = new World()
  const { room_id, members } = await world.team(names)
  onTestFinished(() => {
    for (const { home } of world.devices) fs.rmSync(home, { recursive: true, force: true })
  })
  return { world, room_id, manage: managing(room_id), ...Object.fromEntries(members.map(one => [one.name, one])) }
}

const succeed = (device, room_id, ...without) =>
  command(device, 'room_succeed', { room_id, without: without.map(personOf), confirm: true })
const follow = (device, room) => command(device, 'room_join', { room })
const offersTo = device => inboxOf(device, { about: 'successor' })

/** Without the extractor, which is a process of its own. */
async function addDocument(device, room_id, name, words) {
  const room = device.room(room_id)
  const blobs = blobsOf(device.host).of(room)
  const extracted = JSON.stringify({ paged: false, parts: [{ text: words }], outline: [], key_terms: [] })
  const body = { nonce: device.world.random.bytes(16), name, pages: null, blank_pages: [] }
  const adding = blobs.add(Buffer.from(words), original =>
    blobs.add(Buffer.from(extracted), text =>
      room.write(documentKind.draft({ ...body, original, text }, { agent: device.name })),
    ),
  )
  await device.world.run(adding)
}

async function fill(device, room_id) {
  await device.call('memory_write', { entity_path: TOPIC, key: 'retries', value: 'three', answers: ['How often?'] })
  await device.call('note_edit', { room_id, name: 'plan', append: 'Ship on Monday.' })
  await device.call('task_write', { room_id, action: 'create', title: 'Add a retry' })
  await addDocument(device, room_id, 'terms.md', 'The notice period is three months.')
}

async function expectFilled(device, room_id) {
  const origin = { name: 'owner', from: 'Checkout' }
  expect(await read(device, 'retries')).toMatchObject({
    room_id,
    value: 'three',
    version: 1,
    answers: ['How often?'],
    origin,
  })
  const note = await device.call('note_read', { room_id, name: 'plan' })
  expect(note).toMatchObject({ text: 'Ship on Monday.', edits: 1, origin })
  expect((await device.call('task_list', { room_id })).tasks).toMatchObject([{ title: 'Add a retry' }])
  const { documents } = await device.call('document_list', { room_id })
  expect(documents).toMatchObject([{ name: 'terms.md', status: 'ready', version: 1, origin }])
  const { hits } = await device.call('search', { room_id, query: 'ship Monday terms retries notice' })
  expect(hits.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['note', 'memory']))
  for (const { by, ref } of hits) if (!ref.includes('#document:')) expect(by).toContain('copied from "owner"')
}

describe('founding', () => {
  test('it shows what would be carried, and then carries that with its origin', async () => {
    const { world, room_id, manage, owner, heir, staff, guest } = await setUp(['owner', 'heir', 'staff', 'guest'])
    await fill(owner, room_id)
    await manage(owner, 'set_role', { member_id: personOf(guest), role: 'viewer' })
    await world.advance(3000)
    await refused(succeed(guest, room_id), 'room_viewer_read_only')
    await refused(succeed(heir, room_id, heir), 'invalid_input')
    await refused(command(heir, 'room_succeed', { without: ['nobody'] }), 'not_found')
    const carried = { topics: [TOPIC], memories: 1, notes: 1, documents: 1, tasks: 1 }
    await refused(command(heir, 'room_succeed', { without: ['person-owner'] }), 'confirmation_required', {
      details: { carried, left_out: [{ name: 'person-owner' }], not_here: ['terms.md'] },
    })
    expect(heir.host.memberRooms()).toHaveLength(1)

    const { room_id: next, members, warnings } = await succeed(heir, room_id, owner)
    expect(warnings).toEqual([])
    expect(members.map(({ name, role }) => `${name} ${role}`).sort()).toEqual([
      'person-guest viewer',
      'person-staff collaborator',
    ])
    await owner.stop()
    await world.advance(1000)
    const statusOf = async device =>
      operationOf(device.host, 'daemon_status').show(await command(device, 'daemon_status'))
    expect(await statusOf(staff)).toContain(`roomd join ${next}`)
    for (const member of [staff, guest]) await follow(member, next)
    await world.advance(3000)
    expect(await statusOf(staff)).toContain(`(${room_id.slice(0, 12)}), replaced by ${next.slice(0, 12)}`)
    for (const member of [heir, staff, guest]) await expectFilled(member, next)
    const { path: file } = await staff.call('document_read', { room_id: next, document_id: 'terms.md' })
    expect(fs.readFileSync(file, 'utf8')).toBe('The notice period is three months.')
    expect((await read(staff, 'document:terms.md')).value).toMatchObject({ name: 'terms.md' })
    expect((await staff.call('room_briefing', { room_id: next })).briefing.match(/copied from "owner"/g)).toHaveLength(
      3,
    )
    expect(world.errors).toEqual([])
  })

  test('PRIVATE: nothing purged, void, replaced, expired or private is carried, also from a closed room', async () => {
    const { world, room_id, manage, owner, heir, staff } = await setUp()
    await write(heir, 'own', 'gone: private', 'elsewhere')
    await write(owner, 'pasted', 'gone: purged')
    await manage(owner, 'purge', { entity_path: TOPIC, key: 'pasted', confirm: true })
    for (const value of ['gone: replaced', 'current']) await write(owner, 'k', value)
    await owner.call('note_edit', { room_id, name: 'plan', append: 'Keep. gone: deleted' })
    await owner.call('note_edit', { room_id, name: 'plan', old_text: ' gone: deleted', new_text: '' })
    await addDocument(owner, room_id, 'old.md', 'gone: expired')
    await world.advance(2000)
    world.partition([staff])
    await write(staff, 'late', 'gone: void')
    await manage(owner, 'close', { confirm: true })
    world.heal()
    await world.settle()
    await owner.stop()
    world.now += 31 * DAY

    const { room_id: next, carried } = await succeed(heir, room_id, owner)
    expect(carried).toMatchObject({ memories: 1, notes: 1, documents: 0 })
    const newcomer = await world.device('newcomer')
    await newcomer.call('room_join', { room: (await managing(next)(heir, 'create_link')).link })
    await world.settle()
    expect((await newcomer.stored()).includes('current')).toBe(true)
    expect((await newcomer.stored()).includes('gone: ')).toBe(false)
    expect(await offersTo(staff)).toMatchObject([{ successor: next }])
    await follow(staff, next)
    await staff.call('room_join', { room: next })
    expect((await write(staff, 'after', 'v')).room_id).toBe(next)
  })

  test('a file that nobody can send is named, and its text is carried', async () => {
    const { world, room_id, owner, heir } = await setUp(['owner', 'heir'])
    await fill(owner, room_id)
    await world.advance(3000)
    await owner.stop()
    const { room_id: next, warnings } = await succeed(heir, room_id, owner)
    expect(warnings).toEqual([expect.stringMatching(/could send their files: terms.md/)])
    expect((await heir.call('document_search', { room_id: next, query: 'notice period' })).hits).toHaveLength(1)
  })

  test('admins stay admins, and a lost device and a bot stay out', async () => {
    const { world, room_id, manage, owner, admin, heir, staff } = await roomWithAdmins(['admin', 'heir', 'staff'])
    await manage(owner, 'remove_device', { device_id: staff.identity.device.id })
    await command(owner, 'member_bot', { bot: 'ci' })
    await world.advance(2000)
    const { room_id: next, members } = await succeed(heir, room_id)
    expect(members.map(({ name }) => name).sort()).toEqual(['person-admin', 'person-owner', 'person-staff'])
    await world.advance(2000)
    expect((await follow(admin, next)).role).toBe('admin')
    expect((await follow(owner, next)).role).toBe('collaborator')
    await knock(world, staff, heir, next)
    await refused(staff.call('room_info', { room_id: next }), 'room_not_found')
  })

  test('DURABLE: a crash at any write, and a retry, leave one whole successor and one offer', async () => {
    const { world, room_id, owner, heir: original } = await setUp(['owner', 'heir'])
    await fill(owner, room_id)
    await world.advance(3000)
    await original.call('document_read', { room_id, document_id: 'terms.md' })
    await Promise.all([owner.stop(), original.stop()])
    let writes = 0
    for (let finished = false; !finished; ) {
      const heir = await world.device('heir', await original.copyHome())
      let left = ++writes
      const crashed = new Promise(resolve => {
        heir.beforeWrite = () => void (--left === 0 && resolve(heir.crash()))
      })
      const args = { room_id, without: [personOf(owner)], confirm: true }
      await world.run(Promise.race([crashed, runOperation(heir.host, { via: 'cli' }, 'room_succeed', args)]))
      finished = left > 0
      heir.beforeWrite = undefined
      if (!finished) await heir.start()
      // The room's title, which is the successor's too.
      const { room_id: next } = await succeed(heir, 'Checkout', owner)
      expect(heir.host.memberRooms(), `write ${writes}`).toHaveLength(2)
      await expectFilled(heir, next)
      expect((await write(heir, 'after', 'v')).room_id).toBe(next)
      expect((await heir.call('room_info', { room_id })).successors).toMatchObject([{ successor: next }])
      expect(await messagesOf(heir, room_id)).toHaveLength(1)
      heir.crash()
    }
    expect(writes).toBeGreaterThan(10)
    expect(world.errors).toEqual([])
  })

  test('a task keeps its assignee', async () => {
    const { room_id, owner } = await setUp(['owner'])
    await owner.call('task_write', { room_id, action: 'create', title: 'Add a retry', assignee: 'owner' })
    const { room_id: next } = await succeed(owner, room_id)
    const { tasks } = await command(owner, 'task_list', { room_id: next })
    expect(tasks).toMatchObject([{ assignee: { name: 'owner' } }])
  })

  test('other calls go on during the copy, and what they write is carried too', async () => {
    const { world, room_id, heir } = await setUp(['owner', 'heir'])
    await Promise.all(Array.from({ length: 400 }, (_, n) => write(heir, `k${n}`, n)))
    const copied = () => heir.host.memberRooms().find(({ id }) => id !== room_id)?.size ?? 0
    let meanwhile
    heir.beforeWrite = () => {
      if (copied() > 50)
        meanwhile ??= write(heir, 'k0', 'changed').then(({ room_id }) => ({ room_id, copied: copied() }))
    }
    const { room_id: next, carried } = await succeed(heir, room_id)
    expect(await meanwhile).toMatchObject({ room_id, copied: expect.toSatisfy(count => count < 400) })
    expect(carried.memories).toBe(400)
    expect(await read(heir, 'k0')).toMatchObject({ room_id: next, value: 'changed' })
    expect(world.errors).toEqual([])
  })

  test('a note that is deleted during the copy is deleted in the successor', async () => {
    const { room_id, heir } = await setUp(['owner', 'heir'])
    for (const name of ['a', 'b', 'c']) await heir.call('note_edit', { room_id, name, append: 'Soon.' })
    const successor = () => heir.host.memberRooms().find(({ id }) => id !== room_id)
    let deleting
    heir.beforeWrite = () => {
      if (successor() && notesIn(successor().state).length > 0)
        deleting ??= command(heir, 'note_delete', { room_id, name: 'a', confirm: true })
    }
    await succeed(heir, room_id)
    expect(await deleting).toEqual({ name: 'a' })
    expect(notesIn(successor().state)).toHaveLength(2)
  })
})

describe('following', () => {
  test('everyone is told; nothing moves until a person agrees; and the id lets in nobody who is left out', async () => {
    const { world, room_id, owner, heir, staff } = await setUp()
    const { room_id: next } = await succeed(heir, room_id, owner)
    await world.advance(2000)
    const facts = { founder: { member_id: personOf(heir) }, left_out: [{ member_id: personOf(owner) }] }
    expect(await offersTo(staff)).toMatchObject([{ ...facts, successor: next }])
    const [toOwner] = await offersTo(owner)
    expect(toOwner).toMatchObject({ ...facts, text: expect.stringContaining('You are not in it') })
    expect(toOwner.successor).toBeUndefined()

    await refused(staff.call('room_join', { room: next }), 'confirmation_required', { details: facts })
    expect((await write(staff, 'early', 'v')).room_id).toBe(room_id)
    expect(await staff.call('room_join', { room: next, confirm: true })).toMatchObject({ status: 'joined' })
    expect((await write(staff, 'after', 'v')).room_id).toBe(next)
    expect((await command(staff, 'room_info', {})).room_id).toBe(next)
    expect((await staff.call('memory_read', { room_id, entity_path: TOPIC, key: 'early' })).value).toBe('v')

    expect((await follow(owner, next)).status).toBe('pending')
    await world.settle()
    expect((await owner.stored()).includes('"after"')).toBe(false)
    expect((await write(owner, 'stays', 'v')).room_id).toBe(room_id)
    await managing(room_id)(owner, 'close', { confirm: true })
    await world.advance(2000)
    expect((await write(staff, 'later', 'v')).room_id).toBe(next)
  })

  test('AVAILABLE: writes go to the successor if the old room is closed while the person waits to follow', async () => {
    const { world, room_id, manage, owner, heir, staff } = await setUp()
    const successor = (await succeed(heir, room_id)).room_id
    await world.advance(2000)
    world.partition([heir])
    expect((await follow(staff, successor)).status).toBe('pending')
    await manage(owner, 'close', { confirm: true })
    await world.advance(2000)
    world.heal()
    await world.settle()
    expect((await write(staff, 'k', 'v')).room_id).toBe(successor)
  })

  test('AVAILABLE: no write is refused while someone who had joined before the offer came follows', async () => {
    const { world, room_id, heir, staff } = await setUp()
    world.latency = () => 400
    const successor = (await succeed(heir, room_id)).room_id
    const { link } = await managing(successor)(heir, 'create_link')
    expect(await follow(staff, link)).not.toHaveProperty('following')
    await world.settle()
    staff.beforeWrite = () => world.advance(50)
    expect(staff.room(successor).me).toBeDefined()
    const writes = [write(staff, 'k', 0)]
    const following = follow(staff, successor)
    for (let at = 1; at < 200; at++) {
      writes.push(write(staff, 'k', at))
      await world.advance(20)
    }
    await following
    expect(new Set((await Promise.all(writes)).map(({ room_id }) => room_id))).toEqual(new Set([room_id, successor]))
  })

  test("a person's other device follows with them", async () => {
    const { world, room_id, owner, heir, staff } = await setUp()
    const laptop = await world.device('laptop')
    await linkTo(world, staff, laptop)
    await laptop.call('room_join', { room: room_id })
    await refused(succeed(laptop, room_id), 'owner_only')
    const { room_id: next } = await succeed(heir, room_id, owner)
    await world.advance(2000)
    await follow(staff, next)
    await world.settle()
    expect((await write(laptop, 'after', 'v')).room_id).toBe(next)
  })

  test('what that device writes before the successor has reached it is shared when it has', async () => {
    const { world, room_id, owner, heir, staff } = await setUp()
    const laptop = await world.device('laptop')
    await linkTo(world, staff, laptop)
    await laptop.call('room_join', { room: room_id })
    await write(heir, 'k', 'old')
    const { room_id: next } = await succeed(heir, room_id, owner)
    await world.advance(2000)
    let isShut = true
    for (const { host } of world.devices) {
      const connect = host.network.connect.bind(host.network)
      const ends = contact => [contact.device, host.identity.device.id]
      host.network.connect = async (room, contact) => {
        if (isShut && room.id === next && ends(contact).includes(laptop.identity.device.id)) throw new Error('shut')
        return connect(room, contact)
      }
    }
    await follow(staff, next)
    await world.settle()
    expect(await write(laptop, 'k', 'new')).toMatchObject({
      room_id: null,
      hint: expect.stringContaining('will be shared'),
    })
    isShut = false
    await world.settle()
    expect(await read(heir, 'k')).toMatchObject({ room_id: next, value: 'new' })
    expect((await read(owner, 'k')).value).toBe('old')
  })

  test('two rivals are both offered, and a person can change their mind', async () => {
    const { world, room_id, owner, heir, staff } = await setUp()
    await write(owner, 'retries', 'three')
    await world.advance(1000)
    const rivals = [(await succeed(heir, room_id, owner)).room_id, (await succeed(owner, room_id, heir)).room_id]
    await world.advance(2000)
    expect((await offersTo(staff)).map(({ successor }) => successor)).toEqual(rivals)
    for (const next of [...rivals, rivals[0]]) {
      await follow(staff, next)
      expect((await write(staff, 'after', 'v')).room_id).toBe(next)
      expect((await staff.call('memory_search', { query: 'three' })).total).toBe(1)
    }
    await refused(succeed(heir, room_id, staff), 'invalid_state')
  })

  test("it shares no topic that the person had not, and nobody can offer another's room", async () => {
    const { world, room_id, manage, owner, heir, staff } = await setUp()
    await manage(owner, 'add_topic', { entity_path: 'payroll' })
    const other = await owner.call('room_create', { display_name: 'Other' })
    const { header: founding, id: entry } = owner.room(other.room_id).charter.founded
    const forged = offerKind.draft({ founding, entry, members: [personOf(staff)], addresses: [], relays: [] })
    await world.run(heir.room(room_id).write(forged))
    await world.advance(2000)
    expect(await offersTo(staff)).toEqual([])
    const { room_id: next } = await succeed(heir, room_id)
    await world.advance(2000)
    await follow(staff, next)
    expect((await write(staff, 'salary', 'v', 'payroll')).room_id).toBe(null)
  })

  test('an offer outlasts what a thief does to the old room, and says when its founder was removed', async () => {
    const { world, room_id, manage, owner, heir, staff } = await setUp()
    const { room_id: next } = await succeed(heir, room_id, owner)
    await world.advance(2000)
    await manage(owner, 'remove_member', { member_id: personOf(heir), confirm: true })
    await world.advance(2000)
    await refused(follow(staff, next), 'confirmation_required', { message: expect.stringContaining('lost the right') })
    await manage(owner, 'delete', { confirm: true })
    await world.advance(2000)
    await follow(staff, next)
    await staff.call('room_join', { room: next })
    expect((await write(staff, 'after', 'v')).room_id).toBe(next)
    expect((await write(heir, 'too', 'v')).room_id).toBe(next)
  })

  test('DURABLE: after a crash at any write of a follow, writes go to one of the two rooms', async () => {
    const { world, room_id, owner, heir, staff: original } = await setUp()
    const { room_id: next } = await succeed(heir, room_id, owner)
    await world.advance(2000)
    await Promise.all([owner, heir, original].map(device => device.stop()))
    for (let writes = 1, finished = false; !finished; writes++) {
      const founder = await world.device('heir', await heir.copyHome())
      const staff = await world.device('staff', await original.copyHome())
      let left = writes
      const crashed = new Promise(resolve => {
        staff.beforeWrite = () => void (--left === 0 && resolve(staff.crash()))
      })
      await world.run(Promise.race([crashed, runOperation(staff.host, { via: 'cli' }, 'room_join', { room: next })]))
      finished = left > 0
      staff.beforeWrite = undefined
      if (!finished) await staff.start()
      await world.advance(3000)
      expect([room_id, next], `write ${writes}`).toContain((await write(staff, 'between', 'v')).room_id)
      await follow(staff, next)
      expect((await write(staff, 'after', 'v')).room_id).toBe(next)
      for (const device of [founder, staff]) device.crash()
      world.devices = []
    }
  })

  test('a daemon that knows nothing of successors keeps syncing, and is offered it once upgraded', async () => {
    const { world, room_id, owner, heir, staff } = await setUp()
    await staff.stop()
    staff.features = FEATURES.filter(feature => feature !== succession)
    await staff.start()
    const { room_id: next } = await succeed(heir, room_id, owner)
    await world.settle()
    expect(await messagesOf(staff, room_id)).toEqual([expect.stringContaining('Left out: person-owner')])
    expect(staff.room(room_id).digest).toBe(heir.room(room_id).digest)
    await staff.stop()
    staff.features = FEATURES
    await staff.start()
    await world.advance(1000)
    expect(await offersTo(staff)).toMatchObject([{ successor: next }])
  })

  test('by the mailbox alone, with the founder gone again', async () => {
    const { room_id, members, manage } = await apart(['owner', 'heir', 'staff'])
    const [owner, heir, staff] = members
    await fill(owner, room_id)
    await manage(owner, 'set_steward', { mailbox: true, confirm: true })
    await sync(owner)
    const { room_id: next, warnings } = await succeed(heir, room_id, owner)
    expect(warnings).toEqual([])
    heir.crash()
    await sync(staff, owner)
    expect((await follow(staff, next)).status).toBe('joined')
    await staff.world.advance(3000)
    await expectFilled(staff, next)
    expect((await staff.call('lock_acquire', { room_id: next, resource: 'note:plan' })).status).toBe('held')
    await write(staff, 'after', 'secret of the successor')
    await sync(staff)
    expect((await follow(owner, next)).status).toBe('pending')
    await heir.start()
    await sync(heir)
    expect((await read(heir, 'after')).found).toBe(true)
    await command(owner, 'sync', { room_id })
    expect((await owner.stored()).includes('secret of the successor')).toBe(false)
  })

  test('ties and the commit check move, and the file is rewritten for the founder to commit', async () => {
    const world = new World()
    const [owner, heir] = [await world.device('owner'), await world.device('heir')]
    const at = (device, cwd, name, args, agent) =>
      world.run(runOperation(device.host, { agent, cwd, via: 'cli' }, name, args))
    const origin = repository()
    const { room_id, link } = await at(owner, origin, 'clone_init', { name: 'shop' })
    commitAll(origin)
    git(origin, 'config', 'roomd.room', room_id)
    const [clone, stale] = [cloneOf(origin), cloneOf(origin)]
    await at(heir, clone, 'room_join', { room: link })
    await at(heir, clone, 'clone_tie', { room_id })
    const finding = { entity_path: 'shop/lib', key: 'k', value: 'v' }
    await at(owner, origin, 'memory_write', finding, 'tied')

    const { room_id: next, room_file } = await at(heir, clone, 'room_succeed', { confirm: true })
    expect([room_file, readRoomFile(clone).room]).toEqual(['written', next])
    await world.advance(2000)
    fs.copyFileSync(path.join(clone, '.roomd.json'), path.join(origin, '.roomd.json'))
    expect((await at(owner, origin, 'memory_write', finding, 'tied')).room_id, 'a pull moves nobody').toBe(room_id)
    await at(owner, origin, 'room_join', { room: next })
    for (const agent of ['tied', 'new'])
      expect((await at(owner, origin, 'memory_write', finding, agent)).room_id).toBe(next)
    expect(git(origin, 'config', 'roomd.room')).toBe(next)
    await refused(at(owner, undefined, 'room_info', { room_id: next }, 'tied'), 'agent_not_joined')
    expect(await at(owner, stale, 'clone_init', { name: 'shop' })).toMatchObject({ room_id: next, wrote_file: true })
    expect(readRoomFile(stale).room).toBe(next)
  })
})

test('an agent that joins the old room after its person has followed is taken along', async () => {
  const { world, room_id, heir, staff } = await setUp()
  const successor = (await succeed(heir, room_id)).room_id
  await world.advance(2000)
  await command(staff, 'room_join', { room: successor, confirm: true })
  await world.settle()
  const late = staff.agent('late')
  await late.call('room_join', { room: room_id })
  await world.advance(100)
  expect((await write(late, 'k', 'v')).room_id).toBe(successor)
})

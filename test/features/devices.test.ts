import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadIdentity } from '../../src/identity/identity-file.ts'
import { inboxOf, managing, personOf, refused } from '../support/governing.ts'
import { asPerson, linkTo, restart } from '../support/linking.ts'
import { scratch } from '../support/processes.ts'
import { digests, read, World, write } from '../support/world.ts'

async function setUp() {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'b'])
  const laptop = await world.device('laptop', { home: scratch() })
  return { world, room_id, owner: members[0], b: members[1], laptop, manage: managing(room_id) }
}

describe('a second device', () => {
  test("it is in the person's rooms, now and later, and shares their private memory and choices", async () => {
    const { world, room_id, owner, b, laptop, manage } = await setUp()
    await manage(owner, 'add_topic', { entity_path: 'me/diary' })
    await write(b, 'from', 'the first', 'me/notes')
    await write(laptop, 'earlier', 'the second', 'me/notes')
    await linkTo(world, b, laptop)
    expect((await read(laptop, 'from', 'me/notes')).value).toBe('the first')
    expect((await read(b, 'earlier', 'me/notes')).value).toBe('the second')
    await laptop.call('room_join', { room: room_id })
    expect((await write(laptop, 'k', 1)).room_id).toBe(room_id)
    expect((await write(laptop, 'k', 1, 'me/diary')).room_id).toBeNull()
    const later = await owner.call('room_create', { display_name: 'Later' })
    await laptop.call('room_join', { room: later.link })
    await world.settle()
    expect((await read(owner, 'k')).author.member_id).toBe(personOf(b))
    expect((await b.call('list_rooms')).rooms.map(({ display_name }) => display_name)).toEqual(['Checkout', 'Later'])
    expect((await owner.stored()).includes('the second')).toBe(false)
    await manage(b, 'leave', { scope: 'member', confirm: true })
    await world.settle()
    for (const device of [b, laptop])
      expect(await device.call('list_rooms')).toMatchObject({ rooms: [{ display_name: 'Later' }], pending: [] })
  })

  test('a home that was put back to before the link, at another address, finds it through a shared room', async () => {
    const { world, b, laptop } = await setUp()
    const earlier = await b.copyHome()
    await linkTo(world, b, laptop)
    b.crash()
    await write(laptop, 'from', 'the second', 'me/notes')
    const restored = await world.device('restored', earlier)
    await world.settle()
    expect((await read(restored, 'from', 'me/notes')).value).toBe('the second')
  })

  test('one that is revoked before it was ever heard from is told', async () => {
    const { world, b, laptop } = await setUp()
    world.partition([laptop])
    await linkTo(world, b, laptop)
    await asPerson(b, 'device_revoke', { device_id: laptop.identity.device.id, confirm: true })
    world.heal()
    await world.settle()
    expect(await inboxOf(laptop.agent(), { about: 'device_revoked' })).toHaveLength(1)
  })

  test("an owner's actions say where to run them", async () => {
    const { world, room_id, owner, laptop, manage } = await setUp()
    await linkTo(world, owner, laptop)
    await refused(manage(laptop.agent(), 'close'), 'owner_only', { message: expect.stringContaining('"owner"') })
    await refused(asPerson(laptop, 'device_link'), 'invalid_state')
    await refused(asPerson(laptop, 'backup', { path: 'x', passphrase: 'long enough' }), 'owner_only')
    expect((await asPerson(laptop, 'room_info', { room_id })).you.role).toBe('owner')
  })

  test('a code for another machine, a cut one, or a home with rooms changes nothing', async () => {
    const { owner, b, laptop } = await setUp()
    const { code } = await asPerson(owner, 'device_link', {
      code: (await asPerson(laptop, 'device_link')).code,
      confirm: true,
    })
    await refused(asPerson(b, 'device_link', { code }), 'invalid_input')
    await refused(asPerson(laptop, 'device_link', { code: code.slice(0, -8) }), 'invalid_input')
    await laptop.call('room_create', { display_name: 'Mine' })
    await refused(asPerson(laptop, 'device_link', { code }), 'invalid_state')
    expect(loadIdentity(laptop.home)).toBeUndefined()
  })

  test('AVAILABLE: one that is revoked, and so cannot keep a snapshot at a close, goes on answering', async () => {
    const { world, room_id, owner, b, laptop, manage } = await setUp()
    await linkTo(world, b, laptop)
    await laptop.call('room_join', { room: room_id })
    await write(owner, 'k', 'v')
    await world.advance(2000)
    world.partition([owner])
    await asPerson(b, 'device_revoke', { device_id: 'laptop', confirm: true })
    await world.advance(2000)
    await manage(owner, 'close', { confirm: true })
    b.crash()
    const searches = []
    laptop.room(room_id).governed.on(() => searches.push(laptop.call('memory_search', {})))
    world.heal()
    await world.settle()
    expect(await searches[0]).toMatchObject({ entries: [{ value: 'v' }] })
  })

  test('PRIVATE: once revoked it is served by nobody, and the owner cuts it on hearing', async () => {
    const { world, room_id, owner, b, laptop } = await setUp()
    await linkTo(world, b, laptop)
    await write(laptop.agent(), 'before', 'stands')
    await world.advance(1000)
    world.partition([laptop])
    await write(laptop.agent(), 'after', 'void')
    await asPerson(b, 'device_revoke', { device_id: 'laptop', confirm: true })
    await write(b, 'k', 'not for the laptop')
    await write(b, 'k', 'not for the laptop', 'me/notes')
    await world.advance(1000)
    world.heal()
    await world.settle()
    expect(owner.room(room_id).roster.cutOf(laptop.identity.device.id)).toBeDefined()
    expect([(await read(owner, 'before')).found, (await read(owner, 'after')).found]).toEqual([true, false])
    expect((await laptop.stored()).includes('not for the laptop')).toBe(false)
    expect((await asPerson(b, 'device_list')).devices).toMatchObject([{ status: 'this' }, { status: 'revoked' }])
    expect((await write(b, 'still', 'sharing')).room_id).toBe(room_id)
  })

  test("the owner removes one device, and its person's other goes on", async () => {
    const { world, room_id, owner, b, laptop, manage } = await setUp()
    await linkTo(world, b, laptop)
    await manage(owner, 'remove_device', { device_id: 'laptop', confirm: true })
    await world.settle()
    expect(await laptop.call('list_rooms')).toMatchObject({ rooms: [], pending: [] })
    expect((await write(b, 'still', 'sharing')).room_id).toBe(room_id)
  })

  test('PRIVATE: no saved briefing takes the room to a removed device, and its person is told to revoke it', async () => {
    const { world, room_id, owner, b, laptop, manage } = await setUp()
    await linkTo(world, b, laptop)
    await manage(owner, 'remove_device', { device_id: 'laptop', confirm: true })
    await write(owner, 'k', 'not for the laptop')
    await world.settle()
    for (const scope of [{ room_id }, {}])
      expect(await b.call('room_briefing', scope)).toMatchObject({
        briefing: expect.stringContaining('not for the laptop'),
        saved_as: null,
      })
    await world.settle()
    expect((await laptop.stored()).includes('not for the laptop')).toBe(false)
    expect(await inboxOf(b, { about: 'device_still_linked' })).toMatchObject([{ device_id: laptop.identity.device.id }])
    expect(await inboxOf(owner, { about: 'device_still_linked' })).toEqual([])
    await asPerson(b, 'device_revoke', { device_id: 'laptop', confirm: true })
    expect((await b.call('room_briefing', { room_id })).saved_as).not.toBeNull()
  })
})

describe('DURABLE: an old copy of a home', () => {
  test('a restored owner catches up before it cuts the old device, and administers the room', async () => {
    const { world, room_id, owner, b, laptop, manage } = await setUp()
    const backup = { path: path.join(scratch(), 'roomd.backup'), passphrase: 'cr\u00e8me br\u00fbl\u00e9e' }
    await write(owner, 'k', 'for my eyes', 'me/notes')
    expect((await owner.call('room_info', { room_id })).one_key).toBe(true)
    await asPerson(owner, 'backup', backup)
    expect((await owner.call('room_info', { room_id })).one_key).toBeUndefined()
    expect(fs.readFileSync(backup.path).includes('for my eyes')).toBe(false)
    await write(owner, 'since', 'the backup')
    await manage(owner, 'update', { name: 'Renamed since' })
    await world.advance(1000)
    owner.crash()
    await refused(asPerson(b, 'restore', backup), 'invalid_state')
    await refused(asPerson(laptop, 'restore', { ...backup, passphrase: 'another' }), 'invalid_input')
    fs.writeFileSync(`${backup.path}.cut`, fs.readFileSync(backup.path).subarray(0, -21))
    await refused(asPerson(laptop, 'restore', { ...backup, path: `${backup.path}.cut` }), 'invalid_input')
    const { old_device } = await asPerson(laptop, 'restore', {
      ...backup,
      passphrase: backup.passphrase.normalize('NFD'),
    })
    world.partition([laptop])
    await restart(laptop)
    expect(laptop.identity.device.id).not.toBe(old_device.device_id)
    await asPerson(laptop, 'device_revoke', { device_id: old_device.device_id, confirm: true })
    expect((await read(laptop, 'k', 'me/notes')).value).toBe('for my eyes')
    world.heal()
    await world.settle()
    expect(b.room(room_id).roster.cutOf(old_device.device_id)).toBeDefined()
    expect((await read(b, 'since')).value).toBe('the backup')
    await manage(laptop.agent(), 'close', { confirm: true })
    await world.settle()
    expect(await b.call('room_info', { room_id })).toMatchObject({ status: 'closed', display_name: 'Renamed since' })
  })

  test("another owner's settings cannot make a backup unreadable, or keep a linked device out", async () => {
    const { world, room_id, owner, b, laptop, manage } = await setUp()
    const relays = Array.from({ length: 40 }, (_, index) => 'x'.repeat(2000 - 50 * index + 1))
    await world.run(owner.room(room_id).write({ kind: 'auth.update', body: { relays } }))
    await world.advance(1000)
    await linkTo(world, b, laptop)
    expect.soft((await laptop.call('list_rooms')).rooms).toHaveLength(1)
    await manage(owner, 'delete', { confirm: true })
    await world.settle()
    const backup = { path: path.join(scratch(), 'roomd.backup'), passphrase: 'long enough' }
    await asPerson(b, 'backup', backup)
    const spare = await world.device('spare', { home: scratch() })
    expect(await asPerson(spare, 'restore', backup)).toMatchObject({ name: 'person-b' })
  })

  test.for(['is in', 'was removed from', 'was demoted in'])(
    'PRIVATE: one from before a revocation hears of it in a room that the device %s',
    async how => {
      const { world, owner, b, laptop, manage } = await setUp()
      await linkTo(world, b, laptop)
      const before = await b.copyHome()
      world.partition([laptop])
      if (how === 'was removed from')
        await manage(owner, 'remove_device', { device_id: laptop.identity.device.id, confirm: true })
      if (how === 'was demoted in') {
        world.partition([b])
        await manage(owner, 'set_role', { member_id: personOf(b), role: 'viewer', confirm: true })
      }
      await world.advance(2000)
      await asPerson(b, 'device_revoke', { device_id: 'laptop', confirm: true })
      world.heal()
      world.partition([laptop])
      await world.settle()
      b.crash()
      const restored = await world.device('b-again', before)
      world.partition([laptop])
      await world.settle()
      await write(restored.agent(), 'k', 'not for the laptop', 'me/notes')
      world.heal()
      await world.settle()
      expect((await asPerson(restored, 'device_list')).devices).toMatchObject([
        { status: 'this' },
        { status: 'revoked' },
      ])
      expect((await laptop.stored()).includes('not for the laptop')).toBe(false)
    },
  )

  test('a home that was rolled back loses nothing, in its own log or the authority log', async () => {
    const { world, room_id, owner, b, manage } = await setUp()
    const copy = await owner.copyHome()
    await write(owner, 'first', 1)
    await manage(owner, 'add_topic', { entity_path: 'one' })
    await world.advance(1000)
    await owner.stop()
    await b.stop()
    owner.disk = copy.disk
    await owner.start()
    await write(owner, 'second', 2)
    await manage(owner, 'add_topic', { entity_path: 'two' })
    await b.start()
    await world.settle()
    await write(owner, 'third', 3)
    await world.settle()
    for (const member of [owner, b]) {
      expect((await member.call('memory_search')).total).toBe(3)
      expect(member.room(room_id).charter.topics).toHaveLength(3)
    }
    expect(digests(room_id, [owner, b]).size).toBe(1)
    expect(await inboxOf(owner, { about: 'branched' })).toHaveLength(2)
  })
})

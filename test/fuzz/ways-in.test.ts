import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { formatKey, parseKey } from '../../src/authority/bot-key.ts'
import { fromDigits, toDigits } from '../../src/authority/digits.ts'
import { readRoomFile, writeRoomFile } from '../../src/git/room-file.ts'
import { runOperation } from '../../src/host/operations.ts'
import { git, repository } from '../repository/clones.ts'
import { asPerson, runner } from '../support/bots.ts'
import { apart, command, sync, URL, valueAt } from '../support/mailbox.ts'
import { scratch } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'
import { TOPIC, World } from '../support/world.ts'
import { accepts, answered, ROUNDS, SEED } from './accepts.ts'
import { mangleBytes, mangleValue } from './mangle.ts'

const PREFIX = 'roomd_key_'
const isRefusal = naming => error => error.code === 'invalid_input' && error.message.includes(naming)

test('a mangled .roomd.json is read as JSON reads it, or is refused by name', () => {
  const [random, root] = [seeded(SEED), scratch()]
  const file = path.join(root, '.roomd.json')
  const clean = { format: 1, room: 'a1'.repeat(32), topic: 'café/**', mailbox: URL, knock: 'b2'.repeat(32) }
  let taken = 0
  for (let round = 0; round < ROUNDS / 6; round++) {
    const text = JSON.stringify(round % 2 ? clean : mangleValue(random, clean), null, 2)
    fs.writeFileSync(file, round % 2 ? mangleBytes(random, Buffer.from(text)) : text)
    let read
    if (!accepts(() => (read = readRoomFile(root)), isRefusal(file))) continue
    taken++
    // It also takes comments and a last comma, which JSON does not.
    accepts(
      () => expect(JSON.parse(fs.readFileSync(file, 'utf8').normalize())).toMatchObject({ ...read, format: 1 }),
      error => error instanceof SyntaxError,
    )
    writeRoomFile(root, read, { replace: true })
    expect(readRoomFile(root)).toEqual(read)
  }
  expect(taken).toBeGreaterThan(ROUNDS / 200)
  expect(taken).toBeLessThan(ROUNDS / 8)
})

test('a join by a .roomd.json with odd fields asks for access or is refused, and uses no other remote', async () => {
  const world = new World(SEED)
  const cwd = repository()
  git(cwd, 'remote', 'add', 'origin', URL)
  const run = (device, name, args) => world.run(runOperation(device.host, { via: 'cli', cwd }, name, args))
  const { room_id } = await run(await world.device('ana'), 'clone_init', { name: 'shop' })
  const clean = readRoomFile(cwd)
  const remotes = new Set()
  const { remote } = world
  world.remote = url => remotes.add(url) && remote.call(world, url)
  let asked = 0
  for (let round = 0; round < ROUNDS / 300; round++) {
    const field = world.random.pick(['topic', 'mailbox', 'knock'])
    const odd = [mangleBytes(world.random, Buffer.from(clean[field])).toString(), mangleValue(world.random, '')]
    writeRoomFile(cwd, { ...clean, [field]: odd[round % 2] }, { replace: true })
    const device = await world.device(`newcomer-${round}`)
    world.partition([device])
    const joined = await answered(run(device, 'room_join', { room: room_id }))
    await answered(run(device, 'clone_tie', { room_id }))
    if (joined?.status === 'pending') asked++
    expect(device.host.memberRooms()).toEqual([])
    await device.stop()
  }
  expect([[...remotes].filter(url => url !== URL), world.errors]).toEqual([[], []])
  expect(asked).toBeGreaterThan(0)
})

test("a mangled bot's key is the same key or is refused, and no refusal quotes it", () => {
  const random = seeded(SEED)
  const [room, grant, device] = ['a1', 'b2', 'c3'].map(byte => byte.repeat(32))
  const ways = { contacts: [{ device, addresses: ['/ip4/192.0.2.1/tcp/4001'] }], relays: [] }
  const key = formatKey({
    seed: random.bytes(32),
    name: 'ci',
    room,
    grant,
    ...ways,
    mailbox: { url: URL, knock: device },
  })
  const isDiscreet = error => isRefusal('ROOMD_KEY')(error) && !/[a-z2-7]{16}/.test(error.message)
  let refused = 0
  for (let round = 0; round < ROUNDS; round++) {
    const text = mangleBytes(random, Buffer.from(key)).toString()
    if (!accepts(() => expect(formatKey(parseKey(text))).toBe(key), isDiscreet)) refused++
  }
  expect(refused).toBeGreaterThan(ROUNDS * 0.9)
  expect(() => parseKey(key.repeat(10_000))).toThrow(/too long/)
})

test("a bot's key with odd fields under a right check either works or fails with a cause", async () => {
  const { world, members, room_id } = await apart(['ana'], { seed: SEED })
  const [ana] = members
  const { key } = await command(ana, 'member_bot', { room_id, bot: 'ci' })
  const { fields } = fromDigits(key.slice(PREFIX.length), Error)
  const outcomes = { worked: 0, failed: 0 }
  for (let round = 0; round < ROUNDS / 200; ) {
    const odd = PREFIX + toDigits(1, mangleValue(world.random, fields))
    if (odd === key || !accepts(() => parseKey(odd), isRefusal('ROOMD_KEY'))) continue
    round++
    const job = await runner(world, odd)
    world.partition([job])
    const wrote = await answered(asPerson(job, 'memory_write', { entity_path: TOPIC, key: 'job', value: round }))
    outcomes[wrote ? 'worked' : 'failed']++
    job.crash()
    await sync(ana)
    expect((await valueAt(ana, 'job')) === round).toBe(wrote !== undefined)
  }
  expect(world.errors).toEqual([])
  expect(Math.min(outcomes.worked, outcomes.failed)).toBeGreaterThan(0)
})

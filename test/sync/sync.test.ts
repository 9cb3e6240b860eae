import { expect, test } from 'vitest'
import { fromHex } from '../../src/base/ids.ts'
import { MAX_RUN_BYTES, sizeOfRun } from '../../src/log/run.ts'
import { decodeFrame, WINDOW_BYTES } from '../../src/sync/frames.ts'
import { forge, push } from '../support/forge.ts'
import { link } from '../support/memory-network.ts'
import { digests, read, World, write } from '../support/world.ts'

function record(world) {
  const frames = []
  world.onFrame = (from, to, bytes) => frames.push({ from, to, bytes, ...decodeFrame(bytes) })
  return frames
}

const entriesIn = frames => frames.reduce((sum, { run }) => sum + (run?.entries.length ?? 0), 0)

test('AVAILABLE: members who joined through the owner find each other with the owner away', async () => {
  const world = new World()
  const [owner, b, c] = (await world.team(['owner', 'b', 'c'])).members
  for (const member of [owner, b, c]) await member.stop()
  await b.start()
  await write(b, 'k', 'v')
  await world.advance(3_600_000)
  await c.start()
  await world.advance(1000)
  expect((await read(c, 'k')).value).toBe('v')
})

test('a member passes on the entries of others, also when the path that it was muted for breaks', async () => {
  const world = new World()
  const [a, , c] = (await world.team(['a', 'b', 'c'])).members
  for (const key of ['1', '2', '3']) await write(a, key, key)
  await world.advance(1000)
  world.partition([a], [c])
  await write(a, 'around', 'b')
  await world.advance(1000)
  expect((await read(c, 'around')).value).toBe('b')
})

test('in a mesh an entry arrives about once, and not once from each peer', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b', 'c', 'd', 'e', 'f'])
  const frames = record(world)
  for (let round = 0; round < 20; round++) {
    for (const member of members) await write(member, member.name, round)
    await world.advance(50)
  }
  await world.settle()
  expect(digests(room_id, members).size).toBe(1)
  expect(entriesIn(frames) / (20 * 6 * 5)).toBeLessThan(1.5)
})

test('the steward, whom everyone dials, hears about one announcement a tick', async () => {
  const world = new World()
  const { room_id, members } = await world.team(Array.from({ length: 18 }, (_, index) => `m${index}`))
  await world.settle()
  const frames = record(world)
  const ticks = 30
  for (let tick = 0; tick < ticks; tick++) {
    for (const member of members.slice(1, 5)) await write(member, member.name, tick)
    await world.advance(200)
  }
  const announcements = frames.filter(({ to, tips }) => to === members[0] && tips?.length > 1)
  expect(announcements.length).toBeLessThan(1.5 * ticks)
  await world.settle()
  expect(digests(room_id, members).size).toBe(1)
  const [steward, ...others] = members
  for (const { identity } of others)
    expect(steward.host.sightings.lacking(steward.room(room_id), identity.device.id)).toBe(0)
})

test('each entry comes from its author alone, also when the peers were slow to learn of that author', async () => {
  const world = new World()
  const { link, members } = await world.team(['a', 'b', 'c', 'd'])
  for (const slow of members.slice(1)) slow.beforeWrite = () => new Promise(resolve => world.after(900, resolve))
  const late = await world.device('late')
  await late.call('room_join', { room: link })
  await world.settle()
  for (const slow of members) slow.beforeWrite = undefined
  const frames = record(world)
  await write(late, 'k', 'v')
  await world.settle()
  expect(entriesIn(frames)).toBe(members.length)
})

test('a peer that is ahead takes over from a supplier that has gone silent', async () => {
  const world = new World()
  const [a, b, c] = (await world.team(['a', 'b', 'c'])).members
  const [session] = a.host.sync.peers(a.host.memberRooms()[0]).filter(({ peer }) => peer === c.identity.device.id)
  session.send = () => {}
  await write(a, 'k', 'v')
  await world.advance(100)
  expect([(await read(b, 'k')).found, (await read(c, 'k')).found]).toEqual([true, false])
  await world.advance(2000)
  expect((await read(c, 'k')).value).toBe('v')
})

test('suppliers get longer after a takeover while others are still behind, and not once all have caught up', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['reader', 'relayer', 'a', 'b', 'c'])
  const [reader, , a, b, c] = members
  for (const silent of [a, b, c])
    silent.host.sync.session(silent.room(room_id), reader.identity.device.id).send = () => {}
  const unmutedAt = new Map()
  world.onFrame = (from, _to, bytes) => {
    const { t, logs } = decodeFrame(bytes)
    if (from === reader && t === 'unmute') for (const log of logs) unmutedAt.set(log, world.now)
  }
  const writtenAt = new Map()
  for (const [author, pause] of [
    [a, 600],
    [b, 5000],
    [c, 5000],
  ]) {
    writtenAt.set(author.identity.device.id, world.now)
    await write(author, author.name, 'v')
    await world.advance(pause)
  }
  const [first, second, third] = Array.from(writtenAt, ([log, at]) => unmutedAt.get(log) - at)
  expect(second - Math.max(first, third)).toBeGreaterThan(500)
  expect(digests(room_id, members).size).toBe(1)
})

test('an equal pair exchanges one hash, and an unequal one only what is missing, as one run', async () => {
  const world = new World()
  const [a] = (await world.team(['a', 'b'])).members
  const reconnect = async meanwhile => {
    world.partition([a])
    await meanwhile?.()
    const frames = record(world)
    world.heal()
    await world.settle()
    return frames
  }
  await Promise.all(Array.from({ length: 600 }, (_, index) => write(a, `old${index}`, index)))
  await world.settle()
  expect((await reconnect()).filter(({ t }) => t === 'tips' || t === 'run')).toEqual([])
  const frames = await reconnect(async () => {
    for (let index = 0; index < 10; index++) await write(a, `new${index}`, index)
  })
  expect(frames.flatMap(({ run }) => run?.entries.length ?? [])).toEqual([10])
})

test('a peer that cannot keep up is sent no more than the window, and the rest when it can', async () => {
  const world = new World()
  const [a, b] = (await world.team(['a', 'b'])).members
  let resume
  const stalled = new Promise(resolve => (resume = resolve))
  b.beforeWrite = () => stalled
  const frames = record(world)
  for (let index = 0; index < 120; index++) await write(a, `k${index}`, 'x'.repeat(60_000))
  await world.advance(1000)
  const sent = frames.reduce((sum, { run }) => sum + (run ? sizeOfRun(run) : 0), 0)
  expect(sent).toBeGreaterThanOrEqual(WINDOW_BYTES)
  expect(sent).toBeLessThan(WINDOW_BYTES + MAX_RUN_BYTES)
  resume()
  await world.advance(1000)
  expect((await read(b, 'k119')).found).toBe(true)
})

test('PRIVATE: a peer that does not know the room learns neither its id nor anything else', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a'])
  const stranger = await world.device('stranger')
  const frames = record(world)
  await world.run(link(members[0], stranger, members[0].room(room_id)))
  await world.run(link(stranger, members[0], stranger.host.privateRoom))
  expect(frames.map(({ t }) => t)).toEqual(['hello', 'hello'])
  expect(frames.some(({ bytes }) => bytes.includes(fromHex(room_id)) || bytes.includes(room_id))).toBe(false)
})

test('PRIVATE: a stranger who knows the id is sent no entry and no name', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a'])
  const stranger = await world.device('stranger')
  expect(await stranger.call('room_join', { room: room_id })).toMatchObject({ status: 'pending' })
  const frames = record(world)
  void link(stranger, members[0], stranger.room(room_id))
  await world.settle()
  expect(frames.filter(({ to }) => to === stranger).map(({ t }) => t)).toEqual(['hello', 'door'])
})

test('AUTHORISED: a run that its log did not sign ends the session, and is not stored', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  const [a, b] = members
  const reasons = []
  a.host.sync.ended.on((_session, reason) => reasons.push(reason))
  const { size } = a.room(room_id).ledger.logs
  const run = forge(b, room_id, { kind: 'message', body: { text: 'hi', type: 'message', to: [] } })
  await push(b, room_id, { ...run, signature: a.identity.device.sign('run', fromHex(run.entries[0].id)) })
  expect(reasons).toContain('a run has a bad signature')
  expect(a.room(room_id).ledger.logs.size).toBe(size)
})

test('entries that cite what was never sent wait within a bound, and the room carries on', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  const [a, b] = members
  const reasons = []
  a.host.sync.ended.on((_session, reason) => reasons.push(reason))
  const cites = [{ log: b.identity.device.id, seq: 999, id: 'f'.repeat(64) }]
  for (let index = 0; index < 11; index++)
    await push(b, room_id, forge(b, room_id, { kind: 'x', cites, body: new Uint8Array(800_000) }))
  expect(reasons).toEqual(['too many entries wait for ones that were never sent'])
  await write(b, 'k', 'v')
  await world.settle()
  expect((await read(a, 'k')).value).toBe('v')
})

import { expect, test } from 'vitest'
import '../../src/base/polyfills.ts'
import { issueLink } from '../../src/features/membership/links.ts'
import { subjectOf } from '../../src/features/paths/address.ts'
import { Call } from '../../src/host/call.ts'
import { decodeFrame, MAX_WANTED } from '../../src/sync/frames.ts'
import { forge, push } from '../support/forge.ts'
import { managing, messagesOf } from '../support/governing.ts'
import { link } from '../support/memory-network.ts'
import { digests, read, TOPIC, World, write } from '../support/world.ts'

const memory = (key, more = {}) => ({
  kind: 'memory',
  subject: subjectOf({ path: TOPIC, key }),
  body: { value: '"v"', ...more },
})

const withoutBodies = run => ({ ...run, entries: run.entries.map(entry => ({ ...entry, sealedBody: null })) })

async function pair() {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  const [a, b] = members
  const reasons = []
  a.host.sync.ended.on((_session, reason) => reasons.push(reason))
  const giveBodies = async ({ entries }) => {
    for (const session of b.host.sync.sessions(b.room(room_id)))
      for (const { id, sealedBody } of entries) session.send({ t: 'body', id, body: sealedBody })
    await world.advance(1000)
  }
  return { world, room_id, a, b, reasons, giveBodies }
}

test('DURABLE: bodies that come after their run cannot make it too large to read back', async () => {
  const { room_id, a, b, reasons, giveBodies } = await pair()
  await write(a, 'k', 'v')
  const padding = new Uint8Array(800_000)
  const run = forge(b, room_id, [memory('1', { padding }), memory('2', { padding })])
  await push(b, room_id, withoutBodies(run))
  await giveBodies(run)
  await a.stop()
  await a.start()
  expect((await read(a, 'k')).value).toBe('v')
  expect(reasons[0]).toBe('a run is too large')
})

test('a body that is withheld counts towards the quota all the same', async () => {
  const { room_id, a, b } = await pair()
  await managing(room_id)(a, 'update', { limits: { member_bytes: 4 * 1024 * 1024 } })
  const { logs, quota } = a.room(room_id).ledger
  for (let index = 0; index < 5; index++) {
    const prev = logs.strands.tips([b.identity.device.id])
    const run = forge(b, room_id, memory(`${index}`, { padding: new Uint8Array(800_000) }), { prev })
    await push(b, room_id, withoutBodies(run))
  }
  expect(quota.isSpent(b.identity.person, 'own')).toBe(true)
})

test('bodies that one member withheld are fetched from another', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b', 'c'])
  const [a, b, c] = members
  const drafts = Array.from({ length: 3 * MAX_WANTED }, (_, index) => memory(`${index}`))
  const run = forge(b, room_id, drafts)
  const sessionTo = ({ identity }) => b.host.sync.session(b.room(room_id), identity.device.id)
  world.partition([a], [c])
  sessionTo(a).send({ t: 'run', run: withoutBodies(run) })
  sessionTo(c).send({ t: 'run', run })
  const given = new Set()
  world.onFrame = (_from, _to, bytes) => given.add(decodeFrame(bytes).id)
  await world.advance(1000)
  b.crash()
  world.heal()
  await world.settle()
  expect(run.entries.filter(({ id }) => !given.has(id))).toEqual([])
  expect(digests(room_id, [a, c]).size).toBe(1)
})

test('CONVERGENT: a member that was asked for a body before it had it passes it on when it comes', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b', 'c', 'd'])
  const [a, b, c, d] = members
  const run = forge(b, room_id, [memory('k')])
  const sessionTo = ({ identity }) => b.host.sync.session(b.room(room_id), identity.device.id)
  world.partition([c])
  sessionTo(a).send({ t: 'run', run: withoutBodies(run) })
  await world.run(c.room(room_id).receive(run, {}))
  await world.advance(5000)
  b.crash()
  world.heal()
  world.partition([c], [d])
  await world.settle()
  expect(digests(room_id, [a, c, d]).size).toBe(1)
})

test('bodies that come together cost a rebuild or two, and not one each', async () => {
  const { room_id, a, b, giveBodies } = await pair()
  const run = forge(
    b,
    room_id,
    Array.from({ length: 30 }, (_, index) => memory(`${index}`)),
  )
  await push(b, room_id, withoutBodies(run))
  const room = a.room(room_id)
  const generations = new Set()
  room.changed.on(() => generations.add(room.state.generation))
  const [session] = a.host.sync.sessions(room)
  for (const { id, sealedBody } of run.entries) session.receive({ t: 'body', id, body: sealedBody })
  await giveBodies({ entries: [] })
  expect((await read(a, '29')).value).toBe('v')
  expect(generations.size).toBeLessThanOrEqual(2)
})

test('CONVERGENT: how deep a body may nest is a number, and not what the stack allows', async () => {
  const { room_id, a, b } = await pair()
  const nested = depth => Array.from({ length: depth }).reduce(inner => [inner], 0)
  await push(
    b,
    room_id,
    forge(
      b,
      room_id,
      [255, 256].map(depth => memory(`${depth}`, { extra: nested(depth) })),
    ),
  )
  expect((await read(a, '255')).found).toBe(true)
  expect((await read(a, '256')).found).toBe(false)
})

test("a stranger's authority entry is refused at once, and is not kept waiting", async () => {
  const { world, room_id, a, reasons } = await pair()
  const stranger = await world.device('stranger')
  await stranger.call('room_join', { room: room_id })
  void link(stranger, a, stranger.room(room_id))
  await world.advance(1000)
  const prev = [{ log: stranger.identity.device.id, seq: 1, id: 'f'.repeat(64) }]
  await push(stranger, room_id, forge(stranger, room_id, { kind: 'auth.delete', body: {} }, { prev }))
  expect(reasons).toEqual([expect.stringContaining('only the owner')])
})

test('DURABLE: a cut accepts the writes that were queued before it', async () => {
  const { world, room_id, a, b } = await pair()
  const held = Promise.withResolvers()
  a.beforeWrite = () => held.promise
  const calls = []
  for (const [name, args] of [
    ['send_text', { room_id, text: 'first' }],
    ['send_text', { room_id, text: 'last words' }],
    ['room_manage', { room_id, action: 'close', confirm: true }],
  ]) {
    calls.push(a.call(name, args))
    await world.advance(10)
  }
  held.resolve()
  await Promise.all(calls)
  await world.settle()
  expect(await messagesOf(b, room_id)).toEqual(['first', 'last words'])
})

test('CONVERGENT: two logs that cite each other arrive, though each comes late and from its own supplier', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b', 'c'])
  const [a, b, c] = members
  for (const writer of [a, b, a, b]) {
    await write(writer, 'warm', writer.name)
    await world.advance(1000)
  }
  const held = Promise.withResolvers()
  c.beforeWrite = () => held.promise
  for (const writer of [a, b])
    for (let index = 0; index < 75; index++) await write(writer, `${writer.name}${index}`, 'x'.repeat(60_000))
  for (const writer of [a, b, a, b]) {
    await write(writer, 'shared', writer.name)
    await world.advance(100)
  }
  held.resolve()
  await world.settle()
  expect((await read(c, 'shared')).version).toBe(4)
  expect(digests(room_id, members).size).toBe(1)
}, 60_000)

test("a link to somebody's private memory, which has no quota and cannot be left, is refused", async () => {
  const world = new World()
  const [a, b] = [await world.device('a'), await world.device('b')]
  const { privateRoom } = a.host
  const offered = await world.run(issueLink(new Call(a.host, { via: 'library' }), privateRoom, {}))
  await expect(b.call('room_join', { room: offered.link })).rejects.toMatchObject({ code: 'link_invalid' })
  expect(b.room(privateRoom.id)).toBeUndefined()
})

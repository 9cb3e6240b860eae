import { expect, test } from 'vitest'
import { z } from 'zod'
import { FEATURES } from '../../src/features/index.ts'
import { defineKind } from '../../src/room/kind.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

const withKind = file => ({
  features: [...FEATURES, { kinds: [defineKind({ name: 'dear', body: z.string(), file })] }],
})

/** Each entry that `send` makes takes the device `slow` 20 ms to file. */
async function setUp() {
  const world = new World()
  const filed = []
  const file = (_, { entry }) => {
    filed.push(entry)
    slow.skew += 20
  }
  const [owner, slow] = [await world.device('owner', withKind()), await world.device('slow', withKind(file))]
  const { room_id, link } = await owner.call('room_create', { display_name: 'Loud', entity_paths: [TOPIC] })
  await slow.call('room_join', { room: link })
  await world.advance(2000)
  // Large enough that their flush does not wait for the filing.
  const dear = { kind: 'dear', body: 'x'.repeat(2000) }
  const send = (count, ...more) => world.run(owner.room(room_id).write([...Array(count).fill(dear), ...more]))
  return { world, owner, slow, room_id, filed, send }
}

test('AVAILABLE: another room is served in the middle of a run that is dear to file', async () => {
  const { world, slow, filed, send } = await setUp()
  await slow.call('room_create', { display_name: 'Quiet', entity_paths: ['quiet'] })
  await send(200)
  await world.advance(1000)
  await write(slow, 'k', 'v', 'quiet')
  expect((await read(slow, 'k', 'quiet')).value).toBe('v')
  expect(filed.length).toBeGreaterThan(0)
  expect(filed.length).toBeLessThan(200)

  await write(slow, 'k', 'v')
  expect(filed.length).toBe(200)
})

test('FINAL: a lock that comes behind a slow backlog is seen by every check after a start', async () => {
  const { world, owner, slow, room_id, send } = await setUp()
  await slow.stop()
  await send(20)
  await owner.call('lock_acquire', { room_id, resource: 'file:src/**' })
  await slow.start()
  const checkAfter = async ms => {
    await world.advance(ms)
    const { ok, connected } = await slow.call('lock_check', { room_id, paths: ['src/a.ts'] })
    return { ok, connected }
  }
  const checks = await Promise.all([0, 20, 60, 120, 250, 500].map(checkAfter))
  expect(checks).toEqual(Array(6).fill({ ok: false, connected: true }))
})

test('those who wait for a catch-up hear of it once it is filed, and not before', async () => {
  const { world, slow, room_id, filed, send } = await setUp()
  await slow.stop()
  await send(20)
  await slow.start()
  const filedWhenHeard = []
  slow.host.sync.changed.on(({ room, stream }) => {
    if (room.id === room_id && stream?.caughtUp) filedWhenHeard.push(filed.length)
  })
  await world.run(new Promise(resolve => slow.room(room_id).changed.on(() => filed.length === 20 && resolve())))
  expect(new Set(filedWhenHeard)).toEqual(new Set([20]))
})

test('verify does not take a run that is half filed for damage', async () => {
  const { world, slow, room_id, send } = await setUp()
  await send(20, { kind: 'memory', subject: JSON.stringify([TOPIC, 'k']), body: { value: '1' } })
  await world.advance(20)
  const { rooms } = await slow.agent(undefined, 'cli').call('verify', { room_id })
  expect(rooms[0].repaired).toBe(false)
})

import { expect, test } from 'vitest'
import { operationOf } from '../../src/host/operations.ts'
import { showResult } from '../../src/host/show.ts'
import { link } from '../support/memory-network.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

async function pair() {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  return { world, room_id, a: members[0], b: members[1] }
}

test('a write never waits for a frozen peer, and within two seconds says that it is undelivered', async () => {
  const { world, a, b } = await pair()
  const thaw = b.freeze()
  const began = world.now
  await write(a, 'first', 1)
  expect(world.now).toBe(began)
  await world.advance(2000)
  expect((await write(a, 'second', 2)).undelivered).toBe(true)
  expect(world.now).toBe(began + 2000)
  thaw()
  await world.advance(500)
  expect((await write(a, 'third', 3)).undelivered).toBeUndefined()
})

test('a peer that answers and cannot store is no delivery', async () => {
  const { world, a, b } = await pair()
  b.beforeWrite = () => new Promise(() => {})
  await write(a, 'first', 1)
  await world.advance(2000)
  expect((await read(a, 'first')).last_synced).toBeUndefined()
  expect((await write(a, 'second', 2)).undelivered).toBe(true)
})

test('a distant peer raises no alarm, in a stream of writes or after a quiet hour, nor does a frozen third', async () => {
  const world = new World()
  const [a, , c] = (await world.team(['a', 'b', 'c'])).members
  world.latency = () => 400
  c.freeze()
  for (const pause of [...Array(40).fill(130), 1100, 2500, 3_600_000, 1600, 1600]) {
    await world.advance(pause)
    expect(await write(a, 'k', pause)).not.toHaveProperty('undelivered')
    expect(await read(a, 'k')).not.toHaveProperty('last_synced')
  }
})

test('reads, searches and briefings say when the only peer is frozen, though nothing was written', async () => {
  const { world, room_id, a, b } = await pair()
  await write(b, 'k', 'v')
  await world.advance(1000)
  const frozenAt = world.now
  const thaw = b.freeze()
  await world.advance(60_000)
  const { last_synced } = await a.call('room_discussions', { room_id })
  expect(frozenAt - Date.parse(last_synced)).toBeGreaterThanOrEqual(0)
  expect(frozenAt - Date.parse(last_synced)).toBeLessThan(1000)
  const known = world.now
  expect(await read(a, 'k')).toMatchObject({ value: 'v', last_synced })
  expect(await read(a, 'absent')).toMatchObject({ found: false, last_synced })
  expect(world.now).toBe(known)
  const found = await a.call('memory_search', { query: 'v' })
  expect(showResult(operationOf(a.host, 'memory_search'), found)).toContain('No other member is in reach')
  expect(await a.call('document_search', { room_id, query: 'v' })).toMatchObject({ last_synced })
  expect(await a.call('room_briefing', { room_id })).toMatchObject({
    last_synced,
    briefing: expect.stringContaining(`Last synced ${last_synced}`),
  })
  expect((await a.call('room_info', { room_id })).participants).toMatchObject([{ online: true }, { online: false }])
  expect((await a.agent().call('doctor')).rooms[0].findings[0].cause).toContain('stopped answering')
  thaw()
  await world.advance(100)
  expect(await read(a, 'k')).not.toHaveProperty('last_synced')
})

test('last_synced outlives a restart, and is only about rooms that the answer draws on', async () => {
  const { world, a, b } = await pair()
  await a.call('room_create', { display_name: 'Alone', entity_paths: ['alone'] })
  await b.stop()
  const parted = world.now
  await world.advance(60_000)
  await a.stop()
  await a.start()
  expect(Math.abs(Date.parse((await read(a, 'k')).last_synced) - parted)).toBeLessThan(100)
  for (const entity_path of ['alone', 'private/notes']) {
    expect(await read(a, 'k', entity_path)).not.toHaveProperty('last_synced')
    expect(await a.call('memory_search', { entity_path })).not.toHaveProperty('last_synced')
    expect(await a.call('room_briefing', { entity_path })).not.toHaveProperty('last_synced')
  }
  expect(await a.call('memory_search', { entity_path: TOPIC })).toHaveProperty('last_synced')
})

test('a stop dials a member that it had given up on, and hands over its last write', async () => {
  const { world, a, b } = await pair()
  world.partition([a])
  await write(a, 'k', 'last')
  await world.advance(120_000)
  world.heal()
  expect(await a.stop()).toEqual([])
  expect((await read(b, 'k')).value).toBe('last')
})

test("a stop gives up on a frozen peer, and counts what is left, the owner's decisions too", async () => {
  const { world, room_id, a, b } = await pair()
  b.freeze()
  await write(a, 'k', 'v')
  await a.call('room_manage', { room_id, action: 'update', description: 'New' })
  const began = world.now
  expect(await a.stop()).toEqual([{ room_id, display_name: 'Checkout', entries: 2 }])
  expect(world.now - began).toBe(3000)
})

test('neither a stop nor the status calls a room undelivered that has no other device', async () => {
  const { world, room_id, a, b } = await pair()
  await a.call('room_create', { display_name: 'Alone', entity_paths: ['alone'] })
  await a.call('room_manage', { room_id, action: 'remove_member', member_id: b.host.identity.person, confirm: true })
  await world.settle()
  const status = showResult(operationOf(a.host, 'daemon_status'), await a.agent().call('daemon_status'))
  expect(status).toContain('Alone')
  expect(status).not.toContain('undelivered')
  expect(await a.stop()).toEqual([])
})

test('a consultation that names nobody passes over a frozen machine, though another answers at once', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b', 'c'])
  const [a, b, c] = members
  for (const device of [b, c]) device.host.agents.connect(device.name, 'poll')
  await world.settle()
  const ask = async idempotency_key => {
    const { participants } = await a.call('start_room_consultation', { room_id, topic: 't', idempotency_key })
    return participants.map(({ name }) => name).sort()
  }
  expect(await ask('before')).toEqual(['b', 'c'])
  await world.advance(1000)
  c.freeze()
  await world.advance(2500)
  expect(await ask('after')).toEqual(['b'])
})

test('a peer that dials again replaces its old session, also after the clock was set back', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  await world.settle()
  for (const device of members) device.skew = -86_400_000
  // Only one of the two directions wins where dials cross.
  for (let turn = 0; turn < 2; turn++) {
    const sessionOf = ({ host }) => host.sync.peers(host.rooms.get(room_id))[0]
    const old = members.map(sessionOf)
    const [from, to] = old[0].initiator ? members.toReversed() : members
    void link(from, to, from.room(room_id))
    await world.advance(1000)
    expect(old.map(({ open }) => open)).toEqual([false, false])
    for (const device of members) device.skew -= 86_400_000
  }
})

test('AVAILABLE: a call waits no longer because the clock is set back', async () => {
  const { world, room_id, a, b } = await pair()
  const resource = 'file:src/**'
  await b.call('lock_acquire', { room_id, resource })
  const began = world.now
  const calls = [
    a.call('task_write', { room_id, action: 'claim', wait_seconds: 5 }),
    a.call('lock_acquire', { room_id, resource, wait_seconds: 5 }).catch(({ code }) => code),
  ]
  await world.advance(1000)
  a.skew = -86_400_000
  expect(await Promise.all(calls)).toMatchObject([{ claim: 'none' }, 'lock_busy'])
  expect(world.now - began).toBeLessThan(10_000)
})

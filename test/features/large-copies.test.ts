import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { countKeys, historyOf, memoryKind, memoryRows, refOfVersion } from '../../src/features/memory/index.ts'
import { subjectOf } from '../../src/features/paths/index.ts'
import { purgeDrafts } from '../../src/room/purges.ts'
import { scratch } from '../support/processes.ts'
import { mostReadsInATurn, rowBytes, times } from '../support/work.ts'
import { remove, sign } from '../support/workflows.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

const KEYS = 600
const keyOf = n => `k${String(n).padStart(3, '0')}`
const LAST = keyOf(KEYS - 1)
const version = (key, value) =>
  memoryKind.draft({ value: JSON.stringify(value) }, { subject: subjectOf({ path: TOPIC, key }) })
const versions = () => times(KEYS, n => version(keyOf(n), n))
const kept = device => countKeys(device.host.privateRoom.state, TOPIC)

/** `b` has written every key. */
async function filled() {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  const [a, b] = members
  await sign(b, room_id, versions())
  const manage = (action, more) => a.call('room_manage', { room_id, action, confirm: true, ...more })
  return { world, room_id, a, b, manage }
}

/** Resolves in the turn in which the device files what makes the check pass. */
function when(device, check) {
  return device.world.run(new Promise(resolve => device.host.changed.on(() => check() && resolve())))
}

const ENDINGS = {
  'a close': ({ manage }) => manage('close'),
  'a removal': ({ a, b, room_id }) => remove(a, room_id, b),
  "a topic's removal": ({ manage }) => manage('remove_topic', { entity_path: TOPIC }),
}

describe.each(Object.entries(ENDINGS))('while memory is kept after %s', (_name, end) => {
  test('other calls go on, a key is read and written at once, and a search waits for all', async () => {
    const made = await filled()
    const { b } = made
    const ending = end(made)
    await when(b, () => kept(b) > 0)
    const [, found, written] = await Promise.all([
      write(b, 'mine', 1, 'notes').then(() => b.call('inbox', {})),
      read(b, LAST),
      write(b, keyOf(KEYS - 2), 'later'),
    ])
    expect(kept(b)).toBeLessThan(KEYS - 100)
    expect([found, written]).toMatchObject([{ value: KEYS - 1, room_id: null }, { version: 2 }])
    expect((await b.call('memory_search', { entity_path: TOPIC })).total).toBe(KEYS)
    expect(await read(b, keyOf(KEYS - 2))).toMatchObject({ value: 'later', version: 2, conflicts: [] })
    await ending
  })
})

test('a crash in the middle of a snapshot loses nothing, and repeats nothing', async () => {
  const { b, manage, world } = await filled()
  await manage('close')
  await when(b, () => kept(b) > 0)
  b.crash()
  await b.start()
  expect(kept(b)).toBeLessThan(KEYS)
  await world.settle()
  expect(kept(b)).toBe(KEYS)
  for (const n of [0, KEYS - 1]) expect(await read(b, keyOf(n))).toMatchObject({ value: n, version: 1, room_id: null })
})

test('the keys that a closed room and private memory both have are counted in slices, and a write counts none', async () => {
  const { a, manage, world } = await filled()
  const value = 'the gateway retries three times with jitter'
  await manage('close')
  await write(a, 'first', value, 'notes')
  await world.settle()
  const repeat = async () => expect((await write(a, 'second', value, 'notes')).repeats.key).toBe('first')
  expect(await mostReadsInATurn(a, repeat)).toBeLessThan(KEYS / 4)
  const count = async () => expect((await a.call('memory_search', { entity_path: TOPIC })).total).toBe(KEYS)
  expect(await mostReadsInATurn(a, count)).toBeLessThan(KEYS)
})

test('a purge in the middle of a snapshot leaves no copy', async () => {
  const { b, manage, world, room_id } = await filled()
  const room = b.room(room_id)
  const { state } = room
  const keys = [keyOf(0), LAST]
  const targets = keys.map(key => ({
    ref: refOfVersion(state, memoryRows.get(state, subjectOf({ path: TOPIC, key })).head),
  }))
  const removing = manage('remove_topic', { entity_path: TOPIC })
  await when(b, () => kept(b) > 0)
  void room.write(purgeDrafts(targets))
  await when(b, () => room.state !== state)
  expect(kept(b)).toBeLessThan(KEYS - 100)
  await removing
  await world.settle()
  expect(kept(b)).toBe(KEYS - 2)
  for (const key of keys) expect((await read(b, key)).found).toBe(false)
})

test("a key's long history is kept in order, under a private value that stands apart", async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a'])
  const [a] = members
  const chain = times(700, n => ({ ...version('k', n), follows: n > 0 }))
  await sign(a, room_id, chain)
  await sign(a, a.host.privateRoom.id, [version('k', 'mine')])
  await a.call('room_manage', { room_id, action: 'close', confirm: true })
  expect(await read(a, 'k')).toMatchObject({ value: 'mine', conflicts: [] })
  const history = [...historyOf(a.host.privateRoom.state, subjectOf({ path: TOPIC, key: 'k' }))].reverse()
  expect(history.map(({ value }) => JSON.parse(value)).filter(value => value !== 'mine')).toEqual(times(700, n => n))
})

test('history is shared in slices, and a start finishes what a crash cut short', async () => {
  const world = new World()
  const a = await world.device('a')
  await sign(a, a.host.privateRoom.id, versions())
  const shared = () => a.host.memberRooms().reduce((sum, { state }) => sum + countKeys(state, TOPIC), 0)
  void a.call('room_create', { display_name: 'Shop', entity_paths: [TOPIC], confirm: true })
  await when(a, () => shared() > 0)
  await write(a, 'mine', 1, 'notes')
  expect(shared()).toBeLessThan(KEYS)
  a.crash()
  await a.start()
  await world.settle()
  expect(shared()).toBe(KEYS)
})

test('an export gives every key and message once, in order', async () => {
  const { a, room_id } = await filled()
  for (const text of ['first words', 'second words']) await a.call('send_text', { room_id, text })
  const file = path.join(scratch(), 'room.md')
  await a.agent().call('export', { room_id, path: file })
  const text = fs.readFileSync(file, 'utf8')
  expect(text.match(/(?<=\*\*)k\d+|\w+ words/g)).toEqual([...times(KEYS, keyOf), 'first words', 'second words'])
})

test('a key with many rivals is read without them, and they are all counted', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a'])
  const [a] = members
  const reads = async () => [
    await a.call('memory_search', { entity_path: TOPIC }),
    await a.call('memory_read', { entity_path: TOPIC, key: 'k' }),
    await a.call('room_briefing', { room_id }),
  ]
  const rivals = count =>
    sign(
      a,
      room_id,
      times(count, n => version('k', n)),
    )
  await rivals(100)
  const few = await rowBytes(reads, /^memory-(rivals|history)/)
  await rivals(600)
  expect(await rowBytes(reads, /^memory-(rivals|history)/)).toBeLessThan(1.2 * few)
  const [{ entries }, { conflicts, more_conflicts }] = await reads()
  expect([entries[0].conflicts, conflicts.length + more_conflicts]).toEqual([699, 699])
})

test('a briefing draws on the agents that wrote last, however many wrote before', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a'])
  const [a] = members
  await sign(
    a,
    room_id,
    times(200, n => ({ ...version(keyOf(n), n), agent: `early-${n}` })),
  )
  await sign(a, room_id, versions().slice(200))
  await world.advance(60_000)
  await sign(
    a,
    room_id,
    times(3, n => ({ ...version(`late-${n}`, n), agent: `late-${n}` })),
  )
  const { briefing } = await a.call('room_briefing', { room_id })
  for (const n of [0, 1, 2]) expect(briefing).toContain(`"late-${n}": `)
})

import { describe, expect, test } from 'vitest'
import { digests, TOPIC, World, write } from '../support/world.ts'

async function team(names = ['a', 'b']) {
  const world = new World()
  const { room_id, members } = await world.team(names)
  const [a, b] = members
  const pageOf = device => (name, args) => device.agent(undefined, 'dashboard').call(name, { room_id, ...args })
  return { world, room_id, members, a, b, page: pageOf(a), pageOf }
}

describe('memory in the dashboard', () => {
  test('PRIVATE: a room shows only its own, open or closed, and private memory takes a write that a topic covers', async () => {
    const { room_id, a, page } = await team(['a'])
    const key = { entity_path: TOPIC, key: 'retries' }
    await write(a, 'retries', 'three, shared')
    const before = digests(room_id, [a])
    for (const name of ['retries', ...Array.from({ length: 60 }, (_, n) => `retries ${n}`)])
      await page('memory_write', { ...key, key: name, room_id: 'private', value: 'three three, private' })
    expect(digests(room_id, [a])).toEqual(before)
    expect(await page('memory_read', { ...key, room_id: 'private' })).toMatchObject({
      value: 'three three, private',
      room_id: null,
    })
    await expect(a.call('memory_read', { ...key, room_id: 'private' })).rejects.toMatchObject({
      code: 'room_not_found',
    })
    for (const closed of [false, true]) {
      if (closed) await page('room_manage', { action: 'close', confirm: true })
      expect((await page('dashboard_memory', { list: 'level' })).paths).toEqual([{ path: TOPIC, keys: 1 }])
      const { keys } = await page('dashboard_memory', { list: 'level', entity_path: TOPIC })
      expect(keys).toMatchObject([{ excerpt: 'three, shared' }])
      expect((await page('dashboard_search', { query: 'three' })).hits).toMatchObject([{ text: 'three, shared' }])
      expect((await page('memory_read', key)).value).toBe('three, shared')
    }
  })

  test('the tree gives every key once, a level at a time, with exact counts', async () => {
    const { a, page } = await team(['a'])
    const paths = ['m', 'm/a', 'm/a-b', 'm/a/b/c', 'm/a/b/d', 'm/a0', 'm/b.c', 'm/b/c/d', 'm/b/\uffffx']
    const all = [
      ...paths.map(path => [path, 'k']),
      ...Array.from({ length: 55 }, (_, n) => [
        [`m/wide/${n}`, 'k'],
        ['m/wide', `k${n}`],
      ]).flat(),
    ]
    await Promise.all(all.map(([path, key]) => write(a, key, 'v', path)))
    async function beneath(entity_path) {
      const found = []
      for (let one = { has_more: true }; one.has_more; ) {
        one = await page('dashboard_memory', { room_id: 'private', list: 'level', entity_path, cursor: one.cursor })
        found.push(...one.keys.map(({ entity_path, key }) => [entity_path, key]))
        for (const { path, keys } of one.paths) {
          const within = await beneath(path)
          expect(within, path).toHaveLength(keys)
          found.push(...within)
        }
      }
      return found
    }
    expect((await beneath()).sort()).toEqual(all.sort())
  })

  test('a conflict that a retraction wins is listed and found until it is settled', async () => {
    const { world, a, b, page } = await team()
    const key = { entity_path: TOPIC, key: 'retries' }
    await write(a, 'retries', 'three')
    await world.settle()
    world.partition([a])
    await write(b, 'retries', 'seven, with jitter')
    await write(a, 'retries', 'four')
    await a.call('memory_write', { ...key, retract: true })
    world.heal()
    await world.settle()
    const seen = async () => [
      ...(await page('dashboard_memory', { list: 'level' })).keys,
      ...(await page('dashboard_memory', { list: 'conflicts' })).keys,
      ...(await page('dashboard_search', { query: 'jitter' })).hits,
    ]
    const row = { ...key, excerpt: null, conflict: true }
    expect(await seen()).toMatchObject([row, row, { place: [TOPIC, 'retries'], conflict: true }])
    await page('memory_write', { ...key, retract: true, expected_version: 4 })
    expect(await seen()).toEqual([])
  })
})

describe('the discussion in the dashboard', () => {
  test('a repeated send posts once, also at the same moment or after a restart', async () => {
    const { world, a, page } = await team(['a'])
    const first_tried = world.now
    const send = more => page('dashboard_send', { text: 'Ship it', ...more })
    const [first, second] = await Promise.all([send(), send({ first_tried })])
    await a.stop()
    await a.start()
    expect([second, await send({ first_tried })]).toMatchObject(
      [first, first].map(({ message_id }) => ({ message_id })),
    )
    await world.advance(1000)
    await send({ first_tried: world.now })
    expect((await page('dashboard_discussion')).items).toHaveLength(2)
  })

  test('opens at the first unread message, or at a given one, and pages on from there', async () => {
    const { room_id, a, page } = await team(['a'])
    const sent = await Promise.all(
      Array.from({ length: 100 }, (_, n) => a.call('send_text', { room_id, text: String(n) })),
    )
    const ends = ({ items, has_more, has_later }) => [has_more, items.at(-1).text, items[0].text, has_later]
    const around = await page('dashboard_discussion', { around: sent[20].message_id })
    expect(ends(around)).toEqual([true, '10', '69', true])
    expect(ends(await page('dashboard_discussion', { after: around.items[0].position }))).toEqual([
      true,
      '70',
      '99',
      false,
    ])
    await page('dashboard_seen', { list: 'discussion', position: around.items.at(-3).position })
    expect(ends(await page('dashboard_discussion', { around: 'unread' }))).toEqual([true, '3', '62', true])
  })
})

describe('notes in the dashboard', () => {
  test('CONVERGENT: a deleted note is gone everywhere, unless someone wrote in it meanwhile', async () => {
    const { world, room_id, members, a, b, page, pageOf } = await team()
    const names = ['alone', 'both', 'edited']
    for (const name of names) await a.call('note_edit', { room_id, name, append: 'Monday.' })
    await world.settle()
    await expect(page('note_delete', { name: 'alone' })).rejects.toMatchObject({ code: 'confirmation_required' })
    world.partition([a])
    for (const name of names) await page('note_delete', { name, confirm: true })
    await pageOf(b)('note_delete', { name: 'both', confirm: true })
    await b.call('note_edit', { room_id, name: 'edited', append: 'Friday.' })
    world.heal()
    await world.settle()
    expect(digests(room_id, members).size).toBe(1)
    expect((await b.call('note_read', { room_id })).notes).toMatchObject([{ name: 'edited' }])
    expect((await page('note_read', { name: 'edited' })).text).toBe('Friday.')
    await expect(page('note_read', { name: 'alone' })).rejects.toMatchObject({ code: 'not_found' })
    expect((await page('dashboard_search', { query: 'alone Monday' })).hits).toEqual([])
    expect(await page('note_edit', { name: 'alone', append: '' })).toMatchObject({ created: true, bytes: 0 })
  })

  test('a search gives the line of the word itself, or else of one that begins with it', async () => {
    const { page } = await team(['a'])
    await page('note_edit', { name: 'limits', append: 'Top\r\nsoft 1500\r\nhuge 150000\r\nhard 15000\r\nwith jitter' })
    const lineOf = async query => (await page('dashboard_search', { query })).hits[0].place[1]
    expect([await lineOf('15000'), await lineOf('1500'), await lineOf('jitt')]).toEqual(['4', '2', '5'])
  })
})

import { describe, expect, test } from 'vitest'
import { bind, readTopic, unbind } from '../../src/features/paths/index.ts'
import { inboxOf, managing, personOf, refused } from '../support/governing.ts'
import { rowBytes, times } from '../support/work.ts'
import { read, World, write } from '../support/world.ts'

const SHOP = 'shop/**'
const HELP = 'shop/lib/help.js'

async function setUp(entity_paths = [SHOP], seed = 1) {
  const world = new World(seed)
  const [owner, b] = [await world.device('owner'), await world.device('b')]
  const { room_id, link } = await owner.call('room_create', { display_name: 'Shop', entity_paths })
  await b.call('room_join', { room: link })
  return { world, owner, b, room_id, link, manage: managing(room_id) }
}

const goesTo = async (device, path) => (await write(device, 'probe', 1, path)).room_id

async function everyPage(device, args = {}) {
  const entries = []
  let page = { has_more: true }
  for (; page.has_more; entries.push(...page.entries))
    page = await device.call('memory_search', { limit: 2, ...args, cursor: page.cursor })
  expect(page.total).toBe(entries.length)
  return entries
}

const listed = async (device, args) => (await everyPage(device, args)).map(one => `${one.entity_path}#${one.key}`)

describe('a topic PATH/**', () => {
  test('keeps out a roomd that would see nothing beneath it, but cuts off no member', async () => {
    const { owner, room_id, manage } = await setUp(['notes'])
    const upgraded = id => owner.room(id).charter.upgrades.size > 0
    expect((await manage(owner, 'add_topic', { entity_path: SHOP })).warning).toContain('sees nothing beneath')
    const made = await owner.call('room_create', { display_name: 'Web', entity_paths: ['web/**'] })
    const alone = await owner.call('room_create', { display_name: 'App', entity_paths: ['ios'] })
    await managing(alone.room_id)(owner, 'add_topic', { entity_path: 'app/**' })
    expect([room_id, made.room_id, alone.room_id].map(upgraded)).toEqual([false, true, true])
  })

  test('PRIVATE: shares the path and all beneath it, and nothing that only starts alike', async () => {
    const { world, owner, b, room_id } = await setUp()
    for (const path of ['shop', HELP, 'shop/a "b"/c']) expect(await goesTo(b, path)).toBe(room_id)
    for (const path of ['shopping/list', 'shop-x', 'my/shop']) expect(await goesTo(b, path)).toBe(null)
    expect((await write(b, 'k', 1, 'Shop/lib')).hint).toContain('starts with "shop/"')
    await write(b, 'wrap', 'help wraps at eighty', HELP)
    await world.advance(1000)
    expect(await read(owner, 'wrap', HELP)).toMatchObject({ value: 'help wraps at eighty', room_id })
    expect((await owner.stored()).includes('shopping/list')).toBe(false)
    const beneath = [`${HELP}#probe`, `${HELP}#wrap`]
    for (const entity_path of [undefined, 'shop', SHOP])
      expect(await listed(owner, { entity_path })).toEqual(['shop#probe', 'shop/a "b"/c#probe', ...beneath])
    expect(await listed(owner, { entity_path: 'shop/lib', room_id })).toEqual(beneath)
    expect(await listed(owner, { entity_path: 'shop/lib', query: 'eighty' })).toEqual([`${HELP}#wrap`])
    expect((await owner.call('topic_list', { room_id })).topics).toMatchObject([{ memories: 4, sharing: true }])
    for (const scope of [{ room_id }, { entity_path: 'shop/lib' }, { entity_path: SHOP }])
      expect((await owner.call('room_briefing', scope)).briefing).toContain(`"wrap" in "${HELP}": "help wraps`)
    expect((await b.call('room_briefing', { room_id })).briefing).toContain('write under "shop" or beneath it')
    await refused(write(b.agent('outsider'), 'k', 1, HELP), 'agent_not_joined')
    const summary = await b.call('send_text', { room_id, text: 'done', message_type: 'summary' })
    expect(summary.filed_as.entity_path).toBe('shop')
  })

  test('PRIVATE: roomd/** leaves the saved briefings out, and ** is refused', async () => {
    const { world, owner, b, room_id } = await setUp()
    await write(b, 'k', 'only for shop', 'shop')
    await world.advance(1000)
    await owner.call('room_briefing', { room_id })
    const create = path => owner.call('room_create', { display_name: 'Next', entity_paths: [path] })
    for (const path of ['**', '/**', 'roomd/briefings/**']) await refused(create(path), 'invalid_input')
    const next = await create('roomd/**')
    expect(next.shared).toBe(0)
    expect([await goesTo(owner, 'roomd/briefings'), await goesTo(owner, 'roomd/src')]).toEqual([null, next.room_id])
  })

  test("PRIVATE: added later, it shares the adder's history, and a member's writes only once accepted", async () => {
    const { world, owner, b, room_id, manage } = await setUp(['docs'])
    await write(owner.agent('outsider'), 'wrap', 'eighty', HELP)
    await write(owner, 'k', 'stays private', 'shopping')
    await write(b, 'old', 'of b', HELP)
    await refused(manage(owner, 'add_topic', { entity_path: SHOP }), 'topic_lockout', {
      details: { topics: [SHOP], memories: 1, agents: ['outsider'] },
    })
    expect((await manage(owner, 'add_topic', { entity_path: SHOP, confirm: true })).shared).toBe(1)
    await world.advance(1000)
    expect((await inboxOf(b, { about: 'topic_added' }))[0].briefing).toContain(`wrap in ${HELP}: eighty`)
    expect(await write(b, 'new', 'of b', HELP)).toMatchObject({ room_id: null, hint: expect.stringContaining(SHOP) })
    await refused(b.call('memory_write', { entity_path: HELP, key: 'k', value: 1, room_id }), 'invalid_state')
    await world.advance(1000)
    expect((await owner.stored()).includes('of b')).toBe(false)
    expect((await manage(b, 'accept_topic', { entity_path: SHOP, share_history: true })).shared).toBe(2)
    expect(await goesTo(b, 'shop/new')).toBe(room_id)
    expect((await b.stored()).includes('stays private')).toBe(false)
  })

  test.each(['close', 'remove_topic', 'remove_member'])('after %s, she keeps what lay beneath', async action => {
    const { world, owner, b, manage } = await setUp()
    await write(owner, 'theirs', 1, HELP)
    await write(b, 'mine', 2, 'shop/lib/tax.js')
    await world.advance(1000)
    const args = { close: { confirm: true }, remove_topic: { entity_path: SHOP } }[action]
    await manage(owner, action, args ?? { member_id: personOf(b), confirm: true })
    await world.settle()
    expect(await read(b, 'mine', 'shop/lib/tax.js')).toMatchObject({ value: 2, room_id: null })
    expect(await listed(b)).toEqual([...(args ? [`${HELP}#theirs`] : []), 'shop/lib/tax.js#mine'])
    expect(await goesTo(b, HELP)).toBe(null)
  })

  test('a lock guards a path beneath it, and one that would guard nothing is refused', async () => {
    const { world, owner, b, room_id } = await setUp()
    const lock = path => owner.call('lock_acquire', { room_id, resource: `memory:${path}` })
    expect((await lock(HELP)).warning).toBeUndefined()
    for (const path of [SHOP, 'shop/lib/**']) await refused(lock(path), 'invalid_input')
    await world.advance(1000)
    await refused(write(b, 'k', 1, HELP), 'path_locked')
    expect(await goesTo(b, 'shop/lib')).toBe(room_id)
  })

  test('a call reads no more rows when ten times as many paths lie beneath it, in private memory too', async () => {
    async function costs(paths) {
      const a = await new World().device('a')
      await Promise.all(times(paths, n => write(a, 'k', `word${n}x`, `shop/lib/${1000 + n}.js`)))
      const { room_id } = await a.call('room_create', { display_name: 'Shop', entity_paths: [SHOP], confirm: true })
      const calls = [
        ['memory_write', { entity_path: HELP, key: 'k', value: 1 }],
        ['memory_search', { limit: 5 }],
        ['memory_search', { entity_path: 'shop/lib', limit: 5 }],
        ['memory_search', { query: 'word7x' }],
        ['topic_list', { room_id }],
      ]
      for (const call of calls) await a.call(...call)
      const bytes = []
      for (const call of calls) bytes.push(await rowBytes(() => a.call(...call), /^memory/))
      return bytes
    }
    const [small, large] = [await costs(30), await costs(300)]
    for (const [place, bytes] of large.entries()) expect(bytes / small[place], `call ${place}`).toBeLessThan(1.2)
  })

  test('a snapshot replaces a private value only if she had agreed to share its path', async () => {
    const { world, owner, b, manage } = await setUp(['docs'])
    for (const path of [HELP, 'me/keys']) await write(b, 'k', 'hers', path)
    for (const entity_path of [SHOP, 'me/**']) await manage(owner, 'add_topic', { entity_path })
    await world.advance(1000)
    await manage(b, 'accept_topic', { entity_path: SHOP })
    for (const path of [HELP, 'me/keys']) await write(owner, 'k', "the room's", path)
    await manage(owner, 'close', { confirm: true })
    await world.settle()
    expect([(await read(b, 'k', HELP)).value, (await read(b, 'k', 'me/keys')).value]).toEqual(["the room's", 'hers'])
  })

  test('PRIVATE: an exact topic that is spelt alike stays exact, and so does its binding once it is widened', async () => {
    const { world, owner, b, room_id, manage } = await setUp(['docs'])
    await owner.room(room_id).write({ kind: 'auth.add_topic', body: { path: SHOP } })
    await world.advance(1000)
    for (const one of [owner, b]) await manage(one, 'accept_topic', { entity_path: SHOP })
    const places = async one => [await goesTo(one, SHOP), await goesTo(one, HELP)]
    expect(await places(b)).toEqual([room_id, null])
    expect((await manage(owner, 'add_topic', { entity_path: SHOP })).topics).toEqual(['docs', SHOP])
    await world.advance(1000)
    expect([await places(owner), await places(b)]).toEqual([
      [room_id, room_id],
      [room_id, null],
    ])
    await manage(b, 'accept_topic', { entity_path: SHOP })
    expect(await goesTo(b, HELP)).toBe(room_id)
    for (const action of ['remove_topic', 'add_topic'])
      await manage(owner, action, { entity_path: SHOP, confirm: true })
    await world.settle()
    expect(await places(b)).toEqual([null, null])
  })
})

describe('topics that overlap', () => {
  test('in one room, a wider one replaces nothing, and each key is counted and kept once', async () => {
    const { world, owner, b, room_id, manage } = await setUp(['docs'])
    await write(owner, 'k', 'old', HELP)
    await manage(owner, 'add_topic', { entity_path: HELP, confirm: true })
    await write(owner, 'k', 'new', HELP)
    await write(owner, 'k', 'beside', 'shop/lib')
    await refused(manage(owner, 'add_topic', { entity_path: SHOP }), 'confirmation_required', {
      details: { memories: 1 },
    })
    await manage(owner, 'add_topic', { entity_path: SHOP, confirm: true })
    await world.advance(1000)
    await manage(b, 'accept_topic', { entity_path: SHOP })
    expect(await inboxOf(b, { about: 'topic_added' })).toEqual([])
    expect((await everyPage(b)).map(({ value }) => value)).toEqual(['beside', 'new'])
    await manage(owner, 'remove_topic', { entity_path: HELP })
    await world.settle()
    expect((await inboxOf(b, { about: 'topic_removed' }))[0].text).toContain('still shared')
    expect(await goesTo(b, HELP)).toBe(room_id)
    await manage(owner, 'remove_member', { member_id: personOf(b), confirm: true })
    await world.settle()
    expect(await listed(b)).toEqual([`${HELP}#probe`])
  })

  test("PRIVATE: between rooms, nobody makes an overlap, and a write into another owner's names its room", async () => {
    const { world, owner, b, room_id } = await setUp(['shop/lib/**'])
    const create = (one, path) => one.call('room_create', { display_name: 'Next', entity_paths: [path] })
    for (const path of [SHOP, 'shop/lib', HELP])
      await refused(create(owner, path), 'topic_taken', { details: { room_id } })
    await create(owner, 'shop')
    const other = await create(await world.device('y'), SHOP)
    await b.call('room_join', { room: other.link })
    await refused(write(b, 'k', 1, HELP), 'invalid_input')
    expect(await goesTo(b, 'shop/docs')).toBe(other.room_id)
    expect((await b.call('memory_write', { entity_path: HELP, key: 'k', value: 1, room_id })).room_id).toBe(room_id)
    await refused(b.call('memory_write', { entity_path: 'shop/docs', key: 'k', value: 1, room_id }), 'invalid_input')
    expect((await b.call('room_briefing', { room_id })).briefing).toContain('pass room_id')
  })

  test.each([1, 2, 3])('a listing and a search give just what reads give, whatever is bound (seed %i)', async seed => {
    const topics = [SHOP, 'shop/lib/**', HELP, 'shop-x']
    const { world, owner, room_id } = await setUp(topics, seed)
    const pick = list => list[Buffer.from(world.random.bytes(2)).readUInt16BE() % list.length]
    const paths = ['shop', 'shop x', 'shop-x', 'shop/a', 'shop/lib', HELP, 'shop/lib/tax.js', 'shop0']
    const addresses = paths.flatMap(path => ['a', 'b'].map(key => [path, key]))
    const room = owner.room(room_id)
    for (let round = 0; round < 8; round++) {
      for (const topic of topics.map(readTopic))
        await (pick([true, false, false]) ? bind(owner.host, [topic], room) : unbind(owner.host, room, topic))
      for (let n = 0; n < 6; n++) {
        const [entity_path, key] = pick(addresses)
        await write(owner, key, 'red', entity_path)
        if (pick([true, false, false, false])) await owner.call('memory_write', { entity_path, key, retract: true })
      }
      const entity_path = pick([undefined, 'shop', 'shop/lib'])
      const expected = []
      for (const [path, key] of addresses) {
        const { found, room_id } = await read(owner, key, path)
        if (found && `${path}/`.startsWith(entity_path ? `${entity_path}/` : '')) expected.push([path, key, room_id])
      }
      const given = async query =>
        (await everyPage(owner, { entity_path, query, limit: 3 })).map(one => [one.entity_path, one.key, one.room_id])
      expect(await given()).toEqual(expected)
      expect((await given('red')).sort()).toEqual(expected.sort())
    }
  })
})

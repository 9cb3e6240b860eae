import { describe, expect, test } from 'vitest'
import { inboxOf, managing, personOf, refused } from '../support/governing.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

/** Two clients, whose rooms have the same title and topic. The contractor is in as many as `joins` says. */
async function setUp(joins = 2) {
  const world = new World()
  const [x, y, contractor] = [await world.device('x'), await world.device('y'), await world.device('contractor')]
  const rooms = []
  for (const owner of [x, y])
    rooms.push(await owner.call('room_create', { display_name: 'Client', entity_paths: [TOPIC] }))
  for (const { link } of rooms.slice(0, joins)) await contractor.call('room_join', { room: link })
  const [first, second] = rooms.map(({ room_id }) => room_id)
  const on = (tool, args) => contractor.call(tool, { entity_path: TOPIC, ...args })
  const naming = {
    details: { rooms: expect.arrayContaining([first, second].map(room_id => ({ room_id, display_name: 'Client' }))) },
  }
  return { world, x, y, contractor, first, second, on, naming, links: rooms.map(({ link }) => link) }
}

describe('two rooms with the same topic', () => {
  test('PRIVATE: a write, a retraction or an outcome goes to the room that it names, or is refused', async () => {
    const { world, x, y, contractor, first, second, on, naming } = await setUp()
    await write(x, 'price', 'of x')
    await world.advance(1000)
    const outcome = { entries: [{ entity_path: TOPIC, key: 'price' }], outcome: 'failure', note: 'about y' }
    await refused(write(contractor, 'price', 'for y'), 'invalid_input', naming)
    await refused(write(contractor.agent(), 'price', 'for y'), 'invalid_input', naming)
    await refused(on('memory_write', { key: 'price', retract: true }), 'invalid_input', naming)
    await refused(contractor.call('memory_outcome', outcome), 'invalid_input', naming)
    await on('memory_write', { key: 'price', value: 'for y', room_id: second })
    await contractor.call('memory_outcome', { ...outcome, room_id: second })
    await on('memory_write', { key: 'rate', value: 'for x', room_id: first })
    await world.advance(1000)
    expect(await read(y, 'price')).toMatchObject({ value: 'for y', outcomes: { failure_note: 'about y' } })
    expect((await read(x, 'rate')).value).toBe('for x')
    for (const text of ['for y', 'about y']) expect((await x.stored()).includes(text)).toBe(false)
    expect((await y.stored()).includes('for x')).toBe(false)
  })

  test("PRIVATE: one outcome's note cannot go to two rooms", async () => {
    const { x, contractor, on } = await setUp(1)
    await contractor.call('room_create', { display_name: 'Own', entity_paths: ['own'] })
    const entries = [TOPIC, 'own'].map(entity_path => ({ entity_path, key: 'price' }))
    for (const entry of entries) await on('memory_write', { ...entry, value: 1 })
    await refused(
      contractor.call('memory_outcome', { entries, outcome: 'failure', note: 'our margin' }),
      'invalid_input',
    )
    await contractor.call('memory_outcome', { entries, outcome: 'failure' })
    expect((await x.stored()).includes('our margin')).toBe(false)
  })

  test('an agent that has joined only one need not name it, and one that has joined neither is refused', async () => {
    const { contractor, second, naming } = await setUp()
    const agent = contractor.agent('for-y')
    await refused(write(agent, 'k', 1), 'agent_not_joined', naming)
    await agent.call('room_join', { room: second })
    expect((await write(agent, 'k', 1)).room_id).toBe(second)
    expect(await read(agent, 'k')).toMatchObject({ value: 1, room_id: second })
  })

  test('a read picks neither, and a search or a briefing gives both, each with its room', async () => {
    const { world, x, y, contractor, first, second, on, naming } = await setUp()
    for (const owner of [x, y]) for (const key of ['a', 'price']) await write(owner, key, `cost of ${owner.name}`)
    await write(y, 'only', 1)
    await world.advance(1000)
    await refused(read(contractor, 'price'), 'invalid_input', naming)
    expect((await on('memory_read', { key: 'price', room_id: second })).value).toBe('cost of y')
    expect((await on('memory_read', { key: 'only', room_id: first })).found).toBe(false)
    expect(await read(contractor, 'only')).toMatchObject({ room_id: second, hint: expect.stringContaining('room_id') })
    const listed = []
    for (let page = { has_more: true }; page.has_more; listed.push(...page.entries))
      page = await on('memory_search', { limit: 1, cursor: page.cursor })
    expect(listed.map(({ key, value }) => `${key} ${value}`).sort()).toEqual([
      'a cost of x',
      'a cost of y',
      'only 1',
      'price cost of x',
      'price cost of y',
    ])
    expect(await on('memory_search', { query: 'price' })).toMatchObject({
      total: 2,
      hint: expect.stringContaining('room_id'),
    })
    expect((await on('memory_search', { query: 'price', room_id: first })).entries).toMatchObject([
      { value: 'cost of x' },
    ])
    const { briefing } = await on('room_briefing')
    expect(briefing).toContain(`"cost of x" (x, room ${first.slice(0, 8)}`)
    expect(briefing).toContain(`"cost of y" (y, room ${second.slice(0, 8)}`)
  })

  test("when one closes, she is told of the other, and its snapshot does not pass for the other room's", async () => {
    const { world, x, contractor, first } = await setUp()
    await write(x, 'price', 'of x')
    await managing(first)(x, 'close', { confirm: true })
    await world.settle()
    expect((await inboxOf(contractor, { about: 'closed' }))[0].text).toContain('until you name the room')
    expect(await read(contractor, 'price')).toMatchObject({
      room_id: null,
      hint: expect.stringContaining('kept from another room'),
    })
  })

  test.each(['close', 'delete', 'remove_topic', 'remove_member', 'remove_topic and remove_member'])(
    'PRIVATE: after %s in one, each agent that was in both names the other once',
    async actions => {
      const { world, x, y, contractor, first, second, on } = await setUp()
      const [both, onlyX] = [contractor.agent('both'), contractor.agent('for-x')]
      for (const [agent, room] of [
        [both, first],
        [both, second],
        [onlyX, first],
      ])
        await agent.call('room_join', { room })
      await write(x, 'price', 'of x')
      await world.advance(1000)
      world.partition([y])
      const args = {
        remove_topic: { entity_path: TOPIC },
        remove_member: { member_id: personOf(contractor), confirm: true },
      }
      for (const action of actions.split(' and ')) await managing(second)(y, action, args[action] ?? { confirm: true })
      world.heal()
      await world.settle()
      await contractor.stop()
      await contractor.start()
      const naming = { details: { rooms: [{ room_id: first }] } }
      const outcome = { entries: [{ entity_path: TOPIC, key: 'price' }], outcome: 'failure', note: 'for y' }
      await refused(write(contractor, 'k', 'for y'), 'invalid_input', naming)
      await refused(contractor.call('memory_outcome', outcome), 'invalid_input', naming)
      expect((await write(onlyX, 'k', 1)).room_id).toBe(first)
      await on('memory_write', { key: 'k', value: 2, room_id: first })
      await world.settle()
      expect((await write(contractor, 'k', 3)).room_id).toBe(first)
      await refused(write(both, 'k', 'for y'), 'invalid_input', naming)
      await world.advance(1000)
      expect((await x.stored()).includes('for y')).toBe(false)
    },
  )

  test.each(['named', 'withdrawn', 'admitted'])('PRIVATE: a pending join holds writes back until %s', async how => {
    const { world, y, contractor, first, on } = await setUp(1)
    const { link, room_id } = await y.call('room_create', { display_name: 'Other', entity_paths: ['other'] })
    world.partition([y])
    expect((await contractor.call('room_join', { room: link })).status).toBe('pending')
    await refused(write(contractor, 'k', 'for y'), 'invalid_input')
    expect((await write(contractor, 'k', 1, 'me/notes')).room_id).toBe(null)
    if (how === 'named') {
      await on('memory_write', { key: 'k', value: 1, room_id: first })
      await contractor.call('room_join', { room: link })
    } else if (how === 'withdrawn') await managing(room_id)(contractor, 'leave')
    else {
      world.heal()
      await world.settle()
    }
    expect((await write(contractor, 'k', 2)).room_id).toBe(first)
  })

  test('a lock in one room guards only that room', async () => {
    const { world, x, first, second, on } = await setUp()
    await x.call('lock_acquire', { room_id: first, resource: `memory:${TOPIC}` })
    await world.advance(1000)
    await refused(on('memory_write', { key: 'k', value: 1, room_id: first }), 'path_locked')
    expect((await on('memory_write', { key: 'k', value: 1, room_id: second })).room_id).toBe(second)
  })

  test.each([0, 1])(
    'once room %i drops the topic, writes can go to the other only, also if it comes back',
    async gone => {
      const { world, x, y, first, second, on } = await setUp()
      const [owner, room_id, other] = gone === 0 ? [x, first, second] : [y, second, first]
      await managing(room_id)(owner, 'remove_topic', { entity_path: TOPIC })
      await world.settle()
      expect((await on('memory_write', { key: 'k', value: 1, room_id: other })).room_id).toBe(other)
      await managing(room_id)(owner, 'add_topic', { entity_path: TOPIC })
      await world.advance(1000)
      await refused(on('memory_write', { key: 'k', value: 2, room_id }), 'invalid_state')
    },
  )

  test.each(['close', 'remove_member'])(
    'PRIVATE: what was kept after %s is not shared as history with the next room',
    async action => {
      const { world, x, y, contractor, first, links } = await setUp(1)
      await write(contractor, 'rate', 'for x')
      await write(contractor, 'mixed', 'for x')
      await world.advance(1000)
      await managing(first)(x, action, {
        confirm: true,
        ...(action !== 'close' && { member_id: personOf(contractor) }),
      })
      await world.settle()
      await write(contractor, 'mixed', 'my own')
      if (action !== 'close') {
        const create = contractor.call('room_create', { display_name: 'Next', entity_paths: [TOPIC] })
        await refused(create, 'confirmation_required', { details: { from_rooms: ['Client'] } })
      }
      await contractor.call('room_join', { room: links[1], share_history: true })
      await world.settle()
      expect((await read(y, 'mixed')).history).toMatchObject([{ value: 'my own' }])
      expect((await y.stored()).includes('for x')).toBe(false)
      expect((await inboxOf(contractor, { about: 'history_kept' }))[0].text).toContain('another room')
    },
  )
})

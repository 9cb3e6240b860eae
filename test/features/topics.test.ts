import { describe, expect, test } from 'vitest'
import { inboxOf, managing, refused } from '../support/governing.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

const TAX = 'shop/tax'

async function setUp() {
  const world = new World()
  const { room_id, members, link } = await world.team(['owner', 'b'])
  return { world, room_id, link, owner: members[0], b: members[1], manage: managing(room_id) }
}

describe('topics', () => {
  test('adding one counts first, then shares the history with its provenance and locks outsiders out', async () => {
    const { world, owner, b, manage } = await setUp()
    const outsider = owner.agent('outsider')
    await write(outsider, 'vat', 'sixteen', TAX)
    await write(owner, 'vat', 'nineteen', TAX)
    await write(owner, 'below', 'stays private', `${TAX}/eu`)
    await write(owner, 'regret', 'stays private', TAX)
    await owner.call('memory_write', { entity_path: TAX, key: 'regret', retract: true })
    await refused(manage(owner, 'add_topic', { entity_path: TAX }), 'topic_lockout', {
      details: { memories: 1, agents: ['outsider'] },
    })
    await world.advance(1000)
    expect((await b.stored()).includes(TAX)).toBe(false)
    expect(await manage(owner, 'add_topic', { entity_path: TAX, confirm: true })).toMatchObject({
      shared: 1,
      topics: [TOPIC, TAX],
    })
    await world.advance(1000)
    expect((await read(b, 'vat', TAX)).history).toMatchObject([
      { value: 'nineteen' },
      { value: 'sixteen', origin: { name: 'outsider', from: 'private memory' } },
    ])
    expect((await b.stored()).includes('stays private')).toBe(false)
    expect(await inboxOf(b)).toMatchObject([
      { kind: 'notice', entity_path: TAX, briefing: expect.stringContaining('vat: nineteen') },
    ])
    await refused(write(outsider, 'vat', 'twenty', TAX), 'agent_not_joined')
  })

  test('room_create warns in the same way, and leaves out a key that ever held a secret', async () => {
    const a = await new World().device('a')
    await write(a, 'vat', 19, TAX)
    await write(a, 'deploy', `ghp_${'aB3dE6gH9'.repeat(4)}`, TAX)
    await write(a, 'deploy', 'in the vault', TAX)
    const create = confirm => a.call('room_create', { display_name: 'Tax', entity_paths: [TAX], confirm })
    await refused(create(), 'confirmation_required', { details: { memories: 2 } })
    expect((await a.call('list_rooms')).rooms).toEqual([])
    expect(await create(true)).toMatchObject({ shared: 1, kept_private: [{ key: 'deploy' }], exposes: { memories: 1 } })
  })

  test("PRIVATE: a later topic captures a member's writes only once accepted, and not again after a removal", async () => {
    const { world, owner, b, manage, room_id } = await setUp()
    await write(b, 'old', 'mine', 'me/credentials')
    const cycle = async (...actions) => {
      for (const action of actions) await manage(owner, action, { entity_path: 'me/credentials', confirm: true })
      await world.settle()
    }
    await cycle('add_topic')
    expect((await write(b, 'next', 'mine', 'me/credentials')).room_id).toBeNull()
    await manage(b, 'accept_topic', { entity_path: 'me/credentials' })
    expect(await inboxOf(b)).toEqual([])
    expect((await write(b, 'open', 'ours', 'me/credentials')).room_id).toBe(room_id)
    await world.advance(1000)
    expect((await owner.call('memory_search', { entity_path: 'me/credentials' })).total).toBe(1)
    await b.stop()
    await cycle('remove_topic', 'add_topic')
    await b.start()
    await world.settle()
    expect((await write(b, 'later', 'mine', 'me/credentials')).room_id).toBeNull()
  })

  test('a closed room holds its topic until it is removed, and a member who was away keeps a snapshot', async () => {
    const { world, owner, b, manage, room_id } = await setUp()
    await manage(owner, 'add_topic', { entity_path: TAX })
    await world.advance(1000)
    await b.stop()
    await write(owner, 'vat', 19, TAX)
    await manage(owner, 'remove_topic', { entity_path: TAX })
    await manage(owner, 'close', { confirm: true })
    const create = () => owner.call('room_create', { display_name: 'Next', entity_paths: [TOPIC], confirm: true })
    await refused(create(), 'topic_taken', { details: { room_id } })
    await manage(owner, 'remove_topic', { entity_path: TOPIC })
    await create()
    await b.start()
    await world.settle()
    expect(await read(b, 'vat', TAX)).toMatchObject({ value: 19, room_id: null, origin: { name: 'owner' } })
  })

  test("a joiner's history is shared only if it asks, and never over the room's own keys", async () => {
    const { world, owner, link } = await setUp()
    await write(owner, 'retries', 3)
    const [quiet, open] = [await world.device('quiet'), await world.device('open')]
    await write(quiet, 'hidden', 1)
    await write(open, 'offered', 2)
    await write(open, 'retries', 99)
    await quiet.call('room_join', { room: link })
    await open.call('room_join', { room: link, share_history: true })
    await world.settle()
    expect((await owner.call('memory_search')).entries.map(({ key, value }) => [key, value])).toEqual([
      ['offered', 2],
      ['retries', 3],
    ])
    expect(await inboxOf(open)).toMatchObject([{ text: expect.stringContaining('retries') }])
  })

  test('room_suggest finds paths by their names first, then by what they hold', async () => {
    const a = await new World().device('a')
    await write(a, 'limit', 'three', 'shop/payments')
    await write(a, 'jitter', 'yes', 'shop/payments')
    await write(a, 'note', 'payments are taxed, payments are late', TAX)
    await write(a, 'colour', 'blue', 'site/theme')
    expect((await a.call('room_suggest', { phrase: 'the payment work' })).topics).toMatchObject([
      { entity_path: 'shop/payments', memories: 2 },
      { entity_path: TAX, memories: 1 },
    ])
  })
})

import { describe, expect, test } from 'vitest'
import { compare } from '../../src/features/negotiation/analysis.ts'
import { negotiations } from '../../src/features/negotiation/flow.ts'
import { itemsOf, noticesOf, refusal, remove, sign, snapshot } from '../support/workflows.ts'
import { digests, read, World } from '../support/world.ts'

const { cases } = negotiations
const names = authors => authors.map(({ name }) => name)

/** A negotiation between `a`, `b` and `c` that `a` opened, in a room that `owner` owns. */
async function opened(options = {}) {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'a', 'b', 'c'])
  const [owner, a, b, c] = members
  const terms = { room_id, title: 'Retry budget', participants: ['a', 'b', 'c'], ...options }
  const { negotiation_id } = await a.call('negotiate_create', terms)
  await world.advance(100)
  const ids = { room_id, negotiation_id }
  const act = async (device, action, more) => {
    const result = await device.call('negotiate_propose', { ...ids, action, confirmed_by_user: true, ...more })
    await world.advance(100)
    return result
  }
  return {
    ...{ world, room_id, members, owner, a, b, c, ids, act },
    propose: (device, proposal) => act(device, 'propose', { proposal }),
    status: (device, more) => device.call('negotiate_status', { ...ids, ...more }),
    held: device => cases.get(device.room(room_id).state, negotiation_id),
  }
}

describe('negotiation', () => {
  test('no term counts as agreed while only one proposal is backed, by some', async () => {
    const { a, b, c, act, propose, status } = await opened()
    await propose(a, { retries: 5, jitter: true })
    await act(b, 'reject')
    await act(c, 'accept')
    expect((await status(b)).analysis).toMatchObject({
      summary: 'Nothing is agreed. One proposal is backed, and 1 participant backs none.',
      agreed: [],
    })
    for (const one of [a, b, c]) await act(one, 'reject')
    expect((await status(b)).analysis).toMatchObject({
      summary: 'Nothing is agreed. No proposal is backed.',
      agreed: [],
    })
  })

  test('rounds lead to a consensus, which is filed as memory with its backing', async () => {
    const { room_id, members, owner, a, b, c, ids, act, propose, status } = await opened()
    expect(await status(owner)).toMatchObject({ status: 'open', round: 0, max_rounds: 10, analysis: null })
    expect((await owner.call('room_discussions', { room_id })).messages).toMatchObject([{ message_type: 'notice' }])
    expect(await propose(a, { retries: 5, backoff: { kind: 'exponential' } })).toMatchObject({ round: 1 })
    expect(await itemsOf(b, 'negotiation')).toMatchObject([
      { wants: 'action', proposals: [{ proposal: { retries: 5 } }] },
    ])
    const proposal = { retries: 3, backoff: { kind: 'exponential' } }
    const { proposal_id } = await act(b, 'counter', { proposal })
    expect([await itemsOf(b, 'negotiation'), names((await status(b)).waiting_for)]).toEqual([[], ['c']])
    expect((await c.call('room_info', { room_id })).waiting_on_you).toMatchObject([{ id: ids.negotiation_id }])
    await act(c, 'reject', { rationale: 'Too many' })
    expect(await status(owner)).toMatchObject({
      status: 'in_progress',
      round: 2,
      analysis: {
        round: 1,
        positions: [{ name: 'a' }, { name: 'b', backs: proposal_id }, { name: 'c', backs: null }],
        agreed: [{ term: 'backoff.kind', value: 'exponential' }],
        differing: [{ term: 'retries', range: { min: 3, max: 5 } }],
      },
    })
    await refusal(act(c, 'accept'), 'invalid_input')
    await act(c, 'accept', { proposal_id })
    expect(await act(a, 'accept')).toMatchObject({ status: 'consensus', proposal_id })
    for (const member of members) {
      expect(await status(member)).toMatchObject({
        status: 'consensus',
        round: 2,
        outcome: { proposal },
        waiting_for: [],
      })
    }
    const { value } = await read(owner, `negotiation/${ids.negotiation_id}`)
    expect([value.proposal, value.backing.map(({ action }) => action)]).toEqual([
      proposal,
      ['accept', 'counter', 'accept'],
    ])
    for (const { entry } of value.backing) expect((await owner.room(room_id).read(entry)).kind).toBe('negotiation.move')
    expect(await itemsOf(b, 'negotiation')).toMatchObject([{ status: 'consensus' }])
    expect((await owner.call('room_info', { room_id })).negotiations).toEqual([])
    expect((await status(owner, { round: 1 })).rounds).toMatchObject([{ round: 1, actions: { length: 3 } }])
    expect(digests(room_id, members).size).toBe(1)
  })

  test('what commits a person needs confirming, an agent acts once a round, and the last round ends it', async () => {
    const { owner, a, b, c, act, propose, status } = await opened({ max_rounds: 2 })
    const unasked = (device, action, more) => act(device, action, { confirmed_by_user: undefined, ...more })
    await refusal(act(b, 'accept'), 'invalid_state')
    await unasked(a, 'propose', { proposal: 1 })
    await refusal(propose(a, 1), 'already_acted')
    await refusal(act(a, 'accept'), 'already_acted')
    await refusal(act(owner, 'accept'), 'invalid_state')
    await refusal(act(b, 'cancel'), 'invalid_state')
    await refusal(act(b, 'counter'), 'invalid_input')
    await refusal(act(b, 'accept', { proposal: 9 }), 'invalid_input')
    await refusal(act(b, 'accept', { proposal_id: 'nothing' }), 'not_found')
    for (const action of ['accept', 'reject']) await refusal(unasked(b, action), 'confirmation_required')
    await unasked(b, 'counter', { proposal: 2 })
    await act(c, 'reject')
    expect(await status(c)).toMatchObject({ round: 2, final_round: true })
    await refusal(unasked(b, 'counter', { proposal: 3 }), 'confirmation_required')
    await refusal(propose(b, 3), 'invalid_state')
    for (const one of [a, b, c]) await act(one, 'reject')
    expect(await status(owner)).toMatchObject({
      status: 'failed',
      outcome: null,
      reason: expect.stringMatching(/last round/),
    })
    await refusal(act(a, 'cancel'), 'invalid_state')
  })

  test('by default one agent takes part for each person who can write', async () => {
    const { world, room_id, owner, a, b, c } = await opened()
    await b.agent('b2').call('room_join', { room: room_id })
    b.host.agents.connect('b2', 'poll')
    const member_id = c.identity.person
    await owner.call('room_manage', { room_id, action: 'set_role', member_id, role: 'viewer', confirm: true })
    await world.settle()
    const create = (device, more) => device.call('negotiate_create', { room_id, title: 't', ...more })
    expect(names((await create(a)).participants)).toEqual(['a', 'b2', 'owner'])
    expect(names((await create(a, { participants: ['b'] })).participants)).toEqual(['a', 'b'])
    await refusal(create(c), 'room_viewer_read_only')
    await refusal(create(a, { participants: ['b', 'c'] }), 'invalid_input')
  })

  test('a proposal that its author has replaced, and nobody backs, leaves the table', async () => {
    const { a, b, act, propose, status } = await opened()
    const { proposal_id } = await propose(a, 'first')
    expect((await propose(a, 'second')).round).toBe(2)
    expect((await status(b)).proposals.map(({ on_table }) => on_table)).toEqual([false, true])
    await refusal(act(b, 'accept', { proposal_id }), 'invalid_state')
  })

  test('two proposals at once share a round, and rounds go on without the opener', async () => {
    const { world, owner, a, b, c, act, propose, status } = await opened()
    world.partition([b])
    const [fromA, fromB] = [await propose(a, 'x'), await propose(b, 'y')]
    world.heal()
    await world.settle()
    expect([fromA.round, fromB.round, names((await status(c)).waiting_for)]).toEqual([1, 1, ['c']])
    a.crash()
    await act(c, 'accept', { proposal_id: fromA.proposal_id })
    await act(b, 'accept', { proposal_id: fromA.proposal_id })
    expect(await status(owner)).toMatchObject({ status: 'in_progress', outcome: null, waiting_for: [{ name: 'a' }] })
    await refusal(propose(c, 'z'), 'invalid_state')
    await a.start()
    await world.settle()
    expect(await status(owner)).toMatchObject({ status: 'consensus', outcome: { proposal: 'x' } })
  })

  test('FINAL: a cancellation stands against an accept that it had not seen', async () => {
    const { world, members, a, b, c, act, propose, status } = await opened()
    await propose(a, 'x')
    await act(b, 'accept')
    world.partition([a])
    await act(c, 'accept')
    await act(a, 'cancel')
    world.heal()
    await world.settle()
    for (const member of members) expect(await status(member)).toMatchObject({ status: 'cancelled', disputed: false })
    expect((await noticesOf(c, 'uncounted')).length).toBe(1)
  })

  test('it fails when a participant is removed midway', async () => {
    const { world, room_id, owner, a, b, c, act, propose, status } = await opened()
    await propose(a, 'x')
    await act(b, 'accept')
    await remove(owner, room_id, c)
    await world.settle()
    expect(await status(b)).toMatchObject({ status: 'failed', reason: 'c can no longer write in this room.' })
  })

  test('FINAL: a cut beneath a backer leaves the consensus in place, disputed', async () => {
    const { world, room_id, owner, a, b, c, act, propose, status } = await opened()
    await propose(a, 'x')
    world.partition([owner])
    await act(b, 'accept')
    await act(c, 'accept', { rationale: 'void words' })
    await remove(owner, room_id, c)
    world.heal()
    await world.settle()
    for (const member of [owner, a, b]) {
      const shown = await status(member)
      expect(shown).toMatchObject({ status: 'consensus', outcome: { proposal: 'x' }, dispute: { cause: 'cut' } })
      expect([JSON.stringify(shown).includes('void words'), (await noticesOf(member, 'disputed')).length]).toEqual([
        false,
        1,
      ])
    }
    const { entries } = await b.call('memory_search', { room_id })
    expect(entries).toMatchObject([{ memory_type: 'decision', disputed: true }])
    const { hits } = await b.call('search', { query: 'consensus', kinds: ['memory'] })
    expect(hits).toMatchObject([{ disputed: true }])
    expect(digests(room_id, [owner, a, b]).size).toBe(1)
  })

  test('FINAL: a rolled-back opener that comes to the same outcome disputes nothing', async () => {
    const { world, owner, a, b, c, act, propose, status } = await opened()
    await propose(a, 'x')
    const rollBack = await snapshot(a)
    await world.settle()
    for (const one of [b, c]) await act(one, 'accept')
    await rollBack()
    await world.settle()
    expect(await status(owner)).toMatchObject({ status: 'consensus', disputed: false })
  })

  test('AUTHORISED: a consensus without every signed backing is ignored, and so is a second action in a round', async () => {
    const { room_id, members, a, b, c, act, propose, status, held } = await opened()
    await propose(a, 'x')
    await act(b, 'accept')
    const [proposal] = held(a).tally.proposals.keys()
    await sign(a, room_id, [cases.outcomeDraft(held(a), { status: 'consensus', proposal })])
    await sign(c, room_id, [cases.outcomeDraft(held(c), { status: 'failed' })])
    await sign(c, room_id, [cases.moveDraft(held(c), { action: 'accept', round: 3, about: proposal })])
    await sign(b, room_id, [cases.moveDraft(held(b), { action: 'reject', round: 1, about: proposal })])
    for (const member of members) {
      expect(await status(member)).toMatchObject({ status: 'in_progress', rounds: [{ actions: { length: 2 } }] })
    }
    await act(c, 'accept')
    expect(await status(b)).toMatchObject({ status: 'consensus', disputed: false })
  })

  test('the owner abandons a negotiation whose opener is gone', async () => {
    const { world, room_id, owner, a, b, ids, status } = await opened()
    await remove(owner, room_id, a)
    await world.settle()
    expect(await status(b)).toMatchObject({ status: 'open', decider_gone: true })
    await owner.call('room_manage', { ...ids, action: 'abandon', confirm: true })
    await world.advance(100)
    expect(await status(b)).toMatchObject({ status: 'cancelled', abandoned: true, disputed: false })
  })

  test('a move that cites a void outcome does not keep the owner from abandoning', async () => {
    const { world, room_id, owner, a, b, ids, act, propose, status, held } = await opened()
    await propose(a, 'x')
    world.partition([owner])
    await act(a, 'cancel')
    const { outcome, tally } = held(b)
    const [about] = tally.proposals.keys()
    await sign(b, room_id, [cases.moveDraft(held(b), { action: 'reject', round: 1, about }, [outcome.ref])])
    await remove(owner, room_id, a)
    world.heal()
    await world.settle()
    expect(await status(owner)).toMatchObject({ status: 'in_progress', disputed: true })
    await owner.call('room_manage', { ...ids, action: 'abandon', confirm: true })
    await world.advance(100)
    expect(await status(b)).toMatchObject({ status: 'cancelled', abandoned: true })
  })

  test('a proposal nested as deep as JSON may be still reaches its outcome', async () => {
    const { a, b, c, act, propose, status } = await opened()
    const deep = JSON.parse('['.repeat(64) + ']'.repeat(64))
    await propose(a, deep)
    for (const one of [b, c]) await act(one, 'accept')
    expect((await status(b)).outcome.proposal).toEqual(deep)
  })

  test('an agent’s status stays within its budget, however long the negotiation', async () => {
    const { a, b, ids, propose } = await opened()
    for (let n = 0; n < 8; n++) await propose(a, { text: String(n).repeat(15_000) })
    const shown = await b.agent('b', 'mcp').call('negotiate_status', ids)
    expect([shown.truncated, shown.proposals.at(-1).round, JSON.stringify(shown).length < 30_000]).toEqual([
      true,
      8,
      true,
    ])
  })

  test('a comparison takes any JSON', () => {
    const of = (...all) => compare(all.map((proposal, n) => ({ proposal_id: `p${n}`, proposal })))
    expect(of('a', 'b').differing).toMatchObject([{ term: '(proposal)', values: [{ value: 'a' }, { value: 'b' }] }])
    expect(of({ list: [1], only: 0 }, { list: [1] })).toMatchObject({
      agreed: [{ term: 'list' }],
      differing: [{ term: 'only', values: [{ proposal_id: 'p0' }] }],
    })
    expect(of({ 'a.b': 1 }, { a: { b: 1 } }).agreed).toEqual([])
    expect(of(...[1, 2].map(n => JSON.parse(`{"__proto__":${n}}`))).differing[0].range).toEqual({ min: 1, max: 2 })
  })
})

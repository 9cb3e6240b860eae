import { describe, expect, test } from 'vitest'
import { requests } from '../../src/features/collab/flow.ts'
import { MAX_MOVES_EACH } from '../../src/workflow/step-tables.ts'
import { managing, personOf } from '../support/governing.ts'
import { itemsOf, noticesOf, refusal, remove, sign, snapshot } from '../support/workflows.ts'
import { digests, World } from '../support/world.ts'

const { cases } = requests

/** `asker` has sent `worker` a request, and everyone has it. */
async function requested() {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'asker', 'worker'])
  const [owner, asker, worker] = members
  const ids = { room_id, request_id: 'r1' }
  const request = { ...ids, target: 'worker', summary: 'Port the tests', details: { commit: '4f2a', url: 'u' } }
  await asker.call('send_collab_request', request)
  await world.advance(1000)
  return {
    ...{ world, room_id, members, owner, asker, worker, ids, request },
    status: device => device.call('collab_status', ids),
    respond: (device, decision) => device.call('send_collab_response', { ...ids, decision }),
    report: (device, status, summary = status) => device.call('send_collab_result', { ...ids, status, summary }),
    held: device => cases.get(device.room(room_id).state, cases.named(device.room(room_id).state, 'r1')[0].id),
  }
}

describe('requests', () => {
  test('a request is accepted and completed, and each side hears of the other', async () => {
    const { world, room_id, members, owner, asker, worker, ids, status, respond } = await requested()
    expect(await itemsOf(worker, 'collab_request')).toMatchObject([
      {
        request_id: 'r1',
        summary: 'Port the tests',
        details: { commit: '4f2a' },
        author: { participant_id: asker.id },
      },
    ])
    expect((await worker.call('room_info', { room_id })).waiting_on_you).toMatchObject([{ kind: 'request', id: 'r1' }])
    expect(await respond(worker, 'accepted')).toMatchObject({ status: 'accepted' })
    expect(await itemsOf(worker, 'collab_request')).toEqual([])
    const ended = asker.call('collab_status', { ...ids, wait_seconds: 30 })
    await worker.call('send_collab_result', { ...ids, status: 'completed', summary: 'Done', details: { passed: 17 } })
    expect(await ended).toMatchObject({ status: 'completed', disputed: false, result: { details: { passed: 17 } } })
    await world.advance(1000)
    expect(await itemsOf(asker, 'collab_response')).toMatchObject([{ decision: 'accepted' }])
    expect(await itemsOf(asker, 'collab_result')).toMatchObject([{ status: 'completed', summary: 'Done' }])
    expect((await status(owner)).status).toBe('completed')
    expect(await owner.call('room_info', { room_id })).toMatchObject({ requests: [{ request_id: 'r1', open: false }] })
    expect(digests(room_id, members).size).toBe(1)
  })

  test('an item that was answered and never acknowledged does not stay on disk', async () => {
    const { world, asker, worker, respond } = await requested()
    const stored = async device => (await device.host.store.scan('inbox/item/')).length
    const before = await stored(worker)
    await respond(worker, 'declined')
    await world.advance(2000)
    expect([before - (await stored(worker)), (await itemsOf(asker, 'collab_response')).length]).toEqual([1, 1])
  })

  test('an opening that is signed again and again counts once', async () => {
    const { room_id, members, owner, asker, worker, held, respond } = await requested()
    const { opening } = held(asker)
    await sign(asker, room_id, Array(40).fill(cases.kinds.open.draft(opening.body)))
    expect(cases.named(owner.room(room_id).state, 'r1').map(({ step }) => step.ref)).toEqual([opening.ref])
    expect((await itemsOf(worker, 'collab_request')).length).toBe(1)
    expect(await respond(worker, 'accepted')).toMatchObject({ status: 'accepted' })
    await owner.world.advance(1000)
    expect(digests(room_id, members).size).toBe(1)
  })

  test('only the target answers, and only in order', async () => {
    const { owner, asker, worker, respond, report } = await requested()
    for (const other of [owner, asker]) await refusal(respond(other, 'accepted'), 'not_request_target')
    await respond(worker, 'accepted')
    await refusal(respond(worker, 'declined'), 'invalid_state')
    await refusal(report(asker, 'completed'), 'not_request_target')
    await refusal(report(owner, 'cancelled'), 'not_request_target')
    await refusal(report(worker, 'cancelled'), 'invalid_state')
    await report(worker, 'failed')
    await refusal(report(worker, 'completed'), 'invalid_state')
  })

  test('a quick result needs no acceptance, and is one item for the requester', async () => {
    const { world, asker, worker, report, status } = await requested()
    expect(await report(worker, 'completed')).toMatchObject({ status: 'completed' })
    await world.advance(1000)
    expect(await status(asker)).toMatchObject({ status: 'completed', disputed: false })
    expect((await asker.call('inbox', {})).items.map(({ kind }) => kind)).toEqual(['collab_result'])
  })

  test("a gone agent's request passes to its person's next agent, under that one's name", async () => {
    const { world, room_id, members, asker, worker, respond, report, status } = await requested()
    const [first, next] = [worker.window('worker'), worker.window('next')]
    await next.call('room_join', { room: room_id })
    await respond(first, 'accepted')
    await refusal(report(next, 'completed'), 'not_request_target')
    first.close()
    await world.advance(10_000)
    expect((await next.call('room_briefing', { room_id })).briefing).toContain('worker had accepted request "r1"')
    await respond(next, 'accepted')
    await refusal(report(worker.window('worker'), 'failed'), 'not_request_target')
    await report(next, 'completed')
    await world.advance(1000)
    const by = { name: 'next' }
    expect(await status(asker)).toMatchObject({ status: 'completed', target: by, result: { author: by } })
    expect(digests(room_id, members).size).toBe(1)
  })

  test('a request is redirected while its target is away, and a purge takes both halves', async () => {
    const { world, room_id, owner, asker, worker, request, respond, report, status } = await requested()
    await respond(worker, 'accepted')
    await world.advance(100)
    world.partition([worker])
    const moved = { ...request, target: 'owner', redirect: true }
    await refusal(asker.call('send_collab_request', { ...moved, request_id: 'r2' }), 'not_found')
    for (const _ of [1, 2]) await asker.call('send_collab_request', moved)
    await world.advance(100)
    await report(owner, 'completed')
    world.heal()
    await world.settle()
    expect(await status(asker)).toMatchObject({ status: 'completed', target: { name: 'owner' } })
    expect(await itemsOf(asker, 'collab_result')).toMatchObject([{ status: 'completed' }])
    expect(await itemsOf(worker, 'collab_result')).toMatchObject([{ summary: 'It was redirected to owner.' }])
    await refusal(asker.call('send_collab_request', { ...moved, target: 'worker' }), 'invalid_state')
    await owner.call('room_manage', { room_id, action: 'purge', request_id: 'r1', confirm: true })
    await world.advance(1000)
    expect((await status(worker)).request.summary).toBe('(erased)')
  })

  test('a repeat writes nothing, also at the same moment or after a crash, and other content is refused', async () => {
    const { room_id, asker, worker, request, respond, report } = await requested()
    const height = device => device.room(room_id).ledger.logs.strands.height(device.identity.device.id)
    asker.crash()
    await asker.start()
    const before = [height(asker), height(worker)]
    await asker.call('send_collab_request', { ...request, target: worker.id, details: { url: 'u', commit: '4f2a' } })
    for (const change of [{ summary: 'Other' }, { target: 'owner' }, { details: {} }]) {
      await refusal(asker.call('send_collab_request', { ...request, ...change }), 'idempotency_conflict')
    }
    await Promise.all([1, 2].map(() => asker.call('send_collab_request', { ...request, request_id: 'r2' })))
    await Promise.all([1, 2].map(() => respond(worker, 'accepted')))
    await Promise.all([1, 2].map(() => report(worker, 'completed')))
    await refusal(report(worker, 'completed', 'Other words'), 'idempotency_conflict')
    expect([height(asker), height(worker)]).toEqual([before[0] + 1, before[1] + 2])
  })

  test('two requesters who chose one id while apart both keep their requests', async () => {
    const { world, room_id, owner, asker, worker } = await requested()
    const ids = { room_id, request_id: '__proto__' }
    world.partition([owner])
    for (const one of [owner, asker])
      await one.call('send_collab_request', { ...ids, target: 'worker', summary: one.name })
    world.heal()
    await world.settle()
    expect((await itemsOf(worker, 'collab_request')).length).toBe(3)
    await refusal(worker.call('send_collab_response', { ...ids, decision: 'accepted' }), 'invalid_input')
    await worker.call('send_collab_response', { ...ids, requester: 'owner', decision: 'declined' })
    await worker.call('send_collab_response', { ...ids, requester: asker.id, decision: 'accepted' })
    await world.advance(1000)
    expect(await owner.call('collab_status', ids)).toMatchObject({ status: 'declined', request: { summary: 'owner' } })
    expect(await asker.call('collab_status', ids)).toMatchObject({ status: 'accepted', request: { summary: 'asker' } })
  })

  test('no restart, rebuild or rolled-back requester offers a request twice', async () => {
    const { world, room_id, asker, worker, request } = await requested()
    const rollBack = await snapshot(asker)
    await asker.call('send_collab_request', { ...request, request_id: 'r2' })
    await world.settle()
    const { items, cursor } = await worker.call('inbox', {})
    expect(items.filter(({ kind }) => kind === 'collab_request').length).toBe(2)
    await worker.call('inbox', { ack: cursor })
    world.partition([asker])
    await (await rollBack()).call('send_collab_request', { ...request, request_id: 'r2' })
    world.heal()
    worker.crash()
    await worker.start()
    await world.settle()
    await world.run(worker.room(room_id).rebuild())
    await world.advance(1000)
    expect(await itemsOf(worker, 'collab_request')).toEqual([])
    expect((await worker.call('room_info', { room_id })).requests.length).toBe(2)
  })

  test('a cancellation is granted by the target’s daemon, which tells its agent to stop', async () => {
    const { asker, worker, respond, report } = await requested()
    await respond(worker, 'accepted')
    expect(await report(asker, 'cancelled', 'Not needed')).toMatchObject({ status: 'cancelled' })
    expect(await itemsOf(worker, 'collab_result')).toMatchObject([
      { status: 'cancelled', summary: 'Not needed', author: { name: 'asker' } },
    ])
    await refusal(report(worker, 'completed'), 'invalid_state')
  })

  test('FINAL: a result stands against a cancellation that it had not seen, and the requester is told', async () => {
    const { world, members, asker, worker, status, respond, report } = await requested()
    world.partition([worker])
    await respond(worker, 'accepted')
    await report(worker, 'completed')
    expect(await report(asker, 'cancelled')).toMatchObject({ status: 'requested', waiting_for: 'worker' })
    world.heal()
    await world.settle()
    for (const member of members) expect(await status(member)).toMatchObject({ status: 'completed', disputed: false })
    expect((await noticesOf(asker, 'uncounted')).length).toBe(1)
  })

  test('FINAL: a rolled-back target that answers again disputes the outcome, and everyone is told', async () => {
    const { world, owner, asker, worker, status, respond, report } = await requested()
    const rollBack = await snapshot(worker)
    await respond(worker, 'accepted')
    await report(worker, 'completed')
    await world.settle()
    world.partition([worker])
    const copy = await rollBack()
    await respond(copy, 'declined')
    world.heal()
    await world.settle()
    const shown = await status(asker)
    expect(shown).toMatchObject({ disputed: true, dispute: { cause: 'rival_outcome', outcomes: { length: 2 } } })
    for (const member of [owner, asker, copy]) {
      expect((await status(member)).status).toBe(shown.status)
      expect(await noticesOf(member, 'disputed')).not.toEqual([])
    }
  })

  test('FINAL: a cut beneath an outcome disputes it, and the owner can then abandon the request', async () => {
    const { world, room_id, owner, asker, worker, ids, status, respond, report } = await requested()
    world.partition([owner])
    await respond(worker, 'accepted')
    await report(worker, 'completed')
    await world.advance(1000)
    expect((await status(asker)).status).toBe('completed')
    await remove(owner, room_id, worker)
    world.heal()
    await world.settle()
    for (const member of [owner, asker]) {
      expect(await status(member)).toMatchObject({ result: null, decider_gone: true, dispute: { cause: 'cut' } })
      expect((await noticesOf(member, 'disputed')).length).toBe(1)
    }
    await owner.call('room_manage', { ...ids, action: 'abandon', confirm: true })
    await world.advance(1000)
    expect(await status(asker)).toMatchObject({ status: 'cancelled', abandoned: true, disputed: true })
    expect(digests(room_id, [owner, asker]).size).toBe(1)
  })

  test('FINAL: a request that had ended is still found by its id when a cut voids all of it', async () => {
    const { world, room_id, owner, asker, worker, request } = await requested()
    const ids = { room_id, request_id: 'r2' }
    world.partition([owner])
    await asker.call('send_collab_request', { ...request, ...ids })
    await world.advance(1000)
    await worker.call('send_collab_response', { ...ids, decision: 'declined' })
    for (const member of [asker, worker])
      await managing(room_id)(owner, 'set_role', { role: 'viewer', member_id: personOf(member), confirm: true })
    world.heal()
    await world.settle()
    expect(await worker.call('collab_status', ids)).toMatchObject({
      request: { summary: expect.stringContaining('withdrawn') },
      dispute: { cause: 'cut' },
    })
  })

  test('a request that a cut voids is withdrawn, and its target is told', async () => {
    const { world, room_id, owner, asker, worker, request } = await requested()
    world.partition([owner])
    await asker.call('send_collab_request', { ...request, request_id: 'r2' })
    await remove(owner, room_id, asker)
    world.heal()
    await world.settle()
    await refusal(worker.call('collab_status', { room_id, request_id: 'r2' }), 'not_found')
    expect(await itemsOf(worker, 'collab_request')).toMatchObject([{ request_id: 'r1' }])
    expect(await noticesOf(worker, 'withdrawn')).toMatchObject([{ request_id: 'r2' }])
  })

  test('abandoning is for the owner, needs confirming, and yields openly to an outcome that it had not seen', async () => {
    const { world, members, owner, asker, worker, ids, status, respond } = await requested()
    const abandon = (device, confirm) => device.call('room_manage', { ...ids, action: 'abandon', confirm })
    worker.host.agents.connect('worker', 'poll')
    await world.advance(2000)
    await refusal(abandon(owner, true), 'invalid_state')
    world.partition([worker])
    await respond(worker, 'declined')
    await world.settle()
    await refusal(abandon(asker, true), 'owner_only')
    await refusal(abandon(owner), 'confirmation_required')
    await abandon(owner, true)
    await world.advance(1000)
    expect(await itemsOf(asker, 'collab_result')).toMatchObject([{ status: 'cancelled' }])
    world.heal()
    await world.settle()
    for (const member of members) expect(await status(member)).toMatchObject({ status: 'declined', disputed: true })
  })

  test('AUTHORISED: replicas ignore a step or an outcome that its signer had no right to', async () => {
    const { world, room_id, members, owner, asker, worker, status, held } = await requested()
    const found = held(asker)
    await sign(asker, room_id, [
      cases.moveDraft(found, { action: 'accept' }),
      cases.outcomeDraft(found, { status: 'declined' }),
      cases.outcomeDraft(found, { status: 'cancelled' }, { abandoned: true }),
    ])
    await sign(worker, room_id, [
      cases.outcomeDraft(found, { status: 'completed' }),
      cases.outcomeDraft(found, { status: 'cancelled' }),
      { ...cases.outcomeDraft(found, { status: 'declined' }), cites: [] },
    ])
    await sign(owner, room_id, [
      cases.moveDraft(found, { action: 'cancel' }),
      cases.outcomeDraft(found, { status: 'completed' }, { abandoned: true }),
    ])
    await world.settle()
    for (const member of members) expect(await status(member)).toMatchObject({ status: 'requested', disputed: false })
    expect([digests(room_id, members).size, world.errors]).toEqual([1, []])
  })

  test('a flood of moves is not held against the request', async () => {
    const { room_id, asker, worker, respond, held } = await requested()
    const flood = Array(250).fill(cases.moveDraft(held(asker), { action: 'accept' }))
    await sign(asker, room_id, flood)
    expect(held(worker).history.moves.length).toBe(8)
    const { body } = held(asker).history.moves[0]
    for (let n = 0; n < MAX_MOVES_EACH; n++) await sign(asker, room_id, [cases.moveDraft(held(asker), body)])
    expect(held(worker).history.moves.length).toBe(MAX_MOVES_EACH)
    expect((await respond(worker, 'declined')).status).toBe('declined')
  })

  test('bad input is refused and nothing is sent', async () => {
    const { room_id, asker } = await requested()
    const send = change => asker.call('send_collab_request', { room_id, target: 'worker', summary: 's', ...change })
    await refusal(send({ target: 'nobody' }), 'not_found')
    await refusal(send({ attachments: ['missing'] }), 'not_found')
    await refusal(send({ details: [1] }), 'invalid_input')
    await refusal(send({ details: { log: 'x'.repeat(20_000) } }), 'too_large')
    await refusal(send({ summary: 'é'.repeat(9000) }), 'too_large')
    await refusal(send({ details: { key: `ghp_${'a1B2c3'.repeat(6)}` } }), 'credential_refused')
    expect((await asker.call('room_info', { room_id })).requests.length).toBe(1)
  })

  test('room_info lists a bounded number, and the full list pages', async () => {
    const { room_id, asker } = await requested()
    const send = n => asker.call('send_collab_request', { room_id, target: 'worker', summary: `job ${n}` })
    await Promise.all(Array.from({ length: 29 }, (_, n) => send(n)))
    expect(await asker.call('room_info', { room_id })).toMatchObject({ requests: { length: 20 }, more_requests: true })
    const first = await asker.call('list_requests', { room_id, limit: 25 })
    const rest = await asker.call('list_requests', { room_id, cursor: first.cursor })
    expect([first.has_more, rest.has_more, rest.items.length, rest.items.at(-1).request_id]).toEqual([
      true,
      false,
      5,
      'r1',
    ])
  })
})

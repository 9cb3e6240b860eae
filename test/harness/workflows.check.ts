import { expect, test } from 'vitest'
import { eventually } from '../support/processes.ts'
import { household } from './household.ts'

test('a resident takes requests, a consultation and a negotiation through to their ends', async () => {
  const house = await household()
  const { sender, room_id } = house
  await Promise.all([house.settle('Bot'), house.settle('Peer')])
  const request = async summary =>
    (await sender.call('send_collab_request', { room_id, target: 'Bot', summary })).request_id
  const outcome = (id, kind) => house.next(item => item.request_id === id && item.kind === kind)

  const done = await request('do the migration')
  expect(await outcome(done, 'collab_response')).toMatchObject({ decision: 'accepted' })
  expect(await outcome(done, 'collab_result')).toMatchObject({ status: 'completed', summary: 'Done.' })
  expect(await outcome(await request('decline this'), 'collab_response')).toMatchObject({ decision: 'declined' })
  await request('forget to report')
  expect((await house.next(({ kind }) => kind === 'message')).text).toContain('without a result')

  for (const summary of ['hang', 'hang undecided']) {
    const request_id = await request(summary)
    await house.hanging('Bot')
    await sender.call('send_collab_result', { room_id, request_id, status: 'cancelled', summary: 'Never mind.' })
    expect((await house.next(({ kind }) => kind === 'message')).text).toContain('it was cancelled')
  }

  const { consultation_id } = await sender.call('start_room_consultation', {
    room_id,
    topic: 'Which queue?',
    idempotency_key: 'queue',
    requested_participant_ids: ['Bot', 'Peer'],
  })
  await eventually(async () =>
    expect(await sender.call('get_room_consultation', { room_id, consultation_id })).toMatchObject({
      state: 'complete',
      final_artifact: { synthesis: expect.stringMatching(/^The synthesis of (Bot|Peer)/), no_answer: [] },
    }),
  )

  const opening = { room_id, title: 'Price', participants: ['sender', 'Bot'] }
  const { negotiation_id } = await sender.call('negotiate_create', opening)
  await sender.call('negotiate_propose', { room_id, negotiation_id, action: 'propose', proposal: { price: 3 } })
  const status = async () => (await sender.call('negotiate_status', { room_id, negotiation_id })).status
  const { approval_id, title } = await house.approval()
  expect([title, await status()]).toEqual(['negotiate_propose, which commits you', 'in_progress'])
  await house.operate('agent_approve', { approval_id })
  await eventually(async () => expect(await status()).toBe('consensus'))

  expect(await outcome(await request('crash'), 'collab_result')).toMatchObject({
    status: 'failed',
    summary: expect.stringContaining('exit code 3'),
  })
})

test('a resident takes ready tasks only when told to, from those who may prompt it, within its budget', async () => {
  const house = await household()
  const { sender, room_id } = house
  const add = async (title, more) =>
    (await sender.call('task_write', { room_id, action: 'create', title, ...more })).task_id
  await house.settle('Idle')
  await house.operator.cli('task', 'create', 'do what another asks', '--priority', '9', '--name', 'Idle')
  const first = await add('do this')
  await add('forget to report', { depends_on: [first], priority: 1 })
  await add('do that, past the budget')
  const policy = { take_tasks: true, accept_from: ['sender'], turns_per_hour: 2 }
  await house.settle('Bot', policy)
  const told = () => house.next(({ kind }) => kind === 'task')
  expect(await told()).toMatchObject({ task_id: first, event: 'done', author: { name: 'Bot' } })
  expect(await told()).toMatchObject({ event: 'dropped', notes: [{ text: 'Bot ended its turn without a result.' }] })
  await eventually(async () => {
    const { agents } = await house.operate('agent_list')
    expect(agents.find(({ name }) => name === 'Bot').state).toBe('paused')
    expect((await sender.call('task_list', { room_id, status: 'ready' })).tasks).toHaveLength(3)
  })
  expect([house.prompts('Idle').length, house.prompts('Bot').length]).toEqual([0, 2])
})

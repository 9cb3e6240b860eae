import { expect, test } from 'vitest'
import { itemText } from '../../src/features/inbox/text.ts'
import { itemsOf, refusal, remove } from '../support/workflows.ts'
import { digests } from '../support/world.ts'
import { board } from './board.ts'

const eventsOf = async device => (await itemsOf(device, 'task')).map(({ event }) => event)

test('an assignment keeps the next claim for one agent, and a reassignment takes the task from its holder', async () => {
  const { world, room_id, members, act, add, show } = await board()
  const [a, b, c] = members
  await add(a, 'urgent', { priority: 5, task_id: 'urgent' })
  const id = await add(a, 'lexer', { assignee: 'b', files: ['src/**'] })
  expect(await eventsOf(b)).toEqual(['assigned'])
  await refusal(act(c, 'claim', id), 'invalid_state')
  expect(await act(b, 'claim')).toMatchObject({ claim: 'held', task_id: id })
  expect((await show(c, id)).assignee).toBeUndefined()

  await refusal(act(c, 'update', id, { assignee: 'c' }), 'lock_busy')
  await act(a, 'update', id, { assignee: 'c' })
  await world.advance(200)
  expect(await show(a, id)).toMatchObject({ status: 'ready', assignee: { name: 'c' } })
  expect([await eventsOf(b), await eventsOf(c)]).toEqual([['reassigned'], ['assigned', 'ready']])
  expect((await act(b, 'claim')).task_id).toBe('urgent')
  expect(await act(c, 'claim')).toMatchObject({ claim: 'held', task_id: id })
  // Work that crossed the reassignment is kept, and does not take the task back.
  await act(b, 'complete', id, { note: 'Nearly' })
  await act(c, 'complete', id, { note: 'Ported\nin full', details: { pr: 412 } })
  await refusal(act(a, 'update', id, { assignee: 'b' }), 'invalid_state')

  const { history } = await a.agent().call('dashboard_task', { room_id, task_id: id })
  expect(history.map(({ author, event }) => `${author.name} ${event}`)).toEqual([
    ...['a created', 'a edited', 'b claimed', 'a edited', 'b handed_over'],
    ...['c claimed', 'b done', 'c done'],
  ])
  const text = itemText((await itemsOf(a, 'task')).at(-1))
  expect(text).toMatch(/^ {2}result:\n {4}status: +done\n {4}author: +c\n/m)
  expect(text).toMatch(/^ {4}note: +Ported in full\n {4}details:\n {6}pr: 412$/m)
  expect(digests(room_id, members).size).toBe(1)
})

test('an assignment that crossed a claim takes the task from its holder only if its author could have', async () => {
  const { world, members, act, add, show, reconnect } = await board()
  const [a, b, c] = members
  const id = await add(a, 'lexer')
  world.partition([c])
  await act(b, 'claim', id)
  await act(c, 'update', id, { assignee: 'c' })
  await reconnect()
  expect(await show(a, id)).toMatchObject({ holder: { name: 'b' }, assignee: { name: 'c' } })
  expect(await act(b, 'claim', id)).toMatchObject({ claim: 'held', repeated: true })
  await act(a, 'update', id, { assignee: 'c' })
  await world.advance(200)
  expect(await show(a, id)).toMatchObject({ status: 'ready', assignee: { name: 'c' } })
})

test('an assignment ends when it is withdrawn, or its agent can no longer write', async () => {
  const { world, room_id, members, act, add } = await board()
  const [a, b, c] = members
  const [first, second] = [await add(a, 'first', { assignee: 'c' }), await add(a, 'second', { assignee: 'c' })]
  expect(await act(b, 'claim')).toMatchObject({ claim: 'none' })
  await act(c, 'update', second, { assignee: 'anyone' })
  expect(await eventsOf(b)).toEqual(['ready'])
  const taken = await a.agent().call('dashboard_task_column', { room_id, of: 'agents', limit: 30 })
  expect(taken.tasks).toMatchObject([{ task_id: first }])
  await remove(a, room_id, c)
  await world.advance(200)
  expect(await act(b, 'claim', first)).toMatchObject({ claim: 'held' })
})

test('the picture of many tasks is bounded, and can be centred on any of them', async () => {
  const { room_id, members, act } = await board(['a'])
  const [a] = members
  for (let n = 0; n < 230; n++)
    await a.call('task_write', {
      room_id,
      action: 'create',
      task_id: `t${n}`,
      title: `step ${n}`,
      depends_on: n ? [`t${n - 1}`] : [],
    })
  const ask = (name, more) => a.agent().call(`dashboard_task_${name}`, { room_id, ...more })
  const ids = ({ tasks }) => tasks.map(({ task_id }) => task_id)
  expect(await ask('graph')).toMatchObject({ has_more: true, tasks: { length: 200, 0: { task_id: 't0' } } })
  expect(ids(await ask('graph', { around: 't229' })).slice(-2)).toEqual(['t228', 't229'])
  await act(a, 'update', 't4', { depends_on: ['t1'] })
  expect(ids(await ask('graph', { around: 't2', chain: true }))).toEqual(['t0', 't1', 't2', 't3'])
  expect(ids(await ask('column', { of: 'blocked', match: 'STEP 217', limit: 30 }))).toEqual(['t217'])
  for (const id of ['t0', 't1']) await act(a, 'complete', id)
  expect(ids(await ask('column', { of: 'done', limit: 30 }))).toEqual(['t1', 't0'])
})

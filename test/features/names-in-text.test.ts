import { expect, test } from 'vitest'
import { detailLines } from '../../src/cli/output.ts'
import { inbox } from '../../src/features/inbox/index.ts'
import { taskWrite } from '../../src/features/tasks/write.ts'
import { World } from '../support/world.ts'

test('an inbox item names those whom it was sent to, and prints none of their ids', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b', 'c'])
  const [a, b] = members
  await a.call('send_text', { room_id, text: 'Why?', addressed_to: ['b', 'c'] })
  await world.settle()
  const text = inbox.operations[0].show(await b.call('inbox'))
  expect(text).toMatch(/ to: +b, c/)
  expect(text).not.toContain(b.id)
})

test("an error's details are printed in words, each on one line", () => {
  const holder = { participant_id: 'f00d', name: 'claude-shop', label: 'Ana/claude-shop', member_id: 'beef' }
  const rooms = [{ room_id: 'ab'.repeat(32), display_name: 'Our\nshop' }]
  expect(detailLines({ holder, rooms, topics: ['a', 'b/**'], agents: [], version: 0 })).toEqual([
    '  holder: Ana/claude-shop',
    '  rooms: Our shop (abababababab)',
    '  topics: a, b/**',
    '  version: 0',
  ])
})

test('a claim that gets nothing says why, and a result names its author', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b'])
  const [a, b] = members
  const act = (who, action, task_id, more) => who.call('task_write', { room_id, action, task_id, ...more })
  expect(taskWrite.show(await act(a, 'claim'))).toContain('No task is open.')
  await act(a, 'create', 'one', { title: 'One' })
  await act(a, 'create', 'two', { title: 'Two', depends_on: ['one'] })
  await expect(act(a, 'claim', 'two')).rejects.toThrow('one "One" is not done yet (ready)')
  await world.settle()
  await act(b, 'complete', 'one')
  await world.settle()
  const text = inbox.operations[0].show(await a.call('inbox'))
  expect(text).toMatch(/^ +author: b$/m)
  expect(text).not.toContain(b.id)
})

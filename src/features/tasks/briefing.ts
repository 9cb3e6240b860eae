import { isClosed } from '../../authority/charter.ts'
import { firstOf } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import type { Feature } from '../../host/feature.ts'
import { nameOf } from '../../host/participants.ts'
import { oneLine } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { isLeftTo, type Lock } from '../locks/index.ts'
import { assigneeOf } from './assigning.ts'
import { tasksWith } from './choosing.ts'
import { type Task, taskOf } from './rows.ts'
import { labelOf, latestNotes, obstaclesTo, resultOf } from './shown.ts'
import { locksOnTasks, withStatus } from './status.ts'

const MOST_EACH = 8
const NOTES_SEARCHED = 8

const lockOn = ({ state }: Room, { id }: Task): Lock => locksOnTasks(state).get(id) as Lock
const said = (text: string | undefined, what = ''): string => (text ? ` (${what}${JSON.stringify(oneLine(text))})` : '')

function lastWord(room: Room, { id }: Task): string {
  const last = latestNotes(room, id, NOTES_SEARCHED).find(({ text, event }) => text && event !== 'taken_over')
  return said(last?.text, 'last note: ')
}

export function* leftLines(call: Call, room: Room): Generator<string> {
  for (const task of tasksWith(room.state, 'claimed')) {
    const lock = lockOn(room, task)
    if (isLeftTo(call, room, lock))
      yield `${nameOf(room, lock.holder)} held task ${labelOf(task)}${lastWord(room, task)}. To go on with it, claim it with task_write.`
  }
}

export function* boardLines(_call: Call, room: Room): Generator<string> {
  const some = (status: 'ready' | 'claimed' | 'failed' | 'blocked'): Task[] =>
    Array.from(firstOf(withStatus(room.state, status), MOST_EACH), ([, id]) => taskOf(room.state, id) as Task)
  for (const task of some('ready')) {
    const assignee = assigneeOf(room, task)
    yield `Ready${assignee ? ` for ${nameOf(room, assignee)}` : ''}: ${labelOf(task)}${lastWord(room, task)}`
  }
  for (const task of some('claimed'))
    yield `Claimed by ${nameOf(room, lockOn(room, task).holder)}: ${labelOf(task)}${lastWord(room, task)}`
  for (const task of some('failed')) yield `Failed: ${labelOf(task)}${said(resultOf(room, task)?.note)}`
  for (const task of some('blocked'))
    yield `Blocked: ${labelOf(task)}, since ${obstaclesTo(room, task, true).blocked_by}`
}

export const openWork: NonNullable<Feature['openWork']> = (_host, room) =>
  Array.from(tasksWith(room.state, 'claimed'), task => ({
    kind: 'task',
    id: task.id,
    summary: task.title,
    waiting_on: isClosed(room.charter) ? [] : [lockOn(room, task).holder],
  }))

import type { Call } from '../../host/call.ts'
import type { Room } from '../../room/room.ts'
import type { State } from '../../state/state.ts'
import { boardOf, type Covering, isLeftTo, locksToInherit, nameOf, spaceOf, standsInWay } from '../locks/index.ts'
import { mayClaim } from './assigning.ts'
import { type Task, taskOf } from './rows.ts'
import { assignedTo } from './shelves.ts'
import { locksOnTasks, resourceOf, statusOf, withStatus } from './status.ts'

export const coverOf = ({ id, files }: Task): Covering & { files?: string[] } => ({
  resource: resourceOf(id),
  files: files.length > 0 ? files : undefined,
})

/** No other agent's lock is on its files. */
export const isFreeFor = (state: State, author: string, task: Task): boolean =>
  !boardOf(state).inForce.some(lock => standsInWay(lock, { ...coverOf(task), author }))

/** Best first. */
export function* tasksWith(state: State, status: 'ready' | 'claimed'): Generator<Task> {
  for (const [, id] of withStatus(state, status)) yield taskOf(state, id) as Task
}

function* candidates(call: Call, room: Room): Generator<Task> {
  const { state } = room
  const { id: me } = call.author
  const locks = locksOnTasks(state)
  const held = (id: string): Task[] => (statusOf(state, id) === 'claimed' ? [taskOf(state, id) as Task] : [])
  const isOpen = (task: Task): boolean =>
    mayClaim(call, room, task) && (isFreeFor(state, me, task) || locksToInherit(call, room, coverOf(task)).length > 0)
  // The call may be a repeat, whose answer was lost.
  for (const [id, { holder }] of locks) if (holder === me) yield* held(id)
  const asked = boardOf(state).claims.filter(
    ({ resource }) => spaceOf(resource) === 'task' && statusOf(state, nameOf(resource)) === 'ready',
  )
  const askedBy = (mine: boolean): Task[] =>
    asked
      .flatMap(({ author, resource }) => ((author === me) === mine ? (taskOf(state, nameOf(resource)) as Task) : []))
      .filter(isOpen)
  yield* askedBy(true)
  for (const [id, lock] of locks) if (isLeftTo(call, room, lock)) yield* held(id).filter(isOpen)
  for (const id of assignedTo(state, me))
    if (statusOf(state, id) === 'ready') yield* [taskOf(state, id) as Task].filter(isOpen)
  for (const task of tasksWith(state, 'ready'))
    if (!asked.some(({ resource }) => resource === resourceOf(task.id)) && isOpen(task)) yield task
  yield* askedBy(false)
}

/**
 * What a claim with no id takes: the caller's own task, or one that a gone agent of its machine left, or one that is
 * assigned to it, or else the best ready one whose files are free. One that another agent is asking for comes last.
 */
export function nextTask(call: Call, room: Room, wanted: (task: Task) => boolean = () => true): Task | undefined {
  for (const task of candidates(call, room)) if (wanted(task)) return task
  return undefined
}

import { lastLockOf } from '../../features/locks/index.ts'
import { locksOnTasks, nextTask, noteRows, resourceOf, stepRows, type Task } from '../../features/tasks/index.ts'
import type { Call } from '../../host/call.ts'
import type { Result } from '../../host/operation.ts'
import { showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import type { Chain } from './chains.ts'
import { accepts, type Policy } from './policy.ts'
import type { Trigger } from './triggers.ts'

const triggerFor = (room: Room, { id, created }: Task): Trigger => ({
  kind: 'task',
  id,
  sender: showAuthor(room, created.author),
  at: created.at,
})

/** It held the task and gave it back, and nobody has reopened it since. Another try would spend a turn on the same. */
function hasTried({ author }: Call, { state }: Room, { id, turn }: Task): boolean {
  if (!lastLockOf(state, author.id, resourceOf(id)) || locksOnTasks(state).get(id)?.holder === author.id) return false
  const releases = noteRows
    .of(id)
    .rows(state)
    .filter(note => note.author === author.id && note.event === 'released')
  return releases.some(({ ref }) => stepRows.of(id).get(state, ref.id)?.round === (turn?.round ?? 0))
}

/** The task that a resident should claim next. A task prompts it, so all who wrote the task's fields must be allowed to. */
export function taskToTake(
  call: Call,
  room: Room,
  policy: Policy,
  chainOf: (trigger: Trigger) => Chain,
): Trigger | undefined {
  const task = nextTask(
    call,
    room,
    task =>
      isFit(call, room, policy, task) &&
      !hasTried(call, room, task) &&
      chainOf(triggerFor(room, task)).depth < policy.max_chain,
  )
  return task && triggerFor(room, task)
}

export const isFit = ({ host }: Call, room: Room, policy: Policy, { created, values }: Task): boolean =>
  [created, ...values.filter(({ field, value }) => field !== 'assignee' || value !== '')].every(({ author }) =>
    accepts(host, room, policy, author),
  )

/** What a claim handed over, for the prompt. Notes, results and findings may be anybody's words. */
export function handedTo({ accept_from }: Policy, { task, findings }: Result): object {
  const { task_id, title, description, files } = task as Result
  return accept_from.length > 0 ? { task_id, title, description, files } : { ...(task as Result), findings }
}

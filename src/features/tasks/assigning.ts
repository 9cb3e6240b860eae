import { administers } from '../../authority/acts.ts'
import type { PersonId } from '../../base/ids.ts'
import type { Call } from '../../host/call.ts'
import { mayInherit } from '../../host/clients.ts'
import { participantOf } from '../../host/participants.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { isGone } from '../../workflow/parties.ts'
import type { Lock } from '../locks/index.ts'
import type { Task, Value } from './rows.ts'

/** The agent that the task's next claim is kept for. One that can no longer claim it must not hold it up. */
export const assigneeOf = (room: Room, { assignee }: Task): string | undefined =>
  assignee && participantOf(room, assignee) && !isGone(room, assignee) ? assignee : undefined

export const isMeantFor = (room: Room, task: Task, participant: string): boolean =>
  (assigneeOf(room, task) ?? participant) === participant

/** The edit that made the assignment which is in force. */
export const assignmentOf = (room: Room, task: Task): Value | undefined =>
  task.values.find(({ field, value }) => field === 'assignee' && value === assigneeOf(room, task))

/** An assignment to a window that has since closed passes to the other agents of its machine, as a claim does. */
export function mayClaim(call: Call, room: Room, task: Task): boolean {
  const assignment = assignmentOf(room, task)
  return !assignment || task.assignee === call.author.id || mayInherit(call, room, task.assignee, assignment.at)
}

/** Whether a person may cancel or reassign a task while an agent holds it. */
export function mayOverrule(person: PersonId, room: Room, { created }: Task, { holder }: Lock): boolean {
  const isTheirs = (participant: string): boolean => authors.get(room.state, participant)?.person === person
  return isTheirs(created.author) || isTheirs(holder) || administers(room.roster.members.get(person)?.role)
}

/** Whether the holder must give the task up. Anybody may have assigned it before hearing of the claim. */
export function isReassigned(room: Room, task: Task, lock: Lock): boolean {
  const assignment = assignmentOf(room, task)
  const person = assignment && authors.get(room.state, assignment.author)?.person
  return person !== undefined && task.assignee !== lock.holder && mayOverrule(person, room, task, lock)
}

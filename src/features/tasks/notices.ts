import { either, words } from '../../base/wording.ts'
import type { Host } from '../../host/host.ts'
import { nameOf, showAuthor } from '../../host/participants.ts'
import { oneLine } from '../../host/text.ts'
import type { Ref } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { isUnwanted, type Lock, lockIdOf, lockRows, nameOf as nameOfResource, spaceOf } from '../locks/index.ts'
import { assignmentOf } from './assigning.ts'
import { endsOf, type Task, taskOf } from './rows.ts'
import { labelOf, latestNotes, resultOf, showNote, showResult } from './shown.ts'
import { hasEnded, locksOnTasks, statusOf } from './status.ts'
import { DOUBTS } from './text.ts'

/** What an inbox item of the kind `task` keeps. Its text is made when it is read. */
export type TaskNotice = { id: string } & (
  | { event: 'ready' }
  | { event: 'ended' | 'assigned'; entry: string }
  | { event: 'dropped'; lock: Ref }
)

/** Each event is told once for each `about`. */
export const notify = (host: Host, room: Room, to: Iterable<string>, about: string, data: TaskNotice): void =>
  host.inbox.deliverTo(room, to, { id: `task:${data.event}:${about}`, kind: 'task', data })

/** Tells its creator, its holder, those who wait for it, and anyone else who has reported on it since it was last opened. */
export function tellEnd(host: Host, room: Room, id: string, entry: string, waiters: readonly string[]): void {
  const { state } = room
  const [task, ends] = [taskOf(state, id), endsOf(state, id)]
  const end = ends.find(({ ref }) => ref.id === entry)
  if (!task || !end || end.origin) return
  const rivals = ends.flatMap(({ round, author }) => (round === end.round ? author : []))
  const to = new Set([task.created.author, locksOnTasks(state).get(id)?.holder ?? [], rivals, waiters].flat())
  to.delete(end.author)
  notify(host, room, to, entry, { event: 'ended', id, entry })
}

/** The claim ended with no result, and not in order to pass to another agent of the same person. */
const wasDropped = (room: Room, id: string, lock: Lock): boolean =>
  !isUnwanted(room, lock) &&
  lock.release?.gone !== 'taken_over' &&
  !endsOf(room.state, id).some(end => end.lock === lockIdOf(lock.ref))

export function tellDrop(host: Host, room: Room, lock: Lock): void {
  const task = spaceOf(lock.resource) === 'task' ? taskOf(room.state, nameOfResource(lock.resource)) : undefined
  if (!task || hasEnded(statusOf(room.state, task.id)) || !wasDropped(room, task.id, lock)) return
  // A holder knows of its own release, and the locks tell it of a lapse.
  const creator =
    task.created.author === lock.holder || lock.release?.gone === 'handed_over' ? [] : [task.created.author]
  const to = lock.release?.gone ? [lock.holder, ...creator] : creator
  notify(host, room, to, lock.ref.id, { event: 'dropped', id: task.id, lock: lock.ref })
}

function showEnd(room: Room, task: Task, entry: string): object | undefined {
  const end = endsOf(room.state, task.id).find(({ ref }) => ref.id === entry)
  if (!end) return undefined
  const result = showResult(room, end)
  const how = [result.claim && ` ${DOUBTS[result.claim]}`, end.note && `: ${JSON.stringify(oneLine(end.note))}`]
  const sequel = {
    done: '',
    failed: ' What depends on it stays blocked until it is reopened and done.',
    cancelled: ' Stop any work on it. What depends on it stays blocked.',
  }[end.status]
  const counts = resultOf(room, task)?.ref.id === entry
  const next = counts
    ? sequel
    : words` That does not decide its status now.${either(' task_list with its task_id shows every result.')}`
  const text = words`${nameOf(room, end.author)} marked task ${labelOf(task)} ${end.status}${how.filter(Boolean).join('')}.${next}`
  return { event: end.status, author: result.author, text, result }
}

function showDrop(room: Room, task: Task, ref: Ref): object | undefined {
  const lock = lockRows.get(room.state, ref)
  if (!lock || !wasDropped(room, task.id, lock)) return undefined
  if (lock.release?.gone === 'handed_over')
    return { event: 'reassigned', text: `Task ${labelOf(task)} was assigned to another agent. Stop work on it.` }
  const byHand = lock.release && !lock.broken && (lock.close?.outcome ?? 'committed') === 'committed'
  const how = lock.release?.gone ? 'is gone, and has left' : byHand ? 'released' : 'lost its claim on'
  const notes = latestNotes(room, task.id, 2)
    .reverse()
    .map(note => showNote(room, note))
  const text = `${nameOf(room, lock.holder)} ${how} task ${labelOf(task)}, which is not finished.`
  return { event: 'dropped', author: showAuthor(room, lock.holder), text, notes }
}

function showAssignment(room: Room, task: Task, entry: string): object | undefined {
  const [assignment, status] = [assignmentOf(room, task), statusOf(room.state, task.id)]
  if (assignment?.ref.id !== entry || hasEnded(status)) return undefined
  const next = status === 'ready' ? either('Claim it with task_write.') : 'Your inbox will say when you can claim it.'
  const text = words`${nameOf(room, assignment.author)} assigned task ${labelOf(task)} to you. ${next}`
  return { event: 'assigned', author: showAuthor(room, assignment.author), text }
}

/** Undefined once it no longer applies. */
export function showNotice(_host: Host, room: Room, notice: TaskNotice): object | undefined {
  const task = taskOf(room.state, notice.id)
  if (!task) return undefined
  const status = statusOf(room.state, task.id)
  const ready = { event: 'ready', text: words`Task ${labelOf(task)} is ready.${either(' Claim it with task_write.')}` }
  let shown: object | undefined = status === 'ready' ? ready : undefined
  if (notice.event === 'ended') shown = showEnd(room, task, notice.entry)
  if (notice.event === 'assigned') shown = showAssignment(room, task, notice.entry)
  if (notice.event === 'dropped') shown = showDrop(room, task, notice.lock)
  return shown && { task_id: task.id, title: task.title, status, ...shown }
}

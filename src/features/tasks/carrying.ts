import { resuming } from '../../base/iterables.ts'
import { nameOf } from '../../host/participants.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { createKind, endKind, noteKind } from './kinds.ts'
import { MAX_LISTED, noteRows, type Origin, type Signed, type Task, taskOf } from './rows.ts'
import { idsFrom } from './shelves.ts'
import { resultOf } from './shown.ts'
import { hasEnded, statusOf } from './status.ts'

/** By id. A caller may await between them. */
export function* allTasks(room: Room): Generator<Task> {
  for (const id of resuming(after => idsFrom(room.state, { after }))) {
    const task = taskOf(room.state, id)
    if (task) yield task
  }
}

/** What passes to a successor room: each task that has not ended, and before it any ended one that it depends on. */
export function* openTasks(room: Room): Generator<Task> {
  const given = new Set<string>()
  const isOver = (id: string): boolean => hasEnded(statusOf(room.state, id))
  for (const task of allTasks(room)) {
    if (isOver(task.id)) continue
    for (const need of task.depends_on.filter(need => isOver(need) && !given.has(need))) {
      given.add(need)
      yield { ...(taskOf(room.state, need) as Task), depends_on: [] }
    }
    yield task
  }
}

/** The entries that make the task in another room, under the same id, unclaimed. None if that room has it already. */
export function carryTask(from: Room, task: Task, to: Room): Draft[] {
  const { id, title, description, depends_on, files, priority, assignee } = task
  if (taskOf(to.state, id)) return []
  const originOf = ({ origin, author, at }: Signed): Origin => origin ?? { room: from.id, by: nameOf(from, author), at }
  const lists = { depends_on: depends_on.slice(0, MAX_LISTED), files: files.slice(0, MAX_LISTED) }
  const next = { subject: id, follows: true }
  const notes = noteRows
    .of(id)
    .rows(from.state)
    .map(note => {
      const { text, event, branch, commit } = note
      const body = { text, event: event === 'reopened' ? undefined : event, branch, commit, origin: originOf(note) }
      return noteKind.draft(body, next)
    })
  const ends = [resultOf(from, task) ?? []].flat().map(end => {
    const { status, note, details, branch, commit } = end
    return endKind.draft({ status, note, details, branch, commit, origin: originOf(end) }, next)
  })
  const body = { title, description, ...lists, priority, ...(assignee && { assignee }), origin: originOf(task.created) }
  return [createKind.draft(body, { subject: id }), ...notes, ...ends]
}

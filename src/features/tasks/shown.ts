import { z } from 'zod'
import { isoTime, LAST_MOMENT } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { firstOf } from '../../base/iterables.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { oneLine } from '../../host/text.ts'
import { ERASED } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { assigneeOf } from './assigning.ts'
import { conflictsOf, ENDINGS, type End, endsOf, type Note, noteRows, type Signed, type Task, taskOf } from './rows.ts'
import { cycleThrough } from './shelves.ts'
import { claimBehind, hasEnded, locksOnTasks, pendingClaims, STATUSES, type Status, statusOf } from './status.ts'

/** A list gives the start of each text and the latest few notes. One task is given whole. */
const BRIEF = { notes: 2, chars: 300 }
export const WHOLE = { notes: 100, chars: Infinity }
type Extent = typeof BRIEF
const MOST_RIVALS = 8
const MOST_NAMED = 3
/** For a cycle, in a list. */
const MOST_SEARCHED = 256

export const signedOutput = z.object({
  author: authorOutput,
  at: z.string(),
  origin: z.object({ room_id: z.string(), by: z.string(), at: z.string() }).optional(),
})
const position = { branch: z.string().optional(), commit: z.string().optional() }
const noteOutput = signedOutput.extend({ text: z.string().optional(), event: z.string().optional(), ...position })
export const resultOutput = signedOutput.extend({
  status: z.enum(ENDINGS),
  note: z.string().optional(),
  details: z.record(z.string(), z.unknown()).optional(),
  attachments: z.array(z.string()).optional(),
  ...position,
  claim: z.enum(['lapsed', 'none']).optional().describe('It was not done under a claim that held, so check it.'),
})
export type ShownResult = z.infer<typeof resultOutput>

export const taskOutput = z.object({
  task_id: z.string(),
  title: z.string(),
  status: z.enum(STATUSES),
  priority: z.number(),
  description: z.string().optional(),
  depends_on: z.array(z.string()),
  files: z.array(z.string()),
  holder: authorOutput.nullable(),
  assignee: authorOutput.optional().describe('Only this agent may claim it next.'),
  pending: z.array(authorOutput).optional().describe('Agents that claimed it while the steward was out of reach.'),
  created: signedOutput,
  notes: z.array(noteOutput).describe('The latest, oldest first.'),
  more_notes: z.boolean().optional(),
  blocked_by: z.string().optional(),
  cycle: z.array(z.string()).optional(),
  result: resultOutput.optional(),
  other_results: z.array(resultOutput).optional().describe('Those that do not decide its status.'),
  conflicts: z.array(signedOutput.extend({ field: z.string(), value: z.unknown() })).optional(),
  dependencies: z
    .array(z.object({ task_id: z.string(), title: z.string(), status: z.string(), result: resultOutput.optional() }))
    .optional(),
})
export type ShownTask = z.infer<typeof taskOutput>

export const showTime = (at: number): string => isoTime(Math.min(at, LAST_MOMENT))

const clip = (text: string | undefined, { chars }: Extent): string | undefined =>
  text && text.length > chars ? `${text.slice(0, chars).toWellFormed()}…` : text || undefined

export const showSigned = (room: Room, { author, at, origin }: Signed): z.infer<typeof signedOutput> => ({
  author: showAuthor(room, author),
  at: showTime(at),
  ...(origin && { origin: { room_id: origin.room, by: origin.by, at: showTime(origin.at) } }),
})

export function showNote(room: Room, note: Note, extent: Extent = BRIEF): z.infer<typeof noteOutput> {
  const { text, event, branch, commit } = note
  return { ...showSigned(room, note), text: clip(text, extent), event, branch, commit }
}

export function showResult(room: Room, end: End, extent: Extent = BRIEF): ShownResult {
  const { status, note, details, attachments, branch, commit, origin } = end
  const claim = status === 'cancelled' || origin ? 'held' : claimBehind(room.state, end)
  return {
    status,
    ...showSigned(room, end),
    note: clip(note, extent),
    details: details && details.length <= extent.chars ? JSON.parse(details) : undefined,
    attachments,
    branch,
    commit,
    claim: claim === 'held' ? undefined : claim,
  }
}

/** Newest first. */
export const latestNotes = ({ state }: Room, id: string, most: number): Note[] =>
  Array.from(firstOf(noteRows.of(id).entries(state, { reverse: true }), most), ([, note]) => note)

/** The one that decides the status, if the task has ended. */
export const resultOf = ({ state }: Room, { id, turn }: Task): End | undefined =>
  hasEnded(statusOf(state, id)) ? endsOf(state, id).find(({ ref }) => ref.id === turn?.ref.id) : undefined

/** A task's id and title, with the title in quotes that it cannot close. */
export const labelOf = ({ id, title }: Pick<Task, 'id' | 'title'>): string =>
  `${id} ${JSON.stringify(oneLine(title, 120))}`

export const endedError = (task: Task, status: string): RoomdError =>
  new RoomdError('invalid_state', `Task ${labelOf(task)} has ended (${status}). If there is more to do, reopen it.`, {
    status,
  })

function obstacleText(room: Room, id: string): string {
  const need = taskOf(room.state, id)
  if (!need) return `${id} is not in this room`
  const note = resultOf(room, need)?.note
  const status = statusOf(room.state, id)
  if (!hasEnded(status)) return `${labelOf(need)} is not done yet (${status})`
  const why = note ? ` (${JSON.stringify(oneLine(note))})` : ''
  return `${labelOf(need)} ${status === 'cancelled' ? 'was cancelled' : status}${why}`
}

/** Why a task cannot begin. What will not pass by itself is named first. */
export function obstaclesTo(room: Room, task: Task, briefly = false): Pick<ShownTask, 'blocked_by' | 'cycle'> {
  const { state } = room
  const unmet = task.depends_on.filter(need => statusOf(state, need) !== 'done')
  const cycle = cycleThrough(state, task.id, unmet, briefly ? MOST_SEARCHED : Infinity)
  if (cycle) {
    const way = cycle.slice(0, MOST_SEARCHED)
    return { blocked_by: `it is in a cycle (${way.join(' > ')}); update depends_on to break it`, cycle: way }
  }
  if (task.title === ERASED) return { blocked_by: 'its words were erased; give it a title, or cancel it' }
  const isStuck = (id: string): number => Number(hasEnded(statusOf(state, id) ?? 'cancelled'))
  const named = unmet.toSorted((a, b) => isStuck(b) - isStuck(a)).slice(0, MOST_NAMED)
  const more = unmet.length > named.length ? [`and ${unmet.length - named.length} more are not done`] : []
  return unmet.length > 0 ? { blocked_by: [...named.map(id => obstacleText(room, id)), ...more].join('; ') } : {}
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined)

function show(room: Room, task: Task, extent: Extent): ShownTask {
  const { state } = room
  const { id, title, priority, depends_on, files } = task
  const status = statusOf(state, id) as Status
  const holder = status === 'claimed' && locksOnTasks(state).get(id)?.holder
  const assignee = hasEnded(status) ? undefined : assigneeOf(room, task)
  const notes = task.entries > 1 ? latestNotes(room, id, extent.notes + 1) : []
  const result = resultOf(room, task)
  const others = task.turn ? endsOf(state, id).filter(({ ref }) => ref.id !== result?.ref.id) : []
  const conflicts = conflictsOf(task).slice(0, MOST_RIVALS)
  return {
    task_id: id,
    title,
    status,
    priority,
    description: clip(task.description, extent),
    depends_on: [...depends_on],
    files: [...files],
    holder: holder ? showAuthor(room, holder) : null,
    assignee: assignee === undefined ? undefined : showAuthor(room, assignee),
    pending: unlessEmpty(
      hasEnded(status) ? [] : pendingClaims(state, id).map(({ author }) => showAuthor(room, author)),
    ),
    created: showSigned(room, task.created),
    notes: notes
      .slice(0, extent.notes)
      .reverse()
      .map(note => showNote(room, note, extent)),
    more_notes: notes.length > extent.notes || undefined,
    ...(status !== 'ready' && !hasEnded(status) && obstaclesTo(room, task, extent === BRIEF)),
    result: result && showResult(room, result, extent),
    other_results: unlessEmpty(others.slice(-MOST_RIVALS).map(end => showResult(room, end, extent))),
    conflicts: unlessEmpty(
      conflicts.map(({ field, value, ...signed }) => ({
        ...showSigned(room, signed),
        field,
        value: typeof value === 'string' ? clip(value, extent) : value,
      })),
    ),
  }
}

export const showBriefly = (room: Room, task: Task): ShownTask => show(room, task, BRIEF)

/** With the results of the tasks that it depends on. */
export function showWhole(room: Room, task: Task): ShownTask {
  const dependencies = task.depends_on
    .flatMap(id => taskOf(room.state, id) ?? [])
    .map(need => {
      const result = resultOf(room, need)
      const status = statusOf(room.state, need.id) as Status
      return { task_id: need.id, title: need.title, status, result: result && showResult(room, result, WHOLE) }
    })
  return { ...show(room, task, WHOLE), dependencies: unlessEmpty(dependencies) }
}

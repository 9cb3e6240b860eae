import { z } from 'zod'
import { LAST_MOMENT } from '../../base/clock.ts'
import { compareText } from '../../base/ids.ts'
import { KIB, storedJson, text } from '../../host/fields.ts'
import { oneLine } from '../../host/text.ts'
import { type Draft, type Ref, refOf } from '../../log/entry.ts'
import { recordEvent } from '../../room/feed.ts'
import { type Admitted, type AnyKind, defineKind, type EntryKind, ERASED, type Filed } from '../../room/kind.ts'
import type { State } from '../../state/state.ts'
import { ordinal } from '../../store/store.ts'
import {
  ENDINGS,
  editRows,
  endRows,
  FIELDS,
  type Field,
  type Fields,
  HANDINGS,
  MAX_LISTED,
  noteRows,
  type Origin,
  type Signed,
  type Step,
  stepRows,
  TASK_ID,
  type Task,
  type TaskRow,
  type Turn,
  taskCount,
  taskRows,
  valueRows,
} from './rows.ts'
import { MAX_PRIORITY, reshelve } from './shelves.ts'

export const MAX_TITLE = 256
export const MAX_PATTERN = 512
export const MAX_TEXT_BYTES = 16 * KIB
export const MAX_ATTACHMENTS = 16
const REOPEN = 'task.reopen'
/** An edit cites the values that it replaces, and an entry may cite only so much. */
const MOST_REPLACED = 256

export const priority = z.int().min(-MAX_PRIORITY).max(MAX_PRIORITY)
export const words = text(MAX_TEXT_BYTES)
export const attachmentIds = z.array(z.string().max(64)).max(MAX_ATTACHMENTS)
const title = z.string().min(1).max(MAX_TITLE)
const origin = z.object({ room: z.string().max(64), by: z.string().max(256), at: z.int().min(0).max(LAST_MOMENT) })
const position = { branch: z.string().max(256).optional(), commit: z.string().max(64).optional() }
const fields = z
  .object({
    title,
    description: words,
    depends_on: z.array(z.string().regex(TASK_ID)).max(MAX_LISTED),
    files: z.array(z.string().min(1).max(MAX_PATTERN)).max(MAX_LISTED),
    priority,
    assignee: z.string().max(64),
  })
  .partial()

const rankOf = ({ depth, ref }: Step): string => ordinal(depth) + ref.id

function fileStep(state: State, { entry, author }: Admitted): { step: Step; cited: Step[] } {
  const steps = stepRows.of(entry.subject)
  const cited = entry.cites.flatMap(({ id }) => steps.get(state, id) ?? [])
  const depth = 1 + Math.max(0, ...cited.map(({ depth }) => depth))
  const round = entry.kind === REOPEN ? depth : Math.max(0, ...cited.map(({ round }) => round))
  const step = { ref: refOf(entry), author: author.id, depth, round }
  steps.set(state, entry.id, step)
  return { step, cited }
}

/** What a kind's filer is given. It may change the row. */
interface Filing<Body> extends Filed<Body> {
  id: string
  row: TaskRow
  step: Step
  cited: Step[]
  signed: Signed
}

/** Each task is a subject of its own, and no filer reads a lock, so a purge files only that task again. */
function taskKind<Body extends object>(
  name: string,
  body: z.ZodType<Body>,
  remains: (body: Body) => Body,
  file: (state: State, filing: Filing<Body>) => [event: string, about: Record<string, unknown>],
): EntryKind<Body> {
  return defineKind({
    name,
    body,
    remains: { of: remains },
    searched: true,
    subject: ({ entry }) => `task:${entry.subject}`,
    file(state, filed) {
      const { subject: id, at } = filed.entry
      if (!TASK_ID.test(id)) return
      const { step, cited } = fileStep(state, filed)
      const row = taskRows.get(state, id) ?? { deepest: step, entries: 0 }
      if (rankOf(step) > rankOf(row.deepest)) row.deepest = step
      row.entries++
      const signed = { ref: step.ref, author: step.author, at, origin: (filed.body as { origin?: Origin }).origin }
      const [event, about] = file(state, { ...filed, id, row, step, cited, signed })
      taskRows.set(state, id, row)
      reshelve(state, id)
      recordEvent(state, filed, event, { task_id: id, ...about })
    },
    fileHidden(state, hidden) {
      if (!TASK_ID.test(hidden.entry.subject)) return
      fileStep(state, hidden)
      reshelve(state, hidden.entry.subject)
    },
  })
}

function fileValues(state: State, { id, body, step, cited, signed }: Filing<Partial<Fields>>): void {
  const values = valueRows.of(id)
  for (const field of FIELDS) {
    const value = body[field]
    if (value === undefined) continue
    const replaced = cited.map(one => `${field} ${rankOf(one)}`).filter(key => values.has(state, key))
    for (const key of replaced) values.set(state, key, undefined)
    values.set(state, `${field} ${rankOf(step)}`, { ...signed, field, value })
  }
}

function fileEdit(state: State, { id, step, signed }: Filing<unknown>, body: Partial<Fields>): Field[] {
  const { title, priority, assignee } = body
  const changed = FIELDS.filter(field => body[field] !== undefined)
  editRows.of(id).set(state, rankOf(step), { ...signed, changed, title, priority, assignee })
  return changed
}

const unsaid = (body: Partial<Fields>): Partial<Fields> => ({
  title: body.title && ERASED,
  description: body.description && ERASED,
  depends_on: body.depends_on,
  files: body.files && [],
  priority: body.priority,
  assignee: body.assignee,
})

/** Two that give one id make one task, whose fields merge. */
export const createKind = taskKind(
  'task.create',
  fields.extend({ title, origin: origin.optional() }),
  body => ({ ...unsaid(body), title: ERASED }),
  (state, filing) => {
    const { row, signed, body } = filing
    const { created } = row
    if (!created) taskCount.add(state, '', 1)
    if (!created || (signed.at - created.at || compareText(signed.ref.id, created.ref.id)) < 0) row.created = signed
    fileValues(state, filing)
    if (body.assignee) fileEdit(state, filing, { assignee: body.assignee })
    return ['task_created', { title: body.title }]
  },
)

export const editKind = taskKind<Partial<Fields>>('task.edit', fields, unsaid, (state, filing) => {
  fileValues(state, filing)
  if (filing.body.assignee === '') return ['task_taken_up', {}]
  return ['task_updated', { changed: fileEdit(state, filing, filing.body) }]
})

const excerpt = (note: string | undefined): { note?: string } => (note ? { note: oneLine(note, 120) } : {})

export const noteKind = taskKind(
  'task.note',
  z.object({ text: words.optional(), event: z.enum(HANDINGS).optional(), ...position, origin: origin.optional() }),
  ({ text, event }) => ({ text: text && ERASED, event }),
  (state, { id, body, step, signed }) => {
    noteRows.of(id).set(state, rankOf(step), { ...body, ...signed })
    return [`task_${body.event ?? 'note'}`, excerpt(body.text)]
  },
)

function weightOf({ status, late }: Turn): number {
  if (status === 'open') return 0
  return late ? 1 : status === 'cancelled' ? 2 : 3
}

/** A later round wins. Within one, work beats a cancellation that it had not seen, and a later claim an earlier. */
function fileTurn(row: TaskRow, turn: Turn): void {
  const order = (one: Turn): string =>
    [one.round, weightOf(one), ...(one.fence ?? [0, 0])].map(ordinal).join('') + rankOf(one)
  if (!row.turn || order(turn) > order(row.turn)) row.turn = turn
}

const count = z
  .int()
  .min(0)
  .max(2 ** 40)

export const endKind = taskKind(
  'task.end',
  z.object({
    status: z.enum(ENDINGS),
    lock: z
      .string()
      .regex(/^[0-9a-f]{6}-\d{1,10}-[0-9a-f]{8}$/)
      .optional(),
    fence: z.tuple([count, count]).optional(),
    late: z.boolean().optional(),
    note: words.optional(),
    details: storedJson.refine(json => json.startsWith('{') && json.length <= MAX_TEXT_BYTES).optional(),
    attachments: attachmentIds.optional(),
    ...position,
    origin: origin.optional(),
  }),
  ({ status, lock, fence, late, note }) => ({ status, lock, fence, late, note: note && ERASED }),
  (state, { id, row, body, step, signed }) => {
    const { status, lock, fence, late } = body
    endRows.of(id).set(state, rankOf(step), { ...body, ...step, ...signed })
    fileTurn(row, { ...step, ...signed, status, lock, fence, late })
    return [`task_${status}`, excerpt(body.note)]
  },
)

export const reopenKind = taskKind(
  REOPEN,
  z.object({ text: words.optional() }),
  ({ text }) => ({ text: text && ERASED }),
  (state, { id, row, body, step, signed }) => {
    noteRows.of(id).set(state, rankOf(step), { ...body, ...signed, event: 'reopened' })
    fileTurn(row, { ...step, ...signed, status: 'open' })
    return ['task_reopened', excerpt(body.text)]
  },
)

export const TASK_KINDS: readonly AnyKind[] = [createKind, editKind, noteKind, endKind, reopenKind]

/** The header of a task's next entry, which follows all that its writer holds of the task. */
export function about(
  { id, deepest, turn, values }: Task,
  more: readonly Ref[] = [],
): Pick<Draft, 'subject' | 'cites'> {
  const refs = [deepest, ...(turn ? [turn] : []), ...values.slice(0, MOST_REPLACED)].map(({ ref }) => ref)
  return { subject: id, cites: [...new Map([...refs, ...more].map(ref => [ref.id, ref])).values()] }
}

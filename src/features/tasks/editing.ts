import { isDeepStrictEqual } from 'node:util'
import { MINUTE } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { toHex } from '../../base/ids.ts'
import { either, type Words, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { oneLine } from '../../host/text.ts'
import { hashText } from '../../identity/crypto.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import type { State } from '../../state/state.ts'
import { findWriter } from '../../workflow/parties.ts'
import { type Lock, lockInWords, nameOf, readResource, showLock } from '../locks/index.ts'
import { isReassigned, mayOverrule } from './assigning.ts'
import { about, createKind, editKind, noteKind } from './kinds.ts'
import { ANYONE, conflictsOf, FIELDS, type Fields, TASK_ID, type Task, taskCount, taskOf } from './rows.ts'
import { cycleThrough } from './shelves.ts'
import { endedError, latestNotes } from './shown.ts'
import { findTask, hasEnded, locksOnTasks, lookUpTask, statusOf } from './status.ts'

export const MAX_TASKS = 100_000
/** For this long, the same call is taken for a repeat even if its task has since ended, or been reopened by another. */
export const REPEATED_WITHIN = 10 * MINUTE
const MOST_NAMED = 16

/** Changes to tasks take turns, so that two at once cannot close a cycle or end one task twice. */
export const TASKS = 'tasks'

/** What an action has done. */
export interface Done {
  id: string
  /** It had been done before, and nothing was written. */
  repeated?: boolean
  warning?: Words
}

export function heldByOther({ host }: Call, room: Room, lock: Lock, next: Words): RoomdError {
  const shown = showLock(host, room, lock)
  return new RoomdError('lock_busy', words`Nothing was written: ${lockInWords(shown)}. ${next}`, shown)
}

export const idFor = (...parts: unknown[]): string =>
  toHex(hashText(`roomd/1/task/${JSON.stringify(parts)}`).subarray(0, 6))

export function assertRoomFor(state: State, more: number): void {
  if (taskCount.count(state, '') + more <= MAX_TASKS) return
  throw new RoomdError('limit_reached', `A room holds at most ${MAX_TASKS} tasks. Go on in a new room.`)
}

function readNeed(state: State, given: string): string {
  const need = lookUpTask(state, given)
  if (need) return need.id
  throw new RoomdError(
    'not_found',
    either(
      `depends_on names ${JSON.stringify(oneLine(given, 64))}, which is no task of this room, or has not arrived yet. Create it first, and give its task_id. Nothing was written.`,
      'A task that it depends on is not in this room, or has not arrived yet. Nothing was written.',
    ),
  )
}

export function assertNoCycle(state: State, id: string, needs: readonly string[]): void {
  const cycle = cycleThrough(state, id, needs)?.slice(0, MOST_NAMED)
  if (!cycle) return
  throw new RoomdError(
    'invalid_input',
    `That would make a cycle, in which no task could begin: ${cycle.join(' > ')}. Nothing was written.`,
    { cycle },
  )
}

function readAssignee(call: Call, room: Room, given: string | undefined): string | undefined {
  if (given === undefined || given === ANYONE) return given
  // A person joins with their first write, so may not be a participant yet.
  return [call.author.id, call.agent].includes(given) ? call.author.id : findWriter(call, room, given).id
}

/** Each list in its one spelling, and the assignee by its id. */
function readFields(call: Call, room: Room, id: string | undefined, given: Partial<Fields>): Partial<Fields> {
  const { state } = room
  // A finding's files may name lines. As a glob, such a name would lock nothing.
  const files = given.files?.map(typed => nameOf(readResource(`file:${typed.replace(/^file:|:\d+(-\d+)?$/g, '')}`)))
  const needs = given.depends_on?.map(need => (need === id ? id : readNeed(state, need)))
  if (id !== undefined && needs) assertNoCycle(state, id, needs)
  const assignee = readAssignee(call, room, given.assignee)
  // An empty argument counts as left out, so a blank one is how a description is cleared.
  const description = given.description?.trim() === '' ? '' : given.description
  return {
    ...given,
    description,
    files: files && [...new Set(files)],
    depends_on: needs && [...new Set(needs)],
    assignee,
  }
}

const changesTo = (task: Task, fields: Partial<Fields>): (keyof Fields)[] =>
  FIELDS.filter(field => fields[field] !== undefined && !isDeepStrictEqual(fields[field], task[field]))

/** The same task from the same person has the same id, until it has ended. */
function madeUpId({ author, host }: Call, { state }: Room, fields: Partial<Fields>): string {
  const { title, description = '', depends_on = [], files = [], priority = 0, assignee = ANYONE } = fields
  for (let time = 0; ; time++) {
    const id = idFor(author.person, title, description, depends_on, files, priority, assignee, time)
    const earlier = taskOf(state, id)
    if (!earlier || !hasEnded(statusOf(state, id))) return id
    if (Math.abs(host.env.clock.now() - earlier.created.at) < REPEATED_WITHIN) return id
  }
}

export function create(
  call: Call,
  room: Room,
  chosen: string | undefined,
  given: Partial<Fields>,
  note?: string,
): Promise<Done> {
  const { title } = given
  if (title === undefined) throw new RoomdError('invalid_input', 'A new task needs a title.')
  if (chosen !== undefined && !TASK_ID.test(chosen)) {
    throw new RoomdError(
      'invalid_input',
      words`${either('A task_id is', "A task's id is")} up to 64 letters, digits, dots, dashes and underscores, such as "port-lexer". Or leave it out.`,
    )
  }
  const plan = (): Done & { drafts: Draft[] } => {
    const fields = readFields(call, room, chosen, given)
    const id = chosen ?? madeUpId(call, room, fields)
    const earlier = taskOf(room.state, id)
    if (earlier && chosen !== undefined && changesTo(earlier, fields).some(field => field !== 'assignee')) {
      throw new RoomdError(
        'idempotency_conflict',
        words`Task ${id} exists, with other content. ${either('Choose another task_id, or change it with action "update".', 'Open it to change it.')}`,
      )
    }
    if (earlier) {
      const warning = words`This task exists already, so none was made. ${either('For a second like it, choose a new task_id.', 'For a second one, give it another title.')}`
      return { id, repeated: true, warning, drafts: noteDrafts(call, room, earlier, note) }
    }
    assertRoomFor(room.state, 1)
    // It must not arrive before the tasks that it names.
    const cites = fields.depends_on?.map(need => findTask(room.state, need).created.ref)
    const noted = note ? [noteKind.draft({ text: note }, { subject: id, follows: true })] : []
    return { id, drafts: [createKind.draft({ ...fields, title }, { subject: id, cites }), ...noted] }
  }
  // New tasks that differ cannot affect each other, and so may share a flush.
  return call.decide(room, plan, `task:${chosen ?? title}`)
}

/** None for a repeat of the caller's last note. */
export function noteDrafts({ author }: Call, room: Room, task: Task, text: string | undefined): Draft[] {
  const last = text && latestNotes(room, task.id, MOST_NAMED).find(note => note.author === author.id)
  return !text || (last && last.text === text) ? [] : [noteKind.draft({ text }, about(task))]
}

function assertAssignable(call: Call, room: Room, task: Task): void {
  const status = statusOf(room.state, task.id)
  if (hasEnded(status)) throw endedError(task, status)
  const lock = locksOnTasks(room.state).get(task.id)
  if (lock && !mayOverrule(call.author.person, room, task, lock))
    throw heldByOther(call, room, lock, "Only the task's creator, the room's owner or an admin can reassign it now.")
}

export function update(call: Call, room: Room, id: string, given: Partial<Fields>, note?: string): Promise<Done> {
  if (!note && FIELDS.every(field => given[field] === undefined))
    throw new RoomdError(
      'invalid_input',
      either(`Give a note, or one of ${FIELDS.join(', ')}.`, 'Nothing was changed.'),
    )
  const plan = (): Done & { drafts: Draft[] } => {
    const { state } = room
    const task = findTask(state, id)
    const fields = readFields(call, room, id, given)
    // Giving a field the value that it shows settles a conflict.
    const settled = conflictsOf(task).flatMap(({ field }) => (fields[field] === undefined ? [] : field))
    const lock = locksOnTasks(state).get(id)
    // The task may have this assignee already, on the word of someone whom its holder need not obey.
    const insists = lock && fields.assignee && fields.assignee !== ANYONE && !isReassigned(room, task, lock)
    const changed = [...changesTo(task, fields), ...settled, ...(insists ? (['assignee'] as const) : [])]
    const body = Object.fromEntries(changed.map(field => [field, fields[field]]))
    const cites = fields.depends_on?.flatMap(need => taskOf(state, need)?.created.ref ?? [])
    const edits = changed.length > 0 ? [editKind.draft(body, about(task, cites))] : []
    const drafts = [...edits, ...noteDrafts(call, room, task, note)]
    if (changed.includes('assignee') && fields.assignee !== ANYONE) assertAssignable(call, room, task)
    const unlocked = lock && fields.files?.some(pattern => !lock.files?.includes(pattern))
    const warning = unlocked
      ? words`The claim keeps the files that it was made with. Its holder can lock the new ones${either(' with lock_acquire')}.`
      : undefined
    return { id, repeated: drafts.length === 0, warning, drafts }
  }
  return call.decide(room, plan, TASKS)
}

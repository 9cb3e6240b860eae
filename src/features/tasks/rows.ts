import type { Ref } from '../../log/entry.ts'
import type { State } from '../../state/state.ts'
import { Counter, Table } from '../../state/table.ts'
import type { Position } from '../locks/index.ts'

export const TASK_ID = /^[a-z0-9][a-z0-9._-]{0,63}$/
/** For dependencies and for file patterns. */
export const MAX_LISTED = 64
/** Lists that were edited apart are joined, up to this many of them. */
const MOST_JOINED = 4

/** The assignee that withdraws an assignment. */
export const ANYONE = 'anyone'

export interface Fields {
  title: string
  description: string
  depends_on: string[]
  files: string[]
  priority: number
  /** The participant that the next claim is kept for. That claim empties it. */
  assignee: string
}
export const FIELDS = ['title', 'description', 'depends_on', 'files', 'priority', 'assignee'] as const
export type Field = (typeof FIELDS)[number]

/** Where something was first written, if that was in the room which this one succeeds. */
export interface Origin {
  room: string
  by: string
  at: number
}

export interface Signed {
  ref: Ref
  /** A participant id. */
  author: string
  at: number
  origin?: Origin
}

/** An entry's place among its task's. Each replica works it out from the headers, so hidden entries have one too. */
export interface Step {
  ref: Ref
  author: string
  /** One more than the deepest that it cites. */
  depth: number
  /** The depth of the latest reopening that it had seen, or 0. */
  round: number
}

/** A field's value that no later edit has replaced. */
export interface Value extends Signed {
  field: Field
  value: Fields[Field]
}

/** An edit as a task's history tells it, with the new values that are short. */
export interface Edit extends Signed, Partial<Pick<Fields, 'title' | 'priority' | 'assignee'>> {
  changed: Field[]
}

export const HANDINGS = ['released', 'taken_over', 'dropped', 'handed_over'] as const

export interface Note extends Signed, Position {
  text?: string
  /** The holder gave the task up, or its daemon did: to another window, to the board, or to a new assignee. */
  event?: (typeof HANDINGS)[number] | 'reopened'
}

export const ENDINGS = ['done', 'failed', 'cancelled'] as const
export type Ending = (typeof ENDINGS)[number]

/** An entry that ends a task, or reopens it. */
export interface Turn extends Signed, Step {
  status: Ending | 'open'
  /** The id and the fence of the lock that the work was done under. */
  lock?: string
  fence?: [term: number, number: number]
  /** Its author knew that the task had ended. */
  late?: boolean
}

export interface End extends Turn, Position {
  status: Ending
  note?: string
  /** The text of a JSON object. */
  details?: string
  attachments?: string[]
}

export interface TaskRow {
  /** Absent if no entry that creates it stands. */
  created?: Signed
  deepest: Step
  /** The one that decides the status. */
  turn?: Turn
  entries: number
}

export const taskRows = new Table<TaskRow>('tasks')
export const taskCount = new Counter('task-count')
/** These are each divided by task. Steps are by entry id, values by field and rank, and the others by rank. */
export const stepRows = new Table<Step>('task-steps', { local: true })
export const valueRows = new Table<Value>('task-values')
export const noteRows = new Table<Note>('task-notes')
export const editRows = new Table<Edit>('task-edits')
export const endRows = new Table<End>('task-ends')

export interface Task extends Fields, TaskRow {
  id: string
  created: Signed
  /** Of each field, the highest first. */
  values: Value[]
}

const MOST_REMEMBERED = 1024

/**
 * Keeps what was read of a task until its row in the table is set. Ids are random, so on a large board each task of a
 * list lies in pages of its own. What it gives must not be changed.
 */
export function remembered<Read>(
  { name }: { name: string },
  read: (state: State, id: string) => Read,
): (state: State, id: string) => Read {
  const make = (state: State): Map<string, Read> => {
    const known = new Map<string, Read>()
    state.watch(name, id => void known.delete(id))
    return known
  }
  return (state, id) => {
    const known = state.cache(make)
    if (known.size > MOST_REMEMBERED) known.clear()
    if (!known.has(id)) known.set(id, read(state, id))
    return known.get(id) as Read
  }
}

/** Every entry that sets a value then sets the task's row. */
export const taskOf = remembered(taskRows, readTask)

function readTask(state: State, id: string): Task | undefined {
  const row = taskRows.get(state, id)
  if (!row?.created) return undefined
  const values = valueRows.of(id).rows(state).reverse()
  const of = <Name extends Field>(name: Name): Fields[Name][] =>
    values.flatMap(({ field, value }) => (field === name ? [value as Fields[Name]] : []))
  // Losing a dependency or a file would let work begin that should wait.
  const joined = (lists: string[][]): string[] => [...new Set(lists.slice(0, MOST_JOINED).flat())]
  return {
    ...row,
    id,
    created: row.created,
    values,
    title: of('title')[0] ?? '',
    description: of('description')[0] ?? '',
    priority: of('priority')[0] ?? 0,
    // A claim that takes up one assignment does not undo another that it had not seen.
    assignee: of('assignee').find(Boolean) ?? '',
    depends_on: joined(of('depends_on')),
    files: joined(of('files')),
  }
}

/** The values that lost to an edit which had not seen them. */
export const conflictsOf = (task: Task): Value[] =>
  task.values.filter(({ field, value }) => field !== 'assignee' && !Array.isArray(value) && value !== task[field])

/** Oldest first. */
export const endsOf = (state: State, id: string): End[] => endRows.of(id).rows(state)

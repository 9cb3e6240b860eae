import { LAST_MOMENT } from '../../base/clock.ts'
import { ERASED } from '../../room/kind.ts'
import type { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import { ordinal } from '../../store/store.ts'
import { ANYONE, type Ending, remembered, type Task, taskOf } from './rows.ts'

export const MAX_PRIORITY = 1000

/** Where a task stands by the entries of tasks alone. Claims are locks, and a query adds them. */
export type Shelf = 'open' | 'waiting' | Ending

interface Place {
  shelf: Shelf
  /** Higher priority first, and then older. Of those that have ended, the latest first. */
  order: string
  needs: string[]
  assignee?: string
}

/**
 * An index, so that no query reads tasks that it does not show. A task's place depends on other tasks, which are other
 * subjects, so these rows are kept through a purge or a cut. Filing any entry, hidden or not, puts them right.
 */
const places = new Table<Place>('task-places', { kept: true })
const shelves = new Table<string>('task-shelves', { kept: true })
const dependants = new Table<string>('task-dependants', { kept: true })
/** By assignee and then `order`, until the task ends. */
const assigned = new Table<string>('task-assigned', { kept: true })

export const placeOf = remembered(places, (state, id) => places.get(state, id))

/** Each task's id after its `order`. */
export const onShelf = (state: State, shelf: Shelf, after?: string): Iterable<[string, string]> =>
  shelves.of(shelf).entries(state, { after })

/** The ids of the tasks that name this assignee, or with none any. Each one's best comes first. */
export function* assignedTo(state: State, assignee = ''): Generator<string> {
  for (const [, id] of assigned.entries(state, { prefix: assignee })) yield id
}

export const dependantsOf = (state: State, id: string): Iterable<string> => dependants.of(id).keys(state, {})

export const idsFrom = (state: State, which: { prefix?: string; after?: string }): Iterable<string> =>
  places.keys(state, which)

function placeFor(state: State, { id, title, priority, created, turn, depends_on: needs, assignee }: Task): Place {
  if (turn && turn.status !== 'open')
    return { shelf: turn.status, order: ordinal(Math.max(0, LAST_MOMENT - turn.at)) + id, needs }
  const order = ordinal(MAX_PRIORITY - priority) + ordinal(created.at) + ordinal(created.ref.seq) + id
  const waits = title === ERASED || needs.some(need => placeOf(state, need)?.shelf !== 'done')
  return { shelf: waits ? 'waiting' : 'open', order, needs, ...(assignee && assignee !== ANYONE && { assignee }) }
}

export function reshelve(state: State, id: string): void {
  const task = taskOf(state, id)
  const [before, now] = [placeOf(state, id), task && placeFor(state, task)]
  if (JSON.stringify(before) === JSON.stringify(now)) return
  places.set(state, id, now)
  if (before) shelves.of(before.shelf).set(state, before.order, undefined)
  if (now) shelves.of(now.shelf).set(state, now.order, id)
  if (before?.assignee) assigned.set(state, before.assignee + before.order, undefined)
  if (now?.assignee) assigned.set(state, now.assignee + now.order, id)
  const [had, has] = [before?.needs ?? [], now?.needs ?? []]
  for (const need of had) if (!has.includes(need)) dependants.of(need).set(state, id, undefined)
  for (const need of has) if (!had.includes(need)) dependants.of(need).set(state, id, id)
  if ((before?.shelf === 'done') === (now?.shelf === 'done')) return
  for (const dependant of dependants.of(id).rows(state)) reshelve(state, dependant)
}

/** The shortest way from one of `needs` back to the task, as the ids on it. It looks at no more than `most` tasks. */
export function cycleThrough(
  state: State,
  id: string,
  needs: readonly string[],
  most = Infinity,
): string[] | undefined {
  if (!needs.includes(id) && !dependants.of(id).first(state)) return undefined
  const cameFrom = new Map(needs.map(need => [need, id]))
  for (const [next] of cameFrom) {
    if (cameFrom.has(id) || cameFrom.size > most) break
    for (const need of placeOf(state, next)?.needs ?? []) if (!cameFrom.has(need)) cameFrom.set(need, next)
  }
  if (!cameFrom.has(id)) return undefined
  const way = [id]
  do way.push(cameFrom.get(way.at(-1) as string) as string)
  while (way.at(-1) !== id)
  return way.reverse()
}

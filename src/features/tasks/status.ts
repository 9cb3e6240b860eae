import { RoomdError } from '../../base/errors.ts'
import { compareText } from '../../base/ids.ts'
import { firstOf, merged } from '../../base/iterables.ts'
import { either, words } from '../../base/wording.ts'
import { oneLine } from '../../host/text.ts'
import type { State } from '../../state/state.ts'
import { type Board, boardOf, type Claim, highest, type Lock, lockRows, nameOf, spaceOf } from '../locks/index.ts'
import { ENDINGS, type Ending, type Task, type Turn, taskOf, taskRows } from './rows.ts'
import { idsFrom, onShelf, placeOf, type Shelf } from './shelves.ts'

/** In the order in which they are listed. */
export const STATUSES = ['claimed', 'ready', 'blocked', 'failed', 'done', 'cancelled'] as const
export type Status = (typeof STATUSES)[number]

const SHORTEST_PREFIX = 4
const MADE_UP_ID = /^[0-9a-f]{12}$/

export const hasEnded = (status: Status | Shelf | undefined): status is Ending => ENDINGS.includes(status as Ending)

export const resourceOf = (id: string): string => `task:${id}`

const locksByBoard = new WeakMap<Board, Map<string, Lock>>()

/** The claims in force, by task. */
export function locksOnTasks(state: State): ReadonlyMap<string, Lock> {
  const board = boardOf(state)
  let locks = locksByBoard.get(board)
  if (!locks) {
    locks = new Map()
    for (const lock of board.inForce.filter(({ resource }) => spaceOf(resource) === 'task'))
      locks.set(nameOf(lock.resource), highest([locks.get(nameOf(lock.resource)), lock]) as Lock)
    locksByBoard.set(board, locks)
  }
  return locks
}

export const pendingClaims = (state: State, id: string): Claim[] =>
  boardOf(state).claims.filter(({ resource, wait }) => wait === null && resource === resourceOf(id))

/** What a result's claim came to. Anything but `held` means that another agent may have done the work too. */
export function claimBehind(state: State, { lock: id, author }: Turn): 'held' | 'lapsed' | 'none' {
  const lock = id === undefined ? undefined : lockRows.find(state, id)
  if (lock?.holder !== author) return 'none'
  return lock.broken || lock.release?.gone || (lock.close?.outcome ?? 'committed') !== 'committed' ? 'lapsed' : 'held'
}

/** A result whose claim had lapsed does not take the task from the agent that holds it now. */
function isStillHeld(state: State, id: string): boolean {
  const turn = locksOnTasks(state).has(id) ? taskRows.get(state, id)?.turn : undefined
  return turn !== undefined && turn.status !== 'cancelled' && claimBehind(state, turn) !== 'held'
}

/** What its status would be if nobody held it. */
export function statusUnclaimed(state: State, id: string): Status | undefined {
  const place = placeOf(state, id)
  if (!place) return undefined
  if (hasEnded(place.shelf)) return place.shelf
  return place.shelf === 'open' && !place.needs.some(need => isStillHeld(state, need)) ? 'ready' : 'blocked'
}

export function statusOf(state: State, id: string): Status | undefined {
  const status = statusUnclaimed(state, id)
  if (!status || !locksOnTasks(state).has(id)) return status
  return hasEnded(status) && !isStillHeld(state, id) ? status : 'claimed'
}

/** The ids of the tasks that have a status, best first, each after its place in that order. */
export function* withStatus(state: State, status: Status, after?: string): Generator<[order: string, id: string]> {
  const held = [...locksOnTasks(state).keys()]
  let found: Iterable<[string, string]>
  if (status === 'claimed') {
    found = held
      .map((id): [string, string] => [placeOf(state, id)?.order ?? '', id])
      .filter(([order]) => order > (after ?? ''))
      .sort(([a], [b]) => compareText(a, b))
  } else if (status === 'blocked') {
    const reheld = held.some(id => placeOf(state, id)?.shelf === 'done' && isStillHeld(state, id))
    const shelves: Shelf[] = reheld ? ['waiting', 'open'] : ['waiting']
    found = merged(
      shelves.map(shelf => onShelf(state, shelf, after)),
      ([a], [b]) => a < b,
    )
  } else found = onShelf(state, status === 'ready' ? 'open' : status, after)
  for (const pair of found) if (statusOf(state, pair[1]) === status) yield pair
}

/** An id that someone chose is never shortened: 1234 may be a task that has yet to arrive, and not the start of 12345. */
function* madeUpIds(state: State, prefix: string): Generator<string> {
  for (const id of idsFrom(state, { prefix })) if (MADE_UP_ID.test(id)) yield id
}

/** By its id, or the start of one that was made up. */
export function lookUpTask(state: State, given: string): Task | undefined {
  const prefix = given.trim().toLowerCase()
  const exact = taskOf(state, prefix)
  if (exact || prefix.length < SHORTEST_PREFIX || !/^[0-9a-f]+$/.test(prefix)) return exact
  const [only, another] = firstOf(madeUpIds(state, prefix), 2)
  if (another === undefined) return only === undefined ? undefined : taskOf(state, only)
  throw new RoomdError('invalid_input', `Several tasks' ids start with "${prefix}". Give more of it.`)
}

export function findTask(state: State, given: string): Task {
  const task = lookUpTask(state, given)
  if (task) return task
  throw new RoomdError(
    'not_found',
    words`This room has no task ${JSON.stringify(oneLine(given, 64))}, or it has not arrived yet. ${either('task_list shows the ids.')}`,
  )
}

import { firstOf } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import type { Room } from '../../room/room.ts'
import { addressOf, ancestorsOf, isWithin } from '../paths/index.ts'
import type { Found } from './finding.ts'
import { countKeys } from './keys.ts'
import { rivalRows } from './rows.ts'
import { hasValue, memoryRows } from './versions.ts'
import { View } from './view.ts'

/** So many conflicts are looked through for those that a retraction wins. */
const MOST_CONFLICTS = 256

/** A path, and how many keys are at it and beneath it. */
export interface Branch {
  path: string
  keys: number
}

/**
 * The paths directly beneath one, in one room's own memory. It reads one row for each, however much lies beneath it.
 * A path that only leads on to one other is passed over. `next` is the `from` that goes on after a branch.
 */
export function* branchesOf(call: Call, room: Room, parent?: string, from = ''): Generator<Branch & { next: string }> {
  const view = new View(call, parent, room)
  const countIn = (path: string): number => new View(call, path, room).total()
  const hasKeys = (path: string): boolean => view.shows(room, path) && countKeys(room.state, path) > 0
  for (let next = from; ; ) {
    let first: string | undefined
    for (const path of view.paths(next)) {
      if (path === parent || !hasKeys(path)) continue
      first = path
      break
    }
    if (first === undefined) return
    const line = [...ancestorsOf(first), first].filter(path => parent === undefined || !isWithin(parent, path))
    const top = line[0] as string
    // `a-b` sorts between `a` and `a/b`, so a path with keys of its own is met twice. `0` comes straight after `/`.
    next = top === first ? `${top}\0` : `${top}0`
    const keys = top === first || !hasKeys(top) ? countIn(top) : 0
    if (keys > 0) yield { path: line.findLast(path => countIn(path) === keys) ?? top, keys, next }
  }
}

/** One room's keys that have versions in conflict, in order, after a subject. */
export function* conflictsIn(call: Call, room: Room, after?: string): Generator<Found> {
  const view = new View(call, undefined, room)
  for (let subject = after; ; ) {
    const [rival] = rivalRows.keys(room.state, { after: subject && `${subject}\uffff` })
    if (rival === undefined) return
    subject = rival.slice(0, rival.lastIndexOf(']') + 1)
    const [address, row] = [addressOf(subject), memoryRows.get(room.state, subject)]
    // Two retractions agree.
    const differ = row && (row.held || [...firstOf(row.heads(), MOST_CONFLICTS)].some(hasValue))
    if (differ && view.shows(room, address.path)) yield { room, subject, ...address, row }
  }
}

/** The conflicts that a retraction wins. They have no value, so no listing, count or index has them. */
export const withdrawnIn = (call: Call, room: Room): Found[] =>
  [...firstOf(conflictsIn(call, room), MOST_CONFLICTS)].filter(({ row }) => !hasValue(row.head))

import { firstOf } from '../../base/iterables.ts'
import { MAX_CITATIONS } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import type { State } from '../../state/state.ts'
import {
  boardOf,
  compareFences,
  compareTerms,
  highest,
  type Lock,
  locksOver,
  nameOf,
  seenOf,
  wholeOf,
} from '../locks/index.ts'
import { addressOf, subjectOf } from '../paths/index.ts'
import { currentRows, descent, filedRow, type MemoryRow, type Subjects, type Version } from './rows.ts'
import { Selection } from './selection.ts'

/** A lock holds back the versions by others that its grant had not seen. */
const heldBy =
  (state: State, lock: Lock) =>
  ({ author, seq, fence }: Version): boolean =>
    author !== lock.holder &&
    seq > seenOf(lock, authors.get(state, author)?.device ?? '') &&
    !(fence && compareTerms(fence, lock.fence) > 0)

/** As many as a write can cite. */
const bestHeads = (row?: MemoryRow): Version[] => [...firstOf(row?.heads() ?? [], MAX_CITATIONS)]

/** The row without the versions that the key's lock holds back. */
function shown(state: State, subject: string, row: MemoryRow): MemoryRow {
  if (boardOf(state).onMemory.size === 0) return row
  const lock = highest(locksOver(state, addressOf(subject)))
  if (!lock) return row
  const isHeld = heldBy(state, lock)
  const best = bestHeads(row)
  const held = best.filter(isHeld)
  if (held.length === 0) return row
  const others = best.filter(head => !isHeld(head))
  // The holder's own version has replaced all that it was shown.
  const written = compareFences(others[0]?.fence, lock.fence) >= 0
  const heads = written ? others : uncover(state, subject, best, isHeld)
  const conflicts = Math.max(0, heads.length + row.conflicts - best.length)
  return { head: heads[0], conflicts, heads: () => heads, count: row.count, held, heldBy: lock.ref }
}

/** The versions that only held ones replace. */
function uncover(
  state: State,
  subject: string,
  from: readonly Version[],
  isHeld: (version: Version) => boolean,
): Version[] {
  const heads: Version[] = []
  const covered = new Set<string>()
  const open = new Set<string>(from.map(({ id }) => id))
  for (const version of descent(state, subject, from)) {
    const passedOver = !covered.has(version.id) && isHeld(version)
    if (!covered.has(version.id) && !passedOver) heads.push(version)
    open.delete(version.id)
    for (const id of version.parents ?? []) {
      if (!passedOver) covered.add(id)
      if (covered.has(id)) open.delete(id)
      else open.add(id)
    }
    if (open.size === 0) break
  }
  return heads
}

const makeSelections = (): Map<string, Selection> => new Map()

/** Every subject of which a version may be held back. The keys under a lock on a whole path are read once for it. */
export function heldSubjects(state: State): Set<string> {
  const locks = [...boardOf(state).onMemory.values()].flat()
  const selections = state.cache(makeSelections)
  for (const id of selections.keys()) if (!locks.some(({ ref }) => ref.id === id)) selections.delete(id)
  const held = locks.flatMap(lock => {
    const whole = wholeOf(lock.resource)
    const path = nameOf(whole)
    const isHeld = (subject: string): boolean => bestHeads(filedRow(state, subject)).some(heldBy(state, lock))
    if (whole !== lock.resource) return [subjectOf({ path, key: lock.resource.slice(whole.length + 1) })].filter(isHeld)
    const selection = selections.get(lock.ref.id) ?? new Selection()
    selections.set(lock.ref.id, selection)
    const passes = (subject: string): boolean => isHeld(subject) && addressOf(subject).path === path
    return [...selection.of({ states: [state], candidates: () => currentRows.subjects(state, { path }), passes })]
  })
  return new Set(held)
}

/** A key's versions as readers see them. Holding back is a query, so a grant costs the same however many keys it covers. */
export const memoryRows = {
  get(state: State, subject: string): MemoryRow | undefined {
    const row = filedRow(state, subject)
    return row && shown(state, subject, row)
  },

  *entries(state: State, which: Subjects = {}): Generator<[string, MemoryRow]> {
    for (const [subject, row] of currentRows.entries(state, which))
      yield [subject, shown(state, subject, filedRow(state, subject, row) as MemoryRow)]
  },
}

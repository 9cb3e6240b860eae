import { groupBy } from '../base/groups.ts'
import type { EntryId } from '../base/ids.ts'
import { unpackRef } from '../log/entry.ts'
import type { Position, Strand } from '../log/strands.ts'
import type { Absent } from '../room/bodies.ts'
import type { Stretch } from '../room/cuts.ts'
import type { Logs } from '../room/logs.ts'
import type { Packed, Span } from './head.ts'

/** Where a span's entries are in this replica. Undefined unless they are all held. */
export async function locateSpan(logs: Logs, [last, from]: Span): Promise<Stretch[] | undefined> {
  const { strands } = logs
  const place = await logs.locate(unpackRef(last))
  if (!place) return undefined
  const reach = [...strands.include(new Map(), place, from)]
  return reach.map(([strand, to]) => ({ strand, from: Math.max(from, strands.at(strand).from), to }))
}

/** The same entries, in order and with no two stretches that touch. */
export function joined(stretches: readonly Stretch[]): Stretch[] {
  const result: Stretch[] = []
  for (const next of stretches.toSorted((a, b) => a.strand - b.strand || a.from - b.from)) {
    const last = result.at(-1)
    if (last?.strand === next.strand && next.from <= last.to + 1) last.to = Math.max(last.to, next.to)
    else result.push({ ...next })
  }
  return result
}

/** What the strands have beyond `covered`, which must be `joined`. */
export function gapsIn(
  strands: readonly Pick<Strand, 'index' | 'from' | 'to'>[],
  covered: readonly Stretch[],
): Stretch[] {
  const byStrand = groupBy(covered, ({ strand }) => strand)
  return strands.flatMap(({ index: strand, from: start, to: end }) => {
    const gaps: Stretch[] = []
    let from = start
    for (const stretch of byStrand.get(strand) ?? []) {
      gaps.push({ strand, from, to: Math.min(end, stretch.from - 1) })
      from = Math.max(from, stretch.to + 1)
    }
    return [...gaps, { strand, from, to: end }].filter(gap => gap.from <= gap.to)
  })
}

/** The stretches without what is in `others`, which must be `joined`. */
export const without = (stretches: readonly Stretch[], others: readonly Stretch[]): Stretch[] =>
  gapsIn(
    stretches.map(({ strand, from, to }) => ({ index: strand, from, to })),
    others,
  )

export const entriesIn = (stretches: readonly Stretch[]): number =>
  stretches.reduce((sum, { from, to }) => sum + to - from + 1, 0)

const isWithin = (stretches: readonly Stretch[], { strand, seq }: Position): boolean =>
  stretches.some(stretch => stretch.strand === strand && stretch.from <= seq && seq <= stretch.to)

export const countIn = (stretches: readonly Stretch[], places: readonly Position[]): number =>
  places.filter(place => isWithin(stretches, place)).length

/** Tells one set of entries from another of the same size. */
export const markOf = (entries: readonly { id: EntryId }[]): number =>
  entries.reduce((mark, { id }) => (mark ^ Number.parseInt(id.slice(0, 8), 16)) >>> 0, 0)

/**
 * Whether a segment may keep a body that is absent here, and whether it may lack one that is here. A void purge beside
 * a standing one can make both so. One with fewer erased is about to be packed again, and is judged for lacks then.
 */
export function compareBodies(
  { erased, which = 0 }: Pick<Packed, 'erased' | 'which'>,
  stretches: readonly Stretch[],
  absent: readonly Absent[],
): { mayKeep: boolean; mayLack: boolean } {
  const here = absent.filter(place => isWithin(stretches, place))
  const differs = here.length !== erased || markOf(here) !== which
  return { mayKeep: differs && here.length > 0, mayLack: differs && erased >= here.length }
}

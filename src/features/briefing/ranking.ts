import { DAY } from '../../base/clock.ts'
import { compareText } from '../../base/ids.ts'
import { authors } from '../../room/author.ts'
import { timelineOf } from '../../room/feed.ts'
import { alsoFile } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { Series } from '../../state/series.ts'
import type { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import { addressOf, isSubject, subjectOf } from '../memory/address.ts'
import { confidenceOf, DEFAULT_CONFIDENCE, successes, tallies } from '../memory/outcomes.ts'
import { readers, reads } from '../memory/receipts.ts'
import { filedRows } from '../memory/rows.ts'
import { hasValue, memoryKind, memoryRows, type Version } from '../memory/versions.ts'
import { firstOf, interleaved } from './fit.ts'

/** Each source of candidates gives this many, so a briefing costs the same in a room of any size. */
export const PER_SOURCE = 256
const MOST_AUTHORS = 32
const HALF_LIFE = 14 * DAY

/** The subjects of writes with more than the usual confidence, one series a band, so the surest are never crowded out. */
const BANDS = [0.95, 0.85, DEFAULT_CONFIDENCE].map(above => ({
  above,
  series: new Series<string>(`confident-${above}`),
}))
/** The subjects that had several heads when last written. */
export const contested = new Table<true>('contested', { local: true })

export const noteForBriefing = alsoFile(memoryKind, (state, { entry: { subject }, body, arrival }) => {
  const { confidence = 0 } = body
  if (confidence > DEFAULT_CONFIDENCE && isSubject(subject))
    BANDS.find(({ above }) => confidence > above)?.series.append(state, arrival, subject)
  if ((filedRows.get(state, subject)?.heads.length ?? 0) > 1) contested.set(state, subject, true)
  else if (contested.get(state, subject)) contested.set(state, subject, undefined)
})

function* subjectsIn<Item>(state: State, series: Series<Item>, pick: (item: Item) => string[]): Generator<string> {
  for (const [, item] of series.before(state)) yield* pick(item)
}

function* writtenBy(state: State, participant: string): Generator<string> {
  for (const [, { kind, about }] of firstOf(timelineOf(participant).before(state), 2 * PER_SOURCE)) {
    if (kind === 'memory_write') yield subjectOf({ path: about.entity_path as string, key: about.key as string })
  }
}

function* anyKeys(state: State): Generator<string> {
  for (const [subject] of memoryRows.entries(state)) yield subject
}

/** What may rank high: the latest of each author, of the confident, of the proven and of the read. A small room is taken whole. */
function candidatesIn(state: State, except?: string): Set<string> {
  const writers = authors.rows(state).filter(({ id, agent }) => agent !== '' && id !== except)
  const sources = [
    interleaved(writers.slice(-MOST_AUTHORS).map(({ id }) => writtenBy(state, id))),
    ...BANDS.map(({ series }) => subjectsIn(state, series, subject => [subject])),
    subjectsIn(state, successes, versions => versions.map(([subject]) => subject)),
    subjectsIn(state, reads, subjects => subjects),
    anyKeys(state),
  ]
  return new Set(sources.flatMap(source => [...firstOf(source, PER_SOURCE)]))
}

export interface Ranked {
  room: Room
  subject: string
  version: Version & { value: string }
  confidence: number
  score: number
}

export interface Ranking {
  now: number
  /** A participant whose own entries are left out. */
  except?: string
  includes(path: string): boolean
  /** More candidates. */
  also?: Iterable<string>
}

/** The room's current values, scored by confidence, recency and use. */
export function rankedIn(room: Room, { now, except, includes, also = [] }: Ranking): Ranked[] {
  const { state } = room
  const candidates = candidatesIn(state, except)
  for (const subject of also) candidates.add(subject)
  return [...candidates].flatMap(subject => {
    const version = memoryRows.get(state, subject)?.heads[0]
    if (!hasValue(version) || version.author === except || !includes(addressOf(subject).path)) return []
    const confidence = confidenceOf(state, version)
    // A date in the future counts as far from now as one in the past, so a wrong clock pins nothing to the top.
    const freshness = 0.5 ** (Math.abs(now - (version.origin?.at ?? version.at)) / HALF_LIFE)
    const uses =
      (readers.get(state, subject)?.length ?? 0) + Math.min(16, tallies.get(state, version.id)?.successes ?? 0)
    const score = confidence * (0.5 + 0.5 * freshness) * (1 + 0.15 * Math.log2(1 + uses))
    return { room, subject, version, confidence, score }
  })
}

export const byScore = (a: Ranked, b: Ranked): number =>
  b.score - a.score || b.version.seq - a.version.seq || compareText(a.subject, b.subject)

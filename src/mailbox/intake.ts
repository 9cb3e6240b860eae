import { ProtocolError } from '../base/errors.ts'
import { groupBy } from '../base/groups.ts'
import { decrypt } from '../identity/boxes.ts'
import { type Ref, refOf, unpackRef } from '../log/entry.ts'
import { firstOf, lastOf, openRun, type Run, splitRun } from '../log/run.ts'
import type { Source } from '../room/parked.ts'
import type { Room } from '../room/room.ts'
import { isTakenFromAnyone } from '../sync/doorkeeper.ts'
import type { Carrier, Parts, WantedParts } from './carrier.ts'
import { type Packed, type Part, partsOf, type Segment, type Span } from './head.ts'
import { fillsSpan, readRuns } from './segment.ts'
import type { Head } from './survey.ts'

const MIB = 1024 * 1024
/** What is fetched to disk in one go, and how much of that may be the word of someone who is no member. */
const FETCH_BYTES = 128 * MIB
const OUTSIDER_BYTES = 16 * MIB
const OPEN_SEGMENTS = 32
const BATCH_BYTES = 32 * 1024

/** A head to read. Authority entries prove themselves, so they are taken from anyone, as at the door. */
export interface Offer {
  head: Head
  isAdmitted: boolean
  /** Its writer was removed. Its own log is still taken if a member's entries cannot be admitted without it. */
  isCut: boolean
}

/** How far one span has been admitted. */
interface Cursor extends Offer {
  holder: Segment | Packed
  place: number
  span: Span
  next: number
  /** The end of a run that is parked until what it cites has come. */
  parked?: Ref
}

const isSegment = (holder: Segment | Packed): holder is Segment => 'id' in holder

const bytesOf = (parts: readonly Part[]): number => parts.reduce((sum, { bytes }) => sum + bytes, 0)

export const wantedOf = ({ ref, index, envelope }: Head, parts: readonly Part[]): WantedParts => ({
  ref,
  ids: parts.map(({ id }) => id),
  bytes: bytesOf(parts),
  refBytes: envelope.bytes.length + bytesOf(partsOf(index)),
})

export async function readPart(parts: Parts, { id, key }: Part): Promise<Uint8Array | undefined> {
  const box = await parts.read(id)
  return box && decrypt(box, key)
}

export const holdersOf = ({ index: { segments, tail } }: Head): (Segment | Packed)[] =>
  tail ? [...segments, tail] : segments

/** The name by which it is reported as damaged. A tail has its head's version, and so a new one at each push. */
export const reportedAs = ({ version }: Head, holder: Segment | Packed): string =>
  isSegment(holder) ? holder.id : version

/** All that may be reported of these heads. */
export const reportable = (heads: readonly Head[]): Set<string> =>
  new Set(heads.flatMap(({ version, index }) => [version, ...partsOf(index).map(({ id }) => id)]))

/** Small runs share a turn, so that the room's features see a revocation and the grant after it together. */
function batchAt(runs: readonly Uint8Array[], start: number): Run[] {
  const batch: Run[] = []
  for (let bytes = 0, run = runs[start]; run && bytes < BATCH_BYTES; run = runs[start + batch.length]) {
    batch.push(openRun(splitRun(run)))
    bytes += run.length
  }
  return batch
}

const lowestFirst = (a: Cursor, b: Cursor): number => a.span[1] - b.span[1]

/** A span that starts beyond a gap is of no use until the gap is filled. */
function reachable({ strands }: Room, cursors: readonly Cursor[]): Cursor[] {
  const heights = new Map<string, number>()
  const found = new Set<Cursor>()
  for (const cursor of cursors.toSorted(lowestFirst)) {
    const { log, seq } = unpackRef(cursor.span[0])
    const height = heights.get(log) ?? strands.height(log)
    if (cursor.span[1] > height + 1) continue
    heights.set(log, Math.max(height, seq))
    found.add(cursor)
  }
  return cursors.filter(cursor => found.has(cursor))
}

/** Offers a room the runs that it lacks, from several heads at once, since each one's entries cite the others'. */
export class Intake implements Source {
  /** Segments and tails that could not be fetched or read, or that held something which no honest daemon would send. */
  readonly damaged = new Set<string>()
  /** Spans that are held, or of no use. */
  readonly #done = new WeakSet<Span>()
  readonly #fetched = new Map<string, Parts>()
  #fetchedBytes = 0
  readonly #open = new Map<Segment | Packed, Uint8Array[][] | undefined>()

  constructor(
    private readonly room: Room,
    private readonly carrier: Carrier,
    private readonly isStopping: () => boolean,
  ) {}

  /** A run that is refused ends its own span, and nothing else. */
  reject(): void {}

  /** `offers` is asked again whenever entries have come, because they may change who is admitted. */
  async take(offers: () => Offer[]): Promise<void> {
    const listed = reportable(offers().map(({ head }) => head))
    for (const id of this.damaged) if (!listed.has(id)) this.damaged.delete(id)
    try {
      if (await this.#takeAll(offers, { withCut: false })) await this.#takeAll(offers, { withCut: true })
    } finally {
      this.room.forget(this)
      await this.#discard()
    }
  }

  /** Says whether a member's entries are left waiting for others. */
  async #takeAll(offers: () => Offer[], { withCut }: { withCut: boolean }): Promise<boolean> {
    let cursors: Cursor[] = []
    for (let size = -1; size !== this.room.size; this.room.forget(this)) {
      size = this.room.size
      cursors = await this.#fetch(reachable(this.room, await this.#cursors(offers(), withCut)))
      await this.#admit(cursors.filter(({ span: [, , governs] }) => governs))
      // A removal must be known before anything more is taken from whom it removes.
      if (size === this.room.size) await this.#admit(cursors)
    }
    // A head that claims entries and leaves them out would keep their author from ever pushing them.
    const unfinished = cursors.filter(({ isAdmitted, span }) => isAdmitted && !this.#done.has(span))
    for (const { head, holder, place } of unfinished)
      if (!fillsSpan((await this.#runsOf(holder)) ?? [], holder.spans, place))
        this.damaged.add(reportedAs(head, holder))
    return cursors.some(({ isAdmitted, parked }) => isAdmitted && parked)
  }

  async #discard(): Promise<void> {
    const all = new Set(this.#fetched.values())
    this.#fetched.clear()
    this.#open.clear()
    this.#fetchedBytes = 0
    for (const parts of all) await parts.close()
  }

  /** Older segments come first, and the heads take turns. */
  async #cursors(offers: readonly Offer[], withCut: boolean): Promise<Cursor[]> {
    const found: { cursor: Cursor; age: number }[] = []
    for (const offer of offers) {
      const holders = holdersOf(offer.head)
      for (const [order, holder] of holders.entries()) {
        if (this.damaged.has(reportedAs(offer.head, holder))) continue
        for (const [place, span] of holder.spans.entries()) {
          const [last, , governs] = span
          const isAdmitted =
            offer.isAdmitted || (withCut && offer.isCut && unpackRef(last).log === offer.head.index.device)
          if (this.#done.has(span) || !(isAdmitted || governs)) continue
          if (await this.room.holds(unpackRef(last))) this.#done.add(span)
          else
            found.push({ cursor: { ...offer, isAdmitted, holder, place, span, next: 0 }, age: order / holders.length })
        }
      }
    }
    return found.sort((a, b) => a.age - b.age).map(({ cursor }) => cursor)
  }

  /** Gives the cursors whose runs are at hand, lowest first. */
  async #fetch(cursors: readonly Cursor[]): Promise<Cursor[]> {
    const chosen = new Map<Segment, Head>()
    let [all, outsiders] = [0, 0]
    for (const { holder, head, isAdmitted } of cursors) {
      if (!isSegment(holder) || chosen.has(holder)) continue
      if (all + holder.bytes > FETCH_BYTES || (!isAdmitted && outsiders + holder.bytes > OUTSIDER_BYTES)) continue
      all += holder.bytes
      outsiders += isAdmitted ? 0 : holder.bytes
      chosen.set(holder, head)
    }
    const lacking = (): Segment[] => [...chosen.keys()].filter(({ id }) => !this.#fetched.has(id))
    if (this.#fetchedBytes + bytesOf(lacking()) > 2 * FETCH_BYTES) await this.#discard()
    const missing = lacking()
    if (missing.length > 0) {
      const byHead = groupBy(missing, segment => chosen.get(segment) as Head)
      const parts = await this.carrier.parts(Array.from(byHead, ([head, segments]) => wantedOf(head, segments)))
      for (const { id } of missing) this.#fetched.set(id, parts)
      this.#fetchedBytes += bytesOf(missing)
    }
    return cursors.filter(({ holder }) => !isSegment(holder) || this.#fetched.has(holder.id)).sort(lowestFirst)
  }

  async #admit(cursors: readonly Cursor[]): Promise<void> {
    let left = cursors
    for (let size = -1; size !== this.room.size; ) {
      size = this.room.size
      const waiting: Cursor[] = []
      for (const cursor of left) if (!(await this.#advance(cursor))) waiting.push(cursor)
      left = waiting
    }
  }

  /** Says whether there is no more to do with the span for now. */
  async #advance(cursor: Cursor): Promise<boolean> {
    const { room } = this
    const { holder, span, parked } = cursor
    if (this.#done.has(span)) return true
    const { log, seq } = parked ?? { ...unpackRef(span[0]), seq: span[1] - 1 }
    if (room.strands.height(log) < seq || (parked && !(await room.holds(parked)))) return false
    const runs = (await this.#runsOf(holder))?.[cursor.place] ?? []
    try {
      while (cursor.next < runs.length) {
        const batch = batchAt(runs, cursor.next)
        const isAllowed = cursor.isAdmitted || batch.every(run => isTakenFromAnyone(room, firstOf(run)))
        if (!isAllowed || this.isStopping()) return true
        const outcomes = await Promise.all(batch.map(run => room.receive(run, this)))
        if (outcomes.includes('refused')) return true
        cursor.next += batch.length
        cursor.parked = outcomes.includes('waiting') ? refOf(lastOf(batch.at(-1) as Run)) : undefined
        if (cursor.parked) return false
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error
    }
    if (!(await room.holds(unpackRef(span[0])))) this.damaged.add(reportedAs(cursor.head, holder))
    else this.#done.add(span)
    return true
  }

  async #runsOf(holder: Segment | Packed): Promise<Uint8Array[][] | undefined> {
    let runs = this.#open.get(holder)
    if (!this.#open.delete(holder)) {
      const bytes = isSegment(holder) ? await readPart(this.#fetched.get(holder.id) as Parts, holder) : holder.runs
      runs = bytes && readRuns(bytes)
    }
    this.#open.set(holder, runs)
    for (const oldest of this.#open.keys()) if (this.#open.size > OPEN_SEGMENTS) this.#open.delete(oldest)
    return runs
  }
}

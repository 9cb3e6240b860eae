import { z } from 'zod'
import { toCbor, tryCbor } from '../base/cbor.ts'
import { orUndefined } from '../base/errors.ts'
import { groupBy } from '../base/groups.ts'
import { anyBytes } from '../base/ids.ts'
import { type Entry, packRef, parseEntry, type Ref, unpackRef } from '../log/entry.ts'
import { encodeRun, MAX_RUN_ENTRIES, parseRun, type RawEntry, sizeOfRun, splitRun } from '../log/run.ts'
import type { Strands, Vector } from '../log/strands.ts'
import type { Stretch } from '../room/cuts.ts'
import type { Ledger } from '../room/ledger.ts'
import { LogReader } from '../room/reader.ts'
import { runOf, type StoredRun } from '../room/stored-run.ts'
import { joined, markOf } from './coverage.ts'
import type { Packed, Span } from './head.ts'

/** With framing and encryption it stays within 1 MiB, unless a single run is larger. */
const SEGMENT_BYTES = 1023 * 1024
const FRAMING_BYTES = 8
const JOIN_ABOVE = 4

/** For each span, its encoded runs. */
const runsSchema = z.array(z.array(anyBytes))
export const readRuns = (bytes: Uint8Array): Uint8Array[][] | undefined => runsSchema.safeParse(tryCbor(bytes)).data

const entriesIn = (runs: readonly Uint8Array[] = []): Entry[] =>
  runs.flatMap(run => orUndefined(() => parseRun(splitRun(run)).entries) ?? [])

/** Whether a segment holds all that its span at this place claims, in order. No signature is checked. */
export function fillsSpan(runs: readonly Uint8Array[][], spans: readonly Span[], place: number): boolean {
  const [last, from] = spans[place] as Span
  const { log, id } = unpackRef(last)
  const [seen, lacking] = [new Set<string>(), new Set<string>()]
  for (const entry of entriesIn(runs[place])) {
    if (entry.log !== log) return false
    for (const before of entry.prev) if (before.seq >= from && !seen.has(before.id)) lacking.add(before.id)
    seen.add(entry.id)
  }
  // Joined branches may build on the start of one that goes on, and so has a span of its own.
  for (const [other, [end]] of spans.entries()) {
    const top = unpackRef(end)
    if (lacking.size === 0 || other === place || top.log !== log) continue
    for (const entry of entriesIn(runs[other])) if (entry.seq <= top.seq) lacking.delete(entry.id)
  }
  return seen.has(id) && lacking.size === 0
}

interface OpenRun {
  entries: RawEntry[]
  signature: Uint8Array
  bytes: number
  /** What it starts with, which says whether anything arrived between that and a later run. */
  first: StoredRun
}

interface OpenSpan extends Stretch {
  governs: boolean
  runs: OpenRun[]
}

/**
 * Makes one span of the highest of a log's spans and those that precede it. A head lists every span, and a bot's log has a
 * branch for each job that overlapped with another.
 */
function withBranchesJoined(strands: Strands, spans: readonly OpenSpan[]): readonly OpenSpan[] {
  const top = spans.reduce((highest, span) => (span.to > highest.to ? span : highest))
  const lowest = spans.reduce((least, { from }) => Math.min(least, from), top.from)
  const before = strands.include(new Map(), { strand: top.strand, seq: top.to }, lowest)
  const byStrand = groupBy(spans, ({ strand }) => strand)
  // It must not claim an entry that is in another segment.
  let floor = lowest
  for (const [strand, seq] of before) {
    const held = byStrand.get(strand)?.find(({ from, to }) => from <= seq && seq <= to)
    if (!held || held.from > strands.at(strand).from) floor = Math.max(floor, held?.from ?? seq + 1)
  }
  const within = new Set(spans.filter(({ strand, from, to }) => from >= floor && to <= (before.get(strand) ?? 0)))
  if (!within.has(top)) return spans
  const runs = [...within].flatMap(({ runs }) => runs).sort((a, b) => a.first.arrival - b.first.arrival)
  const from = [...within].reduce((least, span) => Math.min(least, span.from), top.from)
  return [...spans.filter(span => !within.has(span)), { ...top, from, runs }]
}

/** Gathers stored runs, in the order that they arrived, into one segment. */
class Packer {
  bytes = 0
  readonly #erased: Ref[] = []
  readonly #spans: OpenSpan[] = []
  readonly #latest = new Map<number, OpenSpan>()

  constructor(private readonly ledger: Ledger) {}

  add(stored: StoredRun, from: number): void {
    const { signature } = stored.raw
    const entries = stored.raw.entries.slice(from - stored.from)
    let span = this.#latest.get(stored.strand)
    if (span?.to !== from - 1) {
      const governs = this.ledger.logs.strands.at(stored.strand).log === this.ledger.authority.owner
      span = { strand: stored.strand, from, to: from, governs, runs: [] }
      this.#latest.set(stored.strand, span)
      this.#spans.push(span)
    }
    const run = span.runs.at(-1)
    this.bytes += sizeOfRun({ entries, signature }) + FRAMING_BYTES
    if (run && !span.governs && this.#mayExtend(run, stored)) {
      run.entries.push(...entries)
      Object.assign(run, { signature, bytes: run.bytes + stored.bytes })
      this.bytes -= signature.length + FRAMING_BYTES
    } else span.runs.push({ entries, signature, bytes: stored.bytes, first: stored })
    span.to = stored.to
    for (const { header, sealedBody } of entries) if (!sealedBody) this.#erased.push(parseEntry(header, null))
  }

  packed(): Packed {
    const { strands } = this.ledger.logs
    const ofLogs = [...groupBy(this.#spans, ({ strand }) => strands.at(strand).log).values()]
    const open = ofLogs.flatMap(spans => (spans.length > JOIN_ABOVE ? withBranchesJoined(strands, spans) : spans))
    const spans = open.map(({ from, governs, runs }): Span => {
      const { header } = (runs.at(-1) as OpenRun).entries.at(-1) as RawEntry
      return [packRef(parseEntry(header, null)), from, governs]
    })
    const erased = this.#erased.length
    const runs = toCbor(open.map(({ runs }) => runs.map(encodeRun)))
    return { spans, erased, ...(erased > 0 && { which: markOf(this.#erased) }), runs }
  }

  /** Entries that were written singly travel under one signature. A run is admitted whole, so it must not wait on itself. */
  #mayExtend({ entries, bytes, first }: OpenRun, next: StoredRun): boolean {
    const { strands } = this.ledger.logs
    const { log, from } = strands.at(first.strand)
    if (entries.length + next.raw.entries.length > MAX_RUN_ENTRIES || bytes + next.bytes > SEGMENT_BYTES) return false
    // Other logs may build on a strand's first run, which is often a seat, before the rest can be admitted.
    if (first.from === from) return false
    if (next.arrival - first.arrival === next.from - first.from) return true
    const isBranched = strands.of(log).length > 1
    return runOf(next).entries.every(({ cites }) => cites.every(cited => cited.log === log && !isBranched))
  }
}

/** The entries as segments, oldest first. A stretch that ends inside a run takes the whole run, for its signature. */
export async function* pack(ledger: Ledger, stretches: readonly Stretch[]): AsyncGenerator<Packed> {
  const queues = groupBy(joined(stretches), ({ strand }) => strand)
  const [done, upTo]: [Vector, Vector] = [new Map(), new Map()]
  const advance = (strand: number, reached: number): void => {
    const queue = queues.get(strand) ?? []
    while (queue[0] && queue[0].to <= reached) queue.shift()
    done.set(strand, Math.max(reached, (queue[0]?.from ?? 0) - 1))
    if (queue[0]) upTo.set(strand, queue[0].to)
    else upTo.delete(strand)
  }
  for (const strand of queues.keys()) advance(strand, 0)
  const reader = new LogReader(ledger.logs)
  let packer = new Packer(ledger)
  for (let run = await reader.next(done, upTo); run; run = await reader.next(done, upTo)) {
    if (packer.bytes > 0 && packer.bytes + run.bytes > SEGMENT_BYTES) {
      yield packer.packed()
      packer = new Packer(ledger)
    }
    packer.add(run, Math.max(run.from, (done.get(run.strand) ?? 0) + 1))
    advance(run.strand, run.to)
  }
  if (packer.bytes > 0) yield packer.packed()
}

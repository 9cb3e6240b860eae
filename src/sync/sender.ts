import { MAX_RUN_BYTES, MAX_RUN_ENTRIES, type RawEntry, type RawRun, sizeOfRun } from '../log/run.ts'
import type { Position, Vector } from '../log/strands.ts'
import type { Ledger } from '../room/ledger.ts'
import { LogReader } from '../room/reader.ts'
import { runOf, type StoredRun } from '../room/stored-run.ts'
import { WINDOW_BYTES } from './frames.ts'
import { PeerLogs } from './peer-logs.ts'

export interface SenderPorts {
  /** What the peer may be sent now. It is asked again before each run. */
  allowed(): Vector
  send(run: RawRun, last: Position): void
  /** Nothing more can be sent for now. */
  drained(): void
  failed(error: unknown): void
}

const citesOtherLogs = (stored: StoredRun): boolean =>
  runOf(stored).entries.some(({ log, cites }) => cites.some(cited => cited.log !== log))

/** Sends a peer the entries that it lacks: the authority log first, then the rest as it arrived here. */
export class Sender {
  peer: PeerLogs
  #credit = WINDOW_BYTES
  #running = false
  #again = false

  constructor(
    private readonly ledger: Ledger,
    private readonly ports: SenderPorts,
  ) {
    this.peer = new PeerLogs(ledger.logs)
  }

  /** The peer may have dropped some of what it was sent. */
  restart(): void {
    this.peer = new PeerLogs(this.ledger.logs)
  }

  grant(bytes: number): void {
    this.#credit = Math.min(WINDOW_BYTES, this.#credit + bytes)
    this.pump()
  }

  /** Call it whenever there may be something new to send. */
  pump(): void {
    this.#again = true
    if (this.#running) return
    this.#running = true
    this.#drain().catch(this.ports.failed)
  }

  async #drain(): Promise<void> {
    const reader = new LogReader(this.ledger.logs)
    while (this.#again) {
      this.#again = false
      // Nothing is awaited that need not be, so that a fresh write is on the wire before it is filed.
      const resolving = this.peer.resolve()
      if (resolving) await resolving
      if (this.#credit > 0 && (await this.#sendOne(reader))) this.#again = true
    }
    this.#running = false
    this.ports.drained()
  }

  async #sendOne(reader: LogReader): Promise<boolean> {
    const upTo = this.#due(this.ports.allowed())
    const { peer } = this
    const found = reader.next(peer.sent, upTo)
    const first = found instanceof Promise ? await found : found
    if (!first) return false
    const { strand } = first
    const entries: RawEntry[] = first.raw.entries.slice(Math.max(0, (peer.sent.get(strand) ?? 0) + 1 - first.from))
    const done = new Map(peer.sent).set(strand, first.to)
    let last = first
    // A later signature vouches for the chain before it, so entries written singly travel and are checked as one run.
    for (let bytes = first.bytes; this.#extends(first, last, upTo); ) {
      const next = await reader.next(done, upTo)
      if (next?.strand !== strand || next.from !== last.to + 1) break
      // A run is admitted whole. What arrived in between may cite its start, so the rest must not cite that in turn.
      const interrupted = next.arrival - first.arrival !== next.from - first.from
      if (interrupted && citesOtherLogs(next)) break
      bytes += next.bytes
      if (bytes > MAX_RUN_BYTES || entries.length + next.raw.entries.length > MAX_RUN_ENTRIES) break
      entries.push(...next.raw.entries)
      done.set(strand, next.to)
      last = next
    }
    if (peer !== this.peer) return true
    peer.sent.set(strand, Math.max(last.to, peer.sent.get(strand) ?? 0))
    if (entries.length === 0 || last.to > (upTo.get(strand) ?? 0)) return true
    const run = { entries, signature: last.raw.signature }
    this.#credit -= sizeOfRun(run)
    this.ports.send(run, { strand, seq: last.to })
    return true
  }

  #extends(first: StoredRun, last: StoredRun, upTo: Vector): boolean {
    const { log, from } = this.ledger.logs.strands.at(first.strand)
    return last.to < (upTo.get(first.strand) ?? 0) && first.from > from && log !== this.ledger.authority.owner
  }

  #due(allowed: Vector): Vector {
    const acts: Vector = new Map()
    const rest: Vector = new Map()
    for (const [strand, to] of allowed) {
      const { log } = this.ledger.logs.strands.at(strand)
      // While the peer is ahead in a log, we cannot tell what of ours it has. It will send, and then we can.
      if (to <= (this.peer.sent.get(strand) ?? 0) || this.peer.lead(log) > 0) continue
      const due = log === this.ledger.authority.owner ? acts : rest
      due.set(strand, to)
    }
    return acts.size > 0 ? acts : rest
  }
}

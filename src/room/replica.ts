import { fromCbor, toCbor } from '../base/cbor.ts'
import type { RoomId } from '../base/ids.ts'
import type { Position } from '../log/strands.ts'
import { Chunks } from '../state/chunks.ts'
import { type Roots, State } from '../state/state.ts'
import { storeDamaged } from '../store/checksum.ts'
import { ordinal, put } from '../store/store.ts'
import { between, type Limits, type Stretch } from './cuts.ts'
import { roomNotFound } from './errors.ts'
import { Filing } from './filing.ts'
import { Ledger } from './ledger.ts'
import type { RoomParts } from './parts.ts'
import { Refiling } from './refiling.ts'
import type { StoredRun } from './stored-run.ts'

/** The saved state, and which entries it reflects. Storage format 1 had only `layout` and `filed` of these. */
interface Checkpoint {
  layout: string
  filed: [strand: number, seq: number][]
  sum: number[]
  /** The cuts under which they were filed. */
  limits: Limits
  roots: Roots
  /** The chunks that it may reach are from `first` up to, but not including, `next`. */
  first: number
  next?: number
  /** What earlier states left before `first` may not be deleted yet. */
  replaces?: boolean
}

/** A room's lists of pages are freed after this many chunks were written, so that they do not grow with it. */
const REST_EVERY = 8192

/** A room's ledger and its state, kept in step. Its methods must not run at the same time as each other. */
export class Replica {
  /** Changes since the state was last saved. */
  unsaved = 0
  #filing!: Filing
  #limits: Limits = {}
  /** The size of the ledger's shape when `#limits` was worked out. */
  #shape = -1
  #first = 0
  #replaces = false
  /** From this chunk on, the disk may hold rows that were taken back. */
  #erasedSince?: number
  #restedAt = 0

  private constructor(
    private readonly parts: RoomParts,
    readonly ledger: Ledger,
    private readonly chunks: Chunks,
  ) {}

  static async load(parts: RoomParts, room: RoomId): Promise<Replica> {
    const ledger = await new Ledger(room, parts.store, parts.catalogue).load()
    const replica = new Replica(parts, ledger, new Chunks(parts.store, ledger.keys.chunks))
    try {
      await replica.#resume()
      return replica
    } catch (error) {
      parts.pages.abandon(replica.chunks)
      throw error
    }
  }

  get filing(): Filing {
    return this.#filing
  }

  get edition(): string {
    return `${this.parts.catalogue.layout} ${this.#first}`
  }

  /** Whether the saved state holds something that the next save will erase. */
  get isErasing(): boolean {
    return this.#erasedSince !== undefined
  }

  /** Files the runs that were just admitted, after whatever they change about entries that are filed already. */
  async file(runs: readonly StoredRun[]): Promise<void> {
    const moved = await this.#moveCuts()
    // A purge may have dropped a body that the runs in hand still have.
    if ((moved.length > 0 || !this.ledger.bodies.isSettled) && (await this.#settle(moved))) await this.#filing.catchUp()
    else await this.#filing.file(runs)
    for (const { from, to } of runs) this.unsaved += to - from + 1
  }

  /** Files every entry afresh. Queries read the old state until the new one is whole. */
  async rebuild(differ?: (old: State, rebuilt: State) => Promise<boolean>): Promise<boolean> {
    const { ledger, chunks, parts } = this
    const old = this.#filing
    await ledger.bodies.reviewAll(parts.scrubber)
    // Its pages are not written from now on, so that all of its chunks come before the new state's.
    old.state.close()
    const first = chunks.next
    const filing = new Filing(parts, ledger, new State(chunks, parts.pages))
    filing.reported = old.filed
    await filing.catchUp()
    const differed = (await differ?.(old.state, filing.state)) ?? false
    await filing.state.spill(() => true)
    this.#replace(filing)
    ledger.bodies.takeStale()
    this.#first = first
    this.#replaces = true
    await this.save()
    return differed
  }

  /** Call `state.spill` first, and this has little left to do. */
  async save(): Promise<void> {
    const { ledger, chunks } = this
    const { catalogue, scrubber, store } = this.parts
    await ledger.logs.flush()
    const { state, filed, sum } = this.#filing
    const checkpoint: Checkpoint = {
      layout: catalogue.layout,
      filed: [...filed],
      sum,
      limits: this.#limits,
      roots: state.snapshot(),
      first: this.#first,
      next: chunks.next,
      replaces: this.#replaces,
    }
    const changes = [put(ledger.keys.checkpoint, toCbor(checkpoint)), ...ledger.bodies.refiled()]
    if (this.#erasedSince !== undefined)
      changes.push(scrubber.note({ prefix: chunks.prefix, first: ordinal(this.#erasedSince) }))
    await chunks.checkpoint(changes)
    ledger.bodies.saved()
    if (this.isErasing) scrubber.wake()
    this.#erasedSince = undefined
    this.unsaved = 0
    if (chunks.next - this.#restedAt > REST_EVERY) {
      this.#restedAt = chunks.next
      state.rest()
    }
    if (!this.#replaces) return
    await store.clear(chunks.prefix, ordinal(this.#first))
    // Where storage format 1 kept the state, and the vectors of memory.
    for (const prefix of [ledger.keys.part('doc'), ledger.keys.records('vectors')]) await store.clear(prefix)
    await store.write([scrubber.note({ prefix: ledger.keys.all })])
    scrubber.wake()
    this.#replaces = false
    this.unsaved++
  }

  /** A call that was waiting, and reads on in its state, is told that the room is gone. */
  close(): void {
    this.#filing.state.close()
    this.chunks.close(roomNotFound)
  }

  async #resume(): Promise<void> {
    const { parts, ledger, chunks } = this
    const { strands } = ledger.logs
    const bytes = parts.store.get(ledger.keys.checkpoint)
    const checkpoint = bytes && (fromCbor(bytes) as Checkpoint)
    if (checkpoint?.filed.some(([strand, seq]) => seq > (strands.all[strand]?.to ?? 0))) {
      throw storeDamaged("the end of a room's log is missing")
    }
    await chunks.load(checkpoint?.next ?? 0)
    const saved = checkpoint?.layout === parts.catalogue.layout ? checkpoint : undefined
    const progress = { filed: new Map(checkpoint?.filed), sum: saved?.sum ?? [0, 0, 0, 0] }
    this.#filing = new Filing(parts, ledger, new State(chunks, parts.pages, saved?.roots), progress)
    this.#limits = saved?.limits ?? {}
    this.#first = saved?.first ?? 0
    this.#replaces = saved?.replaces ?? false
    this.#restedAt = chunks.next
    const moved = await this.#moveCuts()
    if (checkpoint && !saved) return void (await this.rebuild())
    // What a crash left of unsaved pages may hold something that was purged just before it.
    if (chunks.next > (saved?.next ?? 0) || !ledger.bodies.isSettled) this.#erasedSince = saved?.next ?? 0
    this.unsaved = strands.all.filter(({ index, to }) => progress.filed.get(index) !== to).length
    this.unsaved += Number(this.#replaces || this.isErasing)
    await this.#settle(moved)
    await this.#filing.catchUp()
  }

  /** Gives the entries that the cuts may now judge otherwise. */
  async #moveCuts(): Promise<Stretch[]> {
    const { ledger } = this
    const shape = ledger.controlEntries + ledger.logs.strands.all.length
    if (!(await ledger.cuts.update()) && shape === this.#shape) return []
    const before = this.#limits
    this.#limits = ledger.limits()
    this.#shape = shape
    return between(before, this.#limits)
  }

  /** Carries out the purges, and files again what they and the cuts have changed. It says whether a body was replaced. */
  async #settle(moved: readonly Stretch[]): Promise<boolean> {
    const { parts, ledger, chunks } = this
    const current = this.#filing
    const isRewritten = await ledger.bodies.settle(moved, parts.scrubber)
    const stale = ledger.bodies.takeStale()
    function* doubtful(): Generator<Position> {
      yield* stale
      for (const { strand, from, to } of moved) {
        const last = Math.min(to, ledger.logs.strands.at(strand).to)
        for (let seq = Math.max(from, ledger.logs.strands.at(strand).from); seq <= last; seq++) yield { strand, seq }
      }
    }
    const refiling = new Refiling(parts, ledger, current, async () => {
      // What the disk does not take stays in memory, so that a full one keeps no room from opening.
      await current.state.spill(() => true).catch(() => {})
      const state = new State(chunks, parts.pages, current.state.snapshot())
      chunks.hold()
      state.erasing = true
      return new Filing(parts, ledger, state, current)
    })
    await refiling.check(doubtful())
    this.unsaved += stale.length
    if (!refiling.successor) return isRewritten
    refiling.successor.state.erasing = false
    this.#replace(refiling.successor)
    chunks.release()
    this.#erasedSince = Math.min(refiling.since, this.#erasedSince ?? chunks.next)
    this.unsaved++
    return isRewritten
  }

  #replace(filing: Filing): void {
    filing.succeed(this.#filing)
    this.#filing = filing
  }
}

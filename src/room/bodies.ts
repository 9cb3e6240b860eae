import { fromCbor, toCbor } from '../base/cbor.ts'
import type { EntryId } from '../base/ids.ts'
import { type Entry, parseEntry, type Ref, refOf } from '../log/entry.ts'
import { covers, type Position, type Vector } from '../log/strands.ts'
import { del, put, type Store } from '../store/store.ts'
import type { Catalogue } from './catalogue.ts'
import type { Ledger } from './ledger.ts'

interface Placed {
  ref: Ref
  position: Position
}

interface Order {
  position: Position
  target: Ref
  /** Whether its author may purge its target. Unknown until the target has been looked at. */
  entitled?: boolean
}

/**
 * The entries that are held without a body. One that a standing purge cites stays so. Any other was withheld, or
 * purged by an entry that a cut has since voided, and is asked of peers.
 */
export class Bodies {
  readonly #absent = new Map<EntryId, Placed>()
  readonly #orders: Order[] = []
  #purged = new Set<EntryId>()

  constructor(
    private readonly ledger: Ledger,
    private readonly catalogue: Catalogue,
  ) {}

  async load(store: Store): Promise<void> {
    for (const [id, bytes] of await store.scan(this.ledger.keys.bodiless)) {
      this.#absent.set(id as EntryId, fromCbor(bytes) as Placed)
    }
  }

  noteAbsent(entry: Ref, position: Position): void {
    const placed = { ref: refOf(entry), position }
    this.#absent.set(entry.id, placed)
    this.ledger.logs.alongside(put(this.ledger.keys.bodiless + entry.id, toCbor(placed)))
  }

  notePurge(entry: Entry, position: Position): void {
    for (const target of entry.cites) this.#orders.push({ position, target })
  }

  /** Whether the room holds any purge. */
  get ordered(): boolean {
    return this.#orders.length > 0
  }

  /** Drops the bodies that standing purges cite, and says whether there were any. Cuts must be up to date. */
  async purge(): Promise<boolean> {
    const { logs, cuts } = this.ledger
    const purged = new Set<EntryId>()
    let dropped = false
    for (const order of this.#orders) {
      const seat = this.ledger.seatAt(order.position)
      order.entitled ??= await this.#isEntitled(order)
      if (!seat || !order.entitled || order.position.seq > cuts.limit(seat, order.position.strand)) continue
      purged.add(order.target.id)
      if (this.#absent.has(order.target.id)) continue
      const position = (await logs.locate(order.target)) as Position
      await logs.replaceBody(position, null)
      this.noteAbsent(order.target, position)
      // Each at once, because the next may lie in the same run.
      await logs.flush()
      dropped = true
    }
    this.#purged = purged
    return dropped
  }

  wanted(): Ref[] {
    return [...this.#absent.values()].flatMap(({ ref }) => (this.#purged.has(ref.id) ? [] : ref))
  }

  /** Throws if the body is not the entry's. */
  async restore(id: EntryId, sealedBody: Uint8Array): Promise<void> {
    const { logs, keys } = this.ledger
    const placed = this.#absent.get(id)
    if (!placed || this.#purged.has(id)) return
    parseEntry((await logs.entryAt(placed.position)).header, sealedBody)
    await logs.replaceBody(placed.position, sealedBody)
    logs.alongside(del(keys.bodiless + id))
    this.#absent.delete(id)
    await logs.flush()
  }

  within(vector: Vector): string[] {
    return [...this.#absent].flatMap(([id, { position }]) => (covers(vector, position) ? id : [])).sort()
  }

  async #isEntitled({ position, target }: Order): Promise<boolean> {
    const { logs } = this.ledger
    const place = (await logs.locate(target)) as Position
    const [purger, author] = [this.ledger.seatAt(position), this.ledger.seatAt(place)]
    if (!purger || !author || (purger.role !== 'owner' && purger.person !== author.person)) return false
    return this.catalogue.kind((await logs.entryAt(place)).kind)?.purgeable === true
  }
}

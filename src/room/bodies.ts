import { outranks } from '../authority/acts.ts'
import type { Authority } from '../authority/authority.ts'
import type { Seat } from '../authority/seat.ts'
import { tryCbor } from '../base/cbor.ts'
import { type EntryId, toHex } from '../base/ids.ts'
import { hash } from '../identity/crypto.ts'
import { type Entry, parseEntry, type Ref, readBody, refOf } from '../log/entry.ts'
import type { Position } from '../log/strands.ts'
import { Records } from '../store/records.ts'
import type { Scrubber } from '../store/scrubber.ts'
import { type Change, ordinal, type Store } from '../store/store.ts'
import { authorOf } from './author.ts'
import type { Catalogue } from './catalogue.ts'
import type { Cuts, Stretch } from './cuts.ts'
import type { RoomKeys } from './keys.ts'
import type { Logs } from './logs.ts'
import { remainsIn, remainsOf } from './purges.ts'
import { EntryReader, type Found } from './reader.ts'

/** This many entries are dealt with between two flushes. */
const AT_A_TIME = 256

/** What this file needs of the ledger that holds it. */
interface LedgerParts {
  keys: RoomKeys
  logs: Logs
  authority: Authority
  cuts: Cuts
  catalogue: Catalogue
  seatAt(position: Position): Seat | undefined
}

/** One citation of one purge, whose author may give it. */
interface Order {
  position: Position
  byOwner: boolean
  /** The words are another's, and it takes them by an admin's powers. */
  asAdmin?: boolean
  /** Only for a kind that keeps remains. */
  remains?: { bytes: Uint8Array; hash: string }
}

/** An entry that is held without its body, or that a purge cites. */
interface Target {
  ref: Ref
  position: Position
  /** It has its body. */
  whole?: boolean
  orders?: Order[]
  /** Its kind, if an order has remains. */
  kind?: string
  /** This replica has seen the body, and found that a purge gave its true remains. */
  checked?: boolean
  trace?: unknown
}

export interface Absent extends Position {
  id: EntryId
}

/** What the purges say of an entry whose kind keeps remains. */
export interface Remains {
  /** Undefined if the entry still has its own. */
  body?: unknown
  /** They differ from each other, or from the entry. Only a modified daemon writes such a purge. */
  contested: boolean
  /** Differs whenever those two do. */
  mark: string
}

const hashOf = (bytes: Uint8Array): string => toHex(hash(bytes))
const keyOf = ({ strand, seq }: Position): string => ordinal(strand) + ordinal(seq)
const hashesIn = (orders: readonly Order[]): string[] => orders.flatMap(({ remains }) => remains?.hash ?? [])

/**
 * The entries that are held without a body. One that a standing purge cites stays so. Any other was withheld, or
 * purged by an entry that a cut has since voided, and is asked of peers. All of this is on disk, and only unfinished
 * work is in memory, so past purges cost a start and a write nothing.
 *
 * Remains are their purger's word. So a replica that holds the body drops it only for true remains, and one that never
 * saw the body goes on asking for it: whoever has kept it can then put a false purge right.
 */
export class Bodies {
  /** Another object whenever more bodies may be wanted. */
  wantedEdition: object = {}
  /** How many bodies have come back since the room was read from disk. */
  restored = 0
  /** What each purge that was carried out cites. Whoever has seen to its consequences deletes it. */
  readonly carriedOut: Records<Ref[]>
  /** By id. */
  readonly #targets: Records<Target>
  readonly #wanted: Records<Ref>
  /** The rest are by place: every purge, those that have yet to be carried out, and entries to be judged again. */
  readonly #purges: Records<Position>
  readonly #unreadRecords: Records<Position>
  readonly #staleRecords: Records<Position>
  readonly #unread = new Map<string, Position>()
  /** Unread purges that wait for the room's `erasure` upgrade, with whether any of their orders could be given. */
  readonly #waiting = new Map<string, { position: Position; entitled: boolean }>()
  readonly #stale = new Map<string, Position>()
  /** Judged again since the last save. */
  readonly #refiled = new Set<string>()
  #wantsMore = false

  constructor(
    private readonly ledger: LedgerParts,
    store: Store,
  ) {
    const { keys } = ledger
    this.#targets = new Records(store, keys.part('bodiless'))
    this.carriedOut = new Records(store, keys.part('purged'))
    this.#wanted = new Records(store, keys.part('wanted'))
    this.#purges = new Records(store, keys.part('purge'))
    this.#unreadRecords = new Records(store, keys.part('unread'))
    this.#staleRecords = new Records(store, keys.part('stale'))
    ledger.logs.flushed.on(() => {
      if (this.#wantsMore) this.wantedEdition = {}
      // What was noted during the flush waits for the next.
      this.#wantsMore &&= ledger.logs.hasUnflushed
    })
  }

  async load(): Promise<void> {
    for (const [key, position] of await this.#unreadRecords.all()) this.#unread.set(key, position)
    for (const [key, position] of await this.#staleRecords.all()) this.#stale.set(key, position)
  }

  noteAbsent(entry: Ref, position: Position): void {
    const ref = refOf(entry)
    this.#write(this.#targets.change(ref.id, { ref, position }), this.#wanted.change(ref.id, ref))
    this.#wantsMore = true
  }

  notePurge(position: Position): void {
    const key = keyOf(position)
    this.#unread.set(key, position)
    this.#write(this.#purges.change(key, position), this.#unreadRecords.change(key, position))
  }

  /** Whether `settle` has nothing to do, unless a cut has moved. */
  get isSettled(): boolean {
    return this.#unread.size + this.#stale.size === 0 && (this.#waiting.size === 0 || !this.#isUpgraded)
  }

  /** Whether a standing purge waits for the room's `erasure` upgrade. */
  get awaitsUpgrade(): boolean {
    return [...this.#waiting.values()].some(one => one.entitled && this.#stands(one))
  }

  waits(purge: Position): boolean {
    return this.#waiting.has(keyOf(purge))
  }

  lacks(id: EntryId): boolean {
    const target = this.#targets.get(id)
    return target !== undefined && !target.whole
  }

  traceOf(id: EntryId): unknown {
    return this.#targets.get(id)?.trace
  }

  remainsOf(id: EntryId): Remains | undefined {
    const target = this.#isUpgraded ? this.#targets.get(id) : undefined
    if (!target?.kind) return undefined
    const standing = this.#standing(target)
    // The remains in a voided purge serve until the body is back, so that what was built on it stays.
    const best = bestOf(standing.length > 0 || target.whole ? standing : (target.orders ?? []))?.remains
    if (!best) return undefined
    if (target.whole) return { contested: true, mark: 'false' }
    const contested = new Set(hashesIn(standing)).size > 1
    return { body: this.#readRemains(target.kind, best.bytes), contested, mark: `${best.hash}:${contested}` }
  }

  /** Where each entry is that is held without its body. */
  async absent(): Promise<Absent[]> {
    return (await this.#targets.all()).flatMap(([, { whole, position, ref }]) =>
      whole ? [] : { ...position, id: ref.id },
    )
  }

  /** Where each is that has its body here, though other replicas may have dropped it, as for a purge that is void. */
  async spared(): Promise<Position[]> {
    return (await this.#targets.all()).flatMap(([, { whole, position }]) => (whole ? position : []))
  }

  async wanted(): Promise<Ref[]> {
    return (await this.#wanted.all()).map(([, ref]) => ref)
  }

  /** Carries out new purges, and those whose verdict a cut may have changed. It says whether it dropped any body. */
  async settle(moved: readonly Stretch[], scrubber: Scrubber): Promise<boolean> {
    const { logs } = this.ledger
    if (this.#isUpgraded) {
      for (const [key, { position }] of this.#waiting) this.#unread.set(key, this.#markStale(position))
      this.#waiting.clear()
    }
    if (this.#unread.size + moved.length === 0) return false
    await logs.flush()
    for (const { strand, from, to } of moved) {
      for (const [, position] of await this.#purges.all(ordinal(strand), ordinal(from)))
        if (position.seq <= to && !this.waits(position)) this.#unread.set(keyOf(position), position)
    }
    let dropped = false
    for (const [key, position] of this.#unread) {
      const reader = new EntryReader(logs)
      const { entry } = await reader.at(position)
      const targets = await this.#readOrders(reader, entry, position)
      if (remainsIn(entry) && !this.#isUpgraded) this.#waiting.set(key, { position, entitled: targets.length > 0 })
      else {
        dropped = (await this.#review(targets, scrubber)) || dropped
        const refs = targets.map(({ ref }) => ref)
        this.#write(this.#unreadRecords.change(key, undefined), this.carriedOut.change(key, refs))
      }
      this.#unread.delete(key)
    }
    await logs.flush()
    return dropped
  }

  /** As `settle`, for every entry that it knows of. */
  async reviewAll(scrubber: Scrubber): Promise<void> {
    await this.ledger.logs.flush()
    await this.settle([], scrubber)
    for (let from: string | undefined = ''; from !== undefined; ) {
      const page: [string, Target][] = await this.#targets.all('', from, AT_A_TIME)
      await this.#review(
        page.map(([, target]) => target),
        scrubber,
      )
      from = page.length < AT_A_TIME ? undefined : `${page.at(-1)?.[0]}\0`
    }
  }

  /** Throws if the body is not the entry's. */
  async restore(id: EntryId, sealedBody: Uint8Array): Promise<void> {
    const { logs } = this.ledger
    await logs.flush()
    const target = this.#targets.get(id)
    if (!target || !this.#isWanted(target)) return
    const { entry: bodiless, run } = await new EntryReader(logs).at(target.position)
    const entry = parseEntry(bodiless.header, sealedBody)
    if (hashesIn(this.#standing(target)).includes(this.#truthOf(entry, target.position))) target.checked = true
    else {
      logs.replaceBody(run, entry.seq, sealedBody)
      target.whole = true
      this.#markStale(target.position)
    }
    this.#store(target)
    await logs.flush()
    if (target.whole) this.restored++
  }

  /** The entries whose verdict may have changed, in the order of their logs. They stay on record until `saved`. */
  takeStale(): Position[] {
    const keys = [...this.#stale.keys()].sort()
    const places = keys.map(key => this.#stale.get(key) as Position)
    for (const key of keys) this.#refiled.add(key)
    this.#stale.clear()
    return places
  }

  /** To be written with a checkpoint. */
  refiled(): Change[] {
    return [...this.#refiled].flatMap(key => (this.#stale.has(key) ? [] : this.#staleRecords.change(key, undefined)))
  }

  saved(): void {
    this.#refiled.clear()
  }

  get #isUpgraded(): boolean {
    return this.ledger.authority.charter?.upgrades.has('erasure') === true
  }

  #stands({ position, asAdmin }: Pick<Order, 'position' | 'asAdmin'>): boolean {
    const { cuts } = this.ledger
    const seat = this.ledger.seatAt(position)
    if (!seat || (asAdmin && cuts.roleAt(seat, position) !== 'admin')) return false
    return position.seq <= cuts.limit(seat, position.strand, { afterClose: true })
  }

  #standing({ orders = [] }: Target): Order[] {
    return orders.filter(order => this.#stands(order))
  }

  #isWanted(target: Target): boolean {
    const standing = this.#standing(target)
    return !target.whole && (standing.length === 0 || (!target.checked && hashesIn(standing).length > 0))
  }

  /** The entries that the purge may erase, each with that order among its own. */
  async #readOrders(reader: EntryReader, purge: Entry, position: Position): Promise<Target[]> {
    const { ledger } = this
    const purger = ledger.seatAt(position)
    const given = remainsIn(purge)
    const byOwner = purger?.role === 'owner'
    const targets = new Map<EntryId, Target>()
    for (const [index, ref] of [...purge.cites.entries()].sort(([, a], [, b]) => a.seq - b.seq)) {
      const found = await reader.find(ref)
      const kind = found && ledger.seatAt(found) && ledger.catalogue.kind(found.entry.kind)
      if (!purger || !found || !kind) continue
      const [quoted] = kind.quotes ? found.entry.cites : []
      const source = quoted && (await ledger.logs.locate(quoted))
      const isOwn = [found, source].some(one => one && ledger.seatAt(one)?.person === purger.person)
      if (!isOwn && !outranks(purger.role, ledger.seatAt(found)?.role)) continue
      const bytes = kind.purgeable ? undefined : given?.[index]
      if (!kind.purgeable && (!bytes || this.#readRemains(kind.name, bytes) === undefined)) continue
      const fresh: Target = { ref: refOf(ref), position: { strand: found.strand, seq: found.seq }, whole: true }
      const target = targets.get(ref.id) ?? this.#targets.get(ref.id) ?? fresh
      const asAdmin = !isOwn && !byOwner
      const order = { position, byOwner, asAdmin, ...(bytes && { remains: { bytes, hash: hashOf(bytes) } }) }
      const isKnown = target.orders?.some(
        known => keyOf(known.position) === keyOf(position) && known.remains?.hash === order.remains?.hash,
      )
      if (!isKnown) target.orders = [...(target.orders ?? []), order]
      if (bytes) target.kind = kind.name
      targets.set(ref.id, target)
    }
    return [...targets.values()]
  }

  /** Drops the bodies that standing purges cite, and says whether there were any. */
  async #review(targets: readonly Target[], scrubber: Scrubber): Promise<boolean> {
    const { logs, keys } = this.ledger
    let dropped = false
    for (let start = 0; start < targets.length; start += AT_A_TIME) {
      const reader = new EntryReader(logs)
      const rewritten = new Map<number, string[]>()
      for (const target of targets.slice(start, start + AT_A_TIME)) {
        const found = target.whole && this.#standing(target).length > 0 && (await reader.at(target.position))
        const drops = found && this.#drop(target, found)
        if (drops) rewritten.set(found.strand, [...(rewritten.get(found.strand) ?? []), ordinal(found.run.to)])
        if (drops || target.kind) this.#markStale(target.position)
        this.#store(target)
      }
      for (const [strand, runs] of rewritten)
        this.#write(scrubber.note({ prefix: keys.runs(strand), first: runs.sort()[0], last: runs.at(-1) }))
      await logs.flush()
      if (rewritten.size > 0) scrubber.wake()
      dropped ||= rewritten.size > 0
    }
    return dropped
  }

  #drop(target: Target, { entry, run }: Found): boolean {
    const hashes = hashesIn(this.#standing(target))
    if (hashes.length > 0 && !hashes.includes(this.#truthOf(entry, target.position))) return false
    const kind = this.ledger.catalogue.kind(entry.kind)
    const body = kind?.trace && readBody<unknown>(entry, kind.body)
    this.ledger.logs.replaceBody(run, entry.seq, null)
    Object.assign(target, { whole: false, checked: true, trace: body ? kind?.trace?.(body) : undefined })
    return true
  }

  #readRemains(name: string, bytes: Uint8Array): unknown {
    const kind = this.ledger.catalogue.kind(name)
    return kind?.remains && (kind.remains.body ?? kind.body).safeParse(tryCbor(bytes)).data
  }

  /** Empty for a body that does not fit its kind. */
  #truthOf(entry: Entry, place: Position): string {
    const [kind, seat] = [this.ledger.catalogue.kind(entry.kind), this.ledger.seatAt(place)]
    const bytes = kind && seat && remainsOf(kind, { entry, author: authorOf(seat.person, seat.device, entry.agent) })
    return bytes ? hashOf(bytes) : ''
  }

  #markStale(position: Position): Position {
    this.#stale.set(keyOf(position), position)
    this.#write(this.#staleRecords.change(keyOf(position), position))
    return position
  }

  #store(target: Target): void {
    const { id } = target.ref
    const isWanted = this.#isWanted(target)
    this.#write(this.#targets.change(id, target), this.#wanted.change(id, isWanted ? target.ref : undefined))
    this.#wantsMore ||= isWanted
  }

  #write(...changes: Change[]): void {
    for (const change of changes) this.ledger.logs.alongside(change)
  }
}

/** Where remains differ, every replica takes the same ones: the owner's, and then those with the lowest hash. */
function bestOf(orders: readonly Order[]): Order | undefined {
  const rank = ({ byOwner, remains }: Order): string => `${Number(!byOwner)}${remains?.hash}`
  return orders.reduce<Order | undefined>((best, one) => (best && rank(best) <= rank(one) ? best : one), undefined)
}

import { Alarm, isoTime, SECOND } from '../base/clock.ts'
import type { Environment } from '../base/environment.ts'
import { exceptStorageFailure } from '../base/errors.ts'
import type { RoomId } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import { countWhile } from '../base/sorted.ts'
import { forAgent, forPerson, Wording, type Words } from '../base/wording.ts'
import { type Identity, localName } from '../identity/identity.ts'
import { authors } from '../room/author.ts'
import type { Room } from '../room/room.ts'
import { Records } from '../store/records.ts'
import { type Change, ordinal, type Store } from '../store/store.ts'
import { runsHere } from './participants.ts'

const RETRY_AFTER = 5 * SECOND
/** `unread` stops counting here, so that a neglected inbox does not slow every call. */
const MOST_COUNTED = 100
/** Items are read from disk in ranges of this many numbers. */
const RANGE = 128

export interface Delivery {
  /** Names the event. An agent is offered each id once, ever. */
  id: string
  kind: string
  /** The name under which a feature renders it, where that is not its kind. */
  shownAs?: string
  room: RoomId | null
  /** For a kind that a feature renders: references into the room, so that what is purged or voided is not kept here. */
  data: object
}

export interface Item extends Delivery {
  agent: string
  /** Rises with each item on this daemon. It is the cursor. */
  number: number
  at: number
  /** The `text` in `data`, where it was worded apart for a person. */
  plain?: string
}

export interface ShownItem {
  kind: string
  room_id: string | null
  /** Acknowledging it removes this item and those before it. */
  cursor: string
  at: string
  [field: string]: unknown
}

/** A range of numbers in which an agent has had items. They are read at first use. */
interface Range {
  start: number
  items?: Item[]
}

/** Tells the rooms whose items are not for this reader. */
type Hides = (room: RoomId | null) => boolean

const startOf = (number: number): number => number - (number % RANGE)

interface InboxParts {
  env: Environment
  store: Store
  identity: Identity
  stopping: AbortSignal
  /** An item's fields as of now, or undefined if it no longer applies. */
  render(item: Item): object | undefined
}

/** Every local agent's inbox. An item is on disk before it is seen, and stays until it is acknowledged. */
export class Inbox {
  readonly delivered = new Signal<[Item]>()
  /** By agent, in order. */
  readonly #ranges = new Map<string, Range[]>()
  /** Not yet on disk, by the key of their `offered` record. */
  readonly #arriving = new Map<string, Item>()
  readonly #writes = new Set<Promise<unknown>>()
  readonly #stored: Records<Item>
  readonly #storedRanges: Records<Pick<Item, 'agent' | 'number'>>
  readonly #offered: Records<true>
  readonly #counter: Records<number>
  readonly #retry: Alarm
  #last = 0
  /** The highest number that is known to be on disk. */
  #listed = 0

  constructor(private readonly host: InboxParts) {
    this.#stored = new Records(host.store, 'inbox/item/')
    this.#storedRanges = new Records(host.store, 'inbox/range/')
    this.#offered = new Records(host.store, 'inbox/offered/')
    this.#counter = new Records(host.store, 'inbox/')
    this.#retry = new Alarm(host.env.clock, () => {
      for (const [key, item] of this.#arriving) this.#store(key, Object.assign(item, { number: ++this.#last }))
    })
  }

  async load(): Promise<void> {
    this.#last = this.#listed = this.#counter.get('last') ?? 0
    // Storage format 1 had no ranges.
    const isRanged = this.#counter.get('ranged') !== undefined
    const items = (await (isRanged ? this.#storedRanges : this.#stored).all()).map(([, item]) => item)
    for (const { agent, number } of items) this.#rangeFor(agent, number)
    if (isRanged) return
    const changes = [...items.map(item => this.#rangeChange(item)), this.#counter.change('ranged', 1)]
    await this.host.store.write(changes).catch(exceptStorageFailure)
  }

  deliver(name: string, delivery: Delivery): void {
    const agent = localName(this.host.identity, name)
    const key = JSON.stringify([delivery.room, agent, delivery.id])
    if (this.#arriving.has(key) || this.#offered.get(key)) return
    const item: Item = { ...delivery, agent, number: ++this.#last, at: this.host.env.clock.now() }
    const { text } = item.data as { text?: unknown }
    if (text instanceof Wording)
      Object.assign(item, { data: { ...item.data, text: text.agent }, plain: forPerson(text) })
    this.#arriving.set(key, item)
    this.#store(key, item)
  }

  /** Delivers to those of the participants that are this daemon's agents. */
  deliverTo(room: Room, participants: Iterable<string>, delivery: Omit<Delivery, 'room'>): void {
    for (const id of participants) {
      const author = authors.get(room.state, id)
      if (author?.agent && runsHere(this.host.identity, author))
        this.deliver(author.agent, { ...delivery, room: room.id })
    }
  }

  /** Waits for the items that are on their way to disk, so that whoever has seen an entry in a room finds its item too. */
  async caughtUp(): Promise<void> {
    await Promise.all(this.#writes)
  }

  /** Oldest first, without those that no longer apply. */
  *shown(
    agent: string,
    { after = 0, room, hides }: { after?: number; room?: RoomId; hides?: Hides } = {},
  ): Generator<ShownItem> {
    const ranges = this.#ranges.get(agent) ?? []
    for (const range of ranges.slice(countWhile(ranges, ({ start }) => start + RANGE <= after))) {
      for (const item of this.#itemsIn(agent, range)) {
        const isWanted = item.number > after && (room === undefined || item.room === room) && !hides?.(item.room)
        const shown = isWanted && this.show(item)
        if (shown) yield shown
      }
    }
  }

  /** A check of whether there is an item past the cursor, for a wait. It looks at each item only once. */
  newsFor(agent: string, cursor: number, hides?: Hides): () => boolean {
    let after = cursor
    return () => {
      const hasNews = !this.shown(agent, { after, hides }).next().done
      if (!hasNews) after = Math.max(after, this.#listed)
      return hasNews
    }
  }

  /** Newest first, and worded for a person. */
  *latest(agent: string, room?: RoomId): Generator<ShownItem> {
    for (const range of (this.#ranges.get(agent) ?? []).toReversed()) {
      for (const item of this.#itemsIn(agent, range).toReversed()) {
        const shown = (room === undefined || item.room === room) && this.show(item, forPerson)
        if (shown) yield item.plain ? { ...shown, text: item.plain } : shown
      }
    }
  }

  /** Any field may be a `Wording`. One that says nothing to this reader is left out. */
  show(item: Item, read: (said: Words) => string = forAgent): ShownItem | undefined {
    const { kind, room: id, number, at } = item
    const rendered = this.host.render(item)
    if (!rendered) return undefined
    const fields = Object.entries(rendered).flatMap(([name, value]) =>
      value instanceof Wording ? (read(value) ? [[name, read(value)]] : []) : [[name, value]],
    )
    return { kind, room_id: id, at: isoTime(at), ...Object.fromEntries(fields), cursor: String(number) }
  }

  unread(agent: string, hides?: Hides): number {
    let count = 0
    for (const _ of this.shown(agent, { hides })) if (++count === MOST_COUNTED) break
    return count
  }

  /** The highest number that an item has been given. */
  get last(): number {
    return this.#last
  }

  /** Removes the agent's items up to a number, or only those that `only` picks among them. */
  async acknowledge(agent: string, upTo: number, only: (item: Item) => boolean = () => true): Promise<void> {
    const reached = (this.#ranges.get(agent) ?? []).filter(({ start }) => upTo > 0 && start <= upTo)
    const done = new Set(
      reached.flatMap(range => this.#itemsIn(agent, range).filter(item => item.number <= upTo && only(item))),
    )
    if (done.size === 0) return
    // The latest range stays, since an item may be on its way there.
    const emptied = new Set(
      reached.filter(({ start, items }) => start + RANGE <= this.#listed && items?.every(item => done.has(item))),
    )
    await this.host.store.write([
      ...Array.from(done, ({ number }) => this.#stored.change(ordinal(number), undefined)),
      ...Array.from(emptied, ({ start }) => this.#storedRanges.change(ordinal(start) + agent, undefined)),
    ])
    for (const range of reached) range.items = range.items?.filter(item => !done.has(item))
    this.#ranges.set(agent, this.#ranges.get(agent)?.filter(range => !emptied.has(range)) ?? [])
  }

  close(): void {
    this.#retry.clear()
  }

  #store(key: string, item: Item): void {
    const changes = [
      this.#stored.change(ordinal(item.number), item),
      this.#rangeChange(item),
      this.#offered.change(key, true),
      this.#counter.change('last', item.number),
    ]
    const write = this.host.store.write(changes).then(
      () => {
        if (!this.#arriving.delete(key)) return
        this.#listed = item.number
        this.#rangeFor(item.agent, item.number).items?.push(item)
        this.delivered.emit(item)
      },
      () => this.host.stopping.aborted || this.#retry.set(RETRY_AFTER),
    )
    this.#writes.add(write)
    void write.finally(() => this.#writes.delete(write))
  }

  #rangeChange({ agent, number }: Pick<Item, 'agent' | 'number'>): Change {
    return this.#storedRanges.change(ordinal(startOf(number)) + agent, { agent, number })
  }

  /** The number must be the agent's highest so far. */
  #rangeFor(agent: string, number: number): Range {
    const ranges = this.#ranges.get(agent) ?? []
    this.#ranges.set(agent, ranges)
    if (ranges.at(-1)?.start !== startOf(number)) ranges.push({ start: startOf(number) })
    return ranges.at(-1) as Range
  }

  #itemsIn(agent: string, range: Range): Item[] {
    const length = Math.min(RANGE, this.#listed + 1 - range.start)
    range.items ??= Array.from({ length }, (_, place) => this.#stored.get(ordinal(range.start + place))).filter(
      (item): item is Item => item?.agent === agent,
    )
    return range.items
  }
}

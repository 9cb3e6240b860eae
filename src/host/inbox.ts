import { Alarm, isoTime, SECOND } from '../base/clock.ts'
import type { RoomId } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import { countWhile } from '../base/sorted.ts'
import { authors } from '../room/author.ts'
import type { Room } from '../room/room.ts'
import { Records } from '../store/records.ts'
import { ordinal } from '../store/store.ts'
import type { Host } from './host.ts'

const RETRY_AFTER = 5 * SECOND
/** `unread` stops counting here, so that a neglected inbox does not slow every call. */
const MOST_COUNTED = 100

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
}

export interface ShownItem {
  kind: string
  room_id: string | null
  /** Acknowledging it removes this item and those before it. */
  cursor: string
  at: string
  [field: string]: unknown
}

/** Every local agent's inbox. An item is on disk before it is seen, and stays until it is acknowledged. */
export class Inbox {
  readonly delivered = new Signal<[Item]>()
  readonly #items = new Map<string, Item[]>()
  /** Not yet on disk, by the key of their `offered` record. */
  readonly #arriving = new Map<string, Item>()
  readonly #writes = new Set<Promise<unknown>>()
  readonly #stored: Records<Item>
  readonly #offered: Records<true>
  readonly #counter: Records<number>
  readonly #retry: Alarm
  #last = 0

  constructor(private readonly host: Host) {
    this.#stored = new Records(host.store, 'inbox/item/')
    this.#offered = new Records(host.store, 'inbox/offered/')
    this.#counter = new Records(host.store, 'inbox/')
    this.#retry = new Alarm(host.env.clock, () => {
      for (const [key, item] of this.#arriving) this.#store(key, Object.assign(item, { number: ++this.#last }))
    })
  }

  async load(): Promise<void> {
    this.#last = this.#counter.get('last') ?? 0
    for (const [, item] of await this.#stored.all()) this.#list(item)
  }

  deliver(agent: string, delivery: Delivery): void {
    const key = JSON.stringify([delivery.room, agent, delivery.id])
    if (this.#arriving.has(key) || this.#offered.get(key)) return
    const item = { ...delivery, agent, number: ++this.#last, at: this.host.env.clock.now() }
    this.#arriving.set(key, item)
    this.#store(key, item)
  }

  /** Delivers to those of the participants that are this daemon's agents. */
  deliverTo(room: Room, participants: Iterable<string>, delivery: Omit<Delivery, 'room'>): void {
    for (const id of participants) {
      const author = authors.get(room.state, id)
      if (author?.agent && author.device === this.host.identity.device.id)
        this.deliver(author.agent, { ...delivery, room: room.id })
    }
  }

  /** Waits for the items that are on their way to disk, so that whoever has seen an entry in a room finds its item too. */
  async caughtUp(): Promise<void> {
    await Promise.all(this.#writes)
  }

  /** Oldest first, without those that no longer apply. */
  *shown(agent: string, { after = 0, room }: { after?: number; room?: RoomId } = {}): Generator<ShownItem> {
    const items = this.#items.get(agent) ?? []
    for (let place = countWhile(items, ({ number }) => number <= after); place < items.length; place++) {
      const item = items[place] as Item
      if (room !== undefined && item.room !== room) continue
      const shown = this.show(item)
      if (shown) yield shown
    }
  }

  show({ kind, shownAs = kind, room: id, data, agent, number, at }: Item): ShownItem | undefined {
    const render = this.host.features.find(({ inbox }) => inbox?.[shownAs])?.inbox?.[shownAs]
    const room = id ? this.host.rooms.get(id) : undefined
    const fields = render ? room && this.host.isMemberRoom(room) && render(this.host, room, data as never, agent) : data
    return fields ? { kind, room_id: id, at: isoTime(at), ...fields, cursor: String(number) } : undefined
  }

  unread(agent: string): number {
    let count = 0
    if (this.#items.get(agent)?.length) for (const _ of this.shown(agent)) if (++count === MOST_COUNTED) break
    return count
  }

  /** The highest number that an item has been given. */
  get last(): number {
    return this.#last
  }

  /** Removes the agent's items up to a number, or only those that `only` picks among them. */
  async acknowledge(agent: string, upTo: number, only: (item: Item) => boolean = () => true): Promise<void> {
    const items = this.#items.get(agent) ?? []
    const done = new Set(
      items
        .slice(
          0,
          countWhile(items, ({ number }) => number <= upTo),
        )
        .filter(only),
    )
    if (done.size === 0) return
    await this.host.store.write(Array.from(done, ({ number }) => this.#stored.change(ordinal(number), undefined)))
    const now = this.#items.get(agent) ?? []
    const reach = countWhile(now, ({ number }) => number <= upTo)
    this.#items.set(
      agent,
      now
        .slice(0, reach)
        .filter(item => !done.has(item))
        .concat(now.slice(reach)),
    )
  }

  close(): void {
    this.#retry.clear()
  }

  #store(key: string, item: Item): void {
    const changes = [
      this.#stored.change(ordinal(item.number), item),
      this.#offered.change(key, true),
      this.#counter.change('last', item.number),
    ]
    const write = this.host.store.write(changes).then(
      () => {
        if (!this.#arriving.delete(key)) return
        this.#list(item)
        this.delivered.emit(item)
      },
      () => this.host.stopping.aborted || this.#retry.set(RETRY_AFTER),
    )
    this.#writes.add(write)
    void write.finally(() => this.#writes.delete(write))
  }

  #list(item: Item): void {
    const items = this.#items.get(item.agent)
    if (items) items.push(item)
    else this.#items.set(item.agent, [item])
  }
}

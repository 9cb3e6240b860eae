import { isClosed } from '../../authority/charter.ts'
import { nextTurn } from '../../base/clock.ts'
import { merged } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import { defineHook } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { roomsInUse } from '../../host/moves.ts'
import type { Room } from '../../room/room.ts'
import {
  addressOf,
  BRIEFINGS_PATH,
  coversPath,
  isWithin,
  readTopic,
  type Span,
  sharedSpans,
  spansWithin,
  subtree,
  topicsOf,
} from '../paths/index.ts'
import { heldSubjects } from './held-back.ts'
import { type Behind, Hidden } from './hidden.ts'
import { countIn, countKeys, countWithin, pathsIn, subjectsIn } from './keys.ts'
import { canHide, readsOwnVoided, sourcesOf } from './routing.ts'
import { currentRows, keptVoidedRows } from './rows.ts'
import { Selection } from './selection.ts'
import { hasValue, memoryRows } from './versions.ts'

/** Each gives the subjects whose value has expired. */
export const expiryHook = defineHook<(room: Room, now: number) => string[]>()

const MOST_SELECTIONS = 32

/** The least recently used is first. */
const makeSelections = (): Map<string, Selection> => new Map()

/** The path that a search or a briefing is about. `PATH/**` means PATH, unless an exact topic is spelt so. */
export function scopePath(host: Host, typed: string | undefined): string | undefined {
  if (typed === undefined) return undefined
  const isExact = host.memberRooms().some(({ charter }) => topicsOf(charter).some(({ path }) => path === typed))
  return isExact ? typed : readTopic(typed).path
}

/**
 * The memory that one caller sees under a path, or in one named room. A key can be in private memory and in a room,
 * and only the one that a read would give is listed, found or counted. It is as of the moment when it is first asked.
 */
export class View {
  readonly rooms: Room[]
  readonly #sources = new Map<string, Room[]>()
  readonly #hidden = new Map<Room, Hidden>()

  constructor(
    private readonly call: Call,
    readonly within?: string,
    readonly named?: Room,
  ) {
    const shared = roomsInUse(call.host).filter(room => this.spans(room).length > 0)
    this.rooms = named ? [named] : [call.host.privateRoom, ...shared].filter(room => call.isIn(room))
  }

  includes(path: string): boolean {
    const { within } = this
    return within === undefined ? path !== BRIEFINGS_PATH : isWithin(path, within)
  }

  /** What a shared room's topics cover of the view. */
  spans({ charter }: Room): Span[] {
    return spansWithin(charter, this.within).filter(({ path }) => this.includes(path))
  }

  /** In order, from `from` on. Some may have no key to show. */
  *paths(from?: string): Generator<string> {
    const whole = this.within === undefined ? undefined : subtree(this.within)
    const sources = this.rooms.flatMap(room =>
      (room.charter.private ? [whole] : this.spans(room)).map(span => pathsIn(room.state, span, from)),
    )
    let last: string | undefined
    for (const path of merged(sources, (a, b) => a < b)) {
      if (path !== last && this.includes(path)) yield path
      last = path
    }
  }

  /** The rooms that may have rows under the path, in the order that a read looks in them. */
  holders(path: string): Room[] {
    const sources = this.#sources.get(path) ?? sourcesOf(this.call, path, this.named)
    this.#sources.set(path, sources)
    return sources.filter(room => this.rooms.includes(room))
  }

  /** Whether the room is among the path's holders. A search asks it of every path that matches, so it orders none. */
  shows(room: Room, path: string): boolean {
    return this.includes(path) && this.rooms.includes(room) && (room.charter.private || coversPath(room.charter, path))
  }

  /** The room's keys that an earlier holder hides, or that tell of a document which has expired. */
  hidden(room: Room): Hidden {
    const hidden = this.#hidden.get(room) ?? this.#findHidden(room)
    this.#hidden.set(room, hidden)
    return hidden
  }

  /**
   * Counting takes one look at all that private memory and a room both have. This takes it without holding other calls up.
   * Count with a view that is made afterwards.
   */
  async prepare(): Promise<void> {
    const { clock } = this.call.host.env
    for (const behind of this.rooms.flatMap(room => this.#filedBehind(room) ?? []))
      if (behind.holds()) await behind.selection.prepare(behind, () => nextTurn(clock).then(behind.holds))
  }

  /** How many keys the caller sees. */
  total(): number {
    return this.rooms.reduce((sum, room) => sum + this.#count(room) - this.hidden(room).size, 0)
  }

  #count(room: Room): number {
    const { state, charter } = room
    if (!charter.private) return this.spans(room).reduce((sum, span) => sum + countIn(state, span), 0)
    return countWithin(state, this.within) - (this.within === undefined ? countKeys(state, BRIEFINGS_PATH) : 0)
  }

  #isBehindAnother(room: Room, subject: string): boolean {
    const others = this.rooms.filter(other => canHide(room, other) && currentRows.has(other.state, subject))
    const { path } = addressOf(subject)
    if (others.length === 0 || !this.shows(room, path)) return false
    const holders = this.holders(path)
    return holders.slice(0, holders.indexOf(room)).some(other => others.includes(other))
  }

  /** All that decides which holder of a path comes first. */
  #orderOf(shared: Room[]): string {
    const { host } = this.call
    return JSON.stringify(shared.map(one => [one.id, isClosed(one.charter), this.spans(one), sharedSpans(host, one)]))
  }

  /** The room's keys that were filed with a value, and that an earlier holder has a row for. */
  #filedBehind(room: Room): (Behind & { holds(): boolean }) | undefined {
    const others = this.rooms.filter(other => canHide(room, other))
    if (others.length === 0) return undefined
    const { privateRoom, rooms, stopping } = this.call.host
    const shared = room === privateRoom ? others : [room]
    const order = this.#orderOf(shared)
    const selections = room.state.cache(makeSelections)
    const selection = selections.get(order) ?? new Selection()
    selections.delete(order)
    for (const oldest of selections.keys()) if (selections.size >= MOST_SELECTIONS) selections.delete(oldest)
    selections.set(order, selection)
    const spans = shared.flatMap(one => this.spans(one).map(span => [one, span] as const))
    return {
      selection,
      states: [room, ...others].map(({ state }) => state),
      *candidates() {
        for (const [one, span] of spans)
          yield* subjectsIn(countIn(one.state, span) < countIn(privateRoom.state, span) ? one : privateRoom, [span])
      },
      passes: subject => this.#isBehindAnother(room, subject) && hasValue(currentRows.get(room.state, subject)?.head),
      holds: () =>
        !stopping.aborted && shared.every(one => rooms.get(one.id) === one) && this.#orderOf(shared) === order,
    }
  }

  #findHidden(room: Room): Hidden {
    const { host } = this.call
    const hidden = new Hidden(this.#filedBehind(room))
    const hide = (subject: string, hides: boolean): void =>
      hidden.set(
        subject,
        hides && this.shows(room, addressOf(subject).path) && hasValue(memoryRows.get(room.state, subject)?.head),
      )
    for (const subject of heldSubjects(room.state)) hide(subject, this.#isBehindAnother(room, subject))
    for (const expiredIn of expiryHook(host))
      for (const subject of expiredIn(room, host.env.clock.now())) hide(subject, true)
    for (const subject of this.#voidedInFront(room)) hide(subject, !room.charter.private)
    return hidden
  }

  /** The keys for which private memory comes before this room, or for private memory before any. */
  #voidedInFront(room: Room): string[] {
    const { host } = this.call
    const viewed = this.rooms.filter(one => one.me?.role === 'viewer' && (room === one || room.charter.private))
    if (viewed.length === 0 || !this.rooms.includes(host.privateRoom)) return []
    return [...keptVoidedRows.keys(host.privateRoom.state)].filter(subject =>
      viewed.some(one => this.shows(one, addressOf(subject).path) && readsOwnVoided(host, one, subject)),
    )
  }
}

import { MINUTE, SECOND } from '../base/clock.ts'
import { compareText, type DeviceId } from '../base/ids.ts'
import type { Head } from './survey.ts'

/** Each ordinary push by anyone in the room uses up this much time. Hosts ask for at most six pushes a minute. */
const PUSH_GAP = 12 * SECOND
const LONGEST_DEBT = MINUTE
/** Others may be using up every turn, as with `roomd sync` in a loop. */
const LONGEST_WAIT = 5 * MINUTE
/** About as long as a push takes to show. Devices in different slots therefore see each other's. */
const SLOT = 2 * SECOND
const QUIET_SLOTS = 4
const MAX_SLOTS = 16
const SPREAD_FOR = 2 * MINUTE
const BUSY_FOR = 5 * MINUTE

interface Push {
  device: DeviceId
  version: string
  turn: number
  waited: boolean
  urgent?: boolean
  /** By this device's clock. */
  at: number
}

/** When this device may push, so that the whole room stays within its rate. It goes by the pushes that it sees. */
export class Pace {
  /** When another device last pushed. */
  othersAt = Number.NEGATIVE_INFINITY
  #pushes: Push[] = []
  #lookedAt = Number.NEGATIVE_INFINITY
  #freeAt = 0

  constructor(private readonly own: DeviceId) {}

  /** `lookedAt` is when the look began that showed these heads. */
  observe(heads: readonly Head[], lookedAt: number, now: number): void {
    const known = new Map(this.#pushes.map(push => [push.version, push]))
    this.#pushes = heads
      .map(({ version, index: { device, turn, waited, urgent, at } }) => {
        // A writer's clock is believed only within what this device saw for itself.
        const seenAt = known.get(version)?.at ?? Math.max(this.#lookedAt, at)
        return { device, version, turn, waited, urgent, at: Math.min(now, seenAt) }
      })
      .sort((a, b) => a.turn - b.turn || compareText(a.device, b.device))
    for (const { device, urgent, at } of this.#pushes.filter(({ version }) => !known.has(version))) {
      // Setting a room up takes several pushes in a row, after which its first write would wait most of a minute.
      this.#freeAt = Math.max(this.#freeAt, at) + (urgent ? 0 : PUSH_GAP)
      if (device !== this.own) this.othersAt = at
    }
    this.#freeAt = Math.min(this.#freeAt, now + LONGEST_DEBT)
    this.#lookedAt = lookedAt
  }

  /**
   * Every device works out the same order. First come those that did not have to wait for their last push, who are
   * likely to have nothing, and share a few slots. Then the busy ones take turns. Whoever pushed last is last.
   */
  turnAt(wantedAt: number, now: number): number {
    const isOwn = ({ device }: Push): boolean => device === this.own
    const last = this.#pushes.at(-1)
    const earlier = this.#pushes.slice(0, -1)
    const busy = earlier.filter(({ waited, at }) => waited && now - at < BUSY_FOR)
    const quiet = earlier.filter(push => !busy.includes(push))
    const isLast = last !== undefined && isOwn(last)
    const place = isLast ? busy.length : busy.findIndex(isOwn)
    // Two heads with one turn were pushed at once, so for a while no slot is shared.
    const turns = this.#pushes.flatMap(({ turn, at }) => (now - at < SPREAD_FOR ? turn : []))
    const shared = new Set(turns).size < turns.length ? MAX_SLOTS : QUIET_SLOTS
    const slot =
      place < 0
        ? Math.max(0, quiet.findIndex(isOwn)) % shared
        : Math.min(quiet.length, shared) + Math.min(place, MAX_SLOTS)
    // A lone writer in a room that has been still for a while need not let anyone go first.
    const from = isLast && busy.length === 0 ? this.#freeAt : Math.max(wantedAt, this.#freeAt)
    return Math.min(Math.max(wantedAt, from + slot * SLOT), wantedAt + LONGEST_WAIT)
  }
}

import type { Contact } from '../authority/link-text.ts'
import { Alarm, SECOND } from '../base/clock.ts'
import type { Environment } from '../base/environment.ts'
import { messageOf } from '../base/errors.ts'
import type { DeviceId } from '../base/ids.ts'
import type { Room } from '../room/room.ts'
import type { Rooms } from '../room/rooms.ts'
import type { SyncHub } from '../sync/hub.ts'
import { memberContacts } from './address-book.ts'
import type { Attempt } from './network.ts'

const FIRST_RETRY = 0.25 * SECOND
const LONGEST_RETRY = 30 * SECOND
/** A session that lasted this long was a success, so the back-off starts again. */
const STEADY = 10 * SECOND

export interface DialerParts {
  env: Environment
  own: DeviceId
  rooms: Rooms
  hub: SyncHub
  /** Opens a wire for the room and hands it to the hub. It resolves when that wire has ended. */
  connect(room: Room, contact: Contact): Promise<void>
  attempted(): void
}

interface Target extends Attempt {
  failures: number
  due: number
  busy: boolean
}

/** Keeps each room connected to its members, redialling for ever. It dials only what a link or the room names. */
export class Dialer {
  readonly #targets = new Map<Room, Map<DeviceId, Target>>()
  readonly #alarm: Alarm
  #running = false

  constructor(private readonly parts: DialerParts) {
    this.#alarm = new Alarm(parts.env.clock, () => this.#dialDue())
    parts.rooms.dropped.on(room => this.#targets.delete(room))
    parts.hub.ended.on(({ room }) => this.review(room))
  }

  start(): void {
    this.#running = true
    for (const room of this.parts.rooms.all()) this.review(room)
  }

  stop(): void {
    this.#running = false
    this.#alarm.clear()
  }

  attempts(room: Room): Attempt[] {
    return [...(this.#targets.get(room)?.values() ?? [])].filter(({ device }) => !this.parts.hub.session(room, device))
  }

  hurry(room: Room): void {
    for (const target of this.#targets.get(room)?.values() ?? []) Object.assign(target, { due: 0, failure: undefined })
    this.review(room)
  }

  /** Call it when the room's members, their addresses or its listing may have changed. */
  review(room: Room): void {
    if (!this.#running || this.parts.rooms.get(room.id) !== room) return
    const known = this.#targets.get(room)
    const targets = new Map<DeviceId, Target>()
    for (const [device, addresses] of this.#wanted(room)) {
      const target = known?.get(device) ?? { device, addresses, failures: 0, due: 0, busy: false }
      if (String(target.addresses) !== String(addresses)) Object.assign(target, { addresses, failures: 0, due: 0 })
      targets.set(device, target)
    }
    this.#targets.set(room, targets)
    this.#alarm.reset(0)
  }

  #wanted(room: Room): Map<DeviceId, string[]> {
    const { stage, ticket } = this.parts.rooms.listing(room)
    const wanted = new Map<DeviceId, string[]>()
    if (stage === 'ended') return wanted
    for (const { device, addresses } of memberContacts(room)) if (addresses.length > 0) wanted.set(device, addresses)
    // The link's addresses serve until the room itself has some for that device, or shows that it is no member's.
    for (const { device, addresses } of ticket?.contacts ?? []) {
      const seat = room.roster.seatOf(device)
      const gone = stage === 'member' && seat && !room.roster.members.get(seat.person)?.devices.has(device)
      if (gone || (stage === 'member' && wanted.has(device))) continue
      wanted.set(device, [...new Set([...addresses, ...(wanted.get(device) ?? [])])])
    }
    wanted.delete(this.parts.own)
    return wanted
  }

  #dialDue(): void {
    const now = this.parts.env.clock.now()
    let wait = Number.POSITIVE_INFINITY
    for (const [room, targets] of this.#targets) {
      for (const target of targets.values()) {
        if (target.busy || this.parts.hub.session(room, target.device)) continue
        // A clock that was set back must not put a try off for hours.
        if (target.due <= now || target.due > now + 2 * LONGEST_RETRY) void this.#dial(room, target)
        else wait = Math.min(wait, target.due - now)
      }
    }
    if (wait < Number.POSITIVE_INFINITY) this.#alarm.set(wait)
  }

  async #dial(room: Room, target: Target): Promise<void> {
    const { clock, random } = this.parts.env
    const began = clock.now()
    target.busy = true
    try {
      await this.parts.connect(room, target)
      target.failure = 'it closed the connection'
      if (clock.now() - began > STEADY) target.failures = 0
    } catch (error) {
      target.failure = messageOf(error)
    }
    const jitter = 0.75 + (random(1)[0] as number) / 512
    target.due = clock.now() + Math.min(LONGEST_RETRY, FIRST_RETRY * 2 ** target.failures++) * jitter
    target.busy = false
    this.parts.attempted()
    if (this.#running) this.#alarm.reset(0)
  }
}

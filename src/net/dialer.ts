import { currentTerm } from '../authority/charter.ts'
import type { Contact } from '../authority/link-text.ts'
import { Alarm, MINUTE, SECOND } from '../base/clock.ts'
import type { DeviceId } from '../base/ids.ts'
import type { Room } from '../room/room.ts'
import type { Session } from '../sync/session.ts'
import { unmetDevices, wantedContacts } from './address-book.ts'
import { Backoff } from './backoff.ts'
import { causeOf } from './failures.ts'
import { isCircuit } from './listening.ts'
import { neighbours } from './neighbours.ts'
import type { Attempt, NetworkParts } from './network.ts'

const LONGEST_RETRY = 30 * SECOND
/** Between tries to move a relayed session to a direct connection. */
const LONGEST_UPGRADE_RETRY = MINUTE
/** How long a session that is no longer needed stays, so that its successor is up before it goes. */
const SURPLUS_FOR = 30 * SECOND

export interface Dialling {
  /** Opens a wire for the room and hands it to the hub. It resolves when that wire has ended. */
  connect(room: Room, contact: Contact): Promise<void>
  /** The devices that a relay or the local network says are online. */
  found(room: Room): Contact[]
  attempted(): void
}

interface Try {
  backoff: Backoff
  due: number
  /** From the dial until its wire ends. */
  busy: boolean
}

interface Target extends Contact {
  failure?: string
  dial: Try
  upgrade: Try
  /** Since when its session has not been needed. */
  surplus?: number
}

/** Keeps each room connected to its members, redialling for ever, and moves relayed sessions to direct connections. */
export class Dialer {
  readonly #targets = new Map<Room, Map<DeviceId, Target>>()
  readonly #alarm: Alarm
  #running = false

  constructor(
    private readonly parts: NetworkParts,
    private readonly dialling: Dialling,
  ) {
    const seen = new WeakSet<Session>()
    this.#alarm = new Alarm(parts.env.clock, () => this.#dialDue())
    parts.rooms.dropped.on(room => this.#targets.delete(room))
    parts.sync.ended.on(session => {
      const target = this.#targets.get(session.room)?.get(session.peer)
      if (target && session.hasSynced) redialSoon(target, session, parts.env.clock.now())
      this.review(session.room)
    })
    parts.sync.changed.on(session => {
      if (seen.has(session) || !this.#running) return
      seen.add(session)
      this.#alarm.reset(0)
    })
  }

  start(): void {
    this.#running = true
    for (const room of this.parts.rooms.all()) this.review(room)
  }

  stop(): void {
    this.#running = false
    this.#alarm.clear()
  }

  /** The peer may end a relayed session before its direct successor is up here, which is no failure. */
  attempts(room: Room): Attempt[] {
    return this.#chosen(room)
      .filter(({ device }) => !this.parts.sync.session(room, device))
      .map(({ device, addresses, failure, upgrade }) => ({
        device,
        addresses,
        failure: upgrade.busy ? undefined : failure,
      }))
  }

  /** Forgets the failures of the room's devices, or of one, and dials now. */
  hurry(room: Room, device?: DeviceId): void {
    this.review(room)
    for (const target of this.#targets.get(room)?.values() ?? []) {
      if (device === undefined || target.device === device) startAfresh(target)
    }
  }

  /** Call it when the room's members, their addresses or its listing may have changed. */
  review(room: Room): void {
    const { env, identity, rooms } = this.parts
    if (!this.#running || rooms.get(room.id) !== room) return
    const known = this.#targets.get(room)
    const targets = new Map<DeviceId, Target>()
    const fresh = (longest: number): Try => ({ backoff: new Backoff(env, longest), due: 0, busy: false })
    const wanted = wantedContacts(room, rooms.listing(room), this.dialling.found(room), unmetDevices(room, rooms.all()))
    for (const [device, addresses] of wanted) {
      if (device === identity.device.id) continue
      const target = known?.get(device) ?? {
        device,
        addresses,
        dial: fresh(LONGEST_RETRY),
        upgrade: fresh(LONGEST_UPGRADE_RETRY),
      }
      if (addresses.some(address => !target.addresses.includes(address))) startAfresh(target)
      targets.set(device, Object.assign(target, { addresses }))
    }
    this.#targets.set(room, targets)
    this.#alarm.reset(0)
  }

  /** The neighbours, the steward, whom locks are asked of, and whoever the link of a join names. */
  #chosen(room: Room): Target[] {
    const { identity, rooms, sync } = this.parts
    const targets = this.#targets.get(room) ?? new Map<DeviceId, Target>()
    const { charter } = room.authority
    const { stage, ticket } = rooms.listing(room)
    const hasFailed = (device: DeviceId): boolean => !!targets.get(device)?.failure && !sync.session(room, device)
    const chosen = neighbours(identity.device.id, [...targets.keys()], hasFailed)
    if (charter) chosen.add(currentTerm(charter).steward)
    if (stage === 'joining') for (const { device } of ticket?.contacts ?? []) chosen.add(device)
    return [...targets.values()].filter(({ device }) => chosen.has(device))
  }

  #dialDue(): void {
    const { env, sync } = this.parts
    const now = env.clock.now()
    let wait = Number.POSITIVE_INFINITY
    const isDue = (due: number, longest: number): boolean => {
      // A clock that was set back must not put anything off for hours.
      if (due <= now || due > now + 2 * longest) return true
      wait = Math.min(wait, due - now)
      return false
    }
    const mayTry = ({ busy, due, backoff }: Try): boolean => !busy && isDue(due, backoff.longest)
    for (const [room, targets] of this.#targets) {
      const chosen = new Set(this.#chosen(room))
      for (const target of targets.values()) {
        const session = sync.session(room, target.device)
        const direct = target.addresses.filter(address => !isCircuit(address))
        target.surplus = session?.initiator && !chosen.has(target) ? (target.surplus ?? now) : undefined
        if (target.surplus !== undefined) {
          if (isDue(target.surplus + SURPLUS_FOR, SURPLUS_FOR)) session?.close('the room has enough connections')
        } else if (!session) {
          if (chosen.has(target) && mayTry(target.dial)) void this.#try(room, target, target.dial, target.addresses)
        } else if (session.path.kind === 'relay' && direct.length > 0 && mayTry(target.upgrade)) {
          void this.#try(room, target, target.upgrade, direct)
        }
      }
    }
    if (wait < Number.POSITIVE_INFINITY) this.#alarm.set(wait)
  }

  async #try(room: Room, target: Target, attempt: Try, addresses: string[]): Promise<void> {
    const { clock } = this.parts.env
    const began = clock.now()
    Object.assign(attempt, { busy: true, due: began })
    const failure = await this.dialling
      .connect(room, { device: target.device, addresses })
      .then(() => undefined, causeOf)
    attempt.busy = false
    // If something changed during a dial, its failure says nothing of how things are now.
    if (!failure || attempt.due !== 0) {
      if (attempt === target.dial) target.failure = failure ?? 'it closed the connection'
      attempt.due = clock.now() + attempt.backoff.after(clock.now() - began, !failure)
    }
    this.dialling.attempted()
    if (this.#running) this.#alarm.reset(0)
  }
}

/** The way works, whichever end dialled it, so earlier failures say nothing. */
function redialSoon({ dial, upgrade }: Target, { path }: Session, now: number): void {
  for (const attempt of path.kind === 'relay' ? [dial] : [dial, upgrade]) {
    attempt.backoff.ease()
    attempt.due = Math.min(attempt.due, now + SECOND)
  }
}

function startAfresh(target: Target): void {
  target.failure = undefined
  for (const attempt of [target.dial, target.upgrade]) {
    attempt.due = 0
    attempt.backoff.reset()
  }
}

import { Alarm, type Clock, SECOND } from '../base/clock.ts'
import type { DeviceId, LogId } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import type { Identity } from '../identity/identity.ts'
import type { Room } from '../room/room.ts'
import type { SyncHub } from './hub.ts'
import type { Session } from './session.ts'
import type { Present } from './session-group.ts'
import type { Sightings } from './sightings.ts'

/** An answer is late after 1.5 s. That is counted in looks, so that a stall of this process does not condemn its peers. */
const LOOK_EVERY = 0.25 * SECOND
const LOOKS = 6
/** A peer that has been quiet this long is pinged when the room is used. */
const PING_AFTER = SECOND
/** For this long a sign of life is taken to show that the peer is still there. */
const TRUST_FOR = 2 * SECOND

/** What a room's mailbox means for delivery. */
export interface MailboxReach {
  /** It was read a short while ago. */
  readonly inReach: boolean
  /** All that it held at the last look has been taken in, and this device is not shut out of it. */
  readonly isCaughtUp: boolean
  readonly takesWrites: boolean
  /** It holds this device's request to be let in. */
  readonly isKnocking: boolean
  readonly exchangedAt: number | undefined
  /** How many entries of these logs it is not known to hold. */
  lacking(logs: readonly LogId[]): number
  /** The room is in use, so news matters more. */
  used(): void
}

/** An answer that is awaited. */
interface Expected {
  room: Room
  looks: number
  came(): boolean
  next?(): void
}

const isLate = (expected?: Expected): boolean => expected !== undefined && expected.looks >= LOOKS && !expected.came()

/**
 * Who has acknowledged this device's entries, and who is in reach. An open connection shows neither, since a frozen
 * peer keeps its socket. Only the use of a room starts a check, so an idle one costs nothing.
 */
export class Delivery {
  /** An answer has become late, or there is news of a mailbox. The hub reports an answer that comes. */
  readonly changed = new Signal<[Room]>()
  mailboxOf: (room: Room) => MailboxReach | undefined = () => undefined
  readonly #pings = new WeakMap<Session, Expected>()
  readonly #acknowledgements = new WeakMap<Room, Expected>()
  readonly #awaited = new Set<Expected>()
  readonly #looker: Alarm
  #closed = false

  constructor(
    private readonly clock: Clock,
    private readonly identity: Identity,
    private readonly hub: SyncHub,
    private readonly sightings: Sightings,
  ) {
    this.#looker = new Alarm(clock, () => this.#look())
  }

  inReach(room: Room): boolean {
    return this.#answering(room).length > 0
  }

  /** Whether this replica has all that some peer, or the mailbox, has to give. */
  isLevel(room: Room): boolean {
    return this.mailboxOf(room)?.isCaughtUp || this.hub.peers(room).some(({ stream }) => stream?.caughtUp)
  }

  /** Whether anyone may be waiting for what is written here. */
  isShared(room: Room): boolean {
    return this.others(room).length > 0 || this.mailboxOf(room) !== undefined
  }

  /** The devices that are online, without those that have stopped answering and those reached only through them. */
  present(room: Room): Map<DeviceId, Present> {
    const present = this.hub.present(room, this.#answering(room))
    // Another member vouches for a frozen device for as long as its connection lasts.
    for (const session of this.hub.peers(room)) if (isLate(this.#pings.get(session))) present.delete(session.peer)
    return present
  }

  /** The room's other devices in service. */
  others(room: Room): DeviceId[] {
    return [...room.roster.members.values()]
      .flatMap(({ left, devices }) => (left ? [] : [...devices.keys()]))
      .filter(device => device !== this.identity.device.id)
  }

  /** When another member or the mailbox was last heard from, if ever. */
  lastSynced(room: Room): number | undefined {
    const seen = this.others(room).map(device => this.sightings.of(room, device)?.at)
    const times = [...seen, this.mailboxOf(room)?.exchangedAt].filter(at => at !== undefined)
    return times.length > 0 ? Math.max(...times) : undefined
  }

  /** How many of the entries written here neither another member nor the mailbox is known to hold. */
  undelivered(room: Room): number {
    const logs = this.ownLogs(room)
    const unsent = this.mailboxOf(room)?.lacking(logs) ?? this.written(room)
    // A bot's machine is thrown away with all that it holds.
    const lasting = this.others(room).filter(device => !room.roster.isBot(device))
    return Math.min(unsent, ...lasting.map(device => this.sightings.lacking(room, device, logs)))
  }

  /** Call it after a write. It says, without waiting, whether nobody is in reach or an earlier write has gone unacknowledged. */
  isHeldUp(room: Room): boolean {
    this.ping(room)
    if (this.mailboxOf(room)?.takesWrites) return false
    if (!this.inReach(room)) return true
    const earlier = this.#acknowledgements.get(room)
    if (isLate(earlier)) return true
    if (!earlier || !this.#awaited.has(earlier)) this.#expectAcknowledgement(room)
    return false
  }

  /** Asks the quiet peers for a sign of life. */
  ping(room: Room): void {
    this.mailboxOf(room)?.used()
    for (const session of this.hub.peers(room)) {
      const { heardAt } = session
      if (this.#quietFor(session) < PING_AFTER || this.#pings.get(session)?.came() === false) continue
      this.#pings.set(session, this.#expect({ room, came: () => !session.open || session.heardAt !== heardAt }))
      this.hub.channels.ping(session)
    }
  }

  /** False while `inReach` rests only on peers that have yet to answer a ping. With `ofEach`, while `present` has any. */
  isCertain(room: Room, { ofEach = false } = {}): boolean {
    const answering = this.#answering(room)
    const unsure = (session: Session): boolean =>
      this.#quietFor(session) >= TRUST_FOR && this.#pings.get(session)?.came() === false
    return ofEach ? !answering.some(unsure) : answering.length === 0 || !answering.every(unsure)
  }

  close(): void {
    this.#closed = true
    this.#looker.clear()
  }

  #answering(room: Room): Session[] {
    return this.hub.peers(room).filter(session => !isLate(this.#pings.get(session)))
  }

  /** The clock may have been set back. */
  #quietFor({ heardAt }: Session): number {
    return Math.abs(this.clock.now() - heardAt)
  }

  /** The owner and the admins write in the authority log too. */
  ownLogs({ me, authority: { owner } }: Room): LogId[] {
    const { device, person } = this.identity
    return owner && (owner === person || me?.role === 'admin') ? [device.id, owner] : [device.id]
  }

  written(room: Room): number {
    const strands = this.ownLogs(room).flatMap(log => room.ledger.logs.durable.of(log))
    return strands.reduce((sum, { from, to }) => sum + Math.max(0, to - from + 1), 0)
  }

  /** What is written while one acknowledgement is awaited is covered by the next. */
  #expectAcknowledgement(room: Room): void {
    const written = this.written(room)
    const came = (): boolean => this.written(room) - this.undelivered(room) >= written
    const next = (): void => void (this.written(room) > written && this.#expectAcknowledgement(room))
    this.#acknowledgements.set(room, this.#expect({ room, came, next }))
  }

  #expect(answer: Omit<Expected, 'looks'>): Expected {
    const expected = { ...answer, looks: 0 }
    this.#awaited.add(expected)
    if (!this.#closed) this.#looker.set(LOOK_EVERY)
    return expected
  }

  #look(): void {
    for (const expected of [...this.#awaited]) {
      // With no peer left there is nothing to await, and the room may have been dropped.
      const deserted = this.hub.peers(expected.room).length === 0
      const came = !deserted && expected.came()
      if (!deserted && !came && ++expected.looks < LOOKS) continue
      this.#awaited.delete(expected)
      if (came) expected.next?.()
      else this.changed.emit(expected.room)
    }
    if (this.#awaited.size > 0) this.#looker.set(LOOK_EVERY)
  }
}

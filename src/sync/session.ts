import { type Access, type Card, isAdmitted, isGenuine, type Verdict } from '../authority/door.ts'
import type { Clock } from '../base/clock.ts'
import { messageOf, ProtocolError } from '../base/errors.ts'
import type { DeviceId, LogId } from '../base/ids.ts'
import type { Identity } from '../identity/identity.ts'
import { firstOf, openRun, type RawRun, sizeOfRun } from '../log/run.ts'
import type { Vector } from '../log/strands.ts'
import type { Admission } from '../room/ledger.ts'
import type { Source } from '../room/parked.ts'
import type { Room } from '../room/room.ts'
import type { Rooms } from '../room/rooms.ts'
import { accessOf, introduction, mayOffer, ownCard } from './doorkeeper.ts'
import { encodeFrame, type Frame, type FrameOf, MAX_FRAME_BYTES, MAX_TIPS, WINDOW_BYTES } from './frames.ts'
import { MissingBodies } from './missing-bodies.ts'
import { Sender } from './sender.ts'
import { Stream } from './stream.ts'
import type { Path, Wire } from './wire.ts'

export interface SessionParts {
  identity: Identity
  rooms: Rooms
  clock: Clock
  /** A verdict, the stream, presence or what the peer holds has changed. */
  changed(session: Session): void
  offered(session: Session, log: LogId, outcome: Admission['status']): void
  message(session: Session, frame: FrameOf<'tell' | 'ask' | 'answer'>): void
  closed(session: Session, reason: string): void
}

/**
 * One room's sync with one device that has proved it knows the room's id. It has no socket and no timer.
 *
 * - What is sent and what is taken follow from `access`, which `review` works out again before either.
 * - Device logs flow only while each side takes the other for a member.
 * - Only what is on disk is sent or acknowledged.
 */
export class Session implements Source {
  readonly peer: DeviceId
  readonly path: Path
  readonly since: number
  /** What we serve the peer. */
  access: Access = { verdict: 'pending' }
  /** What the peer last said that it serves us. */
  theirs?: Verdict
  card?: Card
  stream?: Stream
  open = true
  /** Whether the two have compared their logs and found them level, or it has brought a member's entries. */
  hasSynced = false
  readonly bytes = { sent: 0, received: 0 }
  #frameAt: number
  readonly #sender: Sender
  readonly #bodies: MissingBodies
  readonly #fail = (error: unknown): void => this.close(messageOf(error))
  /** What `access` was worked out from. */
  #reviewed?: { controlEntries: number; listing: unknown }
  /** The listing that our last card was made from. */
  #shown?: unknown
  #said?: Verdict
  readonly #arrived: RawRun[] = []
  #unprocessed = 0
  #uncredited = 0
  /** The stream whose catching up has been reported. */
  #level?: Stream
  /** Logs whose person is over the quota. */
  readonly #refused = new Set<LogId>()

  constructor(
    private readonly parts: SessionParts,
    readonly room: Room,
    private readonly wire: Wire,
    readonly initiator: boolean,
  ) {
    this.peer = wire.peer
    this.path = wire.path
    this.since = parts.clock.now()
    this.#frameAt = this.since
    this.#bodies = new MissingBodies(room, this)
    this.#sender = new Sender(room.ledger, {
      allowed: () => this.#allowed(),
      send: (run, last) => {
        this.stream?.onSent(last)
        this.send({ t: 'run', run })
      },
      drained: () => this.parts.changed(this),
      failed: this.#fail,
    })
  }

  /** When the peer last gave a sign of life. */
  get heardAt(): number {
    return Math.max(this.#frameAt, this.wire.heardAt?.() ?? 0)
  }

  heard(bytes: number): void {
    this.bytes.received += bytes
    this.#frameAt = this.parts.clock.now()
  }

  send(frame: Frame): void {
    if (!this.open) return
    const bytes = encodeFrame(frame)
    this.bytes.sent += bytes.length
    this.wire.send(bytes)
  }

  /** Call it at the start, and whenever the room or its listing has changed. */
  advance(): void {
    this.#review()
    this.#sender.pump()
  }

  /** Call it when entries have been filed, since that may be the last step of catching up. */
  onFiled(): void {
    if (this.#level === this.stream || !this.stream?.caughtUp) return
    this.#level = this.stream
    this.parts.changed(this)
  }

  /** Throws a `ProtocolError` for a frame that no honest peer would send. */
  receive(frame: Frame): void {
    this.#review()
    switch (frame.t) {
      case 'hello':
        throw new ProtocolError('a second hello')
      case 'card':
        if (!isGenuine(frame.card, this.room.id, this.peer)) throw new ProtocolError('a card is not genuine')
        this.card = frame.card
        this.#reviewed = undefined
        break
      case 'door':
        this.theirs = frame.verdict
        this.#reviewed = undefined
        this.#restart()
        break
      case 'run':
        this.#take(frame.run)
        return
      case 'credit':
        this.#sender.grant(frame.bytes)
        return
      default:
        if (this.stream) this.#receiveInStream(this.stream, frame)
    }
    this.advance()
  }

  /** Sends what need not go at once, such as the acknowledgement of what the peer itself wrote. */
  tick(): void {
    const { quota } = this.room.ledger
    const freed = [...this.#refused].some(log => {
      const person = quota.personOf(log)
      return person && !quota.isSpent(person, 'own')
    })
    // The peer counts the refused entries as sent, and only a new session makes it send them again.
    if (freed) this.close('the quota was raised')
    this.stream?.tellNews([this.peer, this.room.authority.owner ?? this.peer])
    if (this.stream?.caughtUp) this.#bodies.ask().catch(this.#fail)
    if (this.stream) this.#bodies.giveLate().catch(this.#fail)
  }

  reject(error: ProtocolError): void {
    this.close(error.message)
  }

  close(reason: string): void {
    if (!this.open) return
    this.open = false
    this.hasSynced ||= this.stream?.caughtUp === true
    this.stream = undefined
    this.room.forget(this)
    this.wire.close()
    this.parts.closed(this, reason)
  }

  #receiveInStream(stream: Stream, frame: Exclude<Frame, { t: 'hello' | 'card' | 'door' | 'run' | 'credit' }>): void {
    switch (frame.t) {
      case 'digest':
        stream.onDigest(frame.hash)
        break
      case 'tips':
        stream.onTips(frame)
        break
      case 'presence':
        stream.presence = frame
        break
      case 'want':
        this.#bodies.onWant(frame).catch(this.#fail)
        break
      case 'body':
        this.#bodies.onBody(frame).catch(this.#fail)
        break
      case 'mute':
        // It may name a log that is still on its way here.
        for (const log of frame.logs) if (stream.mutedByPeer.size < MAX_TIPS) stream.mutedByPeer.add(log)
        break
      case 'unmute':
        for (const log of frame.logs) stream.mutedByPeer.delete(log)
        break
      default:
        this.parts.message(this, frame)
    }
  }

  #take(raw: RawRun): void {
    const bytes = sizeOfRun(raw)
    this.#unprocessed += bytes
    if (this.#unprocessed > WINDOW_BYTES + MAX_FRAME_BYTES) throw new ProtocolError('runs were sent without credit')
    if (this.#arrived.push(raw) === 1) this.#work().catch(this.#fail)
  }

  /** One run at a time, so that a catch-up leaves room for other calls and for other peers. */
  async #work(): Promise<void> {
    for (let raw = this.#arrived[0]; raw; raw = this.#arrived[0]) {
      const run = openRun(raw)
      this.#review()
      if (mayOffer(this.room, this.access, this.peer, run)) {
        this.#sender.peer.offered(run)
        const outcome = await this.room.receive(run, this)
        if (outcome === 'added' && this.stream) this.hasSynced = true
        if (outcome === 'refused') this.#refused.add(firstOf(run).log)
        if (this.open) this.parts.offered(this, firstOf(run).log, outcome)
        else this.room.forget(this)
      }
      this.#processed(sizeOfRun(raw))
      this.#arrived.shift()
    }
  }

  #processed(bytes: number): void {
    this.#unprocessed -= bytes
    this.#uncredited += bytes
    if (this.#uncredited < WINDOW_BYTES / 8) return
    this.send({ t: 'credit', bytes: this.#uncredited })
    this.#uncredited = 0
  }

  #allowed(): Vector {
    this.#review()
    if (!this.open || !this.theirs) return new Map()
    return this.stream?.allowed() ?? introduction(this.room.ledger, this.access, this.parts.identity.device.id)
  }

  /** Either side may have dropped runs under its earlier verdict, so after a change both start afresh. */
  #restart(): void {
    this.stream = undefined
    this.#sender.restart()
  }

  #review(): void {
    const { identity, rooms, clock } = this.parts
    const listing = rooms.listing(this.room)
    const { controlEntries } = this.room.ledger
    if (!this.open || (this.#reviewed?.controlEntries === controlEntries && this.#reviewed.listing === listing)) return
    this.#reviewed = { controlEntries, listing }
    this.access = accessOf({ device: this.peer, card: this.card }, this.room, listing, clock.now())
    const { verdict } = this.access
    // A stranger who knows the id and merely listens is not told who we are.
    if (this.#shown !== listing && (this.initiator || listing.stage === 'joining' || isAdmitted(verdict))) {
      this.#shown = listing
      this.send({ t: 'card', card: ownCard(identity, this.room, listing) })
    }
    // A caller always shows its card. A refusal sent before that would be taken for the answer to it.
    const premature = verdict === 'pending' && !this.initiator && !this.card && !this.#said
    if (verdict !== this.#said && !premature) {
      this.#said = verdict
      this.#restart()
      this.send({ t: 'door', verdict })
    }
    if (!this.stream && verdict === 'member' && this.theirs === 'member') {
      this.stream = new Stream(
        this.room.ledger.logs,
        tip => this.room.hasFiled(tip),
        this.#sender.peer,
        frame => this.send(frame),
      )
    }
    this.parts.changed(this)
  }
}

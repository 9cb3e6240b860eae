import type { MailboxSetting } from '../../authority/acts.ts'
import { Alarm, SECOND } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import type { LogId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import { SigningKey } from '../../identity/crypto.ts'
import { type Carrier, CarrierError } from '../../mailbox/carrier.ts'
import { entriesIn, gapsIn } from '../../mailbox/coverage.ts'
import { Exchange } from '../../mailbox/exchange.ts'
import type { SwapPlan, Swapped } from '../../mailbox/lock-ref.ts'
import type { Due } from '../../mailbox/review.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import type { MailboxReach } from '../../sync/delivery.ts'
import { linkSeeds, predecessorSeed, type Route } from './access.ts'
import { type Failure, failureOf, SHUT_OUT } from './failures.ts'
import { filesOf, rescueFiles } from './files.ts'
import { Remembered } from './remembered.ts'
import { POLL, Schedule } from './schedule.ts'

const LOOK_AFTER = 0.25 * SECOND
/** How long a fetch gives way to a live peer that is sending the same entries. */
const GIVE_WAY_FOR = 60 * SECOND

export interface MailboxParts {
  host: Host
  room: Room
  url: string
  route: Route
  carrier: Carrier
  /** The room's setting for it. Undefined for a joiner, and once the room has left it. */
  setting(): MailboxSetting | undefined
  fetched(mailbox: Mailbox): Promise<void>
  /** For one that the room is leaving: done in place of every exchange, until it has once ended well. */
  lastTask?(mailbox: Mailbox): Promise<void>
}

/** One room's mailbox on this machine: when to exchange with it, and how that last went. */
export class Mailbox implements MailboxReach {
  readonly url: string
  readonly route: Route
  readonly carrier: Carrier
  readonly protocol: Exchange
  /** All that it held at the last look has been taken in. */
  isLevel = false
  readonly schedule: Schedule
  readonly remembered: Remembered
  readonly #host: Host
  readonly #room: Room
  readonly #turns = new Turns()
  readonly #timer: Alarm
  readonly #looker: Alarm
  #glance?: Promise<void>
  #beganAt = 0
  #gaveWayFor = 0
  #isStarted = false
  #isClosed = false

  constructor(private readonly parts: MailboxParts) {
    const { host, room, url, route, carrier, setting } = parts
    const { env, identity } = host
    this.url = url
    this.route = route
    this.carrier = carrier
    this.#host = host
    this.#room = room
    this.schedule = new Schedule(host, room)
    this.remembered = new Remembered(room, url)
    this.#timer = new Alarm(env.clock, () => this.#onTime())
    this.#looker = new Alarm(env.clock, () => this.#inBackground(() => this.#turn(async () => {})))
    const predecessor = predecessorSeed(host).get('')
    this.protocol = new Exchange({
      env,
      identity,
      room,
      carrier,
      setting,
      listing: () => host.rooms.listing(room),
      linkKey: () => {
        const seed = linkSeeds(host).get(room.id)
        return seed && new SigningKey(seed)
      },
      predecessor: predecessor && new SigningKey(predecessor),
      files: filesOf(host, room),
      fetched: () => this.#onFetched(),
      hasWaited: () => this.schedule.hasWaited,
      isStopping: () => this.#isClosed,
    })
  }

  /** The ref prefix under which the room writes. */
  get prefix(): string {
    return this.protocol.writer.prefix
  }

  get hasBeenTried(): boolean {
    return this.schedule.triedAt !== undefined
  }

  get exchangedAt(): number | undefined {
    return this.remembered.at
  }

  get inReach(): boolean {
    const age = Math.abs(this.#now - (this.exchangedAt ?? 0))
    return !this.schedule.failed.fetch && age < 2 * POLL.idle && !this.protocol.isShutOut
  }

  get isCaughtUp(): boolean {
    return this.isLevel && !this.protocol.isShutOut
  }

  get isKnocking(): boolean {
    return this.protocol.writer.own?.index.card.joining === true
  }

  get takesWrites(): boolean {
    return this.failure === undefined
  }

  get failure(): Failure | undefined {
    const failed = this.schedule.failed.fetch ?? this.schedule.failed.push
    if (failed) return failureOf(failed.error, this.route.url)
    // A member in reach is about to seal its next head to this device.
    const isAlone = this.#host.isMemberRoom(this.#room) && !this.#host.delivery.inReach(this.#room)
    return isAlone && this.protocol.isShutOut ? SHUT_OUT : undefined
  }

  lacking(logs?: readonly LogId[]): number {
    const strands = logs ? logs.flatMap(log => this.#room.strands.of(log)) : this.#room.strands.all
    return entriesIn(gapsIn(strands, this.remembered.covered))
  }

  used(): void {
    const wasIdle = this.#now - this.schedule.usedAt > POLL.attended
    this.schedule.usedAt = this.#now
    if (wasIdle) this.lookSoon()
  }

  /** Until this is called, it exchanges only when asked to. */
  start(): void {
    this.#isStarted = true
    // A peer that answers at once is the better source.
    this.#timer.reset(this.#host.network.attempts(this.#room).length > 0 ? LOOK_AFTER : 0)
  }

  /** Something may be owed now, or someone may have begun to wait. */
  lookSoon(): void {
    if (this.#isStarted && !this.#isClosed) this.#looker.set(LOOK_AFTER)
  }

  /** Fetches and pushes now. It resolves once the mailbox holds all that was written before the call, and otherwise throws. */
  exchange(): Promise<void> {
    return this.#run(() => true)
  }

  /** Catches up now, and pushes nothing. */
  fetch(): Promise<void> {
    return this.#run(() => false)
  }

  /** As `fetch`, for callers that may be many and can do without. They share one, and leave a failing remote alone. */
  async glance(): Promise<void> {
    if (this.schedule.failed.fetch) return
    this.#glance ??= Promise.allSettled([this.fetch()]).then(() => {
      this.#glance = undefined
    })
    await this.#glance
  }

  /** Fetches, and offers the plan's entries for the lock ref. It waits for no turn among the members' pushes. */
  swap(term: string, plan: SwapPlan): Promise<Swapped> {
    return this.#use(() => this.protocol.swap(term, plan))
  }

  /** Lets the exchange that is under way end, and does one last thing. */
  async finish(last: () => Promise<unknown>): Promise<void> {
    this.#isStarted = false
    this.#timer.clear()
    await this.#turns.take(last).finally(() => this.close())
  }

  /** Resolves once nothing more touches the room. */
  close(): Promise<void> {
    this.#isClosed = true
    for (const alarm of [this.#timer, this.#looker]) alarm.clear()
    this.carrier.close()
    return this.#turns.take(async () => {})
  }

  get #now(): number {
    return this.#host.env.clock.now()
  }

  #run(mayPush: () => boolean): Promise<void> {
    const { schedule, protocol, parts } = this
    const isTurn = (due: Due): boolean => {
      schedule.owe(due)
      return mayPush()
    }
    return this.#use(async () => {
      if (parts.lastTask) await parts.lastTask(this)
      else if (await protocol.run(isTurn)) schedule.pushed()
    })
  }

  #use<Result>(work: () => Promise<Result>): Promise<Result> {
    const { schedule } = this
    return this.#turn(async () => {
      if (this.#isClosed) throw new CarrierError('unreachable', 'the room has left it, or the daemon is stopping')
      this.isLevel = false
      this.#beganAt = this.#now
      try {
        return await work()
      } catch (error) {
        schedule.fail(this.isLevel ? 'push' : 'fetch', error)
        throw error
      } finally {
        schedule.triedAt = this.#now
        if (this.isLevel) this.#observe()
      }
    })
  }

  /** After the task, whatever its outcome, works out what is owed and when the next exchange is. */
  #turn<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.#turns.take(() => task().finally(() => this.#isInUse && this.#takeStock()))
  }

  get #isInUse(): boolean {
    return !this.#isClosed && this.#host.rooms.get(this.#room.id) === this.#room
  }

  async #takeStock(): Promise<void> {
    const { schedule, protocol, parts } = this
    try {
      if (parts.lastTask) return
      schedule.owe(await protocol.review())
      if (protocol.stock) await this.remembered.save(protocol.stock)
      const seeds = linkSeeds(this.#host)
      if (protocol.isKnown && seeds.get(this.#room.id)) await seeds.set(this.#room.id, undefined)
    } finally {
      const wait = (parts.lastTask ? schedule.retryAt : schedule.nextAt) - this.#now
      if (this.#isStarted && !this.#isClosed) this.#timer.reset(Math.max(wait, LOOK_AFTER / 2))
      this.#host.delivery.changed.emit(this.#room)
    }
  }

  async #onFetched(): Promise<void> {
    this.isLevel = true
    this.schedule.failed.fetch = undefined
    this.remembered.fetched(this.protocol.stock, this.#now)
    this.#observe()
    await rescueFiles(this.#host, this.#room, this.protocol)
    await this.parts.fetched(this)
  }

  /** A stranger's pushes are not counted, or they could keep every member waiting. */
  #observe(): void {
    // A joiner's looks show no member's head, and every old push would then pass for a new one.
    const { stock } = this.protocol
    if (stock) this.schedule.pace.observe(stock.heads, this.#beganAt, this.#now)
  }

  #onTime(): void {
    const isBusy = this.#host.sync.peers(this.#room).some(({ stream }) => (stream?.peer.leadInAll ?? 0) > 256)
    this.#gaveWayFor = isBusy ? this.#gaveWayFor + SECOND : 0
    if (isBusy && this.#gaveWayFor < GIVE_WAY_FOR) this.#timer.reset(SECOND)
    else this.#inBackground(() => this.#run(() => this.schedule.pushAt <= this.#now))
  }

  #inBackground(work: () => Promise<void>): void {
    work().catch(error => {
      const { fetch, push } = this.schedule.failed
      if (this.#isInUse && ((fetch ?? push)?.count ?? 0) <= 1)
        this.#host.env.log.warn({ room: this.#room.id, error: messageOf(error) }, 'a mailbox could not be used')
    })
  }
}

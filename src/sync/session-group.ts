import { Alarm, type Clock, SECOND } from '../base/clock.ts'
import { groupBy } from '../base/groups.ts'
import type { DeviceId } from '../base/ids.ts'
import type { Room } from '../room/room.ts'
import type { AgentsPresent } from './frames.ts'
import type { Session } from './session.ts'
import type { Stream } from './stream.ts'
import { Suppliers } from './suppliers.ts'

const TICK = 0.2 * SECOND
/** Two sessions with one peer that begin this close together were dialled at once. The clock may be set back in between. */
const CROSSING = 5 * SECOND
const MAX_STRANGERS = 64
const MAX_MACHINES = 128
/** How many of its other peers a daemon names in its presence. */
const MAX_OTHERS = 32

export interface Present {
  agents: AgentsPresent
  /** The peer through which it is reached, when it has no session of its own. */
  through?: DeviceId
}

/** One room's sessions. */
export class SessionGroup {
  readonly sessions = new Set<Session>()
  /** The latest with each device. Only a bot's has several, one for each of its machines. */
  readonly byDevice = new Map<DeviceId, Session>()
  readonly suppliers = new Suppliers()
  readonly #presenceSent = new WeakMap<Stream, string>()
  readonly #ticker: Alarm
  #ticks = 0
  /** The tick at which each peer last heard of third parties' logs. */
  readonly #announcedAt = new WeakMap<Stream, number>()

  constructor(
    readonly room: Room,
    clock: Clock,
    private readonly own: { device: DeviceId; agents(): AgentsPresent },
  ) {
    this.#ticker = new Alarm(clock, () => this.#tick())
  }

  /** The sessions with members. */
  get streaming(): Session[] {
    return [...this.sessions.values()].filter(({ stream }) => stream)
  }

  /** Keeps one session with each peer, and both ends keep the same one. */
  add(session: Session): void {
    const rival = this.room.roster.isBot(session.peer) ? undefined : this.byDevice.get(session.peer)
    if (rival && this.#outranks(rival, session)) {
      session.close('dialled from both ends')
      return
    }
    this.sessions.add(session)
    this.byDevice.set(session.peer, session)
    rival?.close('replaced')
    const strangers = [...this.sessions.values()].filter(({ stream }) => !stream)
    if (strangers.length > MAX_STRANGERS) strangers[0]?.close('too many devices wait at the door')
    const machines = [...this.sessions].filter(({ peer }) => peer === session.peer)
    if (machines.length > MAX_MACHINES) machines[0]?.close("too many of a bot's machines are connected")
  }

  remove(session: Session): void {
    this.sessions.delete(session)
    const latest = [...this.sessions].findLast(({ peer }) => peer === session.peer)
    if (latest) this.byDevice.set(session.peer, latest)
    else this.byDevice.delete(session.peer)
    this.suppliers.replace(session, this.sessions.values())
  }

  /** The devices that are online: our peers, and theirs. */
  present(streaming: readonly Session[] = this.streaming): Map<DeviceId, Present> {
    const present = new Map<DeviceId, Present>()
    for (const { peer, stream } of streaming) {
      for (const { device, agents } of stream?.presence?.others ?? []) present.set(device, { agents, through: peer })
    }
    for (const [peer, sessions] of groupBy(streaming, ({ peer }) => peer))
      present.set(peer, { agents: sessions.flatMap(({ stream }) => stream?.presence?.agents ?? []) })
    present.delete(this.own.device)
    return present
  }

  /** Something may need telling, soon. An idle room has no timer running. */
  tickSoon(): void {
    if (this.sessions.size > 0) this.#ticker.set(TICK)
  }

  /** A new stream gets presence at once, so that a join sees who is there. */
  greet(session: Session): void {
    if (session.stream && !this.#presenceSent.has(session.stream)) this.#sharePresence([session])
  }

  close(reason: string): void {
    for (const session of this.sessions.values()) session.close(reason)
    this.#ticker.clear()
  }

  /** A peer that dials again has lost the old session, or found a better path, unless the two dials crossed. */
  #outranks(old: Session, fresh: Session): boolean {
    if (old.initiator === fresh.initiator || Math.abs(fresh.since - old.since) >= CROSSING) return false
    if (old.path.kind !== fresh.path.kind) return old.path.kind === 'direct' || fresh.path.kind === 'relay'
    const weGoFirst = this.own.device < old.peer
    return old.initiator === weGoFirst
  }

  #tick(): void {
    for (const session of this.sessions.values()) session.tick()
    this.#sharePresence(this.streaming)
    const announced = this.#announce()
    if (this.suppliers.tick(this.streaming) || announced) this.tickSoon()
  }

  /**
   * Peers take turns to hear of third parties' logs, or in a large room the tips would outweigh the entries. One with
   * many peers of its own waits as many ticks, so that it too hears about one announcement a tick in all.
   */
  #announce(): boolean {
    const now = ++this.#ticks
    const waited = (stream: Stream): number => now - (this.#announcedAt.get(stream) ?? -MAX_OTHERS)
    const untold = this.streaming.flatMap(({ stream }) => (stream?.hasNews ? stream : []))
    const [next] = untold
      .filter(stream => waited(stream) > Math.min(MAX_OTHERS, stream.presence?.others.length ?? 0))
      .sort((a, b) => waited(b) - waited(a))
    if (next) {
      this.#announcedAt.set(next, now)
      next.tellNews()
    }
    return untold.length > 0
  }

  #sharePresence(sessions: readonly Session[]): void {
    const agents = this.own.agents().slice(0, 256)
    const peers = this.streaming.map(({ peer, stream }) => ({ device: peer, agents: stream?.presence?.agents ?? [] }))
    for (const session of sessions) {
      const others = peers.filter(({ device }) => device !== session.peer).slice(0, MAX_OTHERS)
      const presence = { agents, others }
      const summary = JSON.stringify(presence)
      if (!session.stream || this.#presenceSent.get(session.stream) === summary) continue
      this.#presenceSent.set(session.stream, summary)
      session.send({ t: 'presence', ...presence })
    }
  }
}

import type { Connection } from '@libp2p/interface'
import type { Socket } from 'hyperdht'
import { LRUCache } from 'lru-cache'
import type { Contact } from '../../authority/link-text.ts'
import { Alarm, SECOND } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import type { DeviceId } from '../../base/ids.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import { memberContacts } from '../address-book.ts'
import { Backoff } from '../backoff.ts'
import { BY_DHT } from '../listening.ts'
import type { DhtState, Finder, NetworkParts, Search } from '../network.ts'
import type { Node } from '../node.ts'
import { deviceOf } from '../peer-ids.ts'
import { doorsOf, pairMeeting, usesDht, waitedFor } from './meetings.ts'
import { PunchedConnection } from './socket.ts'
import { PunchError, Swarm } from './swarm.ts'

const REVIEW_EVERY = 30 * SECOND
/** Where one router picks ports at random, the other end tries ports for half a minute. */
const PUNCH_WITHIN = 45 * SECOND

/** A join's search for any member. */
interface Scouting {
  backoff: Backoff
  again: Alarm
  busy?: boolean
  answered?: boolean
  found?: DeviceId
  failure?: string
}

/** Finds and reaches the devices of the rooms that use the DHT. The package is loaded, and the DHT joined, only while one does. */
export class Dht implements Finder {
  readonly #turns = new Turns()
  readonly #stopping = new AbortController()
  readonly #again: Alarm
  readonly #scouting = new Map<Room, Scouting>()
  /** Whose each key on the DHT has turned out to be. */
  readonly #owners = new LRUCache<string, DeviceId>({ max: 1024 })
  readonly #unpunched = new Map<DeviceId, string>()
  #rooms: Room[] = []
  #swarm?: Swarm
  #phase: 'starting' | 'started' | 'missing' = 'starting'
  #wasOnline = false
  /** A catch-up may bring hundreds of changes to the members, which then share one turn. */
  #isQueued = false

  constructor(
    private readonly parts: NetworkParts,
    private readonly node: Node,
    private readonly changed: (room?: Room, arrived?: DeviceId) => void,
  ) {
    this.#again = new Alarm(parts.env.clock, () => this.review())
  }

  /** Call it when the rooms, their settings, members or links may have changed. */
  review(): void {
    const { env, rooms, settings } = this.parts
    const before = this.#rooms
    this.#rooms = rooms.all().filter(room => usesDht(room, rooms.listing(room), env.clock.now()))
    if (this.#stopping.signal.aborted || !settings.allow_dht || before.length + this.#rooms.length === 0) return
    this.#again.reset(REVIEW_EVERY)
    if (this.#isQueued) return
    this.#isQueued = true
    this.#turns.take(() => this.#follow()).catch(error => env.log.warn({ error: messageOf(error) }, 'the DHT failed'))
  }

  state(room: Room): DhtState | undefined {
    if (!this.#rooms.includes(room)) return undefined
    const unpunched = this.#unpunched
    if (!this.parts.settings.allow_dht) return { status: 'refused', failure: 'this machine refuses it', unpunched }
    if (this.#phase === 'missing')
      return { status: 'missing', failure: 'the package hyperdht could not be loaded', unpunched }
    if (this.#phase === 'starting') return { status: 'connecting', unpunched }
    if (this.#swarm?.isOnline) return { status: 'connected', unpunched, joinFailure: this.#scouting.get(room)?.failure }
    return { status: 'unreachable', failure: 'none of its nodes answers', unpunched }
  }

  found(room: Room): Contact[] {
    if (this.state(room)?.status !== 'connected') return []
    const { stage, ticket } = this.parts.rooms.listing(room)
    // One who comes with no link, as a bot does, is expected by those whom its ticket names.
    const known = stage === 'joining' ? (ticket?.link ? [] : (ticket?.contacts ?? [])) : memberContacts(room)
    const devices = [...known.map(({ device }) => device), this.#scouting.get(room)?.found ?? []].flat()
    return devices.map(device => ({ device, addresses: [BY_DHT] }))
  }

  searches(room: Room): Search[] {
    const state = this.state(room)
    if (!state || (state.status === 'connected' && !this.#isJoining(room))) return []
    const { answered = false, failure } = this.#scouting.get(room) ?? {}
    const why = state.failure ? `the DHT is out of use: ${state.failure}` : failure
    return [{ place: 'the DHT', answered: answered && !why, failure: why }]
  }

  hurry(room?: Room): void {
    if (!room) this.#swarm?.refresh()
    for (const [each, scouting] of this.#scouting) {
      if (room && each !== room) continue
      Object.assign(scouting, { answered: false, failure: undefined })
      scouting.backoff.reset()
      scouting.again.reset(0)
    }
    this.review()
  }

  async dial(device: DeviceId, signal: AbortSignal): Promise<Connection> {
    const { env, identity, rooms } = this.parts
    const shared = this.#rooms.filter(room => this.found(room).some(contact => contact.device === device))
    const meetings = [
      (shared.length > 0 && pairMeeting(identity.device, device, device)) || [],
      ...shared.map(room => doorsOf(room, rooms.listing(room), env.clock.now())),
    ].flat()
    try {
      const connection = await this.#call(meetings, signal, device)
      this.#unpunched.delete(device)
      if (connection) return connection
    } catch (error) {
      if (error instanceof PunchError) this.#unpunched.set(device, error.message)
      throw error
    }
    throw new Error('it is not on the DHT')
  }

  stop(): Promise<void> {
    this.#stopping.abort()
    this.#again.clear()
    return this.#turns.take(() => this.#follow())
  }

  #isJoining(room: Room): boolean {
    return this.parts.rooms.get(room.id) === room && this.parts.rooms.listing(room).stage === 'joining'
  }

  /** Brings the swarm and the searches into line with the rooms. */
  async #follow(): Promise<void> {
    const { env, identity } = this.parts
    this.#isQueued = false
    const wanted = (): Room[] => (this.#stopping.signal.aborted ? [] : this.#rooms)
    if (wanted().length > 0 && !this.#swarm && this.#phase !== 'missing') await this.#start()
    const rooms = wanted().filter(room => this.parts.rooms.get(room.id) === room)
    for (const [room, { again }] of this.#scouting) {
      if (!(rooms.includes(room) && this.#isJoining(room)) && this.#scouting.delete(room)) again.clear()
    }
    const swarm = this.#swarm
    if (!swarm) return
    if (rooms.length === 0) {
      this.#swarm = undefined
      this.#phase = 'starting'
      this.#wasOnline = false
      return swarm.stop()
    }
    const own = identity.device
    const waits = rooms.flatMap(room => (this.#isJoining(room) ? [] : waitedFor(room, own.id, env.clock.now())))
    const devices = new Set(waits.flatMap(({ devices }) => devices))
    swarm.serve([
      ...waits.flatMap(({ meetings }) => meetings),
      ...[...devices].flatMap(device => pairMeeting(own, device, own.id) ?? []),
    ])
    if (this.#phase !== 'started') return
    for (const room of rooms) if (this.#isJoining(room) && !this.#scouting.has(room)) this.#startScouting(room)
    if (this.#wasOnline !== swarm.isOnline) this.changed()
    this.#wasOnline = swarm.isOnline
  }

  async #start(): Promise<void> {
    const { env, settings } = this.parts
    try {
      const { default: library } = await import('hyperdht')
      const swarm = new Swarm(library, settings.dht_bootstrap, socket => this.#accept(socket))
      const started = (): void => {
        if (this.#swarm !== swarm) return
        this.#phase = 'started'
        this.review()
        this.changed()
      }
      this.#swarm = swarm
      swarm.started().then(started, started)
    } catch (error) {
      env.log.warn({ error: messageOf(error) }, 'hyperdht could not be loaded')
      this.#phase = 'missing'
      this.changed()
    }
  }

  #startScouting(room: Room): void {
    const { env, rooms, sync } = this.parts
    const look = async (): Promise<void> => {
      if (scouting.busy) return
      if (sync.sessions(room).length === 0) {
        scouting.busy = true
        const doors = doorsOf(room, rooms.listing(room), env.clock.now())
        const outcome = await this.#call(doors, this.#stopping.signal).then(
          connection => ({ found: connection && deviceOf(connection.remotePeer), failure: undefined }),
          error => ({ found: undefined, failure: messageOf(error) }),
        )
        Object.assign(scouting, outcome, { busy: false })
      }
      if (this.#scouting.get(room) !== scouting) return
      scouting.answered = true
      scouting.again.set(scouting.backoff.after(0, false))
      this.changed(room, sync.sessions(room).length === 0 ? scouting.found : undefined)
    }
    const scouting: Scouting = {
      backoff: new Backoff(env, REVIEW_EVERY),
      again: new Alarm(env.clock, () => void look()),
    }
    this.#scouting.set(room, scouting)
    scouting.again.set(0)
  }

  /** A connection to the device, or with none named to anyone, under the first meeting that gives one. */
  async #call(meetings: readonly Buffer[], given: AbortSignal, device?: DeviceId): Promise<Connection | undefined> {
    const late = new AbortController()
    const cancel = this.parts.env.clock.after(PUNCH_WITHIN, () => late.abort(new PunchError('punching took too long')))
    const abort = (): void => late.abort(given.reason)
    const wanted = (key: string): boolean => !device || (this.#owners.get(key) ?? device) === device
    const greet = async (socket: Socket, key: string, signal: AbortSignal): Promise<Connection | undefined> => {
      const connection = await this.node.upgrader.upgradeOutbound(this.#wrap(socket, 'outbound'), { signal })
      this.#owners.set(key, deviceOf(connection.remotePeer))
      return !device || deviceOf(connection.remotePeer) === device ? connection : undefined
    }
    given.throwIfAborted()
    given.addEventListener('abort', abort)
    try {
      for (const meeting of meetings) {
        const connection = await this.#swarm?.call(meeting, late.signal, wanted, greet)
        if (connection) return connection
      }
      return undefined
    } finally {
      cancel()
      given.removeEventListener('abort', abort)
    }
  }

  #accept(socket: Socket): void {
    const connection = this.#wrap(socket, 'inbound')
    this.node.upgrader
      .upgradeInbound(connection, { signal: new AbortController().signal })
      .catch(error => connection.abort(error))
  }

  #wrap(socket: Socket, direction: 'inbound' | 'outbound'): PunchedConnection {
    return new PunchedConnection(socket, direction, this.node.libp2p.logger.forComponent('roomd:dht'))
  }
}

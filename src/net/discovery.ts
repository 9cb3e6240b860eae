import type { Connection, PeerId } from '@libp2p/interface'
import type { Contact } from '../authority/link-text.ts'
import { SECOND } from '../base/clock.ts'
import type { Environment } from '../base/environment.ts'
import { messageOf } from '../base/errors.ts'
import type { DeviceId } from '../base/ids.ts'
import type { Room } from '../room/room.ts'
import type { Rooms } from '../room/rooms.ts'
import type { Finder } from './finder.ts'
import type { Attempt, RelayState } from './network.ts'
import type { Node } from './node.ts'
import type { RelayPool } from './relays/relay-pool.ts'
import { relaysOf } from './room-relays.ts'

/** How long a join's search waits for someone to turn up. A member may be reconnecting at that very moment. */
const PATIENCE = 3 * SECOND

export interface DiscoveryParts {
  env: Environment
  own: DeviceId
  node: Node
  rooms: Rooms
  settings: { relay: string[]; lan: boolean }
  /** What was found has changed, for one room or for any. */
  changed(room?: Room, arrived?: DeviceId): void
}

/** The relays and the local network, as one. Neither is loaded by a daemon that has no use for it. */
export class Discovery {
  readonly #finders: Finder[] = []
  readonly #patient = new WeakSet<Room>()
  #pool?: RelayPool
  #loading?: Promise<void>
  #stopped = false

  constructor(private readonly parts: DiscoveryParts) {}

  async start(): Promise<void> {
    const { env, node, rooms, settings, changed } = this.parts
    if (settings.lan) this.#finders.push(new (await import('./lan.ts')).Lan({ env, node, changed }))
    const follow = (room: Room): unknown => room.governed.on(() => this.#review())
    rooms.all().forEach(follow)
    rooms.opened.on(follow)
    for (const signal of [rooms.opened, rooms.relisted, rooms.dropped]) signal.on(() => this.#review())
    this.#review()
    await this.#loading
  }

  async stop(): Promise<void> {
    this.#stopped = true
    await this.#loading
    await Promise.all(this.#finders.map(finder => finder.stop()))
  }

  found(room: Room): Contact[] {
    return this.#finders.flatMap(finder => finder.found(room))
  }

  relays(room?: Room): RelayState[] {
    return this.#pool?.states(room) ?? []
  }

  /** The searches that go on, have failed or have found nobody. */
  attempts(room: Room): Attempt[] {
    const patient = this.#patient.has(room)
    const attempts = this.#finders.flatMap(finder =>
      finder.searches(room).flatMap(({ place, answered, partial, failure }): Attempt[] => {
        const empty = finder.found(room).length === 0
        if (!answered || (patient && (empty || partial))) return [{ addresses: [place], failure }]
        return empty ? [{ addresses: [place], failure: 'nobody else is there' }] : []
      }),
    )
    return !this.#pool && this.#needsRelays(room) ? [...attempts, { addresses: [] }] : attempts
  }

  /** For one room, or for all because the network has changed. */
  hurry(room?: Room): void {
    const { env, rooms, changed } = this.parts
    const joining = room && rooms.listing(room).stage === 'joining'
    for (const finder of this.#finders) if (joining || !room || finder === this.#pool) finder.hurry(room)
    if (!joining || this.#patient.has(room) || (this.#finders.length === 0 && !this.#loading)) return
    this.#patient.add(room)
    env.clock.after(PATIENCE, () => {
      this.#patient.delete(room)
      if (!this.#stopped) changed(room)
    })
  }

  dial(circuit: string, peer: PeerId, signal: AbortSignal): Promise<Connection> {
    if (!this.#pool) throw new Error('its relay is out of reach')
    return this.#pool.dial(circuit, peer, signal)
  }

  #needsRelays(room: Room): boolean {
    const { rooms, settings } = this.parts
    return relaysOf(room, rooms.listing(room), settings.relay).length > 0
  }

  #review(): void {
    if (this.#stopped) return
    if (this.#pool) this.#pool.review()
    else if (this.parts.rooms.all().some(room => this.#needsRelays(room))) {
      this.#loading ??= this.#loadPool().catch(error =>
        this.parts.env.log.error({ error: messageOf(error) }, 'relays cannot be used'),
      )
    }
  }

  async #loadPool(): Promise<void> {
    const { rooms, settings, changed } = this.parts
    const { RelayPool } = await import('./relays/relay-pool.ts')
    const pool = new RelayPool({
      ...this.parts,
      configured: settings.relay,
      changed: (id, arrived) => changed(id && rooms.get(id), arrived),
    })
    await pool.start()
    this.#pool = pool
    this.#finders.push(pool)
    this.#review()
    changed()
  }
}

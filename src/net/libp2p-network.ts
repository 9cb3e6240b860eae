import type { Connection, Libp2p, Stream } from '@libp2p/interface'
import { multiaddr } from '@multiformats/multiaddr'
import type { Contact } from '../authority/link-text.ts'
import { SECOND } from '../base/clock.ts'
import type { Environment } from '../base/environment.ts'
import { Signal } from '../base/signal.ts'
import type { Identity } from '../identity/identity.ts'
import type { Room } from '../room/room.ts'
import type { Rooms } from '../room/rooms.ts'
import { Records } from '../store/records.ts'
import type { Store } from '../store/store.ts'
import type { SyncHub } from '../sync/hub.ts'
import { Dialer } from './dialer.ts'
import { announcedAddress, cannotListen, isMultiaddr, settlePorts } from './listening.ts'
import type { Attempt, Network } from './network.ts'
import { createNode } from './node.ts'
import { deviceOf, peerIdOf } from './peer-ids.ts'
import { carry, pathOf } from './stream-wire.ts'
import { keepInTouch } from './upkeep.ts'

export const SYNC_PROTOCOL = '/roomd/sync/1'

/** There is one stream for each room that two daemons share. */
const STREAMS = { maxInboundStreams: 512, maxOutboundStreams: 512, runOnLimitedConnection: true }
const DIAL_WITHIN = 15 * SECOND

export interface NetworkParts {
  env: Environment
  identity: Identity
  store: Store
  rooms: Rooms
  sync: SyncHub
  settings: { listen: string[]; announce: string[] }
}

const isLoopback = (address: string): boolean => /^\/(ip4\/127\.|ip6\/::1\/)/.test(address)

/** Carries the hub's sessions over libp2p. */
export class Libp2pNetwork implements Network {
  readonly changed = new Signal()
  readonly #dialer: Dialer
  #node?: Libp2p

  constructor(private readonly parts: NetworkParts) {
    const { env, identity, rooms, sync } = parts
    this.#dialer = new Dialer({
      env,
      rooms,
      own: identity.device.id,
      hub: sync,
      connect: (room, contact) => this.#connect(room, contact),
      attempted: () => this.changed.emit(),
    })
  }

  async start(): Promise<void> {
    const { env, identity, store, rooms, settings } = this.parts
    const records = new Records<Record<string, number>>(store, 'net/')
    const picked = { ...records.get('ports') }
    const listen = await settlePorts(settings.listen, picked)
    if (JSON.stringify(picked) !== JSON.stringify(records.get('ports') ?? {})) await records.set('ports', picked)
    const node = await createNode({
      seed: identity.device.seed(),
      listen,
      announce: settings.announce.map(announcedAddress),
    })
    this.#node = node
    await node.handle(SYNC_PROTOCOL, (stream, connection) => void this.#carry(stream, connection), STREAMS)
    try {
      await node.start()
    } catch (error) {
      throw cannotListen(listen.join(', '), error, '--listen or ROOMD_LISTEN')
    }
    node.addEventListener('self:peer:update', () => this.changed.emit())
    keepInTouch({ env, rooms, own: identity.device.id, network: this, dialer: this.#dialer })
  }

  async stop(): Promise<void> {
    this.#dialer.stop()
    await this.#node?.stop()
  }

  /** With the peer id, as libp2p tools take them. */
  fullAddresses(): string[] {
    return this.addresses().map(address => `${address}/p2p/${this.#node?.peerId}`)
  }

  addresses(): string[] {
    const all = (this.#node?.getMultiaddrs() ?? []).map(address => address.toString().replace(/\/p2p\/[^/]+$/, ''))
    return [...new Set(all)].sort((a, b) => Number(isLoopback(a)) - Number(isLoopback(b)))
  }

  attempts(room: Room): Attempt[] {
    return this.#dialer.attempts(room)
  }

  hurry(room: Room): void {
    this.#dialer.hurry(room)
  }

  async #connect(room: Room, { device, addresses }: Contact): Promise<void> {
    const peer = peerIdOf(device)
    const targets = addresses.map(address => `${address}/p2p/${peer}`).filter(isMultiaddr)
    if (!this.#node || targets.length === 0) throw new Error('it has no address')
    const signal = AbortSignal.timeout(DIAL_WITHIN)
    const connection = await this.#node.dial(
      targets.map(target => multiaddr(target)),
      { signal },
    )
    if (!connection.remotePeer.equals(peer)) throw new Error('another daemon answers at its address')
    await this.#carry(await connection.newStream(SYNC_PROTOCOL, { signal, ...STREAMS }), connection, room)
  }

  async #carry(stream: Stream, connection: Connection, room?: Room): Promise<void> {
    const device = deviceOf(connection.remotePeer)
    if (!device) return stream.abort(new Error('the peer is no device'))
    await carry(stream, { device, path: pathOf(connection) }, wire => this.parts.sync.attach(wire, room))
  }
}

import type { Connection, Libp2p, PeerId } from '@libp2p/interface'
import type { Logger } from '../src/base/environment.ts'
import type { DeviceId } from '../src/base/ids.ts'
import { sameSecret } from '../src/identity/crypto.ts'
import { Lobby } from '../src/net/lobby.ts'
import { deviceOf } from '../src/net/peer-ids.ts'
import { tokenProof } from '../src/net/relays/rendezvous.ts'
import type { Counters, DropReason } from './metrics.ts'
import type { RelaySettings } from './settings.ts'
import { TokenBucket } from './token-bucket.ts'

/** Enough to register a full set of rooms and open a full set of circuits at once. */
const REQUEST_BURST = 2048
const REQUESTS_A_SECOND = 50

/** A connection that has been admitted. All that the relay knows of it goes when it closes. */
export interface Client {
  connection: Connection
  device: DeviceId
  /** It has a reservation, so circuits may be opened to it. */
  reserved: boolean
  /** The circuits that it has asked for and that are still open. */
  circuits: number
  requests: TokenBucket
  bandwidth: TokenBucket
}

export interface ClientsParts {
  libp2p: Libp2p
  settings: RelaySettings
  counters: Counters
  log: Logger
}

/** Decides who may use the relay, and drops those who may not. */
export class Clients {
  readonly #admitted = new Map<Connection, Client>()
  readonly #lobby = new Lobby<Connection>(connection => this.drop(connection, 'silent'))

  constructor(private readonly parts: ClientsParts) {
    parts.libp2p.addEventListener('connection:open', ({ detail }) => this.#lobby.enter(detail))
    parts.libp2p.addEventListener('connection:close', ({ detail: connection }) => {
      this.#lobby.leave(connection)
      this.#admitted.delete(connection)
    })
  }

  get size(): number {
    return this.#admitted.size
  }

  /** The connection's client, or why it is none. The proof counts only the first time. */
  admit(connection: Connection, proof?: Uint8Array): Client | 'token' | 'full' | 'malformed' {
    const known = this.#admitted.get(connection)
    if (known) return known
    const { token, max_connections, max_bandwidth } = this.parts.settings
    const device = deviceOf(connection.remotePeer)
    const relay = deviceOf(this.parts.libp2p.peerId) as DeviceId
    if (!device || connection.status !== 'open') return 'malformed'
    if (token && !(proof && sameSecret(proof, tokenProof(token, device, relay)))) return 'token'
    if (this.size >= max_connections) return 'full'
    const client: Client = {
      connection,
      device,
      reserved: false,
      circuits: 0,
      requests: new TokenBucket(REQUESTS_A_SECOND, REQUEST_BURST),
      bandwidth: new TokenBucket(max_bandwidth * 1e6, max_bandwidth * 1e6),
    }
    this.#admitted.set(connection, client)
    this.#lobby.leave(connection)
    return client
  }

  /** Counts one request, and drops a client that makes too many. */
  mayAsk(client: Client): boolean {
    const allowed = client.requests.spend(1) === 0
    if (!allowed) this.drop(client.connection, 'flood')
    return allowed
  }

  /** The newest: after a change of network the older ones are dead, though they do not show it yet. */
  reservedBy(peer: PeerId): Client | undefined {
    const clients = this.parts.libp2p.getConnections(peer).map(connection => this.#admitted.get(connection))
    return clients.findLast(client => client?.reserved)
  }

  /** With `grace`, the peer has that many milliseconds to read why. */
  drop(connection: Connection, reason: DropReason, grace = 0): void {
    if (connection.status !== 'open') return
    const { counters, log } = this.parts
    const abort = (): void => connection.abort(new Error(reason))
    counters.dropped.set(reason, (counters.dropped.get(reason) ?? 0) + 1)
    log.debug({ peer: `${connection.remotePeer}`, reason }, 'a connection was dropped')
    if (grace > 0) setTimeout(abort, grace).unref()
    else abort()
  }
}

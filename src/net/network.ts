import type { Contact } from '../authority/link-text.ts'
import type { Environment } from '../base/environment.ts'
import type { DeviceId } from '../base/ids.ts'
import type { Signal } from '../base/signal.ts'
import type { Identity } from '../identity/identity.ts'
import type { Room } from '../room/room.ts'
import type { Rooms } from '../room/rooms.ts'
import type { Store } from '../store/store.ts'
import type { SyncHub } from '../sync/hub.ts'
import type { Sightings } from '../sync/sightings.ts'

/** The last try to reach a device for a room, or a search for devices at a relay or on the local network. */
export interface Attempt {
  /** Absent for a search. */
  device?: DeviceId
  addresses: string[]
  /** Absent while the first try goes on. */
  failure?: string
}

export const RELAY_STATUSES = ['connected', 'connecting', 'unreachable', 'wrong_token', 'full', 'not_a_relay'] as const

export interface RelayState {
  /** Without its token. */
  address: string
  status: (typeof RELAY_STATUSES)[number]
  failure?: string
}

export const DHT_STATUSES = ['connected', 'connecting', 'unreachable', 'refused', 'missing'] as const

export interface DhtState {
  status: (typeof DHT_STATUSES)[number]
  failure?: string
  /** Why the last try failed, for each device that was found there and not reached. */
  unpunched: ReadonlyMap<DeviceId, string>
  /** The same for a join, which does not know whom it has found. */
  joinFailure?: string
}

/** One place where a room's devices are looked for. With neither an answer nor a failure, the search goes on. */
export interface Search {
  place: string
  answered: boolean
  /** More answers may follow the first. */
  partial?: boolean
  failure?: string
}

/** Finds devices that are online now. What it finds is unproven: only a session shows who is a member. */
export interface Finder {
  found(room: Room): Contact[]
  searches(room: Room): Search[]
  /** Looks again now: for one room, or for all because the network has changed. */
  hurry(room?: Room): void
  stop(): unknown
}

export interface NetworkSettings {
  listen: string[]
  announce: string[]
  relay: string[]
  lan: boolean
  allow_dht: boolean
  dht_bootstrap?: string[]
  proxy?: string
  ca_file?: string
}

/** What the network is given of its daemon. */
export interface NetworkParts {
  env: Environment
  identity: Identity
  store: Store
  rooms: Rooms
  sync: SyncHub
  sightings: Sightings
  settings: NetworkSettings
}

/** What features know of the network. A simulation has its own. */
export interface Network {
  /** The daemon's own addresses or a relay's state changed, or a try to reach a peer ended. */
  readonly changed: Signal
  /** Where others may dial this daemon, without its peer id. */
  addresses(): string[]
  /** The relays of one room, or of all. */
  relays(room?: Room): RelayState[]
  /** Undefined for a room that does not use the DHT. */
  dht(room: Room): DhtState | undefined
  /** The devices that a room wants and has no session with, and the searches that have found none. */
  attempts(room: Room): Attempt[]
  /** Dials the room's missing peers and relays now, whatever their back-off. */
  hurry(room: Room): void
}

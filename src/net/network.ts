import type { DeviceId } from '../base/ids.ts'
import type { Signal } from '../base/signal.ts'
import type { Room } from '../room/room.ts'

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

/** What features know of the network. A simulation has its own. */
export interface Network {
  /** The daemon's own addresses or a relay's state changed, or a try to reach a peer ended. */
  readonly changed: Signal
  /** Where others may dial this daemon, without its peer id. */
  addresses(): string[]
  /** The relays of one room, or of all. */
  relays(room?: Room): RelayState[]
  /** The devices that a room wants and has no session with, and the searches that have found none. */
  attempts(room: Room): Attempt[]
  /** Dials the room's missing peers and relays now, whatever their back-off. */
  hurry(room: Room): void
}

import type { DeviceId } from '../base/ids.ts'
import type { Signal } from '../base/signal.ts'
import type { Room } from '../room/room.ts'

/** The last try to reach a device for a room. */
export interface Attempt {
  device: DeviceId
  addresses: string[]
  /** Absent while the first try goes on. */
  failure?: string
}

/** What features know of the network. A simulation has its own. */
export interface Network {
  /** The daemon's own addresses changed, or a try to reach a peer ended. */
  readonly changed: Signal
  /** Where others may dial this daemon, without its peer id. */
  addresses(): string[]
  /** The devices that a room wants and has no session with. */
  attempts(room: Room): Attempt[]
  /** Dials the room's missing peers now, whatever their back-off. */
  hurry(room: Room): void
}

import type { RoomId } from '../../base/ids.ts'
import type { Call } from '../../host/call.ts'
import { defineHook } from '../../host/feature.ts'
import type { Room } from '../../room/room.ts'
import type { Ticket } from '../../room/rooms.ts'

/** What a join does besides, when its room is the successor of another. */
export interface Following {
  /** The way there, for a join without a link. */
  ticket: Partial<Ticket>
  /** Runs before the room is listed. */
  begin(): Promise<void>
  /** Stores the person's choice, so that it is carried out whenever they are admitted. */
  keep(room: Room): Promise<void>
  /** Says how things stand, once the call has waited for the join. */
  finish(room: Room): Promise<string>
}

export const followingHook = defineHook<(call: Call, room: RoomId, confirm: boolean) => Following | undefined>()

/** A few sentences on each successor that a room has. */
export const successorsHook = defineHook<(room: Room) => string[]>()

import { Signal } from '../../base/signal.ts'
import { checkoutAt } from '../../git/checkout.ts'
import type { Call } from '../../host/call.ts'
import { defineService } from '../../host/feature.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { type Address, isReserved, isWithin, roomsOnTheirWay, subjectOf } from '../paths/index.ts'
import { entityRootOf } from './anchoring.ts'

/** By subject: the private versions that were written for a room before this device was in it. */
export const earlyWrites = (room: Room): Records<{ agent: string; version: number }> => room.records('early-writes')
export const wroteEarly = defineService(() => new Signal<[Room]>())

/** The room of the caller's clone, if its join still waits, and the entity path that stands for the repository. */
export function awaitedBy(call: Call): { room: Room; root: string } | undefined {
  const room = call.tie && call.joining.find(({ id }) => id === call.tie)
  const checkout = room && call.caller.cwd !== undefined ? checkoutAt(call.caller.cwd) : undefined
  const root = checkout && entityRootOf(call, checkout)
  return room && root !== undefined ? { room, root } : undefined
}

/** The room that will get a write under the path once its join is through. */
export function laterRoomFor(call: Call, path: string): Room | undefined {
  const awaited = awaitedBy(call)
  if (awaited && isWithin(path, awaited.root) && !isReserved(path)) return awaited.room
  const [room, another] = roomsOnTheirWay(call.host, path)
  return another ? undefined : room
}

export async function shareLater({ host, agent }: Call, room: Room, address: Address, version: number): Promise<void> {
  await earlyWrites(room).set(subjectOf(address), { agent, version })
  // The admission may have come during the write.
  wroteEarly(host).emit(room)
}

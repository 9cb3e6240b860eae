import { z } from 'zod'
import { type EntryId, hexId, type RoomId } from '../base/ids.ts'
import { byKind, defineKind } from '../room/kind.ts'
import type { Room } from '../room/room.ts'
import { Table } from '../state/table.ts'
import type { Host } from './host.ts'

const moveSchema = z.object({
  room: hexId<RoomId>(),
  /** The room that the person uses in its place. */
  to: hexId<RoomId>().nullable(),
  /** `room` is a successor that is still being founded or joined, and `to` is in use until then. */
  waits: z.boolean().optional(),
})
type Move = z.infer<typeof moveSchema>

export const moveRows = new Table<Move & { rank: number; id: EntryId }>('moves', { hot: true })

/** In a person's private room: they have followed one room to another. The highest rank holds. */
export const moveKind = defineKind({
  name: 'move',
  subject: byKind,
  body: moveSchema.extend({ rank: z.int().min(1) }),
  file(state, { entry: { id }, body }) {
    const known = moveRows.get(state, body.room)
    if (!known || body.rank > known.rank || (body.rank === known.rank && id > known.id))
      moveRows.set(state, body.room, { ...body, id })
  },
})

export async function writeMoves({ privateRoom }: Host, moves: readonly Move[]): Promise<void> {
  const rankOf = ({ room }: Move): number => moveRows.get(privateRoom.state, room)?.rank ?? 0
  await privateRoom.write(() => moves.map(move => moveKind.draft({ ...move, rank: rankOf(move) + 1 })), moveKind.name)
}

export function memberRoom(host: Host, id: RoomId): Room | undefined {
  const room = host.rooms.get(id)
  return room && host.isMemberRoom(room) ? room : undefined
}

/** The last room that the person has followed this one to and is still a member of, or else this one. */
export function roomInUse(host: Host, id: RoomId): RoomId {
  const trail = [id]
  for (let move = moveRows.get(host.privateRoom.state, id); move?.to && !move.waits; ) {
    // Two of the person's devices may have moved opposite ways while apart.
    if (trail.includes(move.to)) return id
    trail.push(move.to)
    move = moveRows.get(host.privateRoom.state, move.to)
  }
  return trail.findLast(one => memberRoom(host, one)) ?? id
}

export function replacementOf(host: Host, { id }: Room): RoomId | undefined {
  const inUse = roomInUse(host, id)
  return inUse === id ? undefined : inUse
}

/** Such a room has the same title, topics and keys as the one in use, so a call reaches it only by its id. */
export function isSetAside(host: Host, { id }: Room): boolean {
  const move = moveRows.get(host.privateRoom.state, id)
  if (!move?.to) return false
  return move.waits ? memberRoom(host, move.to) !== undefined : roomInUse(host, id) !== id
}

/** The rooms that a call may mean when it names none. */
export const roomsInUse = (host: Host): Room[] => host.memberRooms().filter(room => !isSetAside(host, room))

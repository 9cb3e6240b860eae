import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { type EntryId, hexId, type RoomId } from '../../base/ids.ts'
import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { defineKind } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { Table } from '../../state/table.ts'

export const bindingRows = new Table<{ room: RoomId | null; rank: number; id: EntryId }>('bindings')
const boundAtRows = new Table<number>('bound-at')

/** In a person's private room: writes under a path go to a room, or with null stay private. The highest rank holds. */
export const bindKind = defineKind({
  name: 'bind',
  body: z.object({ path: z.string(), room: hexId<RoomId>().nullable(), rank: z.int().min(1) }),
  file(state, { entry: { id, at }, body: { path, room, rank } }) {
    if (room && at > (boundAtRows.get(state, room + path) ?? -1)) boundAtRows.set(state, room + path, at)
    const known = bindingRows.get(state, path)
    if (!known || rank > known.rank || (rank === known.rank && id > known.id))
      bindingRows.set(state, path, { room, rank, id })
  },
})

export async function bind(host: Host, paths: readonly string[], to: Room | null): Promise<void> {
  const { privateRoom } = host
  const room = to?.id ?? null
  await privateRoom.write(
    () =>
      paths.flatMap(path => {
        const known = bindingRows.get(privateRoom.state, path)
        return (known?.room ?? null) === room ? [] : bindKind.draft({ path, room, rank: (known?.rank ?? 0) + 1 })
      }),
    bindKind.name,
  )
}

/** When this person last agreed to share the path with the room, if ever. */
export const boundAt = (host: Host, room: Room, path: string): number | undefined =>
  boundAtRows.get(host.privateRoom.state, room.id + path)

/** The room that this person has bound a path to, while it is theirs and has that topic. It may be closed. */
export function boundRoom(host: Host, path: string): Room | undefined {
  const id = bindingRows.get(host.privateRoom.state, path)?.room
  const room = id ? host.rooms.get(id) : undefined
  return room && host.isMemberRoom(room) && room.charter.topics.includes(path) ? room : undefined
}

/** Where a write under the path is shared, if it is. */
export function sharingRoom(host: Host, path: string): Room | undefined {
  const room = boundRoom(host, path)
  return room && !isClosed(room.charter) ? room : undefined
}

/** The person's rooms that have the path as a topic, bound or not. */
export const roomsWithTopic = (host: Host, path: string): Room[] =>
  host.memberRooms().filter(({ charter }) => charter.topics.includes(path))

/** Where the caller's reads of a path look, in order: first where its writes go. */
export function sourcesOf(call: Call, path: string): Room[] {
  const { host } = call
  const sharing = sharingRoom(host, path)
  const others = roomsWithTopic(host, path).filter(room => room !== sharing)
  return [...(sharing ? [sharing] : []), host.privateRoom, ...others].filter(room => call.isIn(room))
}

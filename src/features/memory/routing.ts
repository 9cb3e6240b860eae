import { isClosed } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import type { EntryId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { oneLine, shortId } from '../../host/text.ts'
import { roomClosed } from '../../room/errors.ts'
import type { Room } from '../../room/room.ts'
import { type Address, coversPath, isSharedWith, roomsCovering, subjectOf } from '../paths/index.ts'
import { hasValue, type MemoryRow, memoryRows } from './versions.ts'

/** A key's row in one room, or in private memory. */
export interface Holding {
  room: Room
  row: MemoryRow
}

export const roomLabel = ({ id, charter }: Room): string =>
  `${JSON.stringify(oneLine(charter.name, 64))} (${shortId(id)})`

/** The room that a call names. Only the dashboard names private memory, where a person must never be led to a room. */
export function namedRoom(call: Call, room_id: string | undefined): Room | undefined {
  if (room_id === 'private' && call.caller.via === 'dashboard') return call.enter(call.host.privateRoom)
  return room_id === undefined ? undefined : call.room(room_id)
}

/** The open rooms that have the path. The tied one, if it is among them, stands alone. */
function candidatesFor({ host, tie }: Call, path: string): Room[] {
  const open = roomsCovering(host, path).filter(({ charter }) => !isClosed(charter))
  return open.some(({ id }) => id === tie) ? open.filter(({ id }) => id === tie) : open
}

/**
 * The rooms that the caller may mean by a path, when it names none. This is the one place that chooses between rooms.
 * A room counts even if the path is not bound to it, since a note that is meant for it must not go to another.
 */
export const roomsMeant = (call: Call, path: string): Room[] =>
  candidatesFor(call, path).filter(room => call.isIn(room))

export const detailsOf = (rooms: readonly Room[]): Record<string, unknown> => ({
  rooms: rooms.map(({ id, charter }) => ({ room_id: id, display_name: charter.name })),
})

export const whichRoom = (path: string, rooms: readonly Room[]): RoomdError =>
  new RoomdError(
    'invalid_input',
    words`"${path}" is under a topic of several of your rooms: ${rooms.map(roomLabel).join(', ')}. Nothing was done. ${either('Name the one that you mean with room_id (--room on the command line).', 'Write it under the Memory of the one that you mean.')}`,
    detailsOf(rooms),
  )

/** Throws if the person shares the path, and the caller has joined no room that has it. */
export function assertJoined(call: Call, path: string): void {
  const rooms = candidatesFor(call, path)
  const shared = rooms.find(room => isSharedWith(call.host, room, path))
  if (!shared || rooms.some(room => call.isIn(room))) return
  if (rooms.length === 1 || call.confinedTo) return void call.enter(shared)
  throw new RoomdError(
    'agent_not_joined',
    words`"${path}" ${either(`is under a topic of several of your person's rooms, and you have joined none: ${rooms.map(roomLabel).join(', ')}. Call room_join with the one that your work is for.`, 'is under a topic of several of your rooms. Open the one that you mean.')}`,
    detailsOf(rooms),
  )
}

export function assertCovers({ charter }: Room, path: string): void {
  if (charter.private || coversPath(charter, path)) return
  const message = `No topic of this room covers "${path}". Use one of its topics, or a path beneath one that ends in /**.`
  throw new RoomdError('invalid_input', message, { topics: charter.topics })
}

/** Where a write goes. Naming a room shares nothing by itself: that needs the person's binding. */
export function destinationOf(call: Call, path: string, named?: Room): Room {
  const { host } = call
  if (named) {
    if (isClosed(named.charter)) throw roomClosed()
    assertCovers(named, path)
    if (named.charter.private || isSharedWith(host, named, path)) return named
    throw new RoomdError(
      'invalid_state',
      words`You do not share "${path}" with this room. ${either('Call room_manage with action "accept_topic" first.', 'Share your writes under Manage first.')}`,
    )
  }
  assertJoined(call, path)
  const meant = roomsMeant(call, path)
  const shared = meant.find(room => isSharedWith(host, room, path))
  if (shared && meant.length > 1) throw whichRoom(path, meant)
  return shared ?? call.enter(host.privateRoom)
}

/** Where the caller's reads of a path look, in order: first where its writes can go. */
export function sourcesOf(call: Call, path: string, named?: Room): Room[] {
  if (named) return named.charter.private || coversPath(named.charter, path) ? [named] : []
  const { host } = call
  const place = (room: Room): number =>
    room === host.privateRoom ? 1 : isSharedWith(host, room, path) ? 0 : isClosed(room.charter) ? 3 : 2
  return [host.privateRoom, ...roomsCovering(host, path)]
    .filter(room => call.isIn(room))
    .sort((a, b) => place(a) - place(b) || Number(b.id === call.tie) - Number(a.id === call.tie))
}

/** Private memory and a room hide each other's value of a key. Two rooms never do: theirs are different keys. */
export const canHide = (a: Room, b: Room): boolean => a.charter.private !== b.charter.private

/** A member who lost the right to write still reads her own voided write, until the room's key is written again. */
export function readsOwnVoided({ privateRoom }: Host, room: Room, subject: string): boolean {
  if (room.me?.role !== 'viewer') return false
  const source = memoryRows.get(privateRoom.state, subject)?.head?.source
  return source?.room === room.id && source.voided === true && source.over === headIn(room, subject)
}

export const headIn = ({ state }: Room, subject: string): EntryId | undefined =>
  memoryRows.get(state, subject)?.head?.id

/** Every row of a key that the caller may read, in the order that a read looks. */
export function holdingsOf(call: Call, address: Address, named?: Room): Holding[] {
  const subject = subjectOf(address)
  const rooms = sourcesOf(call, address.path, named)
  const behind = (room: Room): number => Number(readsOwnVoided(call.host, room, subject))
  return rooms
    .sort((a, b) => behind(a) - behind(b))
    .flatMap(room => {
      const row = memoryRows.get(room.state, subject)
      return row ? { room, row } : []
    })
}

/** An open room that has another value than the private one which comes first. */
export function hiddenByPrivate([first, ...rest]: readonly Holding[]): Room | undefined {
  if (!first?.room.charter.private) return undefined
  const differs = ({ head }: MemoryRow): boolean => hasValue(head) && head.value !== first.row.head?.value
  return rest.find(({ room, row }) => !isClosed(room.charter) && differs(row))?.room
}

/** As `holdingsOf`, for a caller that takes the first. It throws if that would be to pick one of two rooms. */
export function findRows(call: Call, address: Address, named?: Room): Holding[] {
  if (named) assertCovers(named, address.path)
  const holdings = holdingsOf(call, address, named)
  const open = holdings.flatMap(({ room }) => (room.charter.private || isClosed(room.charter) ? [] : room))
  if (open.length > 1 && open[0]?.id !== call.tie) throw whichRoom(address.path, open)
  return holdings
}

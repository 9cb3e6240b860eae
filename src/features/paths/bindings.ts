import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { type EntryId, hexId, type RoomId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import { roomsInUse } from '../../host/moves.ts'
import { byKind, defineKind } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { Table } from '../../state/table.ts'
import { ancestorsOf } from './address.ts'
import { covers, coversAll, coversPath, exactly, type Span, subtree, type Topic, topicsOf } from './topic.ts'

const bindingRows = new Table<{ room: RoomId | null; rank: number; id: EntryId }>('bindings', { hot: true })
const boundAtRows = new Table<number>('bound-at')

/** In a person's private room: writes under a path go to a room, or with null stay private. The highest rank holds. */
export const bindKind = defineKind({
  name: 'bind',
  subject: byKind,
  body: z.object({ path: z.string(), room: hexId<RoomId>().nullable(), rank: z.int().min(1) }),
  file(state, { entry: { id, at }, body: { path, room, rank } }) {
    if (room && at > (boundAtRows.get(state, room + path) ?? -1)) boundAtRows.set(state, room + path, at)
    const known = bindingRows.get(state, path)
    if (!known || rank > known.rank || (rank === known.rank && id > known.id))
      bindingRows.set(state, path, { room, rank, id })
  },
})

/** No entity path can spell that of a subtree, so a binding of an exact path never shares what lies beneath it. */
export const bindingName = ({ path, beneath }: Span): string => (beneath ? `${path}#**` : path)

/**
 * A row holds one room. So a span's first binding is under its name, and any further one under the name and its room,
 * which no entity path can spell. A linked device that knows only one binding for a path then keeps the one that it had.
 */
function slotsOf(room: Room, span: Span): [first: string, further: string] {
  const name = bindingName(span)
  return [name, `${name}#${room.id}`]
}

const boundTo = ({ privateRoom }: Host, slot: string): RoomId | null =>
  bindingRows.get(privateRoom.state, slot)?.room ?? null

async function setSlots(host: Host, slots: () => string[], room: RoomId | null): Promise<void> {
  const { privateRoom } = host
  const rankOf = (slot: string): number => bindingRows.get(privateRoom.state, slot)?.rank ?? 0
  await privateRoom.write(
    () => slots().map(path => bindKind.draft({ path, room, rank: rankOf(path) + 1 })),
    bindKind.name,
  )
}

/** Whether the person has agreed to share this very span with the room. */
export const isBound = (host: Host, room: Room, span: Span): boolean =>
  slotsOf(room, span).some(slot => boundTo(host, slot) === room.id)

export function bind(host: Host, spans: readonly Span[], room: Room): Promise<void> {
  function slotFor(span: Span): string {
    const holder = boundTo(host, bindingName(span))
    const charter = holder && host.rooms.get(holder)?.authority.charter
    return slotsOf(room, span)[holder === null || (charter && isClosed(charter)) ? 0 : 1]
  }
  return setSlots(host, () => spans.filter(span => !isBound(host, room, span)).map(slotFor), room.id)
}

/** A binding that outlived its topic would share the person's writes, unasked, if the topic came back. */
export function unbind(host: Host, room: Room, only?: Topic): Promise<void> {
  const slots = (): string[] =>
    only === undefined
      ? Array.from(bindingRows.entries(host.privateRoom.state), ([slot]) => slot)
      : [...new Set([only, exactly(only.name)].flatMap(span => slotsOf(room, span)))]
  return setSlots(host, () => slots().filter(slot => boundTo(host, slot) === room.id), null)
}

const spansOver = (path: string): Span[] => [exactly(path), ...[...ancestorsOf(path), path].map(subtree)]

/** The rooms with which the person shares the path on another device, and that have yet to reach this one. */
export const roomsOnTheirWay = (host: Host, path: string): Room[] =>
  host.rooms.all().filter(room => {
    const { stage, ticket } = host.rooms.listing(room)
    return stage === 'joining' && ticket?.inherited && spansOver(path).some(span => isBound(host, room, span))
  })

/** When this person last agreed to share the path with the room, if ever. */
export function boundAt(host: Host, room: Room, path: string): number | undefined {
  const times = spansOver(path)
    .flatMap(span => slotsOf(room, span))
    .flatMap(slot => boundAtRows.get(host.privateRoom.state, room.id + slot) ?? [])
  return times.length > 0 ? Math.max(...times) : undefined
}

/**
 * What the person's bindings share of a topic. One that was made for an exact topic `PATH/**`, or by a daemon that took
 * it for one, goes on sharing that one path.
 */
function boundPart(host: Host, room: Room, topic: Topic): Span | undefined {
  if (isBound(host, room, topic)) return topic
  return topic.beneath && isBound(host, room, exactly(topic.name)) ? exactly(topic.name) : undefined
}

const takesWrites = (host: Host, room: Room): boolean => host.isMemberRoom(room) && !isClosed(room.charter)

/** Where the person's writes can go to the room. */
export const sharedSpans = (host: Host, room: Room): Span[] =>
  takesWrites(host, room) ? topicsOf(room.charter).flatMap(topic => boundPart(host, room, topic) ?? []) : []

/** Whether all of the person's writes in the span can go to the room. */
export const sharesAll = (host: Host, room: Room, span: Span): boolean =>
  takesWrites(host, room) &&
  topicsOf(room.charter).some(topic => {
    const bound = covers(topic, span.path) && boundPart(host, room, topic)
    return bound && coversAll(bound, span)
  })

/** Whether the person's writes under the path can go to the room. */
export const isSharedWith = (host: Host, room: Room, path: string): boolean => sharesAll(host, room, exactly(path))

/** The names of the room's topics that the person shares in full. */
export const sharedTopics = (host: Host, room: Room): string[] =>
  topicsOf(room.charter).flatMap(topic => (sharesAll(host, room, topic) ? topic.name : []))

/** The person's rooms with a topic that covers the path, bound or not. */
export const roomsCovering = (host: Host, path: string): Room[] =>
  roomsInUse(host).filter(({ charter }) => coversPath(charter, path))

import { RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { isSetAside, roomInUse } from '../../host/moves.ts'
import { audienceOf } from '../../host/notices.ts'
import { shortId } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { covers, overlaps, type Span, topicsOf } from '../paths/index.ts'
import { detailsOf, roomLabel } from './routing.ts'

/**
 * Another room that an agent's writes may be meant for, though it cannot take them. Without this, a note for a client
 * whose room has just closed would reach the only room that is left.
 */
interface Doubt {
  room: RoomId
  /** Absent while that room is being joined, when its topics are not known. */
  ended?: { label: string; spans: Span[] }
}

/** By agent, in the room that the writes would go to. */
const doubtsIn = (room: Room): Records<Doubt[]> => room.records('doubts')

async function keepOnly(room: Room, agent: string, stays: (doubt: Doubt) => boolean): Promise<void> {
  const doubts = doubtsIn(room).get(agent) ?? []
  const left = doubts.filter(stays)
  if (left.length < doubts.length) await doubtsIn(room).set(agent, left.length > 0 ? left : undefined)
}

async function raise(host: Host, doubt: Doubt, agents: readonly string[]): Promise<void> {
  const changes = host.rooms.all().flatMap(room => {
    const isMember = host.isMemberRoom(room)
    const meets = (span: Span): boolean => topicsOf(room.charter).some(topic => overlaps(topic, span))
    const isAtRisk = isMember ? (doubt.ended?.spans.some(meets) ?? true) : host.rooms.listing(room).stage === 'joining'
    if (room.id === doubt.room || !isAtRisk) return []
    const inRoom = isMember ? audienceOf(host, room) : new Set(agents)
    return agents
      .filter(agent => inRoom.has(agent))
      .map(agent => doubtsIn(room).change(agent, [...(doubtsIn(room).get(agent) ?? []), doubt]))
  })
  if (changes.length > 0) await host.store.write(changes)
}

const END = 'end'

/**
 * The room takes no more writes under these topics, by the entry `cause` or else because it has ended for this person.
 * Each counts once, or it would undo a choice that an agent has made since.
 */
export async function doubtAfterEnd(host: Host, room: Room, topics: readonly Span[], cause = END): Promise<void> {
  const raised = room.records<true>('doubted')
  if (raised.get(cause) || raised.get(END) || isSetAside(host, room)) return
  const ended = { label: roomLabel(room), spans: topics.map(({ path, beneath }) => ({ path, beneath })) }
  await raise(host, { room: room.id, ended }, [...audienceOf(host, room)])
  await raised.set(cause, true)
}

/** The person is back in the room, so its next end counts again. */
export const forgetEnd = (room: Room): Promise<void> => room.records<true>('doubted').set(END, undefined)

export const doubtWhileJoining = (host: Host, room: Room, agent: string): Promise<void> =>
  raise(host, { room: room.id }, [agent])

/** The agent is in the room, or knows that it will not be. */
export async function settleJoining(host: Host, { id }: Room, agent: string): Promise<void> {
  for (const room of host.rooms.all())
    await keepOnly(room, agent, doubt => doubt.room !== id || doubt.ended !== undefined)
}

const isAbout = ({ ended }: Doubt, path: string): boolean => ended?.spans.some(span => covers(span, path)) ?? true

const refusal = (path: string, room: Room, other: string, remedy: string): RoomdError =>
  new RoomdError(
    'invalid_input',
    words`A write under "${path}" may be meant for ${other}. Nothing was done. If it is for ${roomLabel(room)}, ${either(`${remedy} with room_id (--room on the command line)`, "write it under that room's Memory")}.`,
    detailsOf([room]),
  )

/** For a write that names no room and would go to this one. */
export function assertNoDoubt(call: Call, room: Room, path: string): void {
  if (room.id === call.tie) return
  const tied = call.tie && call.host.rooms.get(call.tie)
  if (tied && call.host.rooms.listing(tied).stage === 'joining')
    throw refusal(path, room, "this repository's room, to which you have not been admitted", 'name that room')
  // What was meant for a room is meant for the successor to which the person has followed it.
  const doubt = doubtsIn(room)
    .get(call.agent)
    ?.find(one => isAbout(one, path) && roomInUse(call.host, one.room) !== room.id)
  if (!doubt) return
  const other = doubt.ended
    ? `the room ${doubt.ended.label}, which no longer takes it`
    : `room ${shortId(doubt.room)}, to which you have not been admitted`
  throw refusal(path, room, other, 'name that room once')
}

/** The caller has written under the path to the room that it named. */
export const noteNamed = ({ agent }: Call, room: Room, path: string): Promise<void> =>
  keepOnly(room, agent, doubt => !isAbout(doubt, path))

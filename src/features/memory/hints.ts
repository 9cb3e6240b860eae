import { isClosed } from '../../authority/charter.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { oneLine, plural } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { fold } from '../../search/terms.ts'
import {
  covers,
  coversPath,
  isReserved,
  isSharedWith,
  isWithin,
  spansWithin,
  type Topic,
  topicNamed,
  topicsOf,
} from '../paths/index.ts'
import { keptFrom } from './copy.ts'
import { awaitedBy } from './early.ts'
import { type Holding, hiddenByPrivate, roomLabel, roomsMeant } from './routing.ts'
import type { View } from './view.ts'

const MOST_NAMED = 3

type Sentence = string | false | undefined

interface Near {
  room: Room
  topic: Topic
}

const hintOf = (...sentences: Sentence[]): string | undefined => sentences.filter(Boolean).join(' ') || undefined

/** A resident agent learns nothing of its person's other rooms. */
const knownRooms = ({ host, confinedTo }: Call): Room[] =>
  host.memberRooms().filter(({ id }) => confinedTo === undefined || id === confinedTo)

/** Lower is nearer: a topic that covers the path, the same but for case and accents, the topics above it, then those beneath. */
function distance(path: string, topic: Topic): number[] | undefined {
  const [mine, theirs] = [fold(path), fold(topic.path)]
  const steps = Math.abs(mine.split('/').length - theirs.split('/').length)
  if (covers(topic, path)) return [0, 0]
  if (covers({ ...topic, path: theirs }, mine)) return [0, 1]
  if (topic.beneath && isReserved(path)) return undefined
  return isWithin(mine, theirs) ? [1, steps] : isWithin(theirs, mine) ? [2, steps] : undefined
}

/** The topics that the caller most likely meant by a path. Of equals, those of its own open rooms are preferred. */
function nearest(call: Call, path: string, rooms: readonly Room[] = knownRooms(call)): Near[] {
  const near = rooms.flatMap(room =>
    topicsOf(room.charter).flatMap(topic => {
      const apart = distance(path, topic)
      const rank = apart && [...apart, Number(isClosed(room.charter)), Number(!call.isIn(room))]
      return rank ? { room, topic, rank: rank.reduce((sum, part) => sum * 1000 + part) } : []
    }),
  )
  const best = Math.min(...near.map(({ rank }) => rank))
  return near.filter(({ rank }) => rank === best).slice(0, MOST_NAMED)
}

const quote = (topic: string): string => `"${oneLine(topic, 256)}"`

const notJoined = (rooms: readonly Room[]): Sentence =>
  rooms.length > 0 &&
  `This leaves out what is in rooms that you have not joined: ${rooms.slice(0, MOST_NAMED).map(roomLabel).join(', ')}${rooms.length > MOST_NAMED ? ' and more' : ''}. Call room_join with the id of the one that your work is for.`

const spelledAs = ({ room, topic }: Near): string =>
  `Paths are exact, and the room ${roomLabel(room)} has the topic ${quote(topic.name)}.`

const severalRooms = (call: Call, path: string, rooms: readonly Room[]): Sentence =>
  rooms.length > 1 &&
  `${quote(path)} is under a topic of several rooms: ${rooms.map(roomLabel).join(', ')}. ${call.say(either('Pass room_id to keep to one.'))}`

const whereToWrite = ({ path, beneath }: Topic): string =>
  beneath ? `${quote(path)} or a path that starts with ${quote(`${path}/`)}` : `exactly ${quote(path)}`

/** Why a write that stayed private may have been meant for a room. */
export function writeHint(call: Call, path: string): string | undefined {
  const ways = nearest(call, path).map(({ room: { id, charter }, topic }) => {
    if (isClosed(charter)) return `Room ${id}, which has the topic ${quote(topic.name)}, is closed.`
    if (!covers(topic, path)) return `To share it with room ${id}, write under ${whereToWrite(topic)}.`
    const how = either(
      `room ${id}, call room_manage with action "accept_topic"`,
      `the room "${oneLine(charter.name)}", go to Manage there`,
    )
    return call.say(words`To share writes under ${quote(topic.name)} with ${how}.`)
  })
  const said = hintOf(...ways) ?? wayToTiedRoom(call, path)
  return said && `Kept private. ${said}`
}

/** An agent in a clone is apt to give a file's path without the repository's name before it. */
function wayToTiedRoom(call: Call, path: string): string | undefined {
  const awaited = !isReserved(path) && awaitedBy(call)
  if (awaited)
    return `To share it once the join of this repository's room is through, write under ${quote(`${awaited.root}/${path}`)}.`
  const room = call.tiedRoom
  const topic = room?.charter.repository && topicNamed(room.charter, room.charter.repository)
  if (!topic || isReserved(path) || !isSharedWith(call.host, room, `${topic.path}/${path}`)) return undefined
  return `To share it with this repository's room, write under ${quote(`${topic.path}/${path}`)}.`
}

/** What a read that named no room has passed over. The first holding is the one that it gives. */
export function readHint(call: Call, path: string, holdings: readonly Holding[]): string | undefined {
  const hidden = hiddenByPrivate(holdings)
  const near = holdings.length > 0 ? [] : nearest(call, path)
  const outside = knownRooms(call).filter(room => coversPath(room.charter, path) && !call.isIn(room))
  const meant = roomsMeant(call, path)
  const kept = holdings[0]?.room.charter.private ? holdings[0].row.head : undefined
  const unrelated = knownRooms(call).find(
    room => coversPath(room.charter, path) && kept && keptFrom(kept, room) === 'another room',
  )
  return hintOf(
    unrelated && `This is a private copy that was kept from another room. It is not from ${roomLabel(unrelated)}.`,
    hidden &&
      `This is from your private memory, and the room ${roomLabel(hidden)} has another value. ${call.say(either('Pass its id as room_id to read that.'))}`,
    severalRooms(call, path, meant),
    meant.length === 0 && notJoined(outside),
    ...near.filter(({ topic }) => !covers(topic, path)).map(spelledAs),
  )
}

/** Why a search or a briefing may lack what the caller is after. It may be under a path, in one room, or both. */
export function scopeHint(call: Call, path?: string, named?: Room): string | undefined {
  const rooms = named ? [named] : knownRooms(call)
  const within = rooms.filter(({ charter }) => spansWithin(charter, path).length > 0)
  if (within.length > 0 || path === undefined) return hintOf(notJoined(within.filter(room => !call.isIn(room))))
  const near = nearest(call, path, rooms)
  return hintOf(
    ...near.map(spelledAs),
    notJoined([...new Set(near.flatMap(({ room }) => (call.isIn(room) ? [] : room)))]),
  )
}

/** For a search. An agent that has found something in its own room is not sent to its person's others. */
export function searchHint(call: Call, view: View, found: boolean): string | undefined {
  const open = view.rooms.filter(({ charter }) => !charter.private && !isClosed(charter))
  const hiding = open.flatMap(room => {
    const hidden = view.hidden(room)
    const [path] = hidden.paths()
    return path === undefined
      ? []
      : `Your private memory hides ${plural(hidden.size, 'key')} of the room ${roomLabel(room)}, for example under ${quote(path)}. ${call.say(either('Pass its id as room_id to search that room.'))}`
  })
  const paths = new Set(open.length > 1 ? open.flatMap(room => view.spans(room).map(({ path }) => path)) : [])
  const mixed = [...paths].map(path => severalRooms(call, path, roomsMeant(call, path)))
  return hintOf(
    (!found || open.length === 0) && scopeHint(call, view.within, view.named),
    ...hiding.slice(0, MOST_NAMED),
    mixed.find(Boolean),
  )
}

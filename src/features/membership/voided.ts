import type { Seat } from '../../authority/seat.ts'
import { bytesAsText, type DeviceId, type EntryId } from '../../base/ids.ts'
import { storedJson } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { tell } from '../../host/notices.ts'
import { oneLine, plural, shortId } from '../../host/text.ts'
import { type Entry, type Ref, readBody } from '../../log/entry.ts'
import type { Strand } from '../../log/strands.ts'
import { authors } from '../../room/author.ts'
import { purgeKind } from '../../room/core-kinds.ts'
import type { Room } from '../../room/room.ts'
import {
  type Copy,
  copyInto,
  headIn,
  type KeyCopies,
  type MemoryBody,
  memoryKind,
  sourceName,
} from '../memory/index.ts'
import { editKind, readableEdit } from '../notes/index.ts'
import { type Address, addressOf, isSharedWith, isSubject, subjectOf } from '../paths/index.ts'

/** Within the limit on a value, even where each character takes four bytes. */
const PART_CHARS = 16_000
const MOST_NAMED = 20
const ENTRIES_AT_ONCE = 256

export const WHY_CUT = 'your right to write had ended before whoever ended it saw them'

/** The last entry of the strand that the device is known to have received. */
const lastSentTo = ({ sightings }: Host, room: Room, strand: Strand, device: DeviceId): number =>
  sightings.of(room, device)?.held.find(([index]) => index === strand.index)?.[1] ?? 0

/** The same for any other device. */
function lastSent(host: Host, room: Room, strand: Strand): number {
  const devices = new Set(authors.rows(room.state).map(({ device }) => device))
  return Math.max(0, ...Array.from(devices, device => lastSentTo(host, room, strand, device)))
}

/**
 * The devices whose cut ends at an entry that a copy of this home wrote. A device that is out will never be sent that
 * entry, and so cannot tell which of its own precede it.
 */
async function unseenCutters({ identity }: Host, room: Room, seats: readonly Seat[]): Promise<DeviceId[]> {
  const { authority, charter } = room
  const own = identity.device.id
  const cuts = [...seats.flatMap(seat => authority.endings(seat)), ...charter.deviceCuts, ...charter.closes]
  const cutters: DeviceId[] = []
  for (const { entry, body } of room.me ? [] : cuts)
    for (const tip of body.cut) if (tip.log === own && !(await room.holds(tip))) cutters.push(entry.subject as DeviceId)
  return cutters
}

/** The highest `seq` of this device's that the removals of its person leave standing, going by the authority log alone. */
export function lastBeforeRemovals(
  { identity: { person, device } }: Host,
  { authority }: Room,
  basis: EntryId,
): number {
  if (authority.disowned({ person, basis })) return 0
  const removals = authority.endings({ person, basis }).filter(({ body }) => body.role === null)
  const lastIn = (cut: readonly Ref[]): number =>
    Math.max(0, ...cut.flatMap(({ log, seq }) => (log === device.id ? seq : [])))
  return Math.min(...removals.map(({ body }) => lastIn(body.cut)))
}

const ownSeats = ({ identity }: Host, { roster }: Room): Seat[] =>
  roster.seats.filter(seat => seat.device === identity.device.id)

/**
 * This device's entries that lie beyond a cut, oldest first. Where that cannot be told, they are all that it has not
 * sent to whoever cut it. A push to the mailbox does not show that they took it.
 */
async function* beyondCuts(host: Host, room: Room, unheard?: Seat): AsyncGenerator<Entry> {
  const { ledger } = room
  const seats = ownSeats(host, room)
  const cutters = await unseenCutters(host, room, seats)
  for (const strand of room.strands.of(host.identity.device.id)) {
    const most = Math.min(...cutters.map(cutter => lastSentTo(host, room, strand, cutter)))
    const limit = (seat: Seat): number => (seat === unheard ? 0 : Math.min(most, ledger.cuts.limit(seat, strand.index)))
    for await (const entry of room.entriesOf(strand, Math.min(...seats.map(limit)))) {
      const seat = ledger.seatAt({ strand: strand.index, seq: entry.seq })
      if (seat && entry.seq > limit(seat)) yield entry
    }
  }
}

/** This device's entries that no other is known to have received. Whoever deleted the room meant hers to go with it. */
async function* unsent(host: Host, room: Room): AsyncGenerator<Entry> {
  const own = host.identity.device.id
  if (room.charter.deleted?.subject === own) return
  for (const strand of room.strands.of(own)) {
    const sent = lastSent(host, room, strand)
    // Her memory is kept whether or not it was sent.
    for await (const entry of room.entriesOf(strand, sent)) if (entry.kind !== memoryKind.name) yield entry
  }
}

/** One value, or for a body too large for that, its JSON in parts. */
function valuesOf(body: unknown): string[] {
  const json = JSON.stringify(body, bytesAsText)
  if (storedJson.safeParse(json).success) return [json]
  return Array.from({ length: Math.ceil(json.length / PART_CHARS) }, (_, part) =>
    JSON.stringify(json.slice(part * PART_CHARS, (part + 1) * PART_CHARS)),
  )
}

export const hasVoided = async (host: Host, room: Room): Promise<boolean> =>
  !room.charter.deleted && !(await beyondCuts(host, room).next()).done

export const apartPath = (room: Room): string => `voided/${shortId(room.id)}`

/** Where a voided entry, or one part of a large one, is kept under `apartPath`. */
export const placeApart = (room: Room, { kind, id }: Entry, part = 0): Address => ({
  path: apartPath(room),
  key: `${kind}-${shortId(id)}${part > 0 ? `-${part + 1}` : ''}`,
})

/** Where an entry's content is kept. What only said something about its author, such as an address, is not. */
function copiesToKeep(host: Host, room: Room, entry: Entry): [Address, MemoryBody][] {
  const kind = host.features.flatMap(({ kinds = [] }) => kinds).find(({ name }) => name === entry.kind)
  const body = kind && !kind.viewers && entry.agent !== '' ? readBody<unknown>(entry, kind.body) : undefined
  if (body === undefined) return []
  if (kind !== memoryKind) {
    return valuesOf(kind === editKind ? readableEdit(entry) : body).map((value, part) => [
      placeApart(room, entry, part),
      { value },
    ])
  }
  if (!isSubject(entry.subject)) return []
  const address = addressOf(entry.subject)
  // For someone who is still a member, the room's next value of the key will hide the private one.
  const hidden = isSharedWith(host, room, address.path) && (body as MemoryBody).value !== null
  return [...(hidden ? [placeApart(room, entry)] : []), address].map(place => [place, body as MemoryBody])
}

/**
 * Keeps this device's voided writes in private memory, and tells the agents that made them. All that was written under
 * the `unheard` seat counts as voided, and so does all that was unsent when the room was deleted.
 */
export async function keepVoided(host: Host, room: Room, since: number, unheard?: Seat): Promise<void> {
  if (room.charter.deleted)
    return keepEntries(host, room, unsent(host, room), since, {
      why: 'it was deleted before any member was known to have them',
    })
  const isSure = (await unseenCutters(host, room, ownSeats(host, room))).length === 0
  const why = isSure
    ? WHY_CUT
    : 'a copy of this machine also wrote there, so it cannot tell what whoever ended your right to write had seen'
  return keepEntries(host, room, beyondCuts(host, room, unheard), since, { why, isSure })
}

async function standsAfterClose(room: Room, entry: Entry): Promise<boolean> {
  const seat = await room.seatOf(entry)
  const within = (strand: Strand): boolean =>
    !!seat && entry.seq <= room.ledger.cuts.limit(seat, strand.index, { afterClose: true })
  return room.strands.of(entry.log).every(within)
}

/** Its author has been told that the words are gone. */
function tellOfVoidPurge(host: Host, room: Room, purge: Entry): void {
  const text = `A purge of yours may not count in the room "${oneLine(room.charter.name)}", so members may still have what it erased. Purge that again, or ask the room's owner to.`
  tell(host, room, purge.id, { about: 'purge_voided', text })
}

export async function keepEntries(
  host: Host,
  room: Room,
  entries: AsyncIterable<Entry>,
  since: number,
  { why, isSure = true }: { why: string; isSure?: boolean },
): Promise<void> {
  const keys = new Map<string, KeyCopies>()
  const copyGathered = (): Promise<void> => copyInto(host.env.clock, host.privateRoom, keys.values(), since)
  let gathered = 0
  let purge: Entry | undefined
  const byAgent = new Map<string, { last: Entry; count: number; places: Address[] }>()
  for await (const entry of entries) {
    if (++gathered % ENTRIES_AT_ONCE === 0) await copyGathered().then(() => keys.clear())
    const { agent, at } = entry
    if (entry.kind === purgeKind.name) purge = entry
    const toKeep = copiesToKeep(host, room, entry)
    for (const [address, body] of toKeep) {
      const copy: Copy = {
        agent,
        body: {
          ...body,
          origin: body.origin ?? { name: agent, at, from: sourceName(room) },
          source: { room: room.id, voided: true, over: headIn(room, subjectOf(address)) },
        },
      }
      const known = keys.get(subjectOf(address)) ?? { address, copies: [] }
      keys.set(subjectOf(address), known)
      known.copies.push(copy)
    }
    if (!toKeep[0]) continue
    const { count = 0, places = [] } = byAgent.get(agent) ?? {}
    byAgent.set(agent, { last: entry, count: count + 1, places: [...places, toKeep[0][0]].slice(-MOST_NAMED) })
  }
  if (keys.size > 0) await copyGathered()
  // A purge counts after a close, and a deleted room has nothing left to erase.
  if (purge && !room.charter.deleted && !(isSure && (await standsAfterClose(room, purge))))
    tellOfVoidPurge(host, room, purge)
  for (const [agent, { last, count, places }] of byAgent) {
    const data = {
      about: 'voided',
      text: `The room "${oneLine(room.charter.name)}" ${isSure ? 'does' : 'may'} not count ${plural(count, 'write')} of yours: ${why}. They are kept in your private memory: a memory under its own key, and anything else under ${apartPath(room)}. Of a file, only the name is kept.`,
      kept: places.map(({ path, key }) => ({ entity_path: path, key })),
    }
    host.inbox.deliver(agent, { id: `voided:${last.id}`, kind: 'notice', room: room.id, data })
  }
}

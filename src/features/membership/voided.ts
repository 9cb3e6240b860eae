import type { Seat } from '../../authority/seat.ts'
import { bytesAsText, type DeviceId } from '../../base/ids.ts'
import { storedJson } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { oneLine, plural, shortId } from '../../host/text.ts'
import { type Entry, readBody } from '../../log/entry.ts'
import type { Strand } from '../../log/strands.ts'
import { authors } from '../../room/author.ts'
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

/** The last entry of the strand that the device is known to have received. */
const lastSentTo = ({ sightings }: Host, room: Room, strand: Strand, device: DeviceId): number =>
  sightings.of(room, device)?.held.find(([index]) => index === strand.index)?.[1] ?? 0

/** The same for any other device. */
function lastSent(host: Host, room: Room, strand: Strand): number {
  const devices = new Set(authors.rows(room.state).map(({ device }) => device))
  return Math.max(0, ...Array.from(devices, device => lastSentTo(host, room, strand, device)))
}

/** The same for every device that has cut this one, or for the mailbox, which they read before they cut. */
function lastBeforeCuts(host: Host, room: Room, strand: Strand, seats: readonly Seat[]): number {
  const { authority, roster, charter } = room
  const acts = [...seats.flatMap(seat => authority.endings(seat)), ...charter.closes]
  const cuts = [...acts.map(({ entry }) => entry), roster.cutOf(host.identity.device.id) ?? []].flat()
  const sent = Math.min(...cuts.map(({ subject }) => lastSentTo(host, room, strand, subject as DeviceId)))
  const pushed = (host.delivery.mailboxOf(room)?.heard ?? []).filter(one => one.strand === strand.index)
  return Math.max(sent, ...pushed.map(({ to }) => to))
}

/** A cut may end at an entry that a copy of this home wrote. A device that is out will never be sent that one. */
async function isCutUnseen(room: Room, seats: readonly Seat[]): Promise<boolean> {
  const tips = room.me ? [] : seats.flatMap(seat => room.authority.cutsOn(seat, seat.device).flat())
  return (await Promise.all(tips.map(tip => room.holds(tip)))).includes(false)
}

/** This device's entries that lie beyond a cut, oldest first. Where that cannot be told, they are the unsent ones. */
async function* beyondCuts(host: Host, room: Room, unheard?: Seat): AsyncGenerator<Entry> {
  const { ledger, roster } = room
  const device = host.identity.device.id
  const seats = roster.seats.filter(seat => seat.device === device)
  const isUnseen = await isCutUnseen(room, seats)
  for (const strand of room.strands.of(device)) {
    const most = isUnseen ? lastBeforeCuts(host, room, strand, seats) : Infinity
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
export function keepVoided(host: Host, room: Room, since: number, unheard?: Seat): Promise<void> {
  const [entries, why] = room.charter.deleted
    ? [unsent(host, room), 'it was deleted before any member was known to have them']
    : [beyondCuts(host, room, unheard), 'your right to write had ended before whoever ended it saw them']
  return keepEntries(host, room, entries, since, why)
}

export async function keepEntries(
  host: Host,
  room: Room,
  entries: AsyncIterable<Entry>,
  since: number,
  why: string,
): Promise<void> {
  const keys = new Map<string, KeyCopies>()
  const copyGathered = (): Promise<void> => copyInto(host.env.clock, host.privateRoom, keys.values(), since)
  let gathered = 0
  const byAgent = new Map<string, { last: Entry; count: number; places: Address[] }>()
  for await (const entry of entries) {
    if (++gathered % ENTRIES_AT_ONCE === 0) await copyGathered().then(() => keys.clear())
    const { agent, at } = entry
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
  for (const [agent, { last, count, places }] of byAgent) {
    const data = {
      about: 'voided',
      text: `The room "${oneLine(room.charter.name)}" does not count ${plural(count, 'write')} of yours: ${why}. They are kept in your private memory: a memory under its own key, and anything else under ${apartPath(room)}. Of a file, only the name is kept.`,
      kept: places.map(({ path, key }) => ({ entity_path: path, key })),
    }
    host.inbox.deliver(agent, { id: `voided:${last.id}`, kind: 'notice', room: room.id, data })
  }
}

import { z } from 'zod'
import { type Contact, MAX_URL_LENGTH } from '../../authority/link-text.ts'
import { isoTime } from '../../base/clock.ts'
import { orUndefined } from '../../base/errors.ts'
import { anyBytes, type DeviceId, type EntryId, hexId, type PersonId, type RoomId } from '../../base/ids.ts'
import { either, forAgent, type Words, words } from '../../base/wording.ts'
import type { Host } from '../../host/host.ts'
import { memberRoom, roomInUse } from '../../host/moves.ts'
import { personLabel } from '../../host/names.ts'
import { tell } from '../../host/notices.ts'
import { oneLine, sentences, shortId } from '../../host/text.ts'
import { parseEntry } from '../../log/entry.ts'
import { addressesOf, MAX_ADDRESSES } from '../../net/address-book.ts'
import { MAX_RELAYS } from '../../net/relay-address.ts'
import { recordEvent } from '../../room/feed.ts'
import { byKind, defineKind } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { Table } from '../../state/table.ts'
import { Records } from '../../store/records.ts'
import { allowedRoute, saveRoute } from '../mailbox/index.ts'
import { bindingName, isBound, topicsOf } from '../paths/index.ts'

const address = z.string().max(1024)

/** It holds no secret. Only a grant in the successor lets anyone in. */
const offerBody = z.object({
  /** The header of the successor's first entry. Its hash is the room's id, and it shows who owns the room. */
  founding: anyBytes,
  /** The successor's last act, which comes after every grant. */
  entry: hexId<EntryId>(),
  members: z.array(hexId<PersonId>()),
  /** The founder's own, because a closed room takes no new ones. */
  addresses: z.array(address).max(MAX_ADDRESSES),
  relays: z.array(address).max(MAX_RELAYS),
  mailbox: z.object({ url: z.string().max(MAX_URL_LENGTH), knock: hexId() }).optional(),
})

interface OfferRow extends Omit<z.infer<typeof offerBody>, 'founding'> {
  id: EntryId
  founder: PersonId
  device: DeviceId
  at: number
}

/** By the successor's id. */
export const offerRows = new Table<OfferRow>('successors')

/** Its author has founded a successor to this room. */
export const offerKind = defineKind({
  name: 'successor',
  subject: byKind,
  body: offerBody,
  afterClose: true,
  // A daemon that passes it on unread must still get the same digest.
  quiet: true,
  file(state, filed) {
    const { entry, author } = filed
    const { founding: header, ...body } = filed.body
    const founding = orUndefined(() => parseEntry(header, null))
    if (founding?.kind !== 'auth.room' || founding.room !== null || founding.log !== author.person) return
    if ((founding.id as string) === entry.room) return
    recordEvent(state, filed, 'room_succeeded', { successor: founding.id })
    const known = offerRows.get(state, founding.id)
    if (known && known.id < entry.id) return
    offerRows.set(state, founding.id, {
      ...body,
      id: entry.id,
      founder: author.person,
      device: author.device,
      at: entry.at,
    })
  },
})

export const personOutput = z.object({ member_id: z.string(), name: z.string() })
export type ShownPerson = z.infer<typeof personOutput>

export const showPerson = (room: Room, person: PersonId): ShownPerson => ({
  member_id: person,
  name: personLabel(room, person),
})

export const namesOf = (people: readonly ShownPerson[]): string =>
  people.map(({ name }) => oneLine(name, 100)).join(', ') || 'nobody'

/** No bot is among them. Its key is for one room, and someone who is left out may have seen it. */
export const stayingMembers = ({ roster, authority }: Room): PersonId[] =>
  [...roster.members.values()].flatMap(({ person, left }) => (left || authority.isBot(person) ? [] : person))

/** The old room's topics that the person shares with it, by `bindingName`. */
export const boundTopics = (host: Host, room: Room): string[] =>
  topicsOf(room.charter).flatMap(topic => (isBound(host, room, topic) ? bindingName(topic) : []))

/** An offer, with all that following it needs of the old room. */
export interface Offer extends OfferRow {
  successor: RoomId
  from: RoomId
  title: string
  founderName: string
  leftOut: ShownPerson[]
  contacts: Contact[]
  topics: string[]
}

/** By the successor's id. They outlast the old room, which whoever has stolen its key can delete. */
export const keptOffers = ({ store }: Host): Records<Offer> => new Records(store, 'successors/')

/** Who is left out is worked out here, and is not the founder's word. */
function readOffer(host: Host, room: Room, successor: RoomId, row: OfferRow): Offer {
  const named = new Set([row.founder, ...row.members])
  const others = [...named]
    .flatMap(person => [...(room.roster.members.get(person)?.devices.keys() ?? [])])
    .filter(device => device !== row.device && device !== host.identity.device.id)
  return {
    ...row,
    successor,
    from: room.id,
    title: room.charter.name,
    founderName: personLabel(room, row.founder),
    leftOut: stayingMembers(room).flatMap(person => (named.has(person) ? [] : showPerson(room, person))),
    contacts: [
      { device: row.device, addresses: [...new Set([...row.addresses, ...addressesOf(room, row.device)])] },
      ...others.map(device => ({ device, addresses: addressesOf(room, device) })),
    ],
    topics: boundTopics(host, room),
  }
}

/** As of now, while the old room is here. */
export function offerOf(host: Host, successor: RoomId): Offer | undefined {
  const kept = keptOffers(host).get(successor)
  const old = kept && memberRoom(host, kept.from)
  return old ? readOffer(host, old, successor, kept) : kept
}

/** Its founder could not make it now. That is what a thief of the owner's key would arrange, and so would an honest owner. */
export function isDisowned(host: Host, { from, founder }: Offer): boolean {
  const old = memberRoom(host, from)
  return old !== undefined && (old.roster.members.get(founder)?.role ?? 'viewer') === 'viewer'
}

const includes = ({ founder, members }: Offer, person: PersonId): boolean =>
  person === founder || members.includes(person)

export const offerFacts = (host: Host, offer: Offer): string =>
  sentences(
    `${oneLine(offer.founderName, 100)} (${shortId(offer.founder)}) has founded a successor to the room "${oneLine(offer.title)}", and owns it.`,
    `Left out: ${namesOf(offer.leftOut)}.`,
    isDisowned(host, offer) && 'Its founder has since lost the right to write in the old room.',
  )

function offerText(host: Host, offer: Offer): Words {
  const { successor } = offer
  const next = includes(offer, host.identity.person)
    ? words`Nothing has moved. ${either(`To follow, the person runs "roomd join ${successor}". An agent asks its person first.`, 'You choose whether to follow, under Manage.')}`
    : 'You are not in it. The old room is unchanged, but those who follow will write in the new one.'
  const isFollowed = roomInUse(host, offer.from) === successor
  const followed = either(`You have followed it to room ${successor}.`, 'You have followed it.')
  return words`${offerFacts(host, offer)} ${isFollowed ? followed : next}`
}

export const offerOutput = z.object({
  successor: z.string().optional().describe('Absent if you are left out.'),
  founder: personOutput,
  founded_at: z.string(),
  left_out: z.array(personOutput),
  text: z.string(),
})

export type ShownOffer = z.infer<typeof offerOutput>

export const showOffer = (host: Host, offer: Offer, say: (said: Words) => string = forAgent): ShownOffer => ({
  ...(includes(offer, host.identity.person) && { successor: offer.successor }),
  founder: { member_id: offer.founder, name: offer.founderName },
  founded_at: isoTime(offer.at),
  left_out: offer.leftOut,
  text: say(offerText(host, offer)),
})

export const offersIn = (host: Host, room: Room): Offer[] =>
  Array.from(offerRows.entries(room.state), ([successor, row]) => readOffer(host, room, successor as RoomId, row))
    .filter(({ successor }) => !host.rooms.get(successor)?.authority.charter?.deleted)
    .filter(({ founder }) => !room.authority.isBot(founder))
    .sort((a, b) => a.at - b.at)

/** The person allowed that remote for the old room. Any other needs their leave afresh. */
export async function keepRoute(host: Host, from: RoomId, to: RoomId, url: string | undefined): Promise<void> {
  const route = url === undefined ? undefined : allowedRoute(host, from, url)
  if (url !== undefined && route) await saveRoute(host, to, url, route)
}

/** It goes by the table, so an offer that came before this daemon was upgraded is told too. */
export async function announceOffers(host: Host, room: Room): Promise<void> {
  for (const offer of offersIn(host, room)) {
    if (keptOffers(host).get(offer.successor)) continue
    // The person may follow on another of their machines, and this one then joins by itself.
    await keepRoute(host, room.id, offer.successor, offer.mailbox?.url)
    // Both go in one write, so whoever has read the notice can follow it.
    const kept = keptOffers(host).set(offer.successor, offer)
    if (offer.founder !== host.identity.person)
      tell(host, room, offer.successor, { about: 'successor', ...showOffer(host, offer), text: offerText(host, offer) })
    await kept
  }
}

import { isClosed, type Link, linkStatus } from '../../authority/charter.ts'
import { openLinkKey } from '../../authority/seat.ts'
import { DAY } from '../../base/clock.ts'
import { type DeviceId, fromHex, type RoomId } from '../../base/ids.ts'
import { sharedSecret } from '../../identity/boxes.ts'
import { hashText, type SigningKey } from '../../identity/crypto.ts'
import type { Room } from '../../room/room.ts'
import type { Listing } from '../../room/rooms.ts'
import { memberContacts } from '../address-book.ts'

// A meeting is a secret under which a device waits on the DHT. Only those who know it can find that device, or call it.
// None is common to a room's members, so none must change when one of them is removed.

/** Long enough for every member to hear of the close. */
const STAY_AFTER_CLOSE = 30 * DAY
const MAX_FORMER_DEVICES = 16

export function usesDht({ authority: { charter } }: Room, { stage, ticket }: Listing, now: number): boolean {
  if (stage === 'joining') return ticket?.dht === true
  if (stage === 'ended' || !charter?.dht) return false
  return !isClosed(charter) || charter.closes.some(({ entry }) => now - entry.at < STAY_AFTER_CLOSE)
}

/** Where `waiter`, which is one of the two devices, waits for the other. Undefined if `other` is no usable key. */
export function pairMeeting(own: SigningKey<DeviceId>, other: DeviceId, waiter: DeviceId): Buffer | undefined {
  const shared = sharedSecret(own.seed(), other)
  return shared && hashText(`roomd/1/dht/pair\0${waiter}`, shared)
}

const linkMeeting = (room: RoomId, key: string): Buffer => hashText(`roomd/1/dht/link\0${key}`, fromHex(room))
const idMeeting = (room: RoomId): Buffer => linkMeeting(room, openLinkKey(room).id)

const liveLinks = ({ charter }: Room, now: number): Link[] =>
  isClosed(charter) ? [] : [...charter.links.values()].filter(link => linkStatus(link, now) === 'live')

/**
 * Whom this device waits for in a room that it holds. A removal ends every unlimited link, so a removed member knows
 * none of a plain member's meetings. Those who can admit must also be found by people whom the room does not know.
 */
export function waitedFor(room: Room, own: DeviceId, now: number): { meetings: Buffer[]; devices: DeviceId[] } {
  const { charter, roster, signsActs } = room
  // Anyone may read a repository's file, and must not learn addresses by it. They ask through the mailbox.
  const byId = signsActs && !(charter.repository !== undefined && charter.mailbox)
  const links = liveLinks(room, now).filter(({ uses }) => uses === null || signsActs)
  const members = memberContacts(room).map(({ device }) => device)
  // They could call by the id anyway. This way their daemons hear that they are out.
  const former = byId ? roster.seats.map(({ device }) => device).filter(device => !members.includes(device)) : []
  return {
    meetings: [...links.map(({ key }) => linkMeeting(room.id, key)), ...(byId ? [idMeeting(room.id)] : [])],
    devices: [...members, ...former.slice(-MAX_FORMER_DEVICES)].filter(device => device !== own),
  }
}

/** Where to look for members that may not know of this device yet, the likeliest first. */
export function doorsOf(room: Room, { stage, ticket }: Listing, now: number): Buffer[] {
  const key = ticket?.link?.key
  // Someone whose link has ended is told so by those who wait under the id.
  if (stage === 'joining')
    return [...new Set([key ?? [], openLinkKey(room.id).id].flat())].map(each => linkMeeting(room.id, each))
  return liveLinks(room, now)
    .filter(({ uses }) => uses === null)
    .slice(0, 1)
    .map(link => linkMeeting(room.id, link.key))
}

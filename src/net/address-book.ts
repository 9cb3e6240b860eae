import { z } from 'zod'
import type { Contact } from '../authority/link-text.ts'
import type { DeviceId } from '../base/ids.ts'
import { isLater, type Stamp, stampOf } from '../log/stamp.ts'
import { byDevice, defineKind } from '../room/kind.ts'
import type { Room } from '../room/room.ts'
import type { Listing } from '../room/rooms.ts'
import { Table } from '../state/table.ts'

export const MAX_ADDRESSES = 16

const addressRows = new Table<Stamp & { addresses: string[] }>('addresses')

/** Where its author's device may be dialled. It replaces the device's earlier one. */
export const addressesKind = defineKind({
  name: 'addresses',
  subject: byDevice,
  body: z.object({ addresses: z.array(z.string().max(1024)).max(MAX_ADDRESSES) }),
  viewers: true,
  file(state, { entry, body }) {
    if (isLater(entry, addressRows.get(state, entry.log)))
      addressRows.set(state, entry.log, { ...stampOf(entry), ...body })
  },
})

export const addressesOf = (room: Room, device: DeviceId): string[] =>
  addressRows.get(room.state, device)?.addresses ?? []

/** Every device in service of every member, with the addresses that it last gave. */
export const memberContacts = (room: Room): Contact[] =>
  [...room.roster.members.values()]
    .filter(({ left }) => !left)
    .flatMap(({ devices }) => Array.from(devices.keys(), device => ({ device, addresses: addressesOf(room, device) })))

/**
 * For a private room: its person's devices whose addresses only their shared rooms give. A home that was put back to before a device
 * was linked would otherwise never look for it.
 */
export function unmetDevices(own: Room, all: readonly Room[]): Contact[] {
  const { charter } = own.authority
  if (!charter?.private) return []
  return all.flatMap(room =>
    [...(room.roster.members.get(charter.owner)?.devices.keys() ?? [])]
      .filter(device => addressesOf(own, device).length === 0 && own.roster.inService(charter.owner, device))
      .map(device => ({ device, addresses: addressesOf(room, device) })),
  )
}

/** Whom a room may dial, and where: only what the room, its link or a search names. */
export function wantedContacts(
  room: Room,
  { stage, ticket }: Listing,
  found: readonly Contact[],
  unmet: readonly Contact[],
): Map<DeviceId, string[]> {
  const wanted = new Map<DeviceId, string[]>()
  const add = ({ device, addresses }: Contact): void => {
    if (addresses.length > 0) wanted.set(device, [...new Set([...addresses, ...(wanted.get(device) ?? [])])])
  }
  // What is left of a deleted room calls only on those whom its ticket names, who have yet to hear of it.
  const members = stage === 'ended' ? [] : [...memberContacts(room), ...unmet]
  const known = new Set(members.map(({ device }) => device))
  members.forEach(add)
  // The link's addresses serve until the room itself has some for that device, or shows that it is no member's.
  for (const contact of ticket?.contacts ?? []) {
    const seat = room.roster.seatOf(contact.device)
    const gone = stage === 'member' && seat && !room.roster.members.get(seat.person)?.devices.has(contact.device)
    if (gone) continue
    known.add(contact.device)
    if (stage === 'joining' || !wanted.has(contact.device)) add(contact)
  }
  // A member does not call on strangers, who would learn its name. A joiner knows nobody, so it must.
  for (const contact of found) {
    if (stage === 'joining' || known.has(contact.device)) add(contact)
  }
  return wanted
}

import { administers } from '../authority/acts.ts'
import { isClosed } from '../authority/charter.ts'
import { RoomdError } from '../base/errors.ts'
import type { PersonId } from '../base/ids.ts'
import { either, type Words, words } from '../base/wording.ts'
import { roomClosed } from '../room/errors.ts'
import type { Room } from '../room/room.ts'
import type { Call } from './call.ts'
import { oneLine, shortId } from './text.ts'

function lacksKey({ charter, roster }: Room, otherwise = ''): RoomdError {
  const signer = charter.offices.ownersActs.at(-1)?.entry.subject
  const seat = roster.seats.findLast(({ device }) => device === signer)
  return new RoomdError(
    'owner_only',
    words`This device does not hold the owner's key. ${either('Run this on', 'Do this on')} "${seat?.deviceName ?? 'your first device'}", or on a device restored from its backup.${otherwise}`,
    { device_id: seat?.device },
  )
}

/** A room of the caller's, on a device that can sign its acts: with the owner's key, or as an admin. */
export function governedRoom(call: Call, name: string): Room {
  const room = call.administeredRoom(name)
  if (room.signsActs) return room
  const device = shortId(call.host.identity.device.id)
  throw lacksKey(room, ` To make this device an admin, run "roomd member role ${device} admin" there.`)
}

/** A room that the caller's person owns, on the device that holds their key. */
export function keyedRoom(call: Call, name: string): Room {
  const room = call.ownedRoom(name)
  if (room.holdsOwnersKey) return room
  throw lacksKey(room)
}

/** Throws unless the caller has a say over the person. Call it inside a write's plan too. */
export function assertOutranks(room: Room, person: PersonId): void {
  const member = room.roster.members.get(person)
  if (room.holdsOwnersKey || !administers(member?.role)) return
  if (room.me?.role === 'owner') throw lacksKey(room)
  const owner = oneLine(room.roster.names().get(room.charter.owner) ?? '')
  throw new RoomdError(
    'owner_only',
    `An admin cannot do that to the owner or to an admin. Ask the room's owner (${owner}).`,
  )
}

export function assertOpen(room: Room): void {
  if (isClosed(room.charter)) throw roomClosed()
}

export function governedOpenRoom(call: Call, name: string): Room {
  const room = governedRoom(call, name)
  assertOpen(room)
  return room
}

export const unconfirmed = (impact: Words, details: Record<string, unknown>): RoomdError =>
  new RoomdError(
    'confirmation_required',
    words`${impact} This cannot be undone${either(': confirm it to go ahead')}.`,
    details,
  )

export function assertPlaceForGuest({ charter, roster }: Room): void {
  if (!roster.full) return
  const { guests } = charter.limits
  throw new RoomdError(
    'limit_reached',
    words`This room is at its limit of guests (${String(guests)}). Remove a member, or ${either('raise limits.guests with room_manage, action "update"', 'raise the limit with "roomd room update"')}.`,
    { limit: guests },
  )
}

import type { ActBody, ActDraft, GuestRole } from '../../authority/acts.ts'
import { hasAdmins, type Link } from '../../authority/charter.ts'
import type { DeviceId, PersonId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import type { Ref } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'

type EndedLinks = ActBody<'auth.revoke'>['links']

/** A cut must fit one entry, or a member could escape removal by branching their log often enough. */
const MAX_CUT_TIPS = 4096

export const tipsOf = (room: Room, devices: readonly DeviceId[]): Ref[] =>
  room.strands
    .tips([...new Set(devices)])
    .sort((a, b) => b.seq - a.seq)
    .slice(0, MAX_CUT_TIPS)

/** This person's devices that the room has removed and they have not revoked. Private memory still goes to those. */
export const stillLinked = ({ identity, privateRoom }: Host, { charter, roster }: Room): DeviceId[] =>
  charter.deviceCuts.flatMap(({ body: { device, person = roster.seatOf(device)?.person } }) =>
    person === identity.person && privateRoom.roster.inService(person, device) ? device : [],
  )

export const unrevokedLinks = ({ charter }: Room): Link[] =>
  [...charter.links.values()].filter(({ revoked }) => !revoked)

/** Everyone known here to have come by the link. */
export const cameBy = ({ roster }: Room, link: Link): PersonId[] => [
  ...new Set([
    ...link.countersigned,
    ...roster.seats.flatMap(seat => (seat.basis === link.entry.id ? seat.person : [])),
  ]),
]

/** Someone who is being removed is kept too: their cut ends them, and what they wrote before it must stand. */
export const endLinks = (room: Room, links: readonly Link[]): EndedLinks =>
  links.map(link => ({ link: link.entry.id, keep: cameBy(room, link) }))

export const revokeLinks = (room: Room, links: readonly Link[], reason: string): ActDraft => ({
  kind: 'auth.revoke',
  body: { links: endLinks(room, links), reason },
})

/**
 * For an act that is to end every unlimited link, also one that an admin has made out of this replica's sight. It keeps
 * those whose joins are void too: that is for the act which voided them to say, and may yet be taken back.
 */
export function endingUnseenLinks(room: Room): { joined?: PersonId[] } {
  if (!hasAdmins(room.charter)) return {}
  const unlimited = [...room.charter.links.values()].filter(({ uses }) => uses === null)
  return { joined: [...new Set(unlimited.flatMap(link => [...cameBy(room, link), ...(link.revoked?.keep ?? [])]))] }
}

export const botsOf = ({ charter }: Room, maker: PersonId): PersonId[] =>
  [...charter.bots].flatMap(([bot, by]) => (by === maker ? bot : []))

/** All that this replica holds of the person's and of their bots', and nothing more. Take it inside a write's plan. */
export const tipsOfPerson = (room: Room, person: PersonId): Ref[] =>
  tipsOf(
    room,
    room.roster.seats.flatMap(seat =>
      seat.person === person || room.charter.bots.get(seat.person) === person ? seat.device : [],
    ),
  )

/** Without `links` it ends none, as for someone who has left. */
export function cutPerson(
  room: Room,
  person: PersonId,
  { role, reason, links }: { role: GuestRole | null; reason: string; links?: readonly Link[] },
): ActDraft {
  const ended = { links: endLinks(room, links ?? []), ...(links && endingUnseenLinks(room)) }
  return { kind: 'auth.cut', body: { person, role, cut: tipsOfPerson(room, person), ...ended, reason } }
}

export const cutDevice = (room: Room, person: PersonId, device: DeviceId, { endsLinks = false } = {}): ActDraft => ({
  kind: 'auth.cut_device',
  body: { device, person, cut: tipsOf(room, [device]), ...(endsLinks && endingUnseenLinks(room)) },
})

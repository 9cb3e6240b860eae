import { z } from 'zod'
import type { ActDraft } from '../../authority/acts.ts'
import { hasAdmins, type Link } from '../../authority/charter.ts'
import type { Member } from '../../authority/roster.ts'
import type { Seat } from '../../authority/seat.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { confirm, force, roomId } from '../../host/fields.ts'
import { findGuest, findMember, handle, pick } from '../../host/find.ts'
import { assertOpen, assertOutranks, governedRoom, keyedRoom } from '../../host/guards.ts'
import { defineAction } from '../../host/operation.ts'
import { oneLine, paragraphs } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { fetchBeforeCut } from '../mailbox/index.ts'
import { cutPerson, endingUnseenLinks, endLinks, tipsOfPerson } from './cuts.ts'
import { endedLinksOutput, endedLinksText, linksToEnd, replaceLinks } from './ending-links.ts'

const givenRole = z.enum(['admin', 'collaborator', 'viewer'])
type GivenRole = z.infer<typeof givenRole>

interface Change {
  drafts: ActDraft[]
  /** Those that it ends. */
  links: Link[]
}

/** Puts the room's upgrade before its first appointment. */
function appointing(room: Room, appointments: ActDraft[], confirmed?: boolean): Change {
  assertOpen(room)
  if (hasAdmins(room.charter) || appointments.length === 0) return { drafts: appointments, links: [] }
  if (!confirmed) {
    throw new RoomdError(
      'confirmation_required',
      words`An admin can invite and remove ordinary members, purge their words, and change topics and settings, until you give them another role. The first admin also upgrades the room, for good: a member whose roomd is too old to know of admins stops syncing until they upgrade roomd. They lose nothing.${either(' Confirm it to go ahead.')}`,
      { upgrades_room: true },
    )
  }
  return { drafts: [{ kind: 'auth.upgrade', body: { to: 'admins' } }, ...appointments], links: [] }
}

function changeOfMember(
  room: Room,
  { person, name, role: held }: Member,
  role: GivenRole,
  confirmed?: boolean,
): Change {
  assertOutranks(room, person)
  // An admin can still purge and remove in a closed room, so there too she can be dismissed.
  if (held !== 'admin' || role !== 'collaborator') assertOpen(room)
  if (held === role) return { drafts: [], links: [] }
  if (role === 'admin' && room.authority.isBot(person))
    throw new RoomdError('invalid_input', 'A bot cannot be an admin, since every job that has its key would be one.')
  if (role === 'admin') return appointing(room, [{ kind: 'auth.appoint', body: { person, name } }], confirmed)
  if (held === 'viewer') return { drafts: [{ kind: 'auth.grant', body: { person, name, role } }], links: [] }
  const links = linksToEnd(room, person)
  if (role === 'viewer') return { drafts: [cutPerson(room, person, { role, reason: '', links })], links }
  const body = { person, cut: tipsOfPerson(room, person), links: endLinks(room, links), ...endingUnseenLinks(room) }
  return { drafts: [{ kind: 'auth.dismiss', body }], links }
}

/** Any other role only ends the appointment, since the device stays the owner's. */
function changeOfDevices(room: Room, seats: readonly Seat[], role: GivenRole, confirmed?: boolean): Change {
  const isAdmin = ({ person, device }: Seat): boolean => room.charter.offices.mandate(person, device) !== undefined
  const appoint = ({ person, name, device }: Seat): ActDraft => ({
    kind: 'auth.appoint',
    body: { person, name, device },
  })
  const dismiss = ({ person, device }: Seat): ActDraft => ({
    kind: 'auth.dismiss',
    body: { person, device, cut: [], links: [] },
  })
  if (role !== 'admin') return { drafts: seats.filter(isAdmin).map(dismiss), links: [] }
  return appointing(room, seats.filter(seat => !isAdmin(seat)).map(appoint), confirmed)
}

/** The owner's other devices that the text names: one of them, or by the owner's own name all. Undefined for a guest. */
function ownersDevices({ host }: Call, room: Room, text: string, role: GivenRole): Seat[] | undefined {
  const seats = [...(room.roster.members.get(room.charter.owner)?.devices.values() ?? [])]
  const others = seats.filter(({ device }) => device !== host.identity.device.id)
  try {
    if (findMember(room, text).role !== 'owner') return undefined
  } catch (error) {
    const named = others.map(seat => ({ id: seat.device, name: seat.deviceName, seat }))
    if (!(error instanceof RoomdError) || error.code !== 'not_found' || named.length === 0) throw error
    return [pick(named, text, "member, or device of the owner's,").seat]
  }
  if (role !== 'admin')
    return others.some(seat => room.charter.offices.mandate(seat.person, seat.device)) ? others : undefined
  if (others.length > 0) return others
  throw new RoomdError(
    'invalid_input',
    'The owner has no other device in this room to make an admin. Link one with "roomd device link", and let it sync.',
  )
}

/** Whether giving this role could lower someone's. It is asked before the mailbox has said who the members are. */
const mayLower = ({ charter }: Room, role: GivenRole): boolean =>
  role === 'viewer' || (role === 'collaborator' && hasAdmins(charter))

export const setRole = defineAction({
  name: 'set_role',
  description: 'admin, collaborator or viewer.',
  effect: 'write',
  input: z.object({ room_id: roomId, member_id: handle, role: givenRole, confirm, force }),
  output: z.object({
    member_id: z.string(),
    name: z.string(),
    role: givenRole.nullable(),
    devices: z.array(z.string()).optional().describe("The owner's devices that it is about."),
    ...endedLinksOutput.shape,
  }),
  cli: {
    commands: ['member role'],
    summary: "Make a member an admin, a collaborator or a viewer, or the owner's other device an admin",
    args: ['member_id', 'role'],
    examples: ['member role 3fa8c1 viewer', 'member role Bob admin --confirm', 'member role travel-laptop admin'],
  },
  async run(call, { room_id, member_id, role, confirm, force }) {
    const room = role === 'admin' ? keyedRoom(call, room_id) : governedRoom(call, room_id)
    await fetchBeforeCut(call, room, force || !mayLower(room, role))
    const seats = ownersDevices(call, room, member_id, role)
    const { person, name } = seats?.[0] ?? findGuest(room, member_id)
    assertOutranks(room, person)
    const { links } = await call.decide(room, () =>
      seats
        ? changeOfDevices(room, seats, role, confirm)
        : changeOfMember(room, findGuest(room, person), role, confirm),
    )
    const ofDevices = seats && { role: role === 'admin' ? role : null, devices: seats.map(seat => seat.deviceName) }
    return { member_id: person, name, role, ...ofDevices, ...(await replaceLinks(call, room, links)) }
  },
  show(result) {
    const { name, devices = [name], role } = result
    const now = role === null ? 'no longer an admin' : `now ${role === 'admin' ? 'an' : 'a'} ${role}`
    return paragraphs(devices.map(one => `${oneLine(one)} is ${now}.`).join('\n'), endedLinksText(result))
  },
})

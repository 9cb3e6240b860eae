import { z } from 'zod'
import { guestRole } from '../../authority/acts.ts'
import { type Link, linkStatus } from '../../authority/charter.ts'
import { openLinkKey } from '../../authority/seat.ts'
import { isoTime } from '../../base/clock.ts'
import { force, line, roomId } from '../../host/fields.ts'
import { handle, pick } from '../../host/find.ts'
import { governedRoom } from '../../host/guards.ts'
import { defineAction, defineLocal } from '../../host/operation.ts'
import { localTime, plural, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { fetchBeforeCut } from '../mailbox/index.ts'
import { cameBy, revokeLinks } from './cuts.ts'
import { expiresInDays, linkIdOf, linkOutput, linkText, offerLink } from './links.ts'
import { refusals } from './requests.ts'

export const listedLink = z.object({
  link_id: z.string(),
  /** An invitation is `pending`, and then `accepted` or `declined`, where another link is `live` and then `spent`. */
  status: z.enum(['live', 'spent', 'pending', 'accepted', 'declined', 'expired', 'revoked']),
  role: guestRole,
  expires_at: z.string().nullable(),
  max_uses: z.number().nullable(),
  uses: z.number(),
  invitee: z.string().optional(),
  /** The room's id is enough to use it. */
  open: z.boolean().optional(),
})
type ListedLink = z.infer<typeof listedLink>

function statusOf(room: Room, link: Link, now: number): ListedLink['status'] {
  const status = linkStatus(link, now)
  if (link.invitee === undefined) return status
  if (status === 'spent') return 'accepted'
  if (refusals(room).some(({ key }) => key === link.key)) return 'declined'
  return status === 'live' ? 'pending' : status
}

const showLink = (room: Room, link: Link, now: number): ListedLink => ({
  link_id: linkIdOf(link.entry.id),
  status: statusOf(room, link, now),
  role: link.role,
  expires_at: link.expires === null ? null : isoTime(link.expires),
  max_uses: link.uses,
  uses: cameBy(room, link).length,
  ...(link.invitee !== undefined && { invitee: link.invitee }),
  ...(link.expires === null && link.key === openLinkKey(room.id).id && { open: true }),
})

/** Those that can be used, and every invitation with its answer. */
export const linksOfNote = (room: Room, now: number): ListedLink[] =>
  [...room.charter.links.values()]
    .filter(link => link.invitee !== undefined || linkStatus(link, now) === 'live')
    .map(link => showLink(room, link, now))

export const invite = defineAction({
  name: 'invite',
  description: 'a single-use link for one person.',
  effect: 'write',
  input: z.object({ room_id: roomId, name: line(128), role: guestRole.optional(), expires_in_days: expiresInDays }),
  output: linkOutput,
  cli: {
    commands: ['member invite'],
    summary: 'Make a single-use link for one person, who may accept or decline',
    args: ['name'],
    examples: ['member invite "The auditor" --role viewer'],
  },
  run: (call, { room_id, name: invitee, role, expires_in_days: days }) =>
    offerLink(call, room_id, { role, days, uses: 1, invitee }),
  show: linkText,
})

export const revokeLink = defineAction({
  name: 'revoke_link',
  description: 'those already in stay.',
  effect: 'write',
  input: z.object({ room_id: roomId, link_id: handle, force }),
  output: z.object({ link_id: z.string(), kept: z.number() }),
  cli: {
    commands: ['link revoke'],
    summary: 'Revoke a link or an invitation; those already in stay',
    args: ['link_id'],
    examples: ['link revoke 7c41d2'],
  },
  async run(call, { room_id, link_id, force }) {
    const room = governedRoom(call, room_id)
    await fetchBeforeCut(call, room, force)
    const named = Array.from(room.charter.links, ([id, link]) => ({ id, name: link.invitee ?? '', link }))
    const { id, link } = pick(named, link_id, 'link')
    // A second revocation would keep the joins that the first did not.
    await call.enact(room, () => (room.charter.links.get(id)?.revoked ? [] : revokeLinks(room, [link], '')))
    return { link_id: linkIdOf(id), kept: cameBy(room, link).filter(person => room.roster.members.has(person)).length }
  },
  show: ({ link_id, kept }) => `Revoked link ${link_id}. ${plural(kept, 'member')} came by it and will stay.`,
})

export const linkList = defineLocal({
  name: 'link_list',
  description: 'Every link and invitation that a room has had.',
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({ links: z.array(listedLink) }),
  cli: { commands: ['link list'], summary: "List a room's links and invitations", examples: ['link list'] },
  run(call, { room_id }) {
    const room = call.room(room_id)
    return { links: Array.from(room.charter.links.values(), link => showLink(room, link, call.host.env.clock.now())) }
  },
  show: ({ links }) =>
    table(
      ['link', 'status', 'role', 'expires', 'uses', 'for'],
      links.map(({ link_id, status, role, expires_at, uses, max_uses, invitee, open }) => [
        link_id,
        status,
        role,
        expires_at ? localTime(expires_at) : 'never',
        max_uses === null ? uses : `${uses} of ${max_uses}`,
        open ? 'anyone with the room id' : invitee,
      ]),
      'This room has no links. Run "roomd link create".',
    ),
})

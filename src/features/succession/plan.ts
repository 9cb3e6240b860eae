import { z } from 'zod'
import type { ActDraft, Role } from '../../authority/acts.ts'
import type { Member } from '../../authority/roster.ts'
import { RoomdError } from '../../base/errors.ts'
import type { DeviceId, PersonId } from '../../base/ids.ts'
import { blobsOf } from '../../blobs/index.ts'
import { namedMembers, pick } from '../../host/find.ts'
import type { Host } from '../../host/host.ts'
import { participantOf } from '../../host/participants.ts'
import { lines, oneLine, plural } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { currentDocuments } from '../documents/index.ts'
import { shownUrl } from '../mailbox/index.ts'
import { countShared } from '../memory/index.ts'
import { notesIn } from '../notes/index.ts'
import { topicBody, topicsOf } from '../paths/index.ts'
import { allTasks, hasEnded, statusOf } from '../tasks/index.ts'
import { namesOf, personOutput, showPerson, stayingMembers } from './offers.ts'

export function findLeftOut({ identity }: Host, room: Room, typed: readonly string[]): PersonId[] {
  const found = typed.map(text => pick(namedMembers(room), participantOf(room, text)?.person ?? text, 'member').person)
  if (found.includes(identity.person))
    throw new RoomdError('invalid_input', 'You would own the successor, so you cannot leave yourself out.')
  return [...new Set(found)]
}

const guestsOf = ({ identity }: Host, room: Room, without: readonly PersonId[]): Member[] =>
  stayingMembers(room)
    .filter(person => person !== identity.person && !without.includes(person))
    .map(person => room.roster.members.get(person) as Member)

/** The old owner's key may be in other hands, so it gets no power unless the founder gives it some. */
const roleAfter = (role: Role): Exclude<Role, 'owner'> => (role === 'owner' ? 'collaborator' : role)

/** A certificate never expires, so a lost laptop would come in by its person's new grant. */
function lostDevices({ roster, charter }: Room): DeviceId[] {
  const revoked = roster.seats.filter(({ person, device }) => !roster.inService(person, device))
  // An admin's cut says whose device it is, and counts for nothing if that is false.
  const unseen = charter.deviceCuts.filter(({ body }) => !roster.seatOf(body.device)).map(({ body }) => body)
  return [...new Set([...revoked, ...unseen].map(({ device }) => device))]
}

/** What follows the successor's first entry. No link is carried, since those who are left out may hold it. */
export function foundingActs(host: Host, old: Room, without: readonly PersonId[]): ActDraft[] {
  const { repository } = old.charter
  const guests = guestsOf(host, old, without)
  const admins = guests.filter(({ role }) => role === 'admin')
  const acts: ActDraft[] = topicsOf(old.charter).map(topic => ({ kind: 'auth.add_topic', body: topicBody(topic) }))
  if (repository !== undefined) acts.push({ kind: 'auth.update', body: { repository } })
  for (const device of lostDevices(old)) acts.push({ kind: 'auth.cut_device', body: { device, cut: [] } })
  for (const { person, name, role, devices } of guests) {
    const body = { person, name, role: role === 'viewer' ? role : ('collaborator' as const) }
    acts.push({ kind: 'auth.grant', body: { ...body, devices: [...devices.keys()] } })
  }
  if (admins.length > 0) acts.push({ kind: 'auth.upgrade', body: { to: 'admins' } })
  else if (old.charter.subtrees.size > 0) acts.push({ kind: 'auth.upgrade', body: { to: 'erasure' } })
  for (const { person, name } of admins) acts.push({ kind: 'auth.appoint', body: { person, name } })
  return acts
}

function countOf<Item>(items: Iterable<Item>, counts: (item: Item) => boolean = () => true): number {
  let count = 0
  for (const item of items) count += Number(counts(item))
  return count
}

export const contentsOutput = z.object({
  topics: z.array(z.string()),
  memories: z.number(),
  notes: z.number(),
  documents: z.number(),
  tasks: z.number(),
})
type Contents = z.infer<typeof contentsOutput>

export const contentsOf = (host: Host, room: Room): Contents => ({
  topics: [...room.charter.topics],
  memories: countShared(host, room),
  notes: notesIn(room.state).length,
  documents: currentDocuments(host, room).length,
  tasks: countOf(allTasks(room), ({ id }) => !hasEnded(statusOf(room.state, id))),
})

export const contentsText = ({ topics, memories, notes, documents, tasks }: Contents): string =>
  `${plural(memories, 'memory', 'memories')} under ${oneLine(topics.join(', '), 1024) || 'no topic'}, ${plural(notes, 'note')}, ${plural(documents, 'document')} and ${plural(tasks, 'open task')}`

export const memberOutput = personOutput.extend({ role: z.string() })
type ShownMember = z.infer<typeof memberOutput>

export const membersText = (members: readonly ShownMember[]): string =>
  namesOf(members.map(member => ({ ...member, name: `${oneLine(member.name, 80)} (${member.role})` })))

export const listOf = (names: readonly string[]): string => oneLine(names.join(', '), 1024)

export function preview(host: Host, room: Room, without: readonly PersonId[]): RoomdError {
  const { name, mailbox, relays } = room.charter
  const { folder } = blobsOf(host).of(room)
  const carried = contentsOf(host, room)
  const members = guestsOf(host, room, without).map(({ person, role }) => ({
    ...showPerson(room, person),
    role: roleAfter(role),
  }))
  const left_out = without.map(person => showPerson(room, person))
  const not_here = currentDocuments(host, room).flatMap(({ name, text, original }) =>
    folder.has(text) && folder.has(original) ? [] : name,
  )
  const ways = [mailbox && `the mailbox ${shownUrl(mailbox.url)}`, relays.length > 0 && 'its relay'].filter(Boolean)
  const message = lines(
    `This founds a successor to "${oneLine(name)}", with you as its owner.`,
    `- Members: ${membersText(members)}. Each is told, and chooses whether to follow.`,
    `- Left out: ${namesOf(left_out)}.${left_out.length > 0 ? ' They are told too, and keep the old room.' : ''}`,
    `- Carried, as this machine has them now: ${contentsText(carried)}.`,
    not_here.length > 0 &&
      `- Not on this machine yet: ${listOf(not_here)}. A file that no member can send now is carried as its text alone, or without its text not at all.`,
    `- Kept: the room's title and settings${ways.map(way => `, ${way}`).join('')}.`,
    '- Not carried: messages, attachments, requests, negotiations, consultations, locks and claims, finished tasks, earlier versions, outcomes, links, bots, and whatever is purged, void, expired or private.',
    '- Your own agents, tied clones and shared topics move to it at once.',
    'Nothing has been done yet.',
  )
  return new RoomdError('confirmation_required', message, { members, left_out, carried, not_here })
}

import { z } from 'zod'
import { type DeviceId, hexId, type PersonId, type RoomId } from '../base/ids.ts'
import { isCertified } from '../identity/identity.ts'
import type { Entry, Ref } from '../log/entry.ts'
import { type Act, displayName, signatureSchema } from './acts.ts'
import type { Authority } from './authority.ts'
import { type Charter, isClosed, linkStatus } from './charter.ts'
import type { Roster } from './roster.ts'
import { isJoinProof, linkProofSchema, openLinkKey } from './seat.ts'

/** What a device shows a peer to be let in. It holds no secret. */
export const cardSchema = z.object({
  person: hexId<PersonId>(),
  name: displayName,
  certificate: signatureSchema,
  link: linkProofSchema.optional(),
  /** The device is asking to be admitted, and does not take itself for a member. */
  joining: z.boolean(),
})
export type Card = z.infer<typeof cardSchema>

export const isGenuine = (card: Card, room: RoomId, device: DeviceId): boolean =>
  isCertified(card.person, device, card.certificate) && (!card.link || isJoinProof(card.link, room, card.person))

/**
 * - `member`: it is sent everything.
 * - `vouched`: its card is good, but its seat is not here yet. It is sent the authority log and our first seat.
 * - `pending`, `link_invalid`, `full`, `out`: it is sent nothing but `upTo`.
 */
export const VERDICTS = ['member', 'vouched', 'pending', 'link_invalid', 'full', 'out'] as const
export type Verdict = (typeof VERDICTS)[number]

export interface Access {
  verdict: Verdict
  /** Authority entries that tell a former member why it is one. It is sent these and their predecessors. */
  upTo?: readonly Ref[]
  /** Only the owner or an admin can admit this device, so its card should be carried to them. */
  knock?: boolean
}

export const isAdmitted = (verdict: Verdict | undefined): boolean => verdict === 'member' || verdict === 'vouched'

export interface Visit {
  room: RoomId
  authority: Authority
  roster: Roster
  device: DeviceId
  /** Already checked with `isGenuine`. */
  card?: Card
  /** The time against which links expire. */
  now: number
}

/** The entries that voided a link with the card's key. */
const linkVoidings = ({ card }: Visit, { voided }: Charter): Entry[] =>
  [...voided.values()].flatMap(({ act, by }) =>
    act.kind === 'auth.link' && act.body.key === card?.link?.key ? by : [],
  )

/** Whether the act, while it stands, keeps a person whose join another has ended. */
const keepsIn = ({ kind, body }: Act, person: PersonId): boolean =>
  (kind === 'auth.cut' && body.person === person && body.role !== null) ||
  ('links' in body && body.links.some(({ keep }) => keep.includes(person)))

/** The entries that ended this person's membership. */
function farewells(visit: Visit, charter: Charter, person: PersonId): Ref[] {
  const { authority, roster, card } = visit
  const removals = authority.cutsOf(person).map(({ entry }) => entry)
  const disowned = roster.seats.flatMap(seat => (seat.person === person && authority.disowned(seat)) || [])
  // Someone whom a void act admitted may have reached nobody but its author, so that their seat is not here.
  const ungranted = [...charter.voided.values()].flatMap(({ act, by }) =>
    (act.kind === 'auth.grant' && act.body.person === person) || (disowned[0] && keepsIn(act, person)) ? by : [],
  )
  return [...removals, ...disowned, ...ungranted, ...(card?.joining ? [] : linkVoidings(visit, charter))]
}

function judgeOutsider(visit: Visit, charter: Charter, person: PersonId): Access {
  const { authority, roster, card, now, room } = visit
  const upTo = farewells(visit, charter, person)
  // A revoked bot's machines keep starting, and none of them is to become an access request.
  if (authority.isBot(person)) return { verdict: 'out', upTo }
  const ended = isClosed(charter) || charter.deleted !== undefined
  const links = [...charter.links.values()].filter(({ key }) => key === card?.link?.key)
  const usable = links.filter(
    link => !ended && linkStatus(link, now) === 'live' && !authority.endings({ person, basis: link.entry.id }).length,
  )
  if (card?.link?.declines) {
    const unanswered = usable.some(({ invitee }) => invitee !== undefined)
    return unanswered || links.length === 0 ? { verdict: 'pending', knock: unanswered } : { verdict: 'link_invalid' }
  }
  const holding = links.filter(link => authority.holds({ person, basis: link.entry.id }))
  // A join that the link's revocation kept is good, though this replica has yet to see it.
  const kept = holding.some(({ revoked }) => revoked)
  // What is left of a deleted room has no seats, so there a link that still holds stands for one.
  const wasIn = kept || (holding.length > 0 && !card?.joining)
  if (wasIn && charter.deleted) return { verdict: 'out', upTo: [charter.deleted] }
  const byId = !card?.link || card.link.key === openLinkKey(room).id
  if (!kept && card?.joining && usable.length > 0 && roster.full) {
    return byId ? { verdict: 'pending', knock: true } : { verdict: 'full' }
  }
  if (kept || usable.some(({ uses }) => uses === null)) return { verdict: 'vouched' }
  if (!card?.joining) {
    if (upTo.length > 0) return { verdict: 'out', upTo }
    // Its join reached nobody who stayed, and its link is revoked. It takes itself for a member, and so will never ask.
    return { verdict: 'pending', upTo, ...(!ended && links.some(({ revoked }) => revoked) && { knock: true }) }
  }
  const isKnown = links.length + linkVoidings(visit, charter).length > 0
  if (!byId && isKnown && usable.length === 0) return { verdict: 'link_invalid', upTo }
  return { verdict: 'pending', upTo, knock: !ended && !charter.private && (byId || usable.length > 0) }
}

/** What this replica serves to a device. Unlike a verdict on an entry, it may depend on the clock. */
export function judgeVisit(visit: Visit): Access {
  const { authority, roster, device, card } = visit
  const { charter } = authority
  const person = card?.person ?? roster.seatOf(device)?.person
  if (!charter || authority.unreadable || !person) return { verdict: 'pending' }
  const member = roster.members.get(person)
  if (!member) return judgeOutsider(visit, charter, person)
  const deviceCut = authority.cutOf(person, device)
  if (deviceCut) return { verdict: 'out', upTo: [deviceCut] }
  if (member.left || roster.isRevoked(person, device)) return { verdict: 'out' }
  if (charter.deleted) return { verdict: 'out', upTo: [charter.deleted] }
  return { verdict: member.devices.has(device) ? 'member' : 'vouched' }
}

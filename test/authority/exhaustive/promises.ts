import { linkStatus } from '../../../src/authority/charter.ts'
import { GUESTS, hasSeen, OWNER } from './cast.ts'

const isEnding = ({ kind }) => kind === 'auth.cut' || kind === 'auth.dismiss'

/** What the owner has signed that ends an appointment, by who had seen what alone. */
const endsOf = (acts, appointment) =>
  acts.filter(
    act =>
      act.by === OWNER && isEnding(act) && act.body.person === appointment.body.person && !hasSeen(appointment, act),
  )

/** The first promise that a replica holding these acts breaks, if any. */
export function brokenPromise(acts, { authority, charter, members }) {
  const stands = act => !charter.voided.has(act.entry.id)
  const actOf = id => authority.act(id)
  const appointments = acts.filter(({ kind, by }) => kind === 'auth.appoint' && by === OWNER)

  if (members.get(OWNER)?.role !== 'owner') return 'the owner is removed'
  for (const person of GUESTS) {
    const inOffice = appointments.some(one => one.body.person === person && endsOf(acts, one).length === 0)
    if (inOffice !== (members.get(person)?.role === 'admin')) return 'someone but the owner has made or unmade an admin'
  }
  for (const { basis } of members.values()) if (!stands(actOf(basis))) return 'a void act admits someone'
  for (const link of charter.links.values())
    if (link.uses !== null && link.countersigned.length > link.uses) return 'a link has admitted too many'

  for (const act of acts) {
    const { kind, body, by, appointment } = act
    const isLate = appointment && endsOf(acts, appointment).some(end => !hasSeen(end, act))
    const isOfLostDevice =
      appointment && acts.some(cut => cut.kind === 'auth.cut_device' && cut.body.device === by && !hasSeen(cut, act))
    if (!stands(act)) {
      const isOnAdmin = body.person === OWNER || appointments.some(one => one.body.person === body.person)
      if (!body.link && !(appointment && (isLate || isOfLostDevice || isOnAdmin || kind === 'auth.appoint')))
        return 'an act is void for no reason'
      continue
    }
    if (isLate) return "an act stands that its author's dismissal had not seen"
    if (isOfLostDevice) return "an act stands that its device's removal had not seen"
    if (appointment && (kind === 'auth.appoint' || body.person === OWNER)) return "an admin's act reaches too far"
    if (body.link && !stands(actOf(body.link))) return 'a void link has admitted someone'
    const breach = kind === 'auth.cut' && wayBack(acts, act, authority, members.get(body.person))
    if (breach) return breach
    const isUnopposed = cut =>
      cut.kind !== 'auth.cut' || cut.body.person !== body.person || !stands(cut) || hasSeen(act, cut)
    if (kind === 'auth.grant' && !members.has(body.person) && acts.every(isUnopposed)) return 'a grant admits nobody'
    const isRemoval = cut => cut.body.role === null && !isUnopposed(cut)
    if (kind === 'auth.cut' && body.role && !members.has(body.person) && !acts.some(isRemoval))
      return 'a demotion has removed someone'
  }
  return undefined
}

/** A join cites only its link, so trying each link here covers every join that a member could make at any point. */
function wayBack(acts, cut, authority, member) {
  const { person, role } = cut.body
  if (member && member.role !== role && !hasSeen(authority.act(member.basis), cut))
    return 'someone is let back in by an act that had not seen their removal'
  for (const act of acts) {
    if (act.kind !== 'auth.link' || act.body.uses !== null || hasSeen(act, cut)) continue
    const basis = act.entry.id
    const link = authority.charter.links.get(basis)
    if (authority.holds({ person, basis })) return 'someone is let back in by a link that had not seen their removal'
    if (authority.holds({ person: 'a new key', basis }) || (link && linkStatus(link, 0) === 'live'))
      return 'someone can come back under a new key'
  }
  return undefined
}

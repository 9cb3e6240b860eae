import { cutPerson } from '../faults.ts'
import { idOf, personOf, samePerson } from '../record.ts'
import { actRegardless, breakRegardless } from './trespass.ts'

const MOST_DEVICES = 12

const setRole = (run, member, role) => run.manage(run.owner, 'set_role', { member_id: personOf(member), role })
const appointmentOf = (room, admin) => room?.charter.offices.mandate(personOf(admin), idOf(admin))

/** The witness, who stays one, and a second, whom the owner may dismiss or remove. */
export async function appointAdmins(run) {
  run.admins = [run.witness, run.members[3]]
  for (const admin of run.admins) {
    await setRole(run, admin, 'admin')
    run.agreedToTopics.add(personOf(admin))
  }
  await run.world.advance(500)
}

function cutBy(run, admin) {
  const target = run.random.pick(run.guests.filter(device => !run.admins.some(samePerson(device))))
  return cutPerson(run, admin, target, { binds: admin === run.witness })
}

/** Often behind her back. Her ordinary writes must all stand, and what she then does as an admin must not. */
async function dismiss(run) {
  const { world, owner, random, record } = run
  const [, admin] = run.admins
  const room = run.roomOf(owner)
  const appointment = appointmentOf(room, admin)
  if (!appointment) return void (record.mayBeOut(admin) || (await setRole(run, admin, 'admin')))
  const before = room.authority.frontier()
  const isUnheard = random.below(2)
  if (isUnheard) world.partition([owner])
  const had = await owner.stored()
  if ((await setRole(run, admin, 'collaborator')).role !== 'collaborator') return
  const { acts, voided } = room.charter
  const held = new Set([...acts.map(({ entry }) => entry.id), ...voided.keys()])
  record.dismissals.push({ appointment, held, had })
  run.count('dismissal')
  await breakRegardless(run, admin, "a dismissed admin's break of a lock")
  if (isUnheard) return cutBy(run, admin)
  // To build on an act that she lacks would tell her peers that she has it, and starve only her.
  const hers = run.roomOf(admin)?.authority
  const prev = !hers || before.every(({ id }) => hers.act(id)) ? before : hers.frontier()
  const update = { kind: 'auth.update', body: { name: 'Backdated' } }
  actRegardless(run, admin, 'a backdated act', update, { cites: [appointment], prev, at: appointment.at })
}

/** What only the owner may do. */
function overreach(run) {
  const [first, admin] = run.admins
  const room = run.roomOf(admin)
  const appointment = appointmentOf(room, admin)
  if (!appointment) return
  const removal = device => ({ person: personOf(device), role: null, cut: [], links: [], reason: '' })
  const draft = run.random.pick([
    { kind: 'auth.close', body: { cut: [], links: [] } },
    { kind: 'auth.delete', body: {} },
    { kind: 'auth.appoint', body: { person: personOf(run.rogue), name: 'rogue' } },
    { kind: 'auth.cut', body: removal(first) },
    { kind: 'auth.cut', body: removal(run.owner) },
  ])
  const placing = { cites: [appointment], prev: room.authority.frontier() }
  actRegardless(run, admin, "an admin's act that is the owner's alone", draft, placing)
}

/** Two people come by one invitation, perhaps to two daemons that are apart. */
async function invite(run) {
  const { world, random } = run
  if (world.devices.length + 2 > MOST_DEVICES) return
  const { link } = await run.manage(run.governor(), 'create_link', { max_uses: 1 })
  if (!link) return
  await world.advance(1000)
  const rivals = [await run.newcomer('hire'), await run.newcomer('hire')]
  run.rivals.push(rivals)
  if (random.below(2)) world.partition([run.owner, rivals[0]])
  for (const device of rivals) {
    run.record.cutUnseen(samePerson(device))
    run.agreedToTopics.add(personOf(device))
    run.detach(run.join(device, link).then(({ status }) => status === 'joined' && run.members.push(device)))
  }
}

/** What happens only in a room with admins, each with how often it is chosen. */
export const ADMINISTRATION = {
  cutByAdmin: [2, run => cutBy(run, run.random.pick(run.admins))],
  dismiss: [3, dismiss],
  overreach: [0.7, overreach],
  invite: [1, invite],
  rename: [1, run => run.manage(run.governor(), 'update', { name: run.unique('Checkout') })],
}

/** A sentence for each replica whose roster or acts are not what the owner's decisions allow. */
export function* checkAdministration(run, replicas) {
  const { owner, witness, rivals, admins, record } = run
  const shown = ({ charter, roster }) =>
    JSON.stringify([charter.name, Array.from(roster.members.values(), ({ person, role }) => person + role).sort()])
  const reference = witness.room(run.room_id)
  for (const { device, room } of replicas) {
    const { name } = device
    const roleOf = member => room.roster.members.get(personOf(member))?.role
    if (shown(room) !== shown(reference)) yield `${name} has another roster or title`
    if (roleOf(owner) !== 'owner') yield `on ${name} the owner is removed`
    if (admins.length > 0 && roleOf(witness) !== 'admin') yield `on ${name} an admin was cut by another`
    if (roleOf(run.stranger)) yield `on ${name} the stranger is a member`
    // A demotion gives its role by name, as an approval does.
    const isDemoted = member => record.cuts.some(({ covers, demotes }) => demotes && covers(member))
    const isByLink = member => roleOf(member) && !(roleOf(member) === 'viewer' && isDemoted(member))
    if (rivals.some(pair => pair.every(isByLink))) yield `on ${name} a link for one use admitted two`
    for (const { appointment, held } of record.dismissals)
      for (const { kind, entry } of room.charter.acts)
        if (entry.cites[0]?.id === appointment.id && !held.has(entry.id))
          yield `on ${name} an ${kind} stands that its author's dismissal had not seen`
  }
  for (const { rule } of reference.charter.voided.values()) run.count(`void by ${rule}`)
}

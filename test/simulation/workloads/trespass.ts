import { currentTerm } from '../../../src/authority/charter.ts'
import { subjectOf } from '../../../src/features/paths/address.ts'
import { authors } from '../../../src/room/author.ts'
import { feed } from '../../../src/room/feed.ts'
import { forge, forgeAct } from '../../support/forge.ts'
import { link } from '../../support/memory-network.ts'
import { TOPIC } from '../../support/world.ts'
import { heldEntries, publish, send, sign } from '../forging.ts'
import { versionsIn } from '../memory.ts'
import { idOf, personOf } from '../record.ts'

const POSED = { entity_path: TOPIC, key: 'posed' }
const TEXTS = /[a-z]+-\d+\./g

const message = text => ({ kind: 'message', body: { text, type: 'message', to: [] } })
const version = (key, text) => ({
  kind: 'memory',
  subject: subjectOf({ path: TOPIC, key }),
  body: { value: JSON.stringify(text) },
})
const renaming = name => ({ kind: 'auth.update', body: { name } })

/** Signs with the device's key, for a log that is another's. */
const posingAs = (id, { identity }) => ({ id, sign: (...what) => identity.device.sign(...what) })

function note(run, what, trespass) {
  run.record.trespasses.push({ what, ...trespass })
  run.count(what)
}

/** For what no replica may even store. */
function sendRefused(run, device, what, make) {
  const text = run.unique('forged')
  if (send(run, device, make(text))) note(run, what, { text, refused: true })
}

/** A message, a memory, a task and a claim, from a device that has no right to write. */
export function writeRegardless(run, device, what, first = []) {
  const { charter } = (device.running && device.room(run.room_id)?.authority) || {}
  if (!charter) return
  const text = run.unique('forged')
  const claim = { resource: 'file:any.ts', ttl: 10_000, wait: null, reason: text }
  const drafts = [
    message(text),
    version('a', text),
    { kind: 'task.create', subject: run.unique('task'), body: { title: text } },
    { kind: 'lock.claim', cites: [currentTerm(charter).entry], body: claim },
  ]
  if (sign(run, device, [...first, ...drafts])) note(run, what, { text })
}

/** A lock that has ended, so that a replica which takes the break for sound until it knows better ends nothing. */
export async function breakRegardless(run, device, what) {
  const grant = (await heldEntries(run, device)).findLast(
    ({ kind, log }) => kind === 'lock.close' && log !== idOf(run.rogue),
  )?.cites[1]
  const text = run.unique('forged')
  if (grant && sign(run, device, { kind: 'lock.break', cites: [grant], body: { reason: text } }))
    note(run, what, { text })
}

/** An act that is stored, and must be void. */
export function actRegardless(run, admin, what, draft, placing) {
  const forged = forgeAct(admin, run.room_id, draft, placing)
  publish(run, admin, forged)
  note(run, what, { id: forged.entries[0].id })
}

const seatOn = (basis, { identity: { person, certificate } }, name, proof) => ({
  kind: 'seat',
  cites: [basis],
  body: { person, name, device_name: name, certificate, proof },
})

/** Under a viewer's seat, or under the one that it had before it was demoted. */
function writeAsViewer(run) {
  const viewer = run.members.find(device => run.roomOf(device)?.me.role === 'viewer')
  if (!viewer) return
  const { me, authority, roster } = run.roomOf(viewer)
  const first = roster.seats.find(({ device }) => device === idOf(viewer))
  // A demotion by the second admin may turn out void.
  const { basis, proof } = first && run.admins.length === 0 && run.random.below(2) ? first : me
  const seat = seatOn(authority.act(basis).entry, viewer, viewer.identity.name, proof)
  writeRegardless(run, viewer, "a viewer's write", [seat])
}

function actAsOwner(run, room) {
  const { rogue, room_id, random } = run
  const { owner, founded, offices } = room.charter
  const prev = room.authority.frontier()
  sendRefused(run, rogue, "a member's act", text => {
    const draft = { ...renaming(text), subject: idOf(rogue) }
    const key = random.pick([rogue.identity.personKey, posingAs(owner, rogue), undefined])
    const cites = [offices.appointments[0]?.entry ?? founded]
    return key ? forge(rogue, room_id, draft, { key, prev }) : forgeAct(rogue, room_id, draft, { cites, prev })
  })
}

/** In the witness's log, under her seat, or only under her agent's name. That last one stands, as the rogue's own. */
function impersonate(run, room) {
  const { rogue, witness, room_id, random } = run
  const agent = witness.agentName
  const hers = room.roster.seatOf(idOf(witness))
  const way = random.below(3)
  if (way === 0) return sign(run, rogue, { ...version(POSED.key, run.textBy(rogue, 'posed')), agent })
  return sendRefused(run, rogue, "a write under another's name", text =>
    way === 1
      ? forge(rogue, room_id, { ...message(text), agent }, { key: posingAs(idOf(witness), rogue) })
      : forge(rogue, room_id, [seatOn(hers.entry.cites[0], witness, text, hers.proof), { ...message(text), agent }]),
  )
}

/** It has only the room's id. It knocks, and offers a seat on a member's proof, by itself and through the rogue. */
async function intrude(run, device) {
  const { stranger, rogue, witness, world, room_id } = run
  await run.call(stranger, 'room_join', { room: room_id })
  if (world.canReach(stranger, device)) link(stranger, device, stranger.room(room_id))
  await world.advance(1500)
  const { entry, proof } = run.roomOf(rogue)?.roster.seatOf(idOf(witness)) ?? {}
  if (!entry) return
  const forged = text =>
    forge(stranger, room_id, [seatOn(entry.cites[0], stranger, text, proof), message(text)], { prev: [] })
  sendRefused(run, run.random.pick([stranger, rogue]), "a stranger's write", forged)
}

const byRogue = act => run => run.roomOf(run.rogue) && act(run, run.roomOf(run.rogue))

/** What a modified daemon signs with no right to it, each with how often it is chosen. */
export const TRESPASS = {
  writeAsViewer: [1.5, writeAsViewer],
  actAsOwner: [0.5, byRogue(actAsOwner)],
  breakAsMember: [0.5, run => breakRegardless(run, run.rogue, "a member's break of a lock")],
  impersonate: [0.7, byRogue(impersonate)],
  stranger: [0.5, (run, device) => run.detach(intrude(run, device))],
}

/** Every text of the schedule's that a replica's feed or memory shows, with the device that it is shown as from. */
function* shownIn(run, room) {
  const addresses = new Map([POSED, ...run.record.shared].map(address => [address.entity_path + address.key, address]))
  const versions = [...addresses.values()].flatMap(address => versionsIn(room, address))
  const events = Array.from(feed.after(room.state, 0), ([, event]) => event)
  // A copy of earlier memory is its copier's, and says where it came from.
  const items = [
    ...versions.filter(({ origin }) => !origin).map(({ author, value }) => [author, value ?? '']),
    ...events.flatMap(({ kind, author, about }) =>
      /^(message|task_created)/.test(kind) ? [[author, JSON.stringify(about)]] : [],
    ),
  ]
  for (const [author, shown] of items)
    for (const text of shown.match(TEXTS) ?? []) yield { text, from: authors.get(room.state, author) }
}

/** Every row of every table, end to end. */
const rowsOf = ({ state }) =>
  state
    .tables()
    .flatMap(table =>
      Array.from(state.scan(table, { from: '' }), ([key, cell]) => key + Buffer.from(cell).toString('latin1')),
    )
    .join()

/** A sentence for each replica that shows what nobody had the right to write, or shows a write as another's. */
export async function* checkTrespasses(run, replicas) {
  const { record, rogue } = run
  const refused = record.trespasses.filter(({ refused }) => refused)
  for (const device of refused.length > 0 ? run.world.devices : []) {
    const stored = await device.stored()
    for (const { what, text } of refused) if (stored.includes(text)) yield `${device.name} stores ${what}`
  }
  for (const { device, room } of replicas) {
    const rows = record.trespasses.some(({ text, refused }) => text && !refused) ? rowsOf(room) : ''
    for (const { what, text, id } of record.trespasses)
      if (id ? room.charter.acts.some(({ entry }) => entry.id === id) : rows.includes(text))
        yield `${device.name} shows ${what}`
    for (const { text, from } of shownIn(run, room)) {
      const isRepeat = from.device === idOf(rogue) && record.isRepeated(text)
      const writer = isRepeat ? rogue : record.writers.get(text)
      if (!writer) continue
      if (from.device !== idOf(writer) || from.person !== personOf(writer))
        yield `${device.name} shows ${text} by ${writer.name} as another's`
      else if (record.isPastCut(writer, text)) yield `${device.name} shows ${text}, which is past a cut`
    }
  }
}

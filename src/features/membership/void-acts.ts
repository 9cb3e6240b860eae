import { z } from 'zod'
import { type Act, type ActOf, administers } from '../../authority/acts.ts'
import type { RuleName, Voiding } from '../../authority/rules.ts'
import type { Seat } from '../../authority/seat.ts'
import type { DeviceId, PersonId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import { personLabel } from '../../host/names.ts'
import { tell } from '../../host/notices.ts'
import { oneLine, plural } from '../../host/text.ts'
import { type Entry, readBody } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { heardOf, voidingOf } from './heard.ts'

const MOST_NAMED = 10

const WHY: Record<RuleName, string> = {
  ownersAlone: 'only the owner can do that',
  inOffice: 'the owner had not seen it on ending that appointment',
  inService: 'the device that signed it had been removed',
  onOrdinaryMembers: 'an admin has no say over the owner or an admin',
  linkStands: 'the link was made by an act that does not count',
  withinUses: "the link's last use was given to someone else at the same time",
}

function wordsFor(room: Room, { kind, body }: Act): string {
  switch (kind) {
    case 'auth.grant':
      return `making ${personLabel(room, body.person)} a ${body.role}`
    case 'auth.cut':
      return `${body.role ? 'demoting' : 'removing'} ${personLabel(room, body.person)}`
    case 'auth.cut_device':
      return `removing the device "${oneLine(room.roster.seatOf(body.device)?.deviceName ?? body.device)}"`
    case 'auth.decline':
      return 'declining a request'
    case 'auth.link':
      return 'making a link'
    case 'auth.revoke':
      return 'revoking a link'
    case 'auth.add_topic':
    case 'auth.remove_topic':
      return `${kind === 'auth.add_topic' ? 'adding' : 'removing'} the topic "${oneLine(body.path, 256)}"`
    case 'auth.term':
      return 'naming a steward, whose locks are therefore not held'
    case 'auth.update':
      return `changing the room's ${Object.keys(body).join(', ')}`
    default:
      return `signing an ${kind} entry`
  }
}

/** Its author and its target, whoever may want to do it again, and everyone who has seen it stand. */
function concerns({ identity }: Host, room: Room, { entry, body }: Act): boolean {
  const people = [room.authority.signerOf(entry), 'person' in body && body.person]
  return people.includes(identity.person) || administers(room.me?.role) || heardOf(room).get(entry.id) !== undefined
}

/** Tells this daemon's person of the acts that have become void, in one notice. */
export async function tellOfVoidActs(host: Host, room: Room): Promise<void> {
  const fresh = [...room.charter.voided.values()].filter(({ act }) => !heardOf(room).get(voidingOf(act.entry.id)))
  const told = fresh.filter(({ act }) => concerns(host, room, act))
  const show = ({ act, rule }: Voiding): { member_id: PersonId; kind: string; text: string } => {
    const signer = room.authority.signerOf(act.entry)
    const who = signer === host.identity.person ? 'You' : personLabel(room, signer)
    return { member_id: signer, kind: act.kind, text: `${who}, ${wordsFor(room, act)}: ${WHY[rule]}.` }
  }
  if (told[0]) {
    const acts = told.slice(0, MOST_NAMED).map(show)
    const opening = `The room "${oneLine(room.charter.name)}" does not count ${plural(told.length, 'act')}.`
    const text = [opening, ...acts.map(({ text }) => text)].join(' ')
    tell(host, room, told[0].act.entry.id, { about: 'acts_voided', text, acts })
  }
  await Promise.all(fresh.map(({ act }) => heardOf(room).set(voidingOf(act.entry.id), { since: 0, done: true })))
}

const POWERS = new Set(['purge', 'lock.break', 'document.remove'])
const abandonment = z.object({ abandoned: z.literal(true) })

/** Whether it is of a kind that only an admin's powers make count against another's entries. */
const usesPowers = (entry: Entry): boolean =>
  POWERS.has(entry.kind) || (entry.kind.endsWith('.outcome') && readBody(entry, abandonment) !== undefined)

/** The entries by which a former admin used her powers beyond the cut that ended them. */
async function* overruled(room: Room, seat: Seat): AsyncGenerator<Entry> {
  const { cuts } = room.ledger
  for (const strand of room.strands.of(seat.device)) {
    const limit = Math.min(cuts.limitOfPowers(seat, strand.index), cuts.limit(seat, strand.index, { afterClose: true }))
    for await (const entry of room.entriesOf(strand, limit)) {
      if (usesPowers(entry) && room.ledger.seatAt({ strand: strand.index, seq: entry.seq }) === seat) yield entry
    }
  }
}

/** Tells a former admin, and whoever they were about, of her purges and rulings that the end of her office undoes. */
export async function tellOfUndonePowers(
  host: Host,
  room: Room,
  { entry: end, body: { person } }: ActOf<'auth.dismiss' | 'auth.cut'>,
): Promise<void> {
  const { roster, charter } = room
  const own = host.identity.person
  // Anyone may have read an abandonment, and gone by it.
  const isTold = ({ kind, cites }: Entry): boolean =>
    kind.endsWith('.outcome') ||
    cites.some(({ log }) => {
      const writer = roster.seatOf(log as DeviceId)?.person
      return (
        writer !== undefined && writer !== person && (person === own || writer === own || administers(room.me?.role))
      )
    })
  const kinds: string[] = []
  for (const seat of roster.seats.filter(({ basis }) => charter.offices.all.get(basis)?.ends.includes(end)))
    for await (const entry of overruled(room, seat)) if (isTold(entry)) kinds.push(entry.kind)
  if (kinds.length === 0) return
  const text = `The room "${oneLine(charter.name)}" does not count ${plural(kinds.length, 'purge or ruling', 'purges or rulings')} that ${person === own ? 'you' : personLabel(room, person)} made as an admin: ${WHY.inOffice}. Purged words come back if any member still has them, and what was abandoned is open again. A lock that the steward has already ended stays ended.`
  tell(host, room, end.id, { about: 'powers_voided', text, member_id: person, kinds: [...new Set(kinds)] })
}

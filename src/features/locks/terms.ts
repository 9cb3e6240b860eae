import type { ActDraft, MailboxSetting, Stewardship } from '../../authority/acts.ts'
import { currentTerm, hasAdmins, type Term } from '../../authority/charter.ts'
import { SECOND } from '../../base/clock.ts'
import { type DeviceId, toHex } from '../../base/ids.ts'
import type { Wait } from '../../base/signal.ts'
import { either, type Words, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { personLabel } from '../../host/names.ts'
import { oneLine } from '../../host/text.ts'
import { hashText } from '../../identity/crypto.ts'
import type { Ref } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { type Mailbox, mailboxesOf, mailboxOf, waitFor } from '../mailbox/index.ts'
import { type Lock, obscureLocks, type TermRow, termRows } from './rows.ts'

const DIAL_SECONDS = 3
const SPREAD_SECONDS = 2
const EXCHANGE_SECONDS = 10
/** How long a steward that seems to be online is given to answer. */
export const ANSWER_WITHIN = 20 * SECOND

export const rowOf = (room: Room, { entry }: Term = currentTerm(room.charter)): TermRow | undefined =>
  termRows.get(room.state, entry.id)

export const asSteward = (mailbox: MailboxSetting): Stewardship => ({
  steward: toHex(hashText(`roomd/1/mailbox-steward/${Number(mailbox.branches)}${mailbox.url}`)),
  mailbox,
})

/** The acts that open a term. A daemon that knows nothing of swaps would show no locks and rank writes wrongly. */
export const openingOf = (room: Room, { steward, mailbox }: Stewardship, resignation: Ref | null): ActDraft[] => [
  ...(mailbox && !room.charter.upgrades.has('swaps') ? [{ kind: 'auth.upgrade', body: { to: 'swaps' } } as const] : []),
  { kind: 'auth.term', body: { steward, ...(mailbox && { mailbox }), resignation } },
]

/** Whether the term names the mailbox that the room has now. */
export function namesMailbox({ charter }: Room): boolean {
  const { mailbox } = currentTerm(charter)
  return !!mailbox && mailbox.url === charter.mailbox?.url && mailbox.branches === charter.mailbox.branches
}

/** The mailbox, if it is the steward and this machine may use it. */
export function stewardingMailbox(host: Host, room: Room): Mailbox | undefined {
  const mailbox = namesMailbox(room) ? mailboxOf(host, room) : undefined
  return mailbox?.url === room.charter.mailbox?.url ? mailbox : undefined
}

/** The writer of the lock ref's latest move, if that builds on entries which are neither here nor in the mailbox. */
export function awaitedWriter(room: Room, { protocol: { lockRef } }: Mailbox): DeviceId | undefined {
  const { offer, isTaken } = lockRef
  return offer && !isTaken && !isEarlierTerm(room, offer.term) && mayWrite(room, offer.device)
    ? offer.device
    : undefined
}

export const isEarlierTerm = ({ charter }: Room, id: string): boolean =>
  charter.terms.slice(0, -1).some(({ entry }) => entry.id === id)

/**
 * Two grants, or a grant and the resignation, had one predecessor: the steward was copied, or its disk put back. For the
 * mailbox, two swaps had.
 */
export function isForked(row: TermRow | undefined): boolean {
  if (row?.mailbox) return row.swappedTwice === true
  const last = row?.last?.fence[2] ?? 0
  return (row?.grants ?? 0) > last || last > (row?.resignation?.number ?? last)
}

/** Whether a term takes over the locks of the one before it. Any other is a forced one. */
function isHandedOver(room: Room, before: Term, { resignation, steward }: Term): boolean {
  const row = rowOf(room, before)
  if (resignation === null || isForked(row)) return false
  // Two admins may each have opened a term for one hand-over. Its steward knows all that it granted in the first.
  if (hasAdmins(room.charter) && before.resignation?.id === resignation.id && before.steward === steward)
    return !row?.resignation
  return row?.resignation?.ref.id === resignation.id && (row.resignation.steward ?? steward) === steward
}

/** Whether the lock is of the current term, or came to it through sound hand-overs alone. */
export function isCarried(room: Room, { fence: [, id] }: Pick<Lock, 'fence'>): boolean {
  const { terms } = room.charter
  const from = terms.findIndex(({ entry }) => entry.id === id)
  return terms.slice(from + 1).every((term, index) => isHandedOver(room, terms[from + index] ?? term, term))
}

/** A steward that takes over by hand-over starts once it holds all that the one before it had seen, bodies included. */
export function hasTakenOver(room: Room): boolean {
  const { resignation } = currentTerm(room.charter)
  if (obscureLocks.rows(room.state).some(fence => isCarried(room, { fence }))) return false
  return !resignation || room.strands.height(resignation.log) >= resignation.seq
}

export const mayWrite = ({ roster }: Room, device: DeviceId): boolean =>
  [...roster.members.values()].some(({ devices, role, left }) => devices.has(device) && role !== 'viewer' && !left)

export const isOnline = (host: Host, room: Room, device: string): boolean =>
  device === host.identity.device.id || host.sync.present(room).has(device as DeviceId)

export function nameDevice(room: Room, device: DeviceId): string {
  const seat = room.roster.seatOf(device)
  return seat
    ? `${oneLine(personLabel(room, seat.person))} on ${oneLine(seat.deviceName)}`
    : `device ${device.slice(0, 12)}`
}

export function nameSteward(room: Room): string {
  const { steward, mailbox } = currentTerm(room.charter)
  return mailbox ? 'the mailbox' : nameDevice(room, steward)
}

export interface Holdup {
  why: 'offline' | 'stuck' | 'silent' | 'gone' | 'suspended' | 'resigned'
  waiting_for: string
  next: Words
}

const REPLACE = either('room_manage, action "set_steward"', '"roomd lock steward"')

export const silentSteward = (room: Room): Holdup => ({
  why: 'silent',
  waiting_for: `the steward (${nameSteward(room)})`,
  next: either('It has not answered. Call again.', 'It has not answered. Try again.'),
})

function holdupOfMailbox(host: Host, room: Room): Holdup | undefined {
  const mailbox = stewardingMailbox(host, room)
  const failure = mailboxesOf(host).failureOf(room)
  const silent = silentSteward(room)
  if (failure) return { ...silent, why: 'offline', next: `${failure.cause} ${failure.fix}` }
  // One look may fall between a member's two pushes.
  const writer = mailbox && mailbox.protocol.lockRef.failedLooks > 1 ? awaitedWriter(room, mailbox) : undefined
  const next = words`The mailbox has lost entries of theirs that the last lock builds on. ${either('Call again once', 'Try again once')} they have synced; the owner can start afresh with ${REPLACE}.`
  return writer && { why: 'stuck', waiting_for: nameDevice(room, writer), next }
}

/** Why the steward cannot be asked now, if it cannot. */
export function holdupOf(host: Host, room: Room): Holdup | undefined {
  const { steward, mailbox } = currentTerm(room.charter)
  const row = rowOf(room)
  const orAdmin = hasAdmins(room.charter) ? ' or an admin' : ''
  const onOwner = (why: Holdup['why'], cause: string): Holdup => ({
    why,
    waiting_for: `the owner (${oneLine(room.roster.names().get(room.charter.owner) ?? '')})${orAdmin}`,
    next: words`${cause} No lock is granted until the owner${orAdmin} ${either(`calls ${REPLACE}`, `runs ${REPLACE.person}`)}.`,
  })
  if (isForked(row))
    return onOwner(
      'suspended',
      mailbox ? "The mailbox's lock ref was rolled back." : "The steward's home folder was copied or rolled back.",
    )
  if (row?.resignation) {
    const handing = row.handover && isOnline(host, room, row.handover.ref.log)
    return handing ? undefined : onOwner('resigned', 'The steward has resigned.')
  }
  if (mailbox)
    return namesMailbox(room)
      ? holdupOfMailbox(host, room)
      : onOwner('gone', 'The room has left the mailbox that was its steward.')
  if (room.roster.seatOf(steward) && !mayWrite(room, steward))
    return onOwner('gone', 'The steward can no longer write in this room.')
  if (isOnline(host, room, steward)) return undefined
  const next = words`It is offline. ${either('Call again when', 'Try again when')} it is back; the owner${orAdmin} can name another with ${REPLACE}.`
  return { ...silentSteward(room), why: 'offline', next }
}

/** Whatever may change who can be asked, or bring an answer. */
export const newsOf = ({ sync, network, delivery }: Host, room: Room): Wait['on'] => [
  room.changed,
  sync.changed,
  network.changed,
  delivery.changed,
]

/** Gives connected members and the mailbox a moment to take in a ruling, so that whoever is told of it can act on it. */
export async function letSpread(call: Call, room: Room): Promise<void> {
  const { sync, sightings, identity } = call.host
  const own = [room.charter.owner, identity.device.id]
  const heard = (): boolean => sync.peers(room).every(({ peer }) => sightings.lacking(room, peer, own) === 0)
  await Promise.all([
    call.wait(heard, [sync.changed], SPREAD_SECONDS),
    waitFor(call, mailboxOf(call.host, room)?.exchange(), EXCHANGE_SECONDS),
  ])
}

/** Calls that come together share one try, so that they do not pile up behind a remote that hangs. */
const retries = new WeakMap<Mailbox, Promise<void>>()

function retry(mailbox: Mailbox): Promise<void> {
  if (!retries.has(mailbox))
    retries.set(
      mailbox,
      mailbox.exchange().finally(() => retries.delete(mailbox)),
    )
  return retries.get(mailbox) as Promise<void>
}

/** As `holdupOf`, after a fresh try to reach a steward that seems offline. The daemon may only just have started. */
export async function seekSteward(call: Call, room: Room): Promise<Holdup | undefined> {
  const { host } = call
  const offline = (): boolean => holdupOf(host, room)?.why === 'offline'
  if (namesMailbox(room)) {
    const mailbox = holdupOfMailbox(host, room) && stewardingMailbox(host, room)
    if (mailbox) await waitFor(call, retry(mailbox), EXCHANGE_SECONDS)
  } else if (offline()) {
    host.network.hurry(room)
    const tried = (): boolean =>
      host.network.attempts(room).every(({ failure }) => failure !== undefined) &&
      host.sync.sessions(room).every(({ stream }) => stream?.presence)
    await call.wait(() => !offline() || tried(), newsOf(host, room), DIAL_SECONDS)
  }
  return holdupOf(host, room)
}

import { isClosed } from '../../authority/charter.ts'
import { DAY } from '../../base/clock.ts'
import type { Host } from '../../host/host.ts'
import { tell } from '../../host/notices.ts'
import { type AgentBody, agentKind, participantOf } from '../../host/participants.ts'
import type { Again } from '../../host/room-task.ts'
import { oneLine } from '../../host/text.ts'
import { admittedByTie } from '../../host/ties.ts'
import type { Draft, Entry } from '../../log/entry.ts'
import { firstOf } from '../../log/run.ts'
import { authorOf } from '../../room/author.ts'
import { OwnLog } from '../../room/own-log.ts'
import type { Room } from '../../room/room.ts'
import { forgetEnd } from '../memory/index.ts'
import { bind, bindingName, topicsOf } from '../paths/index.ts'
import { kept, lastJoins, lastShared, wasOut } from './departure.ts'
import { firstHeard, heardOf } from './heard.ts'
import { keepEntries, keepVoided, lastBeforeRemovals, WHY_CUT } from './voided.ts'

/** How long an ended room dials its members. After that it only answers those who call. */
const DIAL_FOR = 30 * DAY

/** An agent's join is void with the admission that it was made under, and a later admission does not bring it back. */
async function joinAgain(host: Host, room: Room): Promise<void> {
  const { person, device } = host.identity
  const joins = await lastJoins(host, room)
  const joinOf = ([agent, body]: [string, AgentBody]): Draft | [] =>
    participantOf(room, authorOf(person, device.id, agent).id) ? [] : agentKind.draft(body, { agent })
  await room.write(() => (isClosed(room.charter) || !room.me ? [] : joins.flatMap(joinOf)))
}

/**
 * Gives the room this device's own log again, which it may have lost along with whoever put the device out. What
 * follows an entry that no member in reach has cannot go back, and is kept as a voided write is.
 */
export async function restoreOwnLog(host: Host, room: Room): Promise<'not yet' | undefined> {
  const own = new OwnLog(host.store, room.id)
  const { departure } = own
  if (!departure) return undefined
  if (!host.delivery.isLevel(room)) return 'not yet'
  const last = lastBeforeRemovals(host, room, departure.basis)
  async function* leftOver(): AsyncGenerator<Entry> {
    const source = { reject: (): void => {} }
    for await (const run of own.runs()) {
      const status = firstOf(run).seq > last ? 'refused' : await room.receive(run, source)
      room.forget(source)
      if (status === 'waiting' || status === 'refused')
        for (const entry of run.entries) if (!(await room.holds(entry))) yield entry
    }
  }
  const why = 'they could not be put back after you had been removed'
  await keepEntries(host, room, leftOver(), departure.since, { why, isSure: false })
  await room.flush()
  // A cut that the device had not heard of, such as a demotion, may have voided some.
  await keepVoided(host, room, departure.since)
  if (last === Number.POSITIVE_INFINITY) await joinAgain(host, room)
  await own.forget()
  return undefined
}

/** A round for a room that this device is not in, but may be let into. */
export async function lookAfterOutside(host: Host, room: Room): Promise<Again> {
  const { stage, ticket } = host.rooms.listing(room)
  // Or they would come back into the room from every folder.
  for (const agent of ticket?.tied ?? [])
    if (!admittedByTie(room).get(agent)) await admittedByTie(room).set(agent, true)
  if (stage === 'ended') return lookAfterEnded(host, room)
  // It set out to return unasked, and has since heard of another removal.
  if (ticket?.topics && new OwnLog(host.store, room.id).departure && !isLetBack(host, room))
    return host.dropRoom(room, { stage: 'ended', ticket }).then(() => undefined)
  return expireOwnLog(host, room)
}

/** A request to join may wait for ever. */
async function expireOwnLog({ store, env }: Host, room: Room): Promise<Again> {
  const own = new OwnLog(store, room.id)
  const left = own.departure ? own.departure.since + DIAL_FOR - env.clock.now() : 0
  return left > 0 ? { after: left } : own.forget().then(() => undefined)
}

/** Shares again what the person shared before they were put out by an act that is now void, and tells them. */
export async function settleBackIn(host: Host, room: Room): Promise<void> {
  if (!wasOut(room).get('')) return
  const shared = lastShared(room).get('') ?? []
  const topics = topicsOf(room.charter).filter(topic => shared.includes(bindingName(topic)))
  await joinAgain(host, room)
  await bind(host, topics, room)
  kept.delete(room)
  const text = `You are back in the room "${oneLine(room.charter.name)}": the act that put you out does not count. What you wrote meanwhile is in your private memory.`
  const { id } = room.authority.frontier()[0] as Entry
  tell(host, room, id, { about: 'returned', text, sharing: topics.map(({ name }) => name) })
  await Promise.all([lastShared(room).set('', undefined), heardOf(room).set('departure', undefined), forgetEnd(room)])
  await wasOut(room).set('', undefined)
}

/** Another removal, made apart from the one that put the device out, may void more of what it wrote. */
async function keepNewlyVoided(host: Host, room: Room): Promise<void> {
  const own = new OwnLog(host.store, room.id)
  const { departure } = own
  if (!departure || room.charter.deleted) return
  const last = lastBeforeRemovals(host, room, departure.basis)
  if (last >= departure.last) return
  async function* voided(upTo: number): AsyncGenerator<Entry> {
    for await (const { entries } of own.runs()) yield* entries.filter(({ seq }) => seq > last && seq <= upTo)
  }
  await keepEntries(host, room, voided(departure.last), departure.since, { why: WHY_CUT })
  await own.note({ ...departure, last })
}

/** Whether the authority log alone shows that this device has a right to the room. */
function isLetBack({ identity, rooms }: Host, room: Room): boolean {
  const { person, device } = identity
  const { authority, roster, charter } = room
  if (charter.deleted || authority.cutOf(person, device.id)) return false
  const key = rooms.listing(room).ticket?.link?.key
  const links = [...charter.links.values()].filter(link => link.key === key)
  return roster.members.has(person) || links.some(({ entry }) => authority.holds({ person, basis: entry.id }))
}

/**
 * What is left of a deleted room dials each former member until that one answers that it knows. What is left after an
 * admin's removal dials them to hear whether that still stands.
 */
async function lookAfterEnded(host: Host, room: Room): Promise<Again> {
  const { rooms, sync, env } = host
  const listing = rooms.listing(room)
  const { ticket } = listing
  if (ticket && isLetBack(host, room)) {
    await wasOut(room).set('', true)
    await lastShared(room).set('', ticket.topics)
    await rooms.list(room.id, { stage: 'joining', ticket })
    return undefined
  }
  if (!ticket) return undefined
  await keepNewlyVoided(host, room)
  const left = (await firstHeard(room, 'departure', env.clock.now())) + DIAL_FOR - env.clock.now()
  const told = sync.sessions(room).filter(({ theirs }) => room.charter.deleted && theirs === 'out')
  const contacts = ticket.contacts.filter(({ device }) => left > 0 && !told.some(({ peer }) => peer === device))
  if (left <= 0 || room.charter.deleted) await new OwnLog(host.store, room.id).forget()
  if (contacts.length < ticket.contacts.length)
    await rooms.list(room.id, { ...listing, ticket: { ...ticket, contacts } })
  for (const session of told) session.close('both know that the room is deleted')
  return left > 0 ? { after: left, onNews: contacts.length > 0 } : undefined
}

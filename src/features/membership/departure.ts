import { isClosed } from '../../authority/charter.ts'
import type { Host } from '../../host/host.ts'
import { type Notice, tell } from '../../host/notices.ts'
import { type AgentBody, agentKind, runsHere } from '../../host/participants.ts'
import type { Again } from '../../host/room-task.ts'
import { oneLine } from '../../host/text.ts'
import { admittedByTie } from '../../host/ties.ts'
import { type Entry, readBody } from '../../log/entry.ts'
import { isAdminsAct } from '../../log/run.ts'
import { authorOf } from '../../room/author.ts'
import { OwnLog } from '../../room/own-log.ts'
import type { Room } from '../../room/room.ts'
import type { Ticket } from '../../room/rooms.ts'
import type { Records } from '../../store/records.ts'
import { doubtAfterEnd } from '../memory/index.ts'
import { bindingName, isBound, outermost, topicsAddedBy, topicsOf, unbind } from '../paths/index.ts'
import { applicantsOf } from './applicants.ts'
import { firstHeard } from './heard.ts'
import { keepMemory } from './keep-memory.ts'
import { ticketById, ticketToReturn } from './tickets.ts'
import { tellOfVoidActs } from './void-acts.ts'
import { keepVoided, lastBeforeRemovals } from './voided.ts'

/** The rooms of which the person's own work has been saved. */
export const kept = new WeakSet<Room>()

/** By `bindingName`, the topics that the person was sharing when they found that they were out. */
export const lastShared = (room: Room): Records<string[]> => room.records('last-shared')

/** Set while this device has been out of the room, and has not settled back in. */
export const wasOut = (room: Room): Records<true> => room.records('was-out')

/** Saves what the person keeps of a room that they are no longer in. */
export async function keepOwnWork(host: Host, room: Room): Promise<void> {
  if (kept.has(room) || host.rooms.listing(room).stage !== 'member' || room.charter.private) return
  const since = await firstHeard(room, 'departure', host.env.clock.now())
  // A topic that is still bound may have been removed in the same news that ended the membership.
  const bound = topicsAddedBy(room.authority.acts()).filter(topic => isBound(host, room, topic))
  await doubtAfterEnd(host, room, outermost([...topicsOf(room.charter), ...bound]))
  await keepMemory(host, room, { since })
  await keepVoided(host, room, since)
  const shared = topicsOf(room.charter)
    .filter(topic => isBound(host, room, topic))
    .map(bindingName)
  if (!lastShared(room).get('')) await lastShared(room).set('', shared)
  // Where only this device is out, the person's others go on sharing.
  const deviceOnly = !room.roster.inService(host.identity.person, host.identity.device.id)
  if (!deviceOnly) await unbind(host, room)
  kept.add(room)
}

interface Farewell extends Notice {
  id: string
  /** It rests on an act that may yet turn out void. */
  mayReturn?: boolean
}

function noticeOf(host: Host, room: Room): Farewell | undefined {
  const { person, device } = host.identity
  const { charter, roster, authority } = room
  const name = oneLine(charter.name)
  const keep =
    'The memory that you wrote is now private. Messages, notes and files that the room had received can no longer be read here.'
  if (charter.deleted) {
    const decidedHere = charter.deleted.subject === device.id
    return decidedHere ? undefined : { id: room.id, about: 'deleted', text: `The room "${name}" was deleted. ${keep}` }
  }
  if (!roster.inService(person, device.id)) {
    const cut = roster.cutOf(device.id)
    const text = `This device was removed from the room "${name}". ${keep}`
    return { id: cut?.id ?? device.id, about: 'device_removed', text, mayReturn: cut && isAdminsAct(cut) }
  }
  const seat = roster.seatOf(device.id)
  const removal = seat && authority.endings(seat).findLast(({ body }) => body.role === null)
  if (removal) {
    const { reason } = removal.body
    const text = `You are no longer a member of the room "${name}". ${keep}`
    const mayReturn = isAdminsAct(removal.entry) && !roster.answersLeave(removal)
    return { id: removal.entry.id, about: 'removed', text, mayReturn, ...(reason && { reason }) }
  }
  const revocation = seat && authority.disowned(seat)
  if (!revocation) return undefined
  const voiding = charter.voided.get(seat.basis)
  if (voiding?.rule === 'withinUses') {
    const text = `The last use of your link to "${name}" was given to someone else at the same time, so you are no longer a member. Ask for a new link. ${keep}`
    return { id: revocation.id, about: 'removed', text, mayReturn: true }
  }
  const why = voiding
    ? `You were admitted to "${name}" by an admin whose act does not count`
    : `The link by which you joined "${name}" was revoked before whoever did so had heard of you`
  return { id: revocation.id, about: 'join_revoked', text: `${why}, so you now wait for approval. ${keep}` }
}

/** By agent, how each of this device's last joined, whether or not that counts. One that has left is left out. */
export async function lastJoins({ identity }: Host, room: Room): Promise<[string, AgentBody][]> {
  const latest = new Map<string, Entry>()
  for (const strand of room.strands.of(identity.device.id))
    for await (const entry of room.entriesOf(strand, 0))
      if (entry.kind === agentKind.name && entry.seq > (latest.get(entry.agent)?.seq ?? 0))
        latest.set(entry.agent, entry)
  return [...latest].flatMap(([agent, entry]): [string, AgentBody][] => {
    const body = readBody(entry, agentKind.body)
    const isOurs = runsHere(identity, authorOf(identity.person, identity.device.id, agent))
    return isOurs && body && !body.left ? [[agent, body]] : []
  })
}

/** With it, the person comes back sharing no more than they did. */
async function ticketBack(host: Host, room: Room): Promise<Ticket> {
  const tied = (await admittedByTie(room).all()).map(([agent]) => agent)
  return { ...ticketToReturn(host, room), topics: lastShared(room).get('') ?? [], tied }
}

async function askAgain(host: Host, room: Room): Promise<void> {
  const joins = await lastJoins(host, room)
  const ticket = { ...(await ticketBack(host, room)), link: ticketById(host, room.id).link }
  await host.dropRoom(room)
  const joining = await host.rooms.list(room.id, { stage: 'joining', ticket })
  const person: [string, AgentBody] = [host.identity.name, { capabilities: [], human: true }]
  for (const [agent, { capabilities, human = false }] of new Map([person, ...joins]))
    await applicantsOf(joining).set(agent, { capabilities, human, share_history: false })
}

/** All else goes, as at any removal, but for the device's own log. */
async function keepWayBack(host: Host, room: Room): Promise<void> {
  const own = host.identity.device.id
  const { basis } = room.roster.seatOf(own) ?? {}
  const departure = basis && { since: host.env.clock.now(), basis, last: lastBeforeRemovals(host, room, basis) }
  if (departure) await new OwnLog(host.store, room.id).keep(room, own, departure)
  await host.dropRoom(room, { stage: 'ended', ticket: await ticketBack(host, room) })
}

/** Takes a room off this machine, now that its person, or this device, is out of it. */
export async function depart(host: Host, room: Room): Promise<Again> {
  // A revoked device has no private memory to write to, and the room may hold the only copy of what it wrote.
  if (!host.privateRoom.me) return undefined
  await wasOut(room).set('', true)
  await keepOwnWork(host, room)
  await tellOfVoidActs(host, room)
  // The next act may have voided the one that ended it.
  if (room.me) return undefined
  const notice = noticeOf(host, room)
  // Someone who leaves stays until another member has their word for it.
  const isSent = host.delivery.mailboxOf(room)?.lacking([host.identity.device.id]) === 0
  const heard = isSent || host.sync.sessions(room).some(({ theirs }) => theirs === 'out')
  if (!notice && !room.charter.deleted && !isClosed(room.charter) && !heard) return { onNews: true }
  // The entry that ended it may have voided more than was known a round ago.
  if (notice) await keepVoided(host, room, await firstHeard(room, 'departure', host.env.clock.now()))
  if (notice) {
    const { id, mayReturn: _, ...shown } = notice
    tell(host, room, id, shown)
  }
  if (room.charter.deleted) await host.dropRoom(room, { stage: 'ended', ticket: ticketToReturn(host, room) })
  else if (notice?.mayReturn) await keepWayBack(host, room)
  else if (notice?.about === 'join_revoked' && !isClosed(room.charter)) await askAgain(host, room)
  else await host.dropRoom(room)
  return undefined
}

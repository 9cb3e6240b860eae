import { isClosed } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { either, type Words, words } from '../../base/wording.ts'
import { moveLockRoom } from '../../git/remotes.ts'
import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { isSetAside, memberRoom, moveRows, roomInUse, writeMoves } from '../../host/moves.ts'
import { tell } from '../../host/notices.ts'
import { agentKind, participantRows, participantsOf } from '../../host/participants.ts'
import { oneLine, sentences } from '../../host/text.ts'
import { admittedByTie, tiesOf } from '../../host/ties.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { bind, bindingName, isReserved, sharedTopics, topicsOf, unbind } from '../paths/index.ts'
import type { Following } from '../rooms/index.ts'
import { topicTurns } from '../topics/index.ts'
import { boundTopics, isDisowned, keepRoute, namesOf, type Offer, offerFacts, offerOf, showOffer } from './offers.ts'

/** What the person has agreed to: the rooms to move out of, and the topics that they shared there. */
export interface Wish {
  from: RoomId[]
  topics: string[]
}

/** In the successor, until it is carried out. */
const wishOf = (room: Room): Records<Wish> => room.records('wish-to-follow')

/** Whoever has followed a rival successor moves out of that one too. */
export function wishToLeave(host: Host, old: RoomId, sharedBefore: string[] = []): Wish {
  const from = [...new Set([old, roomInUse(host, old)])]
  const held = from.flatMap(id => memberRoom(host, id) ?? [])
  return { from, topics: held.length > 0 ? held.flatMap(room => boundTopics(host, room)) : sharedBefore }
}

/** A resident keeps to the room that it was started in, and an agent that has left the successor stays out. */
async function moveAgents(host: Host, from: Room, to: Room): Promise<void> {
  const own = participantsOf(from).filter(
    ({ id, device, agent }) =>
      device === host.identity.device.id && !host.agents.confinedTo(agent) && !participantRows.get(to.state, id),
  )
  if (own.length === 0 || isClosed(to.charter)) return
  await host.store.write(own.map(({ agent }) => admittedByTie(to).change(agent, admittedByTie(from).get(agent))))
  await to.write(own.map(({ agent, capabilities, human }) => agentKind.draft({ capabilities, human }, { agent })))
}

/** What each of the person's machines does for itself, once any of them has followed a room to this one. */
export async function settleIn(host: Host, room: Room): Promise<void> {
  const ties = tiesOf(host)
  for (const { room: id } of moveRows.rows(host.privateRoom.state)) {
    if (id === room.id || roomInUse(host, id) !== room.id) continue
    const old = memberRoom(host, id)
    if (old) await moveAgents(host, old, room)
    for (const clone of ties.clonesOf(id)) await moveLockRoom(clone, id, room.id)
    await ties.moveAll(id, room.id)
  }
}

/** In this order, a write goes at every moment to the old room or to the new one, and never to private memory. */
async function move(host: Host, room: Room, { from, topics }: Wish): Promise<void> {
  const others = from.filter(id => id !== room.id)
  const held = others.flatMap(id => memberRoom(host, id) ?? [])
  for (const old of held) await moveAgents(host, old, room)
  const shared = topicsOf(room.charter).filter(topic => topics.includes(bindingName(topic)) && !isReserved(topic.path))
  await bind(host, shared, room)
  await writeMoves(host, [{ room: room.id, to: null }, ...others.map(id => ({ room: id, to: room.id }))])
  await settleIn(host, room)
  for (const old of held) await unbind(host, old)
}

/** Calls wait for a move into a room that the person had already joined, or they would be asked which room they mean. */
export const moving = (): { underWay?: Promise<unknown> } => ({})

export function moveInto(host: Host, room: Room, wish: Wish): Promise<void> {
  return host.service(topicTurns).take(async () => {
    const [state, isInBoth] = [host.service(moving), !isSetAside(host, room)]
    const done = move(host, room, wish)
    if (isInBoth) state.underWay = Promise.allSettled([done])
    await done.finally(() => delete state.underWay)
  })
}

/** The successor's own roster has the last word on who is in it. */
function followedText(host: Host, room: Room, offer: Offer): Words {
  const { members } = room.roster
  const named = new Set([offer.founder, ...offer.members])
  const missing = [...named].filter(person => !members.has(person))
  const strangers = [...members.values()].filter(({ person }) => !named.has(person))
  const names = memberRoom(host, offer.from)?.roster.names()
  const facts = sentences(
    offerFacts(host, offer),
    missing.length > 0 &&
      `Named, but not members now: ${namesOf(missing.map(member_id => ({ member_id, name: names?.get(member_id) ?? member_id })))}.`,
    strangers.length > 0 &&
      `Added since: ${namesOf(strangers.map(({ person, name }) => ({ member_id: person, name })))}.`,
  )
  const topics = oneLine(sharedTopics(host, room).join(', '), 1024) || 'no topic'
  const where = either(
    `room ${room.id}. The old room can still be read by its id.`,
    'it. You can still read the old room.',
  )
  return words`${facts} You have followed: your agents, your tied clones and your writes under ${topics} now go to ${where}`
}

export async function grantWish(host: Host, room: Room): Promise<void> {
  const [wish, offer] = [wishOf(room).get(''), offerOf(host, room.id)]
  if (!wish || !offer) return
  await moveInto(host, room, wish)
  const id = moveRows.get(host.privateRoom.state, room.id)?.id ?? room.id
  // It says that nothing has moved.
  await host.inbox.acknowledge(host.identity.name, host.inbox.last, item => item.id === `successor:${room.id}`)
  tell(host, room, id, { about: 'followed', text: followedText(host, room, offer) })
  await wishOf(room).set('', undefined)
}

/** Undefined unless this join is to follow a successor. It throws if that needs a consent which the call lacks. */
export function followingBy(
  call: Call,
  id: RoomId,
  confirm: boolean,
  wake: (room: Room) => Promise<void>,
): Following | undefined {
  const { host } = call
  const offer = offerOf(host, id)
  const held = host.rooms.get(id)
  const isWished = held !== undefined && wishOf(held).get('') !== undefined
  if (!offer || call.confinedTo || (!isWished && roomInUse(host, offer.from) === id)) return undefined
  if (!isWished && !confirm && (!call.byPerson || isDisowned(host, offer))) {
    // An agent may enter any room of its person's. That moves nothing.
    if (!call.byPerson && memberRoom(host, id)) return undefined
    throw new RoomdError(
      'confirmation_required',
      words`${offerFacts(host, offer)} ${either(`Joining it moves all of this person's agents, tied clones and shared topics there. ${call.byPerson ? 'Confirm it to go ahead.' : 'Ask your person, and only if they agree repeat this with confirm.'}`, 'Joining it moves all of your agents, tied clones and shared topics there.')}`,
      showOffer(host, offer),
    )
  }
  const { entry, contacts, relays, mailbox } = offer
  return {
    // The move shares only what was shared with the old room.
    ticket: { entry, contacts, relays, mailbox, dht: host.rooms.get(offer.from)?.authority.charter?.dht, topics: [] },
    async begin() {
      await keepRoute(host, offer.from, id, mailbox?.url)
      if (!memberRoom(host, id)) await writeMoves(host, [{ room: id, to: roomInUse(host, offer.from), waits: true }])
    },
    async keep(room) {
      if (!isWished) await wishOf(room).set('', wishToLeave(host, offer.from, offer.topics))
    },
    async finish(room) {
      await wake(room)
      const isDone = host.isMemberRoom(room) && !wishOf(room).get('')
      return isDone
        ? call.say(followedText(host, room, offer))
        : `${offerFacts(host, offer)} You stay in the old room until the daemon has joined this one.`
    },
  }
}

import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { isAdmitted } from '../../authority/door.ts'
import { type Invitation, parseLink } from '../../authority/link-text.ts'
import { isoTime, SECOND } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import { type Call, waitingFor } from '../../host/call.ts'
import { confirm, pendingFields } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { defineTool } from '../../host/operation.ts'
import { agentKind, capabilityList, participantOf } from '../../host/participants.ts'
import { paragraphs } from '../../host/text.ts'
import { admittedByTie } from '../../host/ties.ts'
import { roomNotFound } from '../../room/errors.ts'
import type { Room } from '../../room/room.ts'
import { briefOn } from '../briefing/index.ts'
import { learnMailbox, mailboxesOf, mailboxOf, prepareJoin, waitFor } from '../mailbox/index.ts'
import { applicantsOf, DHT_NOTICE, ticketById, ticketByLink } from '../membership/index.ts'
import { doubtWhileJoining } from '../memory/index.ts'
import { sharedTopics } from '../paths/index.ts'
import { promisedHistory, promiseHistory } from '../topics/index.ts'
import { useBetterLink } from './better-link.ts'
import { type Following, followingHook } from './following.ts'
import { isRefusal, joiner, REFUSALS } from './joiner.ts'
import { dropStranded, strandedRoom } from './stranded.ts'

/** How long a member that has answered `pending` is given to get the owner's countersignature. */
const COUNTERSIGN_SECONDS = 5

const joinOutput = z.object({
  status: z.enum(['joined', 'pending', 'declined']),
  role: z.string().optional(),
  room_id: z.string(),
  participant_id: z.string(),
  briefing: z.string().optional(),
  catching_up: z.boolean().optional(),
  following: z.string().optional().describe('For a successor: who founded it, and what has moved there.'),
  notice: z.string().optional(),
  ...pendingFields,
})
type JoinResult = z.infer<typeof joinOutput>
type Target = Invitation | { room: RoomId }

const linkInvalid = (why: string): RoomdError =>
  new RoomdError('link_invalid', `This link ${why}. Ask the room's owner or an admin for a new one.`)

function whyNotByMailbox(host: Host, room: Room): string | undefined {
  const [mailbox, failure] = [mailboxOf(host, room), mailboxesOf(host).failureOf(room)]
  if (failure) return `${failure.cause} ${failure.fix} `
  if (!mailbox) return undefined
  if (!mailbox.hasBeenTried) return 'The room is still arriving from its mailbox. '
  return mailbox.isKnocking
    ? 'Your request is in the mailbox. '
    : 'The mailbox does not hold the room yet. Ask a member to run "roomd sync". '
}

/** What a join that is not through yet waits for. `then` says what happens once it is. */
export function pendingJoin(host: Host, room: Room, then: string): { waiting_for: string; next: string } {
  const { sync, network } = host
  const relays = network.relays(room)
  const down = relays.every(({ failure }) => failure) ? relays[0] : undefined
  const dht = network.dht(room)
  const byDht = dht?.failure
    ? `The DHT is out of use: ${dht.failure}.`
    : dht?.joinFailure && `One is online, but ${dht.joinFailure}.`
  const advice = down
    ? `Its relay is out of use: ${down.failure}. Tell the room's owner.`
    : (byDht ??
      `Ask one to start their daemon${relays.length > 0 || dht ? '' : '; across networks, the room needs a relay'}.`)
  const why =
    sync.sessions(room).length > 0 ? '' : (whyNotByMailbox(host, room) ?? `No member could be reached. ${advice} `)
  return {
    waiting_for: waitingFor(host, room),
    next: `${why}The daemon keeps trying, also after a restart, and ${then}. To withdraw, leave the room.`,
  }
}

function countdown({ host: { env, settings } }: Call): () => number {
  const deadline = env.clock.uptime() + settings.max_wait_seconds * SECOND
  return () => (deadline - env.clock.uptime()) / SECOND
}

function checkExpiry({ env }: Host, { expires }: Invitation): void {
  if (expires !== null && expires <= env.clock.now()) throw linkInvalid(`expired at ${isoTime(expires)}`)
}

/** For a room that the person is not a member of. */
function checkJoinable({ host }: Call, target: Target): void {
  const held = host.rooms.get(target.room)
  const byLink = 'secret' in target
  if (host.identity.bot && host.identity.bot.room !== target.room)
    throw new RoomdError(
      'owner_only',
      'This machine is a bot, which has one room. Another room needs a bot of its own.',
    )
  if (held === host.privateRoom) throw linkInvalid('is not for a shared room')
  if (held?.authority.charter?.deleted) throw byLink ? linkInvalid('is for a room that was deleted') : roomNotFound()
  if (held && host.rooms.listing(held).stage === 'member') {
    throw new RoomdError(
      'invalid_state',
      'You have left this room, and no member has heard yet. Once one has, ask its owner for a new link.',
    )
  }
  if (byLink) checkExpiry(host, target)
}

/** The person's half of a join. It says whether they are a member by the time that the call must answer. */
async function joinAsPerson(call: Call, room: Room, secondsLeft: () => number): Promise<boolean> {
  const { rooms, sync, network, delivery } = call.host
  const joins = call.host.service(joiner)
  const on = [joins.ended, sync.changed, network.changed, delivery.changed]
  const over = (): boolean => joins.isOver(room)
  const welcome = (): boolean =>
    rooms.listing(room).stage !== 'joining' ||
    [...sync.sessions(room).map(({ theirs }) => theirs), joins.mailboxVerdict(room)].some(
      verdict => isAdmitted(verdict) || isRefusal(verdict),
    )
  const waiter = { room, agent: call.agent }
  joins.waiting.add(waiter)
  try {
    network.hurry(room)
    await mailboxesOf(call.host).task.wake(room)
    // A join that is tried again must not be answered from an earlier look.
    const mailbox = mailboxOf(call.host, room)
    if (mailbox?.hasBeenTried) await waitFor(call, mailbox.exchange(), secondsLeft())
    await call.wait(() => over() || (joins.hasHeardAll(room) && !welcome()), on, secondsLeft())
    if (sync.sessions(room).length > 0 && rooms.listing(room).ticket?.entry) {
      await call.wait(over, on, Math.min(COUNTERSIGN_SECONDS, secondsLeft()))
    }
  } finally {
    joins.waiting.delete(waiter)
  }
  return call.host.isMemberRoom(room)
}

async function catchUp(call: Call, room: Room, seconds: number): Promise<boolean> {
  const { sync } = call.host
  // The others learn of a join by the mailbox only once its seat is there.
  if (sync.peers(room).length === 0) await waitFor(call, mailboxOf(call.host, room)?.exchange(), seconds)
  const check = (): boolean => {
    const streams = sync.peers(room).flatMap(({ stream }) => stream ?? [])
    // A session that moves to a better path starts again at the door.
    if (streams.length === 0) return !sync.sessions(room).some(({ theirs }) => !theirs || isAdmitted(theirs))
    if (streams.some(({ caughtUp }) => caughtUp)) return true
    const done = room.size
    call.caller.progress?.({
      message: 'Catching up',
      done,
      total: done + Math.max(...streams.map(({ peer }) => peer.leadInAll)),
    })
    return false
  }
  return (await call.wait(check, [sync.changed], seconds)) ?? false
}

/** The agent's half. A repeat changes nothing unless it brings other capabilities. */
async function joinAsAgent(call: Call, room: Room, capabilities?: string[]): Promise<JoinResult> {
  if (call.isOutsideClone(room.id)) await admittedByTie(room).set(call.agent, undefined)
  await call.write(
    room,
    () => {
      const known = participantOf(room, call.author.id)
      const same = known && (!capabilities || JSON.stringify(capabilities) === JSON.stringify(known.capabilities))
      return same || isClosed(room.charter)
        ? []
        : agentKind.draft({ capabilities: capabilities ?? [], human: call.byPerson })
    },
    `agent:${call.agent}`,
  )
  return {
    status: 'joined',
    role: room.me?.role,
    room_id: room.id,
    participant_id: call.author.id,
    briefing: await briefOn(call, room),
  }
}

async function shareOnJoin(call: Call, room: Room): Promise<void> {
  const { host } = call
  await promiseHistory(room, call.agent, sharedTopics(host, room))
  await host.service(promisedHistory).wake(room)
}

/** The answer goes by the same way as a join, and the link is refused once the owner has it. */
async function declineInvitation(call: Call, target: Target): Promise<JoinResult> {
  const { host } = call
  if (host.memberRooms().some(({ id }) => id === target.room)) {
    throw new RoomdError(
      'invalid_state',
      words`You are a member already. ${either('To go, use room_manage, action "leave".', 'To go, leave the room under Manage.')}`,
    )
  }
  checkJoinable(call, target)
  if (!('secret' in target)) throw new RoomdError('invalid_input', 'To decline an invitation, give its link.')
  const ticket = { ...ticketByLink(host, target, true), mailbox: await prepareJoin(call, target) }
  const room = await host.rooms.list(target.room, { stage: 'joining', ticket })
  await joinAsPerson(call, room, countdown(call))
  const result = { status: 'declined' as const, room_id: room.id, participant_id: call.author.id }
  const heard = host.service(joiner).refused.has(room)
  return heard ? result : { ...result, waiting_for: "the room's owner", next: 'The daemon will pass your answer on.' }
}

/** A room of the person's may also be named as in other tools. */
function readTarget(call: Call, text: string): Target {
  try {
    return parseLink(text)
  } catch (error) {
    const wanted = text.trim().toLowerCase()
    const known = call.host
      .memberRooms()
      .some(({ id, charter }) => id.startsWith(wanted) || charter.name.toLowerCase() === wanted)
    if (!known) throw error
    return { room: call.findRoom(text).id }
  }
}

interface Joined {
  room: Room
  joined: boolean
  caughtUp: boolean
}

async function becomeMember(
  call: Call,
  target: Target,
  apply: (room: Room) => Promise<void>,
  following?: Following,
  dht?: boolean,
): Promise<Joined> {
  const { host } = call
  const secondsLeft = countdown(call)
  const byLink = 'secret' in target
  const stranded = byLink && strandedRoom(host, target)
  if (stranded) {
    checkExpiry(host, target)
    await dropStranded(host, stranded)
  }
  const held = host.rooms.get(target.room)
  if (held && host.isMemberRoom(held)) {
    await learnMailbox(call, held, target)
    if (byLink) await useBetterLink(call, held, target)
    await following?.keep(held)
    return { room: held, joined: true, caughtUp: true }
  }
  checkJoinable(call, target)
  const known = held && host.rooms.listing(held).stage === 'joining' ? host.rooms.listing(held).ticket : undefined
  const ticket = byLink
    ? ticketByLink(host, target)
    : { ...(known ?? ticketById(host, target.room)), ...following?.ticket }
  await following?.begin()
  const mailbox = (await prepareJoin(call, target)) ?? ticket.mailbox
  const room = await host.rooms.list(target.room, {
    stage: 'joining',
    ticket: { ...ticket, mailbox, ...(dht && { dht }) },
  })
  await following?.keep(room)
  await apply(room)
  if (byLink && known?.entry !== target.link) await host.service(joiner).noteExpiry(room, target.expires)
  if (await joinAsPerson(call, room, secondsLeft))
    return { room, joined: true, caughtUp: await catchUp(call, room, secondsLeft()) }
  const refusal = host.service(joiner).refused.get(room)
  if (refusal) throw new RoomdError(REFUSALS[refusal][0], REFUSALS[refusal][1])
  if (host.rooms.get(room.id) !== room)
    throw new RoomdError('invalid_state', 'The join was withdrawn. Join again if you need the room.')
  return { room, joined: false, caughtUp: false }
}

/** Makes the person a member, unless they are one. `apply` stores what is to happen once they are admitted. */
export async function joinAsMember(
  call: Call,
  text: string,
  apply: (room: Room) => Promise<void>,
  confirm: boolean = false,
  dht?: boolean,
): Promise<Joined & { following?: string }> {
  const target = readTarget(call, text)
  const [following] = followingHook(call.host).flatMap(ask => ask(call, target.room, confirm) ?? [])
  const outcome = await becomeMember(call, target, apply, following, dht)
  return { ...outcome, following: await following?.finish(outcome.room) }
}

export const roomJoin = defineTool({
  name: 'room_join',
  description:
    'Join a room by its link or id, and get a briefing. Each agent joins by itself. Your memory under its topics is then shared.',
  effect: 'write',
  input: z.object({
    room: z.string().min(1).describe('A link or a room id.'),
    capabilities: capabilityList.optional().describe('What you can do, like code.edit.'),
    share_history: z.boolean().optional().describe('Also share what you wrote under its topics before.'),
    dht: z.boolean().optional().describe('Look for an id on the DHT.'),
    decline: z.boolean().optional().describe('Turn an invitation down.'),
    confirm,
  }),
  output: joinOutput,
  cli: {
    commands: ['join', 'room join'],
    summary: "Join a room by its link or id, and tie this clone if it is the repository's",
    args: ['room'],
    flags: { capabilities: 'capability' },
    examples: ['join roomd:aeaj…', 'join', 'join roomd:aeaj… --name Codex --capability code.edit'],
  },
  async run(call, { room: text, capabilities, share_history = false, decline, confirm, dht }) {
    if (decline) return declineInvitation(call, readTarget(call, text))
    if (capabilities) await call.screen({ what: 'capability', text: capabilities.join('\n') })
    const applicant = { capabilities: capabilities ?? [], human: call.byPerson, share_history }
    const apply = async (room: Room): Promise<void> => {
      if (!applicantsOf(room).get(call.agent)) await doubtWhileJoining(call.host, room, call.agent)
      await applicantsOf(room).set(call.agent, applicant)
    }
    const { room, joined, caughtUp, following } = await joinAsMember(call, text, apply, confirm, dht)
    // Nothing in a link's text shows that it puts this machine on a public network.
    const { rooms, settings } = call.host
    const onDht = settings.allow_dht && (joined ? room.charter.dht : rooms.listing(room).ticket?.dht)
    const notice = `${DHT_NOTICE} To keep this machine off it, run "roomd config set allow_dht false".`
    const remarks = { ...(following && { following }), ...(onDht && { notice }) }
    if (joined) {
      const result = await joinAsAgent(call, room, capabilities)
      if (share_history) await shareOnJoin(call, room)
      return { ...result, ...(!caughtUp && { catching_up: true }), ...remarks }
    }
    return {
      status: 'pending' as const,
      room_id: room.id,
      participant_id: call.author.id,
      ...pendingJoin(call.host, room, 'your inbox will say how it ends'),
      ...remarks,
    }
  },
  show: ({ status, room_id, briefing, catching_up, following, notice }) =>
    status === 'joined'
      ? paragraphs(
          `Joined room ${room_id}.`,
          following,
          notice,
          catching_up && 'Its history is still arriving.',
          briefing,
        )
      : paragraphs(
          `${status === 'declined' ? 'Declined the invitation to' : 'Asked to join'} room ${room_id}.`,
          following,
          notice,
        ),
})

import { isAdmitted, type Verdict } from '../../authority/door.ts'
import { Alarm, HOUR } from '../../base/clock.ts'
import { Signal } from '../../base/signal.ts'
import { either } from '../../base/wording.ts'
import type { Host } from '../../host/host.ts'
import type { Notice } from '../../host/notices.ts'
import { agentKind } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import type { Basis } from '../../room/run-signer.ts'
import type { Records } from '../../store/records.ts'
import type { Session } from '../../sync/session.ts'
import { fetchedHook, mailboxesOf, mailboxOf } from '../mailbox/index.ts'
import { applicantsOf, roomsBeingJoined, startHearing } from '../membership/index.ts'
import { settleJoining } from '../memory/index.ts'
import { bind, bindingName, isReserved, sharedTopics, topicsOf } from '../paths/index.ts'
import { promiseHistory, topicTurns } from '../topics/index.ts'

/** When a join's link expires. It is kept until a member is reached, whose door then judges the link. */
const expiryOf = (room: Room): Records<number> => room.records('link-expiry')

/** Why a member may turn a link's holder away. */
export const REFUSALS = {
  link_invalid: [
    'link_invalid',
    "This link has expired, been revoked or been used up. Ask the room's owner or an admin for a new one.",
  ],
  full: [
    'limit_reached',
    'The room is at its limit of guests. Ask its owner to remove a member or raise the limit, then join again.',
  ],
} as const
type Refusal = keyof typeof REFUSALS

export const isRefusal = (verdict: string | undefined): verdict is Refusal => Object.hasOwn(REFUSALS, verdict ?? '')

/** Takes a room from `joining` to `member`, whether or not a call still waits for that, and across restarts. */
export class Joiner {
  /** A step of a join has ended. */
  readonly ended = new Signal()
  /** Rooms whose link was refused. */
  readonly refused = new WeakMap<Room, Refusal>()
  /** The calls that wait for a join. Other applicants are told through their inboxes. */
  readonly waiting = new Set<{ room: Room; agent: string }>()
  readonly #busy = new WeakMap<Room, Promise<void>>()
  readonly #expiry: Alarm

  constructor(private readonly host: Host) {
    host.sync.changed.on(({ room }) => this.#review(room))
    host.delivery.changed.on(room => this.#review(room))
    // So the exchange that brings the room also pushes this device's seat.
    fetchedHook(host).push(async room => {
      this.#review(room)
      while (this.#busy.has(room)) await Promise.allSettled([this.#busy.get(room)])
    })
    host.network.changed.on(() => this.#reviewAll())
    this.#expiry = new Alarm(host.env.clock, () => this.#reviewAll())
    host.rooms.opened.on(room => host.rooms.listing(room).stage === 'joining' && this.#expiry.reset(0))
    host.onClose(() => this.#expiry.clear())
  }

  async noteExpiry(room: Room, expires: number | null): Promise<void> {
    await expiryOf(room).set('', expires ?? undefined)
    this.#reviewAll()
  }

  /** Whether every known member has been tried, and each one reached has answered. */
  hasHeardAll(room: Room): boolean {
    const { network, sync } = this.host
    const isDialled = network.attempts(room).every(({ failure }) => failure) || this.mailboxVerdict(room) !== undefined
    return isDialled && mailboxesOf(this.host).hasTried(room) && sync.sessions(room).every(({ theirs }) => theirs)
  }

  /** What a member's door would say, going by all that the mailbox holds. */
  mailboxVerdict(room: Room): Verdict | undefined {
    const mailbox = mailboxOf(this.host, room)
    return mailbox?.isLevel ? mailbox.protocol.verdict() : undefined
  }

  /** A call that stopped waiting before the last step had ended would be told again, through its inbox. */
  isOver(room: Room): boolean {
    return this.host.rooms.listing(room).stage !== 'joining' && !this.#busy.has(room)
  }

  #reviewAll(): void {
    const { host } = this
    if (host.stopping.aborted) return
    const joining = roomsBeingJoined(host)
    for (const room of joining) this.#review(room)
    const waits = joining.map(room => (expiryOf(room).get('') ?? 0) - host.env.clock.now()).filter(wait => wait > 0)
    // Timers stand still while a laptop sleeps, so a distant end is approached by the hour.
    if (waits.length > 0) this.#expiry.reset(Math.min(...waits, HOUR))
  }

  #review(room: Room): void {
    if (this.host.rooms.listing(room).stage !== 'joining' || this.#busy.has(room)) return
    const step = this.#nextStep(room)
    if (!step) return
    const work = Promise.resolve()
      .then(step)
      .finally(() => this.#busy.delete(room))
      .then(() => {
        this.ended.emit()
        this.#review(room)
      })
    this.#busy.set(room, work)
    this.host.background('joining a room', () => work)
  }

  #nextStep(room: Room): (() => Promise<void>) | undefined {
    const { charter } = room.authority
    const anothersMemory = charter?.private && charter.owner !== this.host.identity.person
    if (charter?.deleted || anothersMemory) return () => this.#giveUp(room, 'link_invalid')
    const sessions = this.host.sync.sessions(room)
    const expires = expiryOf(room).get('')
    const stored = this.mailboxVerdict(room)
    if (expires !== undefined && (stored || sessions.some(({ theirs }) => theirs)))
      return () => expiryOf(room).set('', undefined)
    if (expires !== undefined && expires <= this.host.env.clock.now()) return () => this.#giveUp(room, 'link_invalid')
    if (sessions.some(({ stream }) => stream)) {
      return room.me && sessions.some(session => this.#hasOwnLog(session)) ? () => this.#finish(room) : undefined
    }
    if (stored === 'member' && room.me) return () => this.#finish(room)
    const welcome =
      stored === 'vouched' || sessions.some(({ access, theirs }) => access.verdict === 'member' && isAdmitted(theirs))
    const basis = welcome ? this.#basis(room) : undefined
    const seat = room.roster.seatOf(this.host.identity.device.id)
    if (basis && seat?.basis !== basis.basis) return () => room.takeSeat(basis)
    const verdicts = [...sessions.map(({ theirs }) => theirs), stored]
    // A device that returns unasked has the acts that let it back, and a member who refuses it has yet to hear of them.
    const isReturning = this.host.rooms.listing(room).ticket?.topics !== undefined
    const refusal = isReturning || verdicts.some(isAdmitted) ? undefined : verdicts.find(isRefusal)
    return refusal && this.hasHeardAll(room) ? () => this.#giveUp(room, refusal) : undefined
  }

  /** A device that was here before gets its old log back. To write before all of it has come would branch it. */
  #hasOwnLog({ stream }: Session): boolean {
    return stream?.knowsTips === true && stream.peer.lead(this.host.identity.device.id) === 0
  }

  /** A grant, or else the link. */
  #basis(room: Room): Basis | undefined {
    const { person } = this.host.identity
    const member = room.roster.members.get(person)
    if (member) return member
    const { key, proof } = this.host.rooms.listing(room).ticket?.link ?? {}
    const links = [...room.charter.links.values()].filter(link => link.key === key)
    const link = links.findLast(({ entry }) => room.authority.holds({ person, basis: entry.id }))
    return link && { basis: link.entry.id, proof }
  }

  async #finish(room: Room): Promise<void> {
    const { host } = this
    const applicants = await applicantsOf(room).all()
    const joins = applicants.map(([agent, { capabilities, human }]) =>
      agentKind.draft({ capabilities, human }, { agent }),
    )
    const { me } = room
    if (me && !me.devices.has(host.identity.device.id)) await room.takeSeat(me)
    await room.write(() => (room.charter.closes.length > 0 ? [] : joins))
    await startHearing(room)
    await host.service(topicTurns).take(async () => {
      const { inherited, topics: agreed } = host.rooms.listing(room).ticket ?? {}
      const topics = topicsOf(room.charter).filter(
        topic => !inherited && !isReserved(topic.path) && (agreed?.includes(bindingName(topic)) ?? true),
      )
      await bind(host, topics, room)
      const [agent] = applicants.find(([, { share_history }]) => share_history) ?? []
      if (agent !== undefined)
        await promiseHistory(
          room,
          agent,
          topics.map(({ name }) => name),
        )
      await host.rooms.list(room.id, { ...host.rooms.listing(room), stage: 'member' })
    })
    for (const [agent] of applicants) await settleJoining(host, room, agent)
    const sharing = sharedTopics(host, room)
    const text = either(
      'You have been admitted, and your writes under the topics in "sharing" now go to the room. Call room_briefing to catch up.',
      'You have been admitted, and what you write under its topics now goes to the room.',
    )
    this.#tell(
      room,
      applicants.map(([agent]) => agent),
      { about: 'joined', text, sharing },
    )
  }

  async #giveUp(room: Room, refusal: Refusal): Promise<void> {
    const agents = (await applicantsOf(room).all()).map(([agent]) => agent)
    const { ticket } = this.host.rooms.listing(room)
    // A keeper joins with no agent, so its person is told.
    if (agents.length === 0 && !ticket?.inherited && !ticket?.link?.declines) agents.push(this.host.identity.name)
    this.refused.set(room, refusal)
    await this.host.dropRoom(room)
    // The others may write for this room before they read their inboxes.
    for (const waiter of [...this.waiting]) if (waiter.room === room) await settleJoining(this.host, room, waiter.agent)
    const [code, text] = REFUSALS[refusal]
    this.#tell(room, agents, { about: code, text: `Your join has failed. ${text}` })
  }

  #tell(room: Room, agents: readonly string[], data: Notice): void {
    const id = `${data.about}:${this.host.env.clock.now()}`
    for (const agent of agents) {
      if ([...this.waiting].some(waiter => waiter.room === room && waiter.agent === agent)) continue
      this.host.inbox.deliver(agent, { id, kind: 'notice', room: room.id, data })
    }
  }
}

export const joiner = (host: Host): Joiner => new Joiner(host)

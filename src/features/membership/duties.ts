import { type ActDraft, administers } from '../../authority/acts.ts'
import { type Link, linkStatus } from '../../authority/charter.ts'
import type { Seat } from '../../authority/seat.ts'
import { HOUR, SECOND } from '../../base/clock.ts'
import type { PersonId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import { audienceOf } from '../../host/notices.ts'
import { type Again, RoomTask } from '../../host/room-task.ts'
import { memberContacts } from '../../net/address-book.ts'
import type { Room } from '../../room/room.ts'
import { mailboxOf } from '../mailbox/index.ts'
import { cutDevice, cutPerson, revokeLinks, unrevokedLinks } from './cuts.ts'
import { countersignable, linkOf, onePerPerson, openRequests, refusals } from './requests.ts'

/** How long an expired link's revocation waits for absent members, who may be carrying a join that came in time. */
const WAIT_FOR_ABSENT = HOUR
/** How long a duty is left to each daemon that is online and comes first. Doing one twice is harmless, but clutters the feed. */
const WAIT_FOR_SENIOR = 1.5 * SECOND

const reaches = (room: Room, person: PersonId): boolean =>
  room.holdsOwnersKey || !administers(room.roster.members.get(person)?.role)

/**
 * Only its cut tells a device that it is revoked, so a private room also cuts one whose seat never arrived. A shared room
 * needs the device's own word for whose it is, or a member could have anyone's device cut by revoking it.
 */
function revokedDevices(host: Host, room: Room): Pick<Seat, 'person' | 'device'>[] {
  const { roster, authority, charter } = room
  const inMailbox = (mailboxOf(host, room)?.protocol.stock?.visitors ?? []).flatMap(
    ({ index: { card, device }, access }) =>
      access.verdict === 'out' && !roster.seatOf(device) ? { person: card.person, device } : [],
  )
  const revoked = charter.private
    ? roster.revokedBy(charter.owner).map(device => ({ person: charter.owner, device }))
    : [...roster.seats, ...inMailbox].filter(({ person, device }) => roster.isRevoked(person, device))
  return revoked.filter(({ person, device }) => !authority.cutOf(person, device) && reaches(room, person))
}

/** What the daemons of the owner and the admins do without being asked. */
export class Duties {
  readonly task: RoomTask
  /** Since when a room with an expired link has been level with some member. */
  readonly #informed = new WeakMap<Room, number>()
  /** Since when a room has had a duty waiting. */
  readonly #due = new WeakMap<Room, number>()

  constructor(private readonly host: Host) {
    this.task = new RoomTask(host, 'administering a room', room => this.#round(room))
  }

  async #round(room: Room): Promise<Again> {
    const { rooms, env } = this.host
    if (rooms.listing(room).stage !== 'member' || !administers(room.me?.role)) return undefined
    const left = await this.#perform(room)
    this.#announceRequests(room)
    if (left > 0) return { after: left }
    if (!room.signsActs) return undefined
    const now = env.clock.now()
    const overdue = this.#expired(room).length > 0
    if (!overdue) this.#informed.delete(room)
    const expiries = unrevokedLinks(room).flatMap(({ expires }) => expires ?? [])
    const moments = [...expiries, (this.#informed.get(room) ?? 0) + WAIT_FOR_ABSENT].filter(at => at > now)
    return {
      after: moments.length > 0 ? Math.min(...moments) - now : undefined,
      onNews: overdue || revokedDevices(this.host, room).length > 0,
    }
  }

  /** Signs all that is due, or says for how much longer that is left to others. */
  async #perform(room: Room): Promise<number> {
    while (this.#nextAct(room)) {
      const left = this.#leftToSeniors(room)
      if (left > 0) return left
      const [entry] = await room.write(() => this.#nextAct(room) ?? [])
      if (entry && room.charter.voided.has(entry.id)) break
    }
    this.#due.delete(room)
    return 0
  }

  #leftToSeniors(room: Room): number {
    const { env, identity, sync } = this.host
    const devices = room.roster.administrators()
    const present = sync.present(room)
    const seniors = devices.filter(
      (device, index) => index < devices.indexOf(identity.device.id) && present.has(device),
    )
    const since = this.#due.get(room) ?? env.clock.now()
    this.#due.set(room, since)
    // The clock may have been set back.
    return seniors.length * WAIT_FOR_SENIOR - Math.abs(env.clock.now() - since)
  }

  #nextAct(room: Room): ActDraft | undefined {
    if (!room.signsActs || room.authority.unreadable) return undefined
    const now = this.host.env.clock.now()
    if (room.ledger.bodies.awaitsUpgrade && !room.charter.upgrades.has('erasure'))
      return { kind: 'auth.upgrade', body: { to: 'erasure' } }
    const leaver = [...room.roster.members.values()].find(({ left, person }) => left && reaches(room, person))
    if (leaver) return cutPerson(room, leaver.person, { role: null, reason: 'left' })
    const [revoked] = revokedDevices(this.host, room)
    // A device that was just restored from an old backup would otherwise void all that its predecessor wrote since.
    if (revoked && this.#heardFrom(room) !== 'nobody') return cutDevice(room, revoked.person, revoked.device)
    for (const request of openRequests(room, now)) {
      const link = countersignable(room, request, now)
      const { person, name } = request
      if (link) return { kind: 'auth.grant', body: { person, name, role: link.role, link: link.entry.id } }
    }
    for (const refusal of refusals(room)) {
      const link = linkOf(room, refusal)
      if (link?.invitee !== undefined && linkStatus(link, now) === 'live') return revokeLinks(room, [link], 'declined')
    }
    const expired = this.#expired(room)
    return expired.length > 0 && this.#hasWaited(room, now) ? revokeLinks(room, expired, 'expired') : undefined
  }

  #expired(room: Room): Link[] {
    return unrevokedLinks(room).filter(link => linkStatus(link, this.host.env.clock.now()) === 'expired')
  }

  /** Of the other devices in service, which ones this replica is level with now. */
  #heardFrom(room: Room): 'all' | 'some' | 'nobody' {
    const { sync, identity, delivery } = this.host
    if (delivery.mailboxOf(room)?.isCaughtUp) return 'all'
    const others = memberContacts(room).filter(({ device }) => device !== identity.device.id)
    const heard = others.filter(({ device }) => sync.session(room, device)?.stream?.caughtUp)
    // The mailbox may hold members of whom this replica knows nothing.
    if (room.charter.mailbox && heard.length === 0) return 'nobody'
    return heard.length === others.length ? 'all' : heard.length > 0 ? 'some' : 'nobody'
  }

  #hasWaited(room: Room, now: number): boolean {
    const heard = this.#heardFrom(room)
    if (heard !== 'some') return heard === 'all'
    const since = this.#informed.get(room) ?? now
    this.#informed.set(room, since)
    return now >= since + WAIT_FOR_ABSENT
  }

  #announceRequests(room: Room): void {
    const { host } = this
    const now = host.env.clock.now()
    const undecided = openRequests(room, now).filter(request => !countersignable(room, request, now))
    for (const { id } of onePerPerson(undecided)) {
      const delivery = { id, kind: 'access_request', room: room.id, data: { request: id } }
      for (const agent of audienceOf(host, room)) host.inbox.deliver(agent, delivery)
    }
  }
}

export const duties = (host: Host): Duties => new Duties(host)

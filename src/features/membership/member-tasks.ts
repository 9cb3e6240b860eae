import type { Act, ActOf, Role } from '../../authority/acts.ts'
import { type Charter, hasAdmins } from '../../authority/charter.ts'
import type { Seat } from '../../authority/seat.ts'
import type { Cancel } from '../../base/clock.ts'
import type { EntryId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Host } from '../../host/host.ts'
import { isSetAside } from '../../host/moves.ts'
import { audienceOf, tell } from '../../host/notices.ts'
import { type Again, RoomTask } from '../../host/room-task.ts'
import { oneLine, shortId } from '../../host/text.ts'
import type { Entry } from '../../log/entry.ts'
import { isAdminsAct } from '../../log/run.ts'
import type { Room } from '../../room/room.ts'
import { doubtAfterEnd } from '../memory/index.ts'
import {
  covers,
  exactly,
  overlaps,
  sharedSpans,
  subjectOf,
  type Topic,
  topicsAddedBy,
  topicsOf,
  unbind,
} from '../paths/index.ts'
import { stillLinked } from './cuts.ts'
import { depart } from './departure.ts'
import { firstHeard, heardOf } from './heard.ts'
import { keepings, keepMemory, keepSubjects } from './keep-memory.ts'
import { type Need, touches } from './needs.ts'
import { lookAfterOutside, restoreOwnLog, settleBackIn } from './return.ts'
import { tellOfUndonePowers, tellOfVoidActs } from './void-acts.ts'
import { apartPath, keepVoided } from './voided.ts'

/** What each member's daemon does for its own person after the owner or an admin has decided something. */
export class MemberTasks {
  readonly task: RoomTask
  /** How things stood when the last round began, or null once the person was out. */
  readonly #seen = new WeakMap<Room, Standing | null>()
  /** The same, while a round is at its last step. */
  readonly #atLastStep = new WeakMap<Room, Standing | null>()

  constructor(private readonly host: Host) {
    this.task = new RoomTask(host, "acting on a room's decisions", room => this.#round(room))
  }

  /** Between hearing of a room's end and having kept its memory, a read would find nothing. It waits for this. */
  unsettled(need: Need = {}): Promise<unknown> | undefined {
    const { rooms } = this.host
    const behind = rooms
      .all()
      .filter(room => rooms.listing(room).stage === 'member' && !keepsAlike(this.#seen.get(room), standingIn(room)))
    return behind.length > 0 ? Promise.all(behind.map(room => this.#meet(need, room))) : undefined
  }

  /** Waits for the room's round, unless that leaves what is needed alone, or the needed keys can be copied ahead. */
  async #meet(need: Need, room: Room, awaited?: Promise<void>): Promise<unknown> {
    const { host } = this
    const { byRoom, begun } = host.service(keepings)
    const keeping = keepsAlike(this.#atLastStep.get(room), standingIn(room)) ? byRoom.get(room) : undefined
    const spans = keeping?.snapshotOf ?? topicsAddedBy(room.authority.acts())
    if (need.ends !== room && !touches(need, exactly(apartPath(room)))) {
      if (!spans.some(span => touches(need, span))) return undefined
      const subjects = need.keys?.filter(({ path }) => spans.some(span => covers(span, path))).map(subjectOf)
      if (keeping && subjects) return keepSubjects(host, room, keeping, new Set(subjects))
    }
    // It asks for one round only. One that keeps failing would otherwise be asked for again each time that it began.
    const round = awaited ?? this.task.wake(room)
    const cancels: Cancel[] = []
    const isOver = await new Promise<boolean>(resolve => {
      cancels.push(
        begun.on(() => resolve(false)),
        host.rooms.dropped.on(gone => gone === room && resolve(true)),
      )
      void round.then(() => resolve(true))
    })
    for (const cancel of cancels) cancel()
    return isOver || this.#meet(need, room, round)
  }

  async #round(room: Room): Promise<Again> {
    const { host } = this
    if (host.rooms.listing(room).stage !== 'member') return lookAfterOutside(host, room)
    let standing = standingIn(room)
    try {
      // The ledger runs ahead of the documents while a turn lasts.
      standing = (await room.decide(() => ({ drafts: [], inTurn: standingIn(room) }))).inTurn
      if (room.charter.private) return void (standing || tellRevoked(host, room))
      if (!standing) this.#atLastStep.set(room, standing)
      return await (standing ? this.#follow(room, standing) : depart(host, room))
    } finally {
      this.#seen.set(room, standing)
      this.#atLastStep.delete(room)
    }
  }

  async #follow(room: Room, standing: Standing): Promise<Again> {
    let waiting = (await restoreOwnLog(this.host, room)) === 'not yet'
    await settleBackIn(this.host, room)
    await tellOfVoidActs(this.host, room)
    const { acts, voided } = room.charter
    const own = this.host.identity.device.id
    const lostSeats = room.roster.seats.filter(seat => seat.device === own && room.authority.disowned(seat))
    const due = [
      ...acts.map(act => ({
        id: act.entry.id as string,
        react: this.#reactionTo(room, act, lostSeats) ?? noting(act),
      })),
      ...Array.from(voided.values(), ({ act }) => ({ id: `undo:${act.entry.id}`, react: this.#undoing(room, act) })),
    ].flatMap(({ id, react }) => (react && !heardOf(room).get(id)?.done ? { id, react } : []))
    for (const { id, react } of due) {
      const since = await firstHeard(room, id, this.host.env.clock.now())
      if (id === due.at(-1)?.id) this.#atLastStep.set(room, standing)
      if ((await react(since)) === 'not yet') waiting = true
      else await heardOf(room).set(id, { since, done: true })
    }
    return { onNews: waiting }
  }

  #reactionTo(room: Room, act: Act, lostSeats: readonly Seat[]): ((since: number) => unknown) | undefined {
    const { host } = this
    const mine = 'person' in act.body && act.body.person === host.identity.person
    const name = oneLine(room.charter.name)
    const say = (about: string, text: string, id = act.entry.id): void => tell(host, room, id, { about, text })
    // A later act, or one made apart, may have overtaken it.
    const sayRole = (role: Role | null, id?: EntryId): unknown =>
      role === room.me?.role &&
      say('role', `You are now ${role === 'admin' ? 'an' : 'a'} ${role} in the room "${name}".`, id)
    // Someone who is a member by another right can still lose a join, and with it what they wrote under that.
    const disowns = lostSeats.some(seat => room.authority.disowned(seat) === act.entry)
    if (disowns && !mine && act.kind !== 'auth.close') return since => keepVoided(host, room, since)
    switch (act.kind) {
      case 'auth.grant':
        // Two daemons may have countersigned one link.
        return mine ? () => sayRole(act.body.role, act.body.link) : undefined
      case 'auth.appoint':
      case 'auth.dismiss':
        return () => {
          const isAppointment = act.kind === 'auth.appoint'
          if (mine) sayRole(isAppointment ? 'admin' : 'collaborator')
          if (act.body.device === host.identity.device.id)
            say('role', `This device is ${isAppointment ? 'now' : 'no longer'} an admin of the room "${name}".`)
          return isAppointment || tellOfUndonePowers(host, room, act)
        }
      case 'auth.decline':
        return mine ? () => say('declined', `Your request to write in "${name}" was declined.`) : undefined
      case 'auth.cut':
        if (!mine) return hasAdmins(room.charter) ? () => tellOfUndonePowers(host, room, act) : undefined
        return async since => {
          sayRole(act.body.role)
          await tellOfUndonePowers(host, room, act)
          // On a copied or rolled-back home, the cut may name a branch that has yet to arrive. Only then is it known what is void.
          for (const tip of act.body.cut.filter(({ log }) => log === host.identity.device.id)) {
            if (!(await room.holds(tip))) return 'not yet'
          }
          await room.write([])
          return keepVoided(host, room, since)
        }
      case 'auth.cut_device':
        return stillLinked(host, room).includes(act.body.device) ? () => tellStillLinked(host, room, act) : undefined
      case 'auth.add_topic':
        return room.authority.signerOf(act.entry) === host.identity.person ? undefined : () => this.#askAbout(room, act)
      case 'auth.remove_topic':
        return since => this.#release(room, act.entry, topicRemovedBy(room, act), since)
      case 'auth.close':
        return since => this.#takeSnapshot(room, act, since)
      default:
        return undefined
    }
  }

  /** What takes back a change of topics that this daemon had seen stand. Sharing starts again only if the person agrees. */
  #undoing(room: Room, act: Act): ((since: number) => unknown) | undefined {
    if (!heardOf(room).get(act.entry.id)) return undefined
    if (act.kind === 'auth.remove_topic') return () => this.#askAbout(room, act)
    const [topic] = topicsAddedBy([act])
    if (!topic || room.charter.topics.includes(topic.name)) return undefined
    return since => this.#release(room, act.entry, topic, since)
  }

  #askAbout(room: Room, { entry, body }: ActOf<'auth.add_topic' | 'auth.remove_topic'>): void {
    const delivery = { id: entry.id, kind: 'notice', shownAs: 'topic_added', room: room.id, data: body }
    for (const agent of audienceOf(this.host, room)) this.host.inbox.deliver(agent, delivery)
  }

  /** The authority log syncs first, so the topic's last writes may still be on their way. */
  async #release(room: Room, entry: Entry, topic: Topic, since: number): Promise<unknown> {
    const { host } = this
    const path = topic.name
    await doubtAfterEnd(host, room, [topic], entry.id)
    const unbound = room.records<true>('unbound')
    if (!unbound.get(entry.id)) await unbind(host, room, topic).then(() => unbound.set(entry.id, true))
    const decidedHere = entry.subject === host.identity.device.id
    if (!decidedHere && !host.delivery.isLevel(room)) return 'not yet'
    await room.write([])
    await keepMemory(host, room, { snapshotOf: [topic], since })
    const text = `"${oneLine(path, 256)}" is no longer a topic of "${oneLine(room.charter.name)}". You keep a private snapshot. ${writesNow(host, room, [topic])}`
    return decidedHere || tell(host, room, entry.id, { about: 'topic_removed', entity_path: path, text })
  }

  /** The cut names the room's last entries, so the snapshot waits until they are all here. */
  async #takeSnapshot(room: Room, { entry, body }: ActOf<'auth.close'>, since: number): Promise<unknown> {
    const { host } = this
    await doubtAfterEnd(host, room, topicsOf(room.charter))
    for (const tip of body.cut) {
      if (!(await room.holds(tip))) return keepVoided(host, room, since).then(() => 'not yet')
    }
    await room.write([])
    await keepMemory(host, room, { snapshotOf: topicsOf(room.charter), since })
    await keepVoided(host, room, since)
    const text = `The room "${oneLine(room.charter.name)}" is closed. It can still be read. You keep a private snapshot of its memory. ${writesNow(host, room, topicsOf(room.charter))}`
    return entry.subject === host.identity.device.id || tell(host, room, entry.id, { about: 'closed', text })
  }
}

/** An admin's act is noted as heard even if it asks nothing, so that its voiding can be told to those who saw it stand. */
const noting = ({ entry }: Act): (() => void) | undefined => (isAdminsAct(entry) ? () => {} : undefined)

function topicRemovedBy({ authority }: Room, removal: ActOf<'auth.remove_topic'>): Topic {
  const { path } = removal.body
  const acts = authority.acts()
  const added = topicsAddedBy(acts.slice(0, acts.indexOf(removal))).filter(({ name }) => name === path)
  return added.find(({ beneath }) => beneath) ?? { name: path, ...exactly(path) }
}

/** Where writes go, under topics that a room has stopped sharing. */
function writesNow(host: Host, room: Room, topics: readonly Topic[]): string {
  if (isSetAside(host, room)) return 'Your writes go to its successor, as before.'
  const stillWith = (one: Room): Topic[] =>
    topics.filter(topic => sharedSpans(host, one).some(span => overlaps(span, topic)))
  const shared = new Set(host.memberRooms().flatMap(other => (other === room ? [] : stillWith(other))))
  if (shared.size > 0)
    return `Another of your rooms also has ${oneLine(Array.from(shared, ({ name }) => `"${name}"`).join(', '), 1024)}, so a write there is refused until you name the room that it is for.`
  return stillWith(room).length > 0
    ? 'What its other topics cover is still shared, and other writes there are private from now on.'
    : 'Writes there are private from now on.'
}

interface Standing {
  charter: Charter
  role: string
}

const standingIn = ({ me, authority }: Room): Standing | null =>
  me && authority.charter ? { charter: authority.charter, role: me.role } : null

/** Whether nothing has happened in between that moves memory from a room to its person. */
function keepsAlike(then: Standing | null | undefined, now: Standing | null): boolean {
  if (!then || !now) return then === now
  const [was, is] = [then.charter, now.charter]
  return (
    then.role === now.role &&
    (was === is || (was.closes.length === is.closes.length && String(was.topics) === String(is.topics)))
  )
}

const tellRevoked = (host: Host, room: Room): void =>
  tell(host, room, room.id, {
    about: 'device_revoked',
    text: words`This device has been revoked, and can write nothing more. What it had not yet sent counts nowhere, so repeat that from another device. To use this machine again, ${either('link it with a new --home', 'link it again from an empty home folder')}.`,
  })

function tellStillLinked(host: Host, room: Room, { entry, body: { device } }: ActOf<'auth.cut_device'>): void {
  const name = oneLine(room.roster.seatOf(device)?.deviceName ?? shortId(device))
  const text = `Your device "${name}" was removed from the room "${oneLine(room.charter.name)}". It still gets your private memory, and your other rooms. If it is lost, run "roomd device revoke ${shortId(device)}" on your first machine.`
  tell(host, room, entry.id, { about: 'device_still_linked', device_id: device, text })
}

export const memberTasks = (host: Host): MemberTasks => new MemberTasks(host)

import { type ActDraft, administers } from '../authority/acts.ts'
import { isClosed } from '../authority/charter.ts'
import { SECOND } from '../base/clock.ts'
import { RoomdError } from '../base/errors.ts'
import type { RoomId } from '../base/ids.ts'
import { until, type Wait } from '../base/signal.ts'
import { either, forAgent, forPerson, type Words, words } from '../base/wording.ts'
import { localName } from '../identity/identity.ts'
import type { Entry } from '../log/entry.ts'
import { isAuthorityKind } from '../log/run.ts'
import { type Author, authorOf } from '../room/author.ts'
import { roomClosed, roomNotFound, viewerReadOnly } from '../room/errors.ts'
import { type Decision, deciding, type Plan, type Written } from '../room/intake.ts'
import type { Room } from '../room/room.ts'
import { administratorsOf } from './administrators.ts'
import { residentElsewhere } from './agents.ts'
import type { Host, HostFeature } from './host.ts'
import { isSetAside } from './moves.ts'
import { AGENT_PAGE_BYTES } from './paging.ts'
import { agentKind, participantOf } from './participants.ts'
import { admittedByTie, tiesOf } from './ties.ts'

const LOCAL_PAGE_BYTES = 16_000_000

export interface Progress {
  message: string
  done?: number
  total?: number
}

export interface Caller {
  /** Absent when the person calls. */
  agent?: string
  via: 'mcp' | 'cli' | 'library' | 'dashboard'
  /** Where the caller's relative paths start, and so which clone it works in. */
  cwd?: string
  /** Asks the secrets guard to stand aside. Only a person at the command line is heard. */
  allowSecrets?: boolean
  /** Aborts when the caller stops waiting. */
  signal?: AbortSignal
  progress?(progress: Progress): void
}

/** What is about to be shared with a room. */
export interface Shared {
  /** What it is to its author, such as "message". */
  what: string
  text?: string
  fileName?: string
}

export interface Screening {
  /** Throws if this must not be shared. */
  screen?(call: Call, shared: Shared): void | Promise<void>
}

/** Whom a join that is not through yet waits for. */
export const waitingFor = ({ sync, delivery }: Host, room: Room): string =>
  sync.sessions(room).length > 0 || delivery.mailboxOf(room)?.isKnocking
    ? "the room's owner"
    : 'a member to come online'

/** One run of an operation: who asks, and the checks that most operations share. */
export class Call {
  readonly agent: string
  readonly author: Author
  /** The person needs no `room_join`: being a member is enough. */
  readonly byPerson: boolean
  /** The one room that a resident agent may use. */
  readonly confinedTo?: RoomId
  /** The room that the caller's clone is tied to, whether or not the person is a member of it now. */
  readonly tie?: RoomId
  /** The shared rooms that this call wrote to. */
  readonly wrote = new Set<Room>()
  /** The rooms that it was let into, and so may have read. */
  readonly entered = new Set<Room>()

  constructor(
    readonly host: Host,
    readonly caller: Caller,
  ) {
    const { name, person, device } = host.identity
    this.byPerson = caller.agent === undefined
    this.agent = localName(host.identity, caller.agent ?? name)
    this.author = authorOf(person, device.id, this.agent)
    this.confinedTo = host.agents.confinedTo(this.agent)
    const tie = tiesOf(host).roomAt(caller.cwd)
    this.tie = (this.confinedTo ?? tie) === tie ? tie : undefined
  }

  get tiedRoom(): Room | undefined {
    const room = this.tie && this.host.rooms.get(this.tie)
    return room && this.host.isMemberRoom(room) ? room : undefined
  }

  /** The rooms that the person has asked to join, and is not in yet. */
  get joining(): Room[] {
    const { rooms } = this.host
    return rooms.all().filter(room => rooms.listing(room).stage === 'joining' && this.#reaches(room))
  }

  /** The room that a call which names none means: the tied one, or the only one, even if its join still waits. */
  defaultRoomId(): RoomId {
    if (this.tie) return this.tie
    const [only, ...others] = this.host.memberRooms().length === 0 ? this.joining : []
    return (only && others.length === 0 ? only : this.findRoom()).id
  }

  /** How many bytes of JSON the items of a page should stay within. */
  get budget(): number {
    return this.caller.via === 'mcp' ? AGENT_PAGE_BYTES : LOCAL_PAGE_BYTES
  }

  /**
   * A room of this person's, by id, unique prefix or title; with no name, the tied one or else their only one. The agent
   * need not be in it.
   */
  findRoom(name: string | undefined = this.tie): Room {
    const exact = name === undefined ? undefined : this.host.rooms.get(name as RoomId)
    if (exact && this.host.isMemberRoom(exact)) return exact
    if (name !== undefined && name === this.tie) throw this.#notFound(name)
    const wanted = name?.trim().normalize().toLowerCase()
    const all = this.host.memberRooms().filter(room => this.#reaches(room))
    const titled = all.filter(
      room => (wanted === undefined || room.charter.name.normalize().toLowerCase() === wanted) && this.#mayMean(room),
    )
    const found = titled.length > 0 ? titled : all.filter(({ id }) => wanted && id.startsWith(wanted))
    if (!found[0]) throw this.#notFound(wanted)
    if (found.length === 1) return found[0]
    const rooms = found.map(({ id, charter }) => ({ room_id: id, display_name: charter.name }))
    throw new RoomdError(
      'invalid_input',
      words`That could be any of several rooms. ${either('Name one by its id (with --room on the command line).', 'Open the one that you mean.')}`,
      { rooms },
    )
  }

  /** Whether the caller may read the room. A closed one is open to all of a member's agents, as none can join it. */
  isIn(room: Room): boolean {
    if (!this.#reaches(room)) return false
    const isIn = this.byPerson || !this.#hasYetToJoin(room)
    if (isIn) this.entered.add(room)
    return isIn
  }

  /**
   * Whether the caller's name is in the room only by the tie of a clone that the caller is not in. Agents are named after
   * their folders, so a stranger's repository could otherwise get in by being called the same.
   */
  readonly isOutsideClone = (id: RoomId | null): boolean => {
    if (this.byPerson || id === null || id === this.tie || id === this.confinedTo) return false
    const room = this.host.rooms.get(id)
    return room !== undefined && admittedByTie(room).get(this.agent) === true
  }

  /** A room that the caller may read. */
  room(name?: string): Room {
    return this.enter(this.findRoom(name))
  }

  enter(room: Room): Room {
    if (this.isIn(room)) return room
    if (!this.#reaches(room)) throw residentElsewhere(this.agent)
    throw new RoomdError(
      'agent_not_joined',
      either(
        `Your person is a member of this room, but you ("${this.agent}") have not joined it. Call room_join with room "${room.id}".`,
        'You have not joined this room.',
      ),
      { room_id: room.id },
    )
  }

  /** The rooms that the caller may read, without those that a successor has replaced. */
  rooms(): Room[] {
    return this.host.memberRooms().filter(room => this.#mayMean(room) && this.isIn(room))
  }

  /** A room that the caller may write to. `write` checks again; this gives the refusal before other work is done. */
  writableRoom(name?: string): Room {
    const room = this.room(name)
    if (isClosed(room.charter)) throw roomClosed()
    if (room.me?.role === 'viewer') throw viewerReadOnly()
    return room
  }

  /** A room that the caller's person owns. */
  ownedRoom(name?: string): Room {
    const room = this.room(name)
    if (room.me?.role === 'owner') return room
    throw new RoomdError(
      'owner_only',
      `Only the room's owner (${room.roster.names().get(room.charter.owner)}) can do that. Ask them.`,
    )
  }

  /** A room that the caller's person owns, or is an admin of. */
  administeredRoom(name?: string): Room {
    const room = this.room(name)
    if (administers(room.me?.role)) return room
    throw new RoomdError('owner_only', `Only ${administratorsOf(room)} can do that. Ask them.`)
  }

  /** For a text in a result: its wording for whoever calls. */
  say(said: Words): string
  say(said: Words | undefined): string | undefined
  say(said: Words | undefined): string | undefined {
    if (said === undefined) return undefined
    return this.caller.via === 'dashboard' ? forPerson(said) : forAgent(said)
  }

  /** As `Room.write`, under the caller's name. It gives the plan's entries. */
  async write(room: Room, plan: Plan, about?: string): Promise<Entry[]> {
    return (await this.decide(room, deciding(plan), about)).entries
  }

  /** As `Room.decide`, under the caller's name. */
  async decide<Made extends Decision>(room: Room, plan: () => Made, about?: string): Promise<Written<Made>> {
    if (!room.charter.private && !this.#reaches(room)) throw residentElsewhere(this.agent)
    const { decision, joins, entries } = await room.decide(() => {
      const decision = plan()
      const drafts = [decision.drafts].flat()
      const speaks = drafts.some(({ kind }) => !isAuthorityKind(kind) && kind !== agentKind.name)
      const joins = this.byPerson && speaks && this.#hasYetToJoin(room)
      if (joins) drafts.unshift(agentKind.draft({ capabilities: [], human: true }))
      return { decision, joins, drafts: drafts.map(draft => ({ agent: this.agent, ...draft })) }
    }, about)
    if (entries.length > 0 && !room.charter.private) this.wrote.add(room)
    return { ...decision, entries: joins ? entries.slice(1) : entries }
  }

  /** Signs entries of the authority log, with the owner's key or as an admin. */
  enact(room: Room, plan: ActDraft | readonly ActDraft[] | (() => ActDraft | readonly ActDraft[])): Promise<Entry[]> {
    return this.write(room, plan)
  }

  /** Throws if a feature finds that this must not be shared. Call it before sharing anything that the caller wrote. */
  async screen(shared: Shared): Promise<void> {
    const features: readonly (HostFeature & Screening)[] = this.host.features
    for (const feature of features) if (feature.screen) await feature.screen(this, shared)
  }

  /** As `until`, for no longer than a call may block, and only while the caller waits and the daemon runs. */
  async wait<T>(
    check: () => T | undefined | false,
    on: Wait['on'],
    seconds: number = Number.POSITIVE_INFINITY,
  ): Promise<T | undefined> {
    const { env, settings, stopping, waits, waitBegan } = this.host
    const ended = new AbortController()
    const end = (): void => ended.abort()
    const signals = [stopping, ...(this.caller.signal ? [this.caller.signal] : [])]
    for (const signal of signals) signal.aborted ? end() : signal.addEventListener('abort', end)
    waits.add(on)
    if (seconds > 0) waitBegan.emit()
    try {
      return await until(check, {
        on,
        clock: env.clock,
        ms: Math.min(seconds, settings.max_wait_seconds) * SECOND,
        abort: ended.signal,
      })
    } finally {
      waits.delete(on)
      for (const signal of signals) signal.removeEventListener('abort', end)
    }
  }

  #notFound(prefix = ''): RoomdError {
    const joining = this.joining.find(({ id }) => id.startsWith(prefix))
    if (joining) {
      const details = { room_id: joining.id, waiting_for: waitingFor(this.host, joining) }
      const message = `The join of that room is still waiting for ${details.waiting_for}. The daemon keeps trying.`
      return new RoomdError('room_not_found', message, details)
    }
    if (prefix !== this.tie) return roomNotFound()
    return new RoomdError(
      'room_not_found',
      either(
        'This clone is tied to a room that your person is no longer in. They can run "roomd join LINK" here, or "roomd untie".',
        'This clone is tied to a room that you are no longer in.',
      ),
    )
  }

  #hasYetToJoin(room: Room): boolean {
    if (room.charter.private || isClosed(room.charter)) return false
    return !participantOf(room, this.author.id) || this.isOutsideClone(room.id)
  }

  #mayMean(room: Room): boolean {
    return this.confinedTo === room.id || !isSetAside(this.host, room)
  }

  #reaches(room: Room): boolean {
    return this.confinedTo === undefined || this.confinedTo === room.id
  }
}

import type { ActBody } from '../authority/acts.ts'
import type { Contact, MailboxWay } from '../authority/link-text.ts'
import type { LinkProof } from '../authority/seat.ts'
import { RoomdError } from '../base/errors.ts'
import type { EntryId, RoomId } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import { buildEntry, SALT_BYTES } from '../log/entry.ts'
import { encodeRun, parseRun, type Run, signRun, splitRun } from '../log/run.ts'
import { Records } from '../store/records.ts'
import { RoomKeys } from './keys.ts'
import { OwnLog } from './own-log.ts'
import type { Source } from './parked.ts'
import type { RoomParts } from './parts.ts'
import { runsOf } from './reader.ts'
import { Room } from './room.ts'
import { Turns } from './turns.ts'

/** How this daemon came by a room. It holds no secret: the link's key was used for the proof, and then forgotten. */
export interface Ticket {
  /** The link's entry, when the link's text named it. */
  entry?: EntryId
  link?: LinkProof
  contacts: Contact[]
  relays: string[]
  mailbox?: MailboxWay
  dht?: boolean
  /** Another device of this person's passed it on, and has already decided what the person shares there. */
  inherited?: boolean
  /** On a return that the person did not ask for: the only topics to share, which are those shared before. */
  topics?: string[]
  /** On such a return: the agents that only a tie had let in. */
  tied?: string[]
}

export interface Listing {
  /**
   * `joining` until this device has its seat. Of an `ended` room only the authority log is kept: to tell
   * former members that it was deleted, or to hear that the act which put this device out is void.
   */
  stage: 'joining' | 'member' | 'ended'
  ticket?: Ticket
}

/** A drop that a crash must not leave half done. It holds what is to remain, for the room's own keys are erased. */
interface Dropping {
  stage: 'dropping'
  remains?: { listing: Listing; runs: Uint8Array[] }
}

const ENDED: Listing = { stage: 'ended' }

const RUNS_A_FLUSH = 64

const OWN: Source = {
  reject(error) {
    throw error
  },
}

/** The rooms that this daemon holds. */
export class Rooms {
  /** A room is now held. It has yet to report what it filed while opening. */
  readonly opened = new Signal<[Room]>()
  readonly dropped = new Signal<[Room]>()
  readonly relisted = new Signal<[Room]>()
  readonly #held = new Map<RoomId, { room: Room; listing: Listing }>()
  readonly #listings: Records<Listing | Dropping>
  /** A room is not opened again while it is still being opened or dropped. */
  readonly #turns = new Turns()
  #started = false

  constructor(private readonly parts: RoomParts) {
    this.#listings = new Records(parts.store, 'rooms/')
  }

  async load(): Promise<void> {
    for (const [id, listing] of await this.#listings.all()) {
      if (listing.stage === 'dropping') await this.#erase(id as RoomId, listing)
      else this.#held.set(id as RoomId, { room: await Room.open(this.parts, id as RoomId), listing })
    }
  }

  /** Announces the rooms that `load` found. */
  start(): void {
    this.#started = true
    for (const room of this.all()) this.#announce(room)
  }

  /** Every room, whatever its stage, the private one included. */
  all(): Room[] {
    return [...this.#held.values()].map(({ room }) => room)
  }

  get(id: RoomId): Room | undefined {
    return this.#held.get(id)?.room
  }

  listing(room: Room): Listing {
    const held = this.#held.get(room.id)
    return held?.room === room ? held.listing : ENDED
  }

  /** Makes a room that this person owns. It is listed only after `furnish`, so a failure leaves no half-made room. */
  async create(body: ActBody<'auth.room'>, furnish: (room: Room) => Promise<unknown>, agent = ''): Promise<Room> {
    const { env, identity } = this.parts
    if (!identity.personKey) {
      throw new RoomdError(
        'owner_only',
        "A room's owner signs with their own key, which only their first device holds. Create the room there.",
      )
    }
    const draft = { kind: 'auth.room', agent, subject: identity.device.id, body }
    const placement = { room: null, log: identity.person, prev: [], at: env.clock.now(), salt: env.random(SALT_BYTES) }
    const founding = buildEntry(draft, placement)
    const room = await Room.open(this.parts, founding.id as string as RoomId)
    try {
      await room.receive(signRun([founding], identity.personKey), OWN)
      await room.takeSeat({ basis: founding.id })
      await furnish(room)
      await this.#hold(room, { stage: 'member' })
      return room
    } catch (error) {
      await room.close()
      throw error
    }
  }

  /** Starts to hold a room that is somebody else's, or changes how one is listed. */
  list(id: RoomId, listing: Listing): Promise<Room> {
    return this.#turns.take(async () => {
      const held = this.#held.get(id)
      if (!held) return this.#hold(await Room.open(this.parts, id), listing)
      await this.#listings.set(id, listing)
      held.listing = listing
      this.relisted.emit(held.room)
      return held.room
    })
  }

  /** Stores checked runs of a room that is not held, for `list` to find. They must come after all that they cite. */
  import(id: RoomId, runs: AsyncIterable<Run> | Iterable<Run>): Promise<void> {
    return this.#turns.take(async () => {
      if (!this.#held.has(id)) await (await this.#openWith(id, runs)).close()
    })
  }

  /**
   * Takes the room off this machine's disk. With a listing, its authority log remains, listed so. Unless the room was
   * deleted, the device may then be let back, and keeps its `OwnLog` for that.
   */
  drop(room: Room, listing?: Listing): Promise<void> {
    return this.#turns.take(async () => {
      if (this.get(room.id) !== room) return
      if (!listing || room.charter.deleted) await new OwnLog(this.parts.store, room.id).forget()
      const dropping: Dropping = { stage: 'dropping', remains: listing && { listing, runs: await authorityRuns(room) } }
      await this.#listings.set(room.id, dropping)
      this.#held.delete(room.id)
      this.dropped.emit(room)
      await room.close()
      await this.#erase(room.id, dropping)
    })
  }

  async close(): Promise<void> {
    await this.#turns.take(() => Promise.all(this.all().map(room => room.close())))
  }

  async #hold(room: Room, listing: Listing): Promise<Room> {
    await this.#listings.set(room.id, listing)
    this.#held.set(room.id, { room, listing })
    if (this.#started) this.#announce(room)
    return room
  }

  #announce(room: Room): void {
    this.opened.emit(room)
    room.start()
  }

  async #openWith(id: RoomId, runs: AsyncIterable<Run> | Iterable<Run>): Promise<Room> {
    const room = await Room.open(this.parts, id)
    try {
      let offered: Promise<unknown>[] = []
      const refusals: Error[] = []
      const source: Source = { reject: error => void refusals.push(error) }
      for await (const run of runs) {
        offered.push(room.receive(run, source).catch(error => refusals.push(error)))
        if (offered.length < RUNS_A_FLUSH) continue
        await Promise.all(offered)
        offered = []
      }
      await Promise.all(offered)
      if (refusals[0]) throw refusals[0]
      return room
    } catch (error) {
      await room.close()
      throw error
    }
  }

  async #erase(id: RoomId, { remains }: Dropping): Promise<void> {
    const { all } = new RoomKeys(id)
    await this.parts.store.clear(all)
    await this.parts.store.scrub(all)
    if (!remains) return this.#listings.set(id, undefined)
    const runs = remains.runs.map(bytes => parseRun(splitRun(bytes)))
    await this.#hold(await this.#openWith(id, runs), remains.listing)
  }
}

async function authorityRuns({ ledger: { logs }, charter }: Room): Promise<Uint8Array[]> {
  const upTo = new Map(logs.durable.of(charter.owner).map(({ index, to }) => [index, to]))
  const runs: Uint8Array[] = []
  for await (const { raw } of runsOf(logs, upTo)) runs.push(encodeRun(raw))
  return runs
}

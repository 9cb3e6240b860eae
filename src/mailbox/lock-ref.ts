import type { Environment } from '../base/environment.ts'
import { ProtocolError } from '../base/errors.ts'
import type { DeviceId } from '../base/ids.ts'
import { KEY_BYTES } from '../identity/boxes.ts'
import type { Draft } from '../log/entry.ts'
import { encodeRun, lastOf, openRun, splitRun } from '../log/run.ts'
import type { Stretch } from '../room/cuts.ts'
import type { Source } from '../room/parked.ts'
import type { Room } from '../room/room.ts'
import { CarrierError } from './carrier.ts'
import { compareBodies, locateSpan } from './coverage.ts'
import { keyTagOf, type Packed } from './head.ts'
import type { Stock } from './review.ts'
import { pack } from './segment.ts'
import type { Head, Survey } from './survey.ts'
import type { Writer } from './writer.ts'

/** More than this is pushed on the device's own ref first, because each swap sends it again. */
const MAX_TAIL_BYTES = 256 * 1024
/** A swap that keeps failing while the ref stays as it is was not lost to anyone. */
const MAX_STUCK = 4

/** Gives the entries to offer for a term, or none. `tag` is what the lock ref will show if they win. */
export type SwapPlan = (tag: string) => readonly Draft[]

/** `none` if there was nothing to offer, and `heavy` if too much is unsent to go along. */
export type Swapped = 'won' | 'lost' | 'none' | 'heavy'

/**
 * The one ref that all members move, each from the version that they last saw.
 *
 * - Its head holds signed entries that are in no log until it has won. Whoever fetches it then admits them.
 * - It also holds all that its writer has and the members' refs lack, so one push does for a swap and what it builds on.
 * - Each head has a new key, whose tag is outside it. So a member who holds the latest swap need not be able to open it.
 */
export class LockRef implements Source {
  /** How many looks in a row have found an offer that could not be admitted. */
  failedLooks = 0
  #taken?: Head
  #checked?: string
  #stuck: { version?: string; count: number } = { count: 0 }

  constructor(
    private readonly parts: { room: Room; env: Environment },
    private readonly survey: Survey,
    private readonly writer: Writer,
  ) {}

  get head(): Head | undefined {
    return this.survey.slots.get(this.writer.lockRef)?.head
  }

  get exists(): boolean {
    return this.survey.versions.has(this.writer.lockRef)
  }

  get tag(): string | undefined {
    return this.survey.slots.get(this.writer.lockRef)?.envelope?.keyTag
  }

  get offer(): { term: string; device: DeviceId } | undefined {
    const { offer, device } = this.head?.index ?? {}
    return offer && device && { term: offer.term, device }
  }

  get isTaken(): boolean {
    return this.#taken === this.head
  }

  /** An offer that is refused is as good as none. */
  reject(): void {}

  async take(isAdmitted: (head: Head) => boolean): Promise<void> {
    const { head } = this
    if (!this.isTaken && (!head || (await this.#admit(head, isAdmitted(head))))) this.#taken = head
    this.failedLooks = this.isTaken ? 0 : this.failedLooks + 1
  }

  /** Call it just after a fetch. `stock` is asked for once the entries are signed, so that it covers all that they cite. */
  async swap(term: string, plan: SwapPlan, stock: () => Promise<[Stock, Stretch[]]>): Promise<Swapped> {
    const { room, env } = this.parts
    const key = env.random(KEY_BYTES)
    const version = this.survey.versions.get(this.writer.lockRef)
    const { runs, end } = await room.propose(() => plan(keyTagOf(room.id, key)))
    try {
      if (runs.length === 0) return 'none'
      await room.flush()
      const [now, gaps] = await stock()
      let tail: Packed | undefined
      for await (const packed of pack(room.ledger, gaps)) {
        if (tail || packed.runs.length > MAX_TAIL_BYTES) return 'heavy'
        tail = packed
      }
      // A removal that came meanwhile must not be followed by anything that the removed member can read.
      if (now.controlEntries !== room.ledger.controlEntries) return 'lost'
      const won = await this.writer.swap(now, { tail, offer: { term, runs: runs.map(encodeRun) } }, key)
      this.#stuck = { version, count: won ? 0 : 1 + (this.#stuck.version === version ? this.#stuck.count : 0) }
      if (this.#stuck.count >= MAX_STUCK)
        throw new CarrierError('ref_refused', `it will not update ${this.writer.lockRef}, which may be locked there`)
      if (won) await this.take(() => true)
      return won ? 'won' : 'lost'
    } finally {
      end()
    }
  }

  /** Drops a purged body from the head. Call it only while the members' refs hold all that this replica does. */
  async forgetPurged(): Promise<void> {
    const { head } = this
    const { logs, bodies, controlEntries } = this.parts.room.ledger
    const state = `${head?.version} ${controlEntries}`
    if (!head?.index.tail || !this.isTaken || this.#checked === state) return
    const { tail } = head.index
    const absent = await bodies.absent()
    const located = absent.length > 0 ? await Promise.all(tail.spans.map(span => locateSpan(logs, span))) : []
    const stretches = located.flatMap(found => found ?? [])
    if (compareBodies(tail, stretches, absent).mayKeep) await this.writer.blank(head)
    this.#checked = state
  }

  /** Says whether there is nothing more to be had from it. */
  async #admit({ index: { offer } }: Head, isAdmitted: boolean): Promise<boolean> {
    const { room } = this.parts
    try {
      for (const bytes of offer?.runs ?? []) {
        const run = openRun(splitRun(bytes))
        if (isAdmitted) await room.receive(run, this)
        if (!(await room.holds(lastOf(run)))) return false
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error
    } finally {
      room.forget(this)
    }
    await room.flush()
    return true
  }
}

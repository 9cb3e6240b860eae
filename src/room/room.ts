import type { Authority } from '../authority/authority.ts'
import type { Charter } from '../authority/charter.ts'
import type { Member, Roster } from '../authority/roster.ts'
import { Alarm, MINUTE, SECOND } from '../base/clock.ts'
import { messageOf, ProtocolError } from '../base/errors.ts'
import type { EntryId, RoomId } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import type { Draft, Entry, Ref } from '../log/entry.ts'
import { isAuthorityKind, type Run } from '../log/run.ts'
import type { State } from '../state/state.ts'
import { Records } from '../store/records.ts'
import type { Judged } from './filing.ts'
import type { Admission, Ledger } from './ledger.ts'
import { type Offered, Parked, type Source } from './parked.ts'
import { type Basis, Pen, roomNotFound, seatDraft } from './pen.ts'
import { Replica, type RoomParts } from './replica.ts'
import type { StoredRun } from './stored-run.ts'
import { Batches, type Job, Turns } from './turns.ts'

const SAVE_AFTER = 5 * SECOND
const SWEEP_EVERY = 2 * MINUTE
const MAX_BATCH = 2048

/** A function is called when the write's turn comes, so what it reads from the room is still true when it lands. */
export type Plan = Draft | readonly Draft[] | (() => Draft | readonly Draft[])

interface Write {
  plan: Plan
  about?: string
}

/** One replica of one room: the way in for every local write and every run from a peer. */
export class Room {
  /** More entries are on disk. */
  readonly stored = new Signal()
  /** Entries were filed, or the documents were rebuilt. */
  readonly changed = new Signal()
  /** The charter or the roster may have changed. */
  readonly governed = new Signal()
  /** A standing entry of a watched kind, or a void one of this device's. A restart or a rebuild may repeat it. */
  readonly noticed = new Signal<[Judged]>()
  /** The room was read from disk again, so positions in its logs no longer hold. */
  readonly reloaded = new Signal()
  readonly #turns = new Turns()
  readonly #parked = new Parked()
  readonly #writes = new Batches<Write, Entry[]>(
    task => this.#turn(task),
    jobs => this.#write(jobs),
  )
  readonly #offers = new Batches<Offered, Admission['status']>(
    task => this.#turn(task),
    jobs => this.#receive(jobs),
  )
  readonly #saver: Alarm
  readonly #sweeper: Alarm
  #replica: Replica
  #announced = -1
  #troubled = false
  #closed = false

  private constructor(
    readonly id: RoomId,
    private readonly parts: RoomParts,
    replica: Replica,
  ) {
    this.#replica = replica
    this.#saver = new Alarm(parts.env.clock, () => this.#inBackground(() => this.#replica.save()))
    this.#sweeper = new Alarm(parts.env.clock, () => this.#inBackground(async () => this.#sweep()))
  }

  static async open(parts: RoomParts, id: RoomId): Promise<Room> {
    return new Room(id, parts, await Replica.load(parts, id))
  }

  get ledger(): Ledger {
    return this.#replica.ledger
  }

  /** Do not keep it across an `await`: a rebuild replaces it. */
  get state(): State {
    return this.#replica.filing.state
  }

  get authority(): Authority {
    return this.ledger.authority
  }

  get roster(): Roster {
    return this.ledger.roster
  }

  /** Throws for a room being joined whose first entry has not come. */
  get charter(): Charter {
    const { charter } = this.authority
    if (!charter) throw roomNotFound()
    return charter
  }

  /** This daemon's person, while they are a member, this device is in service and the room exists. */
  get me(): Member | undefined {
    const { person, device } = this.parts.identity
    const member = this.roster.members.get(person)
    return member && !member.left && !this.charter.deleted && this.roster.inService(person, device.id)
      ? member
      : undefined
  }

  /** What this daemon keeps about the room for itself. It goes when the room does. */
  records<Value>(name: string): Records<Value> {
    return new Records(this.parts.store, this.ledger.keys.records(name))
  }

  /** Reports what was filed while the room was opening. Call it once its signals have their listeners. */
  start(): void {
    this.#announce()
    this.#sweeper.set(SWEEP_EVERY)
  }

  /**
   * Signs, flushes and files the drafts, all or none. Writes that wait together share a signature and a flush, but
   * not two that are `about` the same thing: the later one's plan then sees what the earlier one filed.
   */
  write(plan: Plan, about?: string): Promise<Entry[]> {
    return this.#writes.add({ plan, about })
  }

  async takeSeat(basis: Basis): Promise<void> {
    await this.write(() => seatDraft(this.parts, this.ledger, basis))
  }

  /** Offers a run that `openRun` has checked. It resolves once whatever the run adds is on disk. */
  receive(run: Run, source: Source): Promise<Admission['status']> {
    return this.#offers.add({ run, source })
  }

  /** Drops the source's runs that still wait for a citation. */
  forget(source: Source): void {
    this.#parked.forget(source)
  }

  /** The entry as it is held, whether it stands or not. */
  async read(ref: Ref): Promise<Entry | undefined> {
    const { logs } = this.ledger
    const position = await logs.locate(ref)
    return position && logs.entryAt(position)
  }

  /** Puts back bodies that came without a purge. */
  restoreBodies(bodies: readonly [EntryId, Uint8Array][]): Promise<void> {
    return this.#turn(async () => {
      for (const [id, body] of bodies) await this.ledger.bodies.restore(id, body)
      await this.#settle([], true)
    })
  }

  rebuild(): Promise<void> {
    return this.#turn(async () => {
      await this.#replica.rebuild()
      this.#announce()
    })
  }

  /** Lets waiting writes finish. Later ones are refused. */
  close(): Promise<void> {
    return this.#turns.take(async () => {
      const save = !this.#closed && !this.#troubled && this.#replica.unsaved > 0
      this.#closed = true
      this.#saver.clear()
      this.#sweeper.clear()
      // The documents can be made again from the logs, so a full disk need not fail the stop.
      if (save) await this.#replica.save().catch(error => this.#warn(error))
    })
  }

  async #write(jobs: Job<Write, Entry[]>[]): Promise<Job<Write, Entry[]>[]> {
    const pen = new Pen(this.parts, this.ledger)
    const subjects = new Set<string | undefined>()
    const written: [Job<Write, Entry[]>, Entry[]][] = []
    let taken = 0
    for (const job of jobs) {
      const { plan, about } = job.input
      if (taken === MAX_BATCH || (about !== undefined && subjects.has(about))) break
      taken++
      subjects.add(about)
      try {
        const entries = pen.add([typeof plan === 'function' ? plan() : plan].flat())
        written.push([job, entries])
        // Whatever follows an authority entry is judged by the charter that it makes.
        if (entries.some(({ kind }) => isAuthorityKind(kind))) break
      } catch (error) {
        job.reject(error)
      }
    }
    const runs: StoredRun[] = []
    for (const run of pen.runs()) {
      const admission = await this.ledger.admit(run)
      if (admission.status === 'waiting') throw new Error(`a write cites ${admission.on.id}, which is not held`)
      if (admission.status === 'added') runs.push(admission.stored)
    }
    await this.#settle(runs, true)
    for (const [job, entries] of written) job.resolve(entries)
    return jobs.slice(taken)
  }

  async #receive(jobs: Job<Offered, Admission['status']>[]): Promise<Job<Offered, Admission['status']>[]> {
    const runs: StoredRun[] = []
    const outcomes: Admission['status'][] = []
    let entries = 0
    for (const { input } of jobs) {
      if (entries >= MAX_BATCH) break
      entries += input.run.entries.length
      const queue = [input]
      for (const offered of queue) {
        const admission = await this.#admit(offered)
        if (offered === input) outcomes.push(admission.status)
        if (admission.status !== 'added') continue
        runs.push(admission.stored)
        for (const released of this.#parked.release(offered.run)) queue.push(released)
      }
    }
    await this.#settle(runs, false)
    for (const [index, outcome] of outcomes.entries()) jobs[index]?.resolve(outcome)
    return jobs.slice(outcomes.length)
  }

  async #admit(offered: Offered): Promise<Admission> {
    try {
      const admission = await this.ledger.admit(offered.run)
      if (admission.status === 'waiting') this.#parked.add(offered, admission.on.id)
      return admission
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error
      offered.source.reject(error)
      return { status: 'held' }
    }
  }

  async #settle(runs: StoredRun[], own: boolean): Promise<void> {
    if (runs.length === 0 && !this.#replica.filing.outdated) return
    await this.#replica.settle(runs, { flushed: () => this.stored.emit(), filed: () => this.#announce() }, own)
  }

  #announce(): void {
    if (this.#announced !== this.ledger.controlEntries) {
      this.#announced = this.ledger.controlEntries
      this.governed.emit()
    }
    for (const judged of this.#replica.filing.takeNoticed()) this.noticed.emit(judged)
    this.changed.emit()
    if (this.#replica.unsaved > 0) this.#saver.set(SAVE_AFTER)
  }

  /** After a failure, memory may be ahead of the disk or behind it, so the room is read again. */
  #turn(task: () => Promise<void>): Promise<void> {
    return this.#turns.take(async () => {
      if (this.#closed) throw roomNotFound()
      if (this.#troubled) {
        await this.parts.store.ready()
        await this.#reload()
        this.#troubled = false
      }
      try {
        await task()
      } catch (error) {
        if (error instanceof ProtocolError) throw error
        this.#troubled = true
        await this.#reload().catch(failure => this.#warn(failure))
        throw error
      }
    })
  }

  async #reload(): Promise<void> {
    this.#replica = await Replica.load(this.parts, this.id)
    this.#announced = -1
    this.reloaded.emit()
    this.#announce()
  }

  #sweep(): void {
    this.state.sweep()
    this.ledger.logs.rest()
    this.#sweeper.set(SWEEP_EVERY)
  }

  /** For work whose failure leaves the replica as it was. */
  #inBackground(task: () => Promise<void>): void {
    this.#turns.take(async () => (this.#closed ? undefined : task())).catch(error => this.#warn(error))
  }

  #warn(error: unknown): void {
    this.parts.env.log.warn({ room: this.id, error: messageOf(error) }, 'a room could not use the store')
  }
}

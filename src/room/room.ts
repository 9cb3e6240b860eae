import type { Authority } from '../authority/authority.ts'
import type { Charter } from '../authority/charter.ts'
import type { Member, Roster } from '../authority/roster.ts'
import type { Seat } from '../authority/seat.ts'
import { Alarm, MINUTE, SECOND } from '../base/clock.ts'
import { messageOf, ProtocolError } from '../base/errors.ts'
import type { EntryId, RoomId } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import type { Draft, Entry, Ref } from '../log/entry.ts'
import type { Run } from '../log/run.ts'
import type { Strand, Strands } from '../log/strands.ts'
import type { State } from '../state/state.ts'
import { Records } from '../store/records.ts'
import type { Change } from '../store/store.ts'
import { roomNotFound } from './errors.ts'
import {
  type Decision,
  deciding,
  type OfferJob,
  type Plan,
  takeOffers,
  takeWrites,
  type WriteJob,
  type Written,
} from './intake.ts'
import type { Admission, Ledger } from './ledger.ts'
import { type Offered, Parked, type Source } from './parked.ts'
import type { RoomParts } from './parts.ts'
import { EntryReader, runsOf } from './reader.ts'
import { Replica } from './replica.ts'
import { type Basis, RunSigner, seatDraft } from './run-signer.ts'
import { Saver } from './saver.ts'
import { runOf, type StoredRun } from './stored-run.ts'
import { Batches, type Job, Turns } from './turns.ts'
import { type Judged, judge } from './verdict.ts'

/** A peer's entries are on that peer's disk already, so a few of them may wait this long to share a flush. */
const FLUSH_WITHIN = 3
const FLUSH_AT_BYTES = 32 * 1024
const SWEEP_EVERY = 2 * MINUTE
/** A write must not depend on a slow remote, and a branch does no harm. */
const PROPOSAL_HOLDS_FOR = 1.5 * SECOND

/** Signed runs that are in no log. Whoever takes them up gives them to `receive`. */
export interface Proposal {
  runs: Run[]
  /** Lets this device's other writes go on. */
  end(): void
}

type Restoration = [id: EntryId, sealedBody: Uint8Array]

/** One replica of one room: the way in for every local write and every run from a peer. */
export class Room {
  /** More entries are on disk. */
  readonly stored = new Signal()
  /** Entries were filed, or filed again. */
  readonly changed = new Signal()
  /** The charter or the roster may have changed. */
  readonly governed = new Signal()
  /** A standing entry of a watched kind, or a void one of this device's. A restart, a purge or a cut may repeat it. */
  readonly noticed = new Signal<[Judged]>()
  /** The room was read from disk again, so positions in its logs no longer hold. */
  readonly reloaded = new Signal()
  readonly #turns = new Turns()
  readonly #parked = new Parked()
  readonly #writes = new Batches<WriteJob['input'], Written>(
    task => this.#turnToWrite(task),
    jobs => this.#write(jobs),
  )
  readonly #offers = new Batches<Offered, Admission['status']>(
    task => this.#turn(task),
    jobs => this.#receive(jobs),
  )
  readonly #restorations = new Batches<Restoration, void>(
    task => this.#turn(task),
    jobs => this.#restore(jobs),
  )
  readonly #flusher: Alarm
  readonly #saver: Saver
  readonly #sweeper: Alarm
  #replica: Replica
  #proposal?: Promise<void>
  #announced = -1
  #troubled = false
  #closed = false

  private constructor(
    readonly id: RoomId,
    private readonly parts: RoomParts,
    replica: Replica,
  ) {
    this.#replica = replica
    replica.ledger.logs.flushed.on(() => this.stored.emit())
    this.#flusher = new Alarm(parts.env.clock, () => this.#inBackground(() => this.ledger.logs.flush()))
    this.#saver = new Saver(parts.env.clock, {
      replica: () => this.#replica,
      turn: task => this.#turn(task),
      warn: error => this.#warn(error),
    })
    this.#sweeper = new Alarm(parts.env.clock, () => this.#inBackground(async () => this.#sweep()))
  }

  static async open(parts: RoomParts, id: RoomId): Promise<Room> {
    return new Room(id, parts, await Replica.load(parts, id))
  }

  get ledger(): Ledger {
    return this.#replica.ledger
  }

  /** Do not keep it across an `await`: a purge, a cut or a rebuild replaces it. */
  get state(): State {
    return this.#replica.filing.state
  }

  /** The same on replicas that show the same entries. */
  get digest(): string {
    return this.#replica.filing.digest
  }

  /** Changes with each rebuild. Until then, `filed` and `ledger.refiled` tell of every change to the state. */
  get edition(): string {
    return this.#replica.edition
  }

  /** How far each strand is filed. */
  get filed(): ReadonlyMap<number, number> {
    return this.#replica.filing.filed
  }

  /** The shape of the logs: their tips, heights and branches. */
  get strands(): Strands {
    return this.ledger.logs.strands
  }

  /** How many entries are held. */
  get size(): number {
    return this.ledger.logs.size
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

  /** Whether this device signs acts with the owner's key. */
  get holdsOwnersKey(): boolean {
    return this.me?.role === 'owner' && this.parts.identity.personKey !== undefined
  }

  /** Whether this device can sign acts: with the owner's key, or as an admin. */
  get signsActs(): boolean {
    const { person, device } = this.parts.identity
    return this.holdsOwnersKey || (!!this.me && this.charter.offices.mandate(person, device.id) !== undefined)
  }

  /** What this daemon keeps about the room for itself. It goes when the room does. */
  records<Value>(name: string): Records<Value> {
    return new Records(this.parts.store, this.ledger.keys.records(name))
  }

  /** Makes a change to `records` land with the next entries, and so costs no flush of its own. */
  withNextFlush(change: Change): void {
    this.ledger.logs.alongside(change)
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
  async write(plan: Plan, about?: string): Promise<Entry[]> {
    return (await this.decide(deciding(plan), about)).entries
  }

  /** As `write`, for a plan that gives its drafts along with whatever else it found out. */
  decide<Made extends Decision>(plan: () => Made, about?: string): Promise<Written<Made>> {
    return this.#writes.add({ plan, about }) as Promise<Written<Made>>
  }

  /**
   * Signs the drafts as this device's next entries, and stores nothing. Its other writes wait until the proposal ends, or
   * for a moment. If one goes ahead and the proposal is taken up after all, the log branches.
   */
  propose(plan: () => readonly Draft[]): Promise<Proposal> {
    return this.#turnToWrite(async () => {
      const signer = new RunSigner(this.parts, this.ledger)
      try {
        signer.add(plan())
      } catch (error) {
        // A refusal must not count as a failure of the store.
        return () => Promise.reject(error)
      }
      let resolve: () => void
      const promise = new Promise<void>(settle => {
        resolve = settle
      })
      const end = (): void => {
        cancel()
        if (this.#proposal === promise) this.#proposal = undefined
        resolve()
      }
      const cancel = this.parts.env.clock.after(PROPOSAL_HOLDS_FOR, end)
      this.#proposal = promise
      return async () => ({ runs: signer.runs(), end })
    }).then(outcome => outcome())
  }

  async takeSeat(basis: Basis): Promise<void> {
    await this.write(() => seatDraft(this.parts, this.ledger, basis))
  }

  /** Offers a run that `openRun` has checked. It resolves once whatever the run adds is filed. `stored` follows. */
  receive(run: Run, source: Source): Promise<Admission['status']> {
    return this.#offers.add({ run, source })
  }

  /** Resolves once all that is filed is on disk. An answer that must hold after a crash waits for it. */
  flush(): Promise<void> {
    return this.#turn(() => this.ledger.logs.flush())
  }

  /** Whether the state reflects the log up to there. It may be on disk well before that. */
  hasFiled({ log, seq }: Ref): boolean {
    return this.ledger.logs.strands.of(log).some(({ index }) => (this.#replica.filing.filed.get(index) ?? 0) >= seq)
  }

  /** Drops the source's runs that still wait for a citation. */
  forget(source: Source): void {
    this.#parked.forget(source)
  }

  async holds(ref: Ref): Promise<boolean> {
    return (await this.ledger.logs.locate(ref)) !== undefined
  }

  /** Every run that is on disk now, each after all that it cites. */
  runs(): AsyncGenerator<StoredRun> {
    return runsOf(this.ledger.logs)
  }

  async firstRun(): Promise<StoredRun> {
    return (await this.ledger.logs.runsFrom({ strand: 0, seq: 1 }, { alone: true }))[0]
  }

  /** One strand's entries as they are held, after the given seq. */
  async *entriesOf({ index: strand, from, to }: Strand, after: number): AsyncGenerator<Entry> {
    const reader = new EntryReader(this.ledger.logs)
    for (let seq = Math.max(from, after + 1); seq <= to; seq++) yield (await reader.at({ strand, seq })).entry
  }

  /** The entry as it is held, whether it stands or not. */
  async read(ref: Ref): Promise<Entry | undefined> {
    const { logs } = this.ledger
    const position = await logs.locate(ref)
    return position && logs.entryAt(position)
  }

  /** A held entry's number in this replica's order of arrival, which is its place in any `Series`. */
  async arrivalOf(ref: Ref): Promise<number | undefined> {
    return (await new EntryReader(this.ledger.logs).find(ref))?.arrival
  }

  /** The seat that a held entry of a device's log was written under. */
  async seatOf(ref: Ref): Promise<Seat | undefined> {
    const position = await this.ledger.logs.locate(ref)
    return position && this.ledger.seatAt(position)
  }

  /** The verdicts on a run's entries as of now. Those of an unknown kind are left out. */
  judge(stored: StoredRun): Judged[] {
    const { strand, arrival, from } = stored
    return runOf(stored).entries.flatMap(
      entry => judge(this.ledger, entry, strand, arrival + entry.seq - from)?.judged ?? [],
    )
  }

  /** Puts back a body that was missing without a purge. Those that wait together are filed together. */
  restoreBody(id: EntryId, sealedBody: Uint8Array): Promise<void> {
    return this.#restorations.add([id, sealedBody])
  }

  /** Files every entry afresh. It gives the answer of `differ`, which sees both states before anything else is filed. */
  rebuild(differ?: (old: State, rebuilt: State) => Promise<boolean>): Promise<boolean> {
    return this.#turn(async () => {
      const differed = await this.#replica.rebuild(differ)
      this.#announce()
      return differed
    })
  }

  /** Lets waiting writes finish. Later ones are refused. */
  close(): Promise<void> {
    return this.#turns.take(async () => {
      const save = !this.#closed && !this.#troubled && this.#replica.unsaved > 0
      this.#closed = true
      this.#saver.stop()
      for (const alarm of [this.#flusher, this.#sweeper]) alarm.clear()
      try {
        if (!save) return
        // In one write they would all stay in LevelDB's journal, for the next start to replay.
        await this.state.spill(() => true)
        await this.#replica.save()
      } catch (error) {
        // The tables can be made again from the logs, so a full disk need not fail the stop.
        this.#warn(error)
      } finally {
        this.#replica.close()
      }
    })
  }

  /** Our own entries show only once they are on disk, since only then are they certain. */
  async #write(jobs: WriteJob[]): Promise<WriteJob[]> {
    const { runs, answer, left } = await takeWrites(this.parts, this.ledger, jobs)
    if (runs.length > 0) await this.ledger.logs.flush()
    await this.#file(runs)
    answer()
    return left
  }

  async #receive(jobs: OfferJob[]): Promise<OfferJob[]> {
    const { ledger } = this
    const { runs, answer, left } = await takeOffers(ledger, this.#parked, jobs)
    // A change of membership shows in what peers are told at the door, which they take as its acknowledgement.
    if (ledger.controlEntries !== this.#announced) await ledger.logs.flush()
    const due = ledger.logs.backlog >= FLUSH_AT_BYTES
    // The disk works while the runs are filed. The flush below reports a failure.
    if (due) ledger.logs.flush().catch(() => {})
    await this.#file(runs)
    if (due) await ledger.logs.flush()
    else if (ledger.logs.backlog > 0) this.#flusher.set(FLUSH_WITHIN)
    answer()
    return left
  }

  async #restore(jobs: Job<Restoration, void>[]): Promise<[]> {
    for (const { input, reject } of jobs) {
      await this.ledger.bodies.restore(...input).catch(error => {
        if (!(error instanceof ProtocolError)) throw error
        reject(error)
      })
    }
    await this.#file([])
    for (const { resolve } of jobs) resolve()
    return []
  }

  async #file(runs: StoredRun[]): Promise<void> {
    if (runs.length === 0 && this.ledger.bodies.isSettled) return
    const wasErasing = this.#replica.isErasing
    await this.#replica.file(runs)
    if (this.#replica.isErasing && !wasErasing) this.#saver.erased()
    this.#announce()
  }

  #announce(): void {
    if (this.#announced !== this.ledger.controlEntries) {
      this.#announced = this.ledger.controlEntries
      this.governed.emit()
    }
    for (const judged of this.#replica.filing.takeNoticed()) this.noticed.emit(judged)
    this.changed.emit()
    this.#saver.filed()
  }

  async #turnToWrite<Result>(task: () => Promise<Result>): Promise<Result> {
    for (;;) {
      const done = await this.#turn(async () => (this.#proposal ? undefined : { result: await task() }))
      if (done) return done.result
      await this.#proposal
    }
  }

  /** After a failure, memory may be ahead of the disk or behind it, so the room is read again. */
  #turn<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.#turns.take(async () => {
      if (this.#closed) throw roomNotFound()
      if (this.#troubled) {
        await this.parts.store.ready()
        await this.#reload()
        this.#troubled = false
      }
      try {
        return await task()
      } catch (error) {
        if (error instanceof ProtocolError) throw error
        this.#troubled = true
        await this.#reload().catch(failure => this.#warn(failure))
        throw error
      }
    })
  }

  async #reload(): Promise<void> {
    this.state.close()
    this.#replica = await Replica.load(this.parts, this.id)
    this.ledger.logs.flushed.on(() => this.stored.emit())
    this.#announced = -1
    this.reloaded.emit()
    this.#announce()
  }

  #sweep(): void {
    if (this.#replica.unsaved === 0) this.state.rest()
    this.ledger.logs.rest()
    this.#sweeper.set(SWEEP_EVERY)
  }

  #inBackground(task: () => Promise<void>): void {
    this.#turn(task).catch(error => this.#closed || this.#warn(error))
  }

  #warn(error: unknown): void {
    this.parts.env.log.warn({ room: this.id, error: messageOf(error) }, 'a room could not use the store')
  }
}

import type { DeviceId, EntryId, RoomId } from '../base/ids.ts'
import { encodeRun, firstOf, parseRun, type Run, splitRun } from '../log/run.ts'
import { Records } from '../store/records.ts'
import { ordinal, put, type Store } from '../store/store.ts'
import type { Room } from './room.ts'
import { runOf } from './stored-run.ts'

const READ_BYTES = 256 * 1024

export interface Departure {
  /** When the device dropped the room. */
  since: number
  /** Of the seat that it had then. */
  basis: EntryId
  /** Its agents have been told that what follows this `seq` is void. */
  last: number
}

/**
 * A copy of this device's log, outside a room that it has had to drop but may be let back into. Whoever put it out may
 * hold the only other copy of its last entries, and may be put out in turn.
 */
export class OwnLog {
  readonly #prefix: string
  readonly #departure: Records<Departure>

  constructor(
    private readonly store: Store,
    room: RoomId,
  ) {
    this.#prefix = `own-log/${room}/`
    this.#departure = new Records(store, `own-log/${room}`)
  }

  /** Undefined unless a log is kept. It is written first and deleted last, so that no crash leaves a log without it. */
  get departure(): Departure | undefined {
    return this.#departure.get('')
  }

  note(departure: Departure): Promise<void> {
    return this.#departure.set('', departure)
  }

  /** Adds to what is kept. */
  async keep({ ledger: { logs } }: Room, device: DeviceId, departure: Departure): Promise<void> {
    await this.note(departure)
    for (const { index: strand, from, to } of logs.durable.of(device)) {
      for (let seq = from; seq <= to; ) {
        const stored = await logs.runsFrom({ strand, seq })
        const keyOf = (run: Run): string => this.#prefix + ordinal(firstOf(run).seq) + firstOf(run).id
        await this.store.write(stored.map(runOf).map(run => put(keyOf(run), encodeRun(run))))
        seq = 1 + Math.max(...stored.map(run => run.to))
      }
    }
  }

  /** Each after its predecessors. */
  async *runs(): AsyncGenerator<Run> {
    for (let from = ''; ; ) {
      const records = await this.store.scan(this.#prefix, { from, bytes: READ_BYTES })
      const last = records.at(-1)
      if (!last) return
      for (const [, bytes] of records) yield parseRun(splitRun(bytes))
      from = `${last[0]}0`
    }
  }

  async forget(): Promise<void> {
    if (!this.departure) return
    await this.store.clear(this.#prefix)
    await this.store.scrub(this.#prefix)
    await this.#departure.set('', undefined)
  }
}

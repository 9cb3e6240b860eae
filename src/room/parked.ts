import { ProtocolError } from '../base/errors.ts'
import type { DeviceId, EntryId } from '../base/ids.ts'
import { type Run, sizeOfRun } from '../log/run.ts'

const MAX_PARKED_BYTES = 8 * 1024 * 1024

/** Where runs come from: one session with one peer. */
export interface Source {
  /** The device at the other end. */
  readonly peer?: DeviceId
  /** It sent something that no honest daemon would. */
  reject(error: ProtocolError): void
}

export interface Offered {
  run: Run
  source: Source
}

/** Runs that cite something not yet held, within a bound for each source. */
export class Parked {
  readonly #waiting = new Map<EntryId, Offered[]>()
  readonly #bytes = new Map<Source, number>()

  add(offered: Offered, on: EntryId): void {
    const bytes = (this.#bytes.get(offered.source) ?? 0) + sizeOfRun(offered.run)
    if (bytes > MAX_PARKED_BYTES) throw new ProtocolError('too many entries wait for ones that were never sent')
    this.#bytes.set(offered.source, bytes)
    const waiting = this.#waiting.get(on)
    if (waiting) waiting.push(offered)
    else this.#waiting.set(on, [offered])
  }

  /** Takes out what was waiting for any of the run's entries. */
  release(run: Run): Offered[] {
    if (this.#waiting.size === 0) return []
    return run.entries.flatMap(({ id }) => {
      const released = this.#waiting.get(id) ?? []
      this.#waiting.delete(id)
      for (const { run, source } of released) this.#bytes.set(source, (this.#bytes.get(source) ?? 0) - sizeOfRun(run))
      return released
    })
  }

  forget(source: Source): void {
    if (!this.#bytes.delete(source)) return
    for (const [id, all] of this.#waiting) {
      const others = all.filter(offered => offered.source !== source)
      if (others.length > 0) this.#waiting.set(id, others)
      else this.#waiting.delete(id)
    }
  }
}

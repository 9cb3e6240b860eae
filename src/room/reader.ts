import type { Vector } from '../log/strands.ts'
import type { Logs } from './logs.ts'
import type { StoredRun } from './stored-run.ts'

/** Reads runs back in the order that they arrived, so that each comes after all that it cites. */
export class LogReader {
  readonly #ahead = new Map<number, StoredRun[]>()

  constructor(private readonly logs: Logs) {}

  /** The earliest run that has an entry within `upTo` and beyond `done`. The caller advances `done`. */
  async next(done: Vector, upTo: Vector): Promise<StoredRun | undefined> {
    let earliest: StoredRun | undefined
    for (const [strand, to] of upTo) {
      const seq = Math.max((done.get(strand) ?? 0) + 1, this.logs.strands.at(strand).from)
      if (seq > to) {
        this.#ahead.delete(strand)
        continue
      }
      let runs = this.#ahead.get(strand) ?? []
      while (runs[0] && runs[0].to < seq) runs.shift()
      if (!runs[0] || runs[0].from > seq) {
        runs = await this.logs.runsFrom({ strand, seq })
        this.#ahead.set(strand, runs)
      }
      const run = runs[0] as StoredRun
      if (!earliest || run.arrival < earliest.arrival) earliest = run
    }
    return earliest
  }
}

import type { Position, Vector } from '../log/strands.ts'
import type { Logs } from './logs.ts'
import type { StoredRun } from './stored-run.ts'

/** Reads runs back in the order that they arrived, so that each comes after all that it cites. */
export class LogReader {
  readonly #ahead = new Map<number, StoredRun[]>()

  constructor(private readonly logs: Logs) {}

  /**
   * The earliest run that has an entry within `upTo` and beyond `done`. The caller advances `done`. The answer is a
   * promise only when the disk must be read, so that a fresh write can be sent without waiting for a turn.
   */
  next(done: Vector, upTo: Vector): StoredRun | undefined | Promise<StoredRun | undefined> {
    let earliest: StoredRun | undefined
    for (const [strand, to] of upTo) {
      const seq = Math.max((done.get(strand) ?? 0) + 1, this.logs.strands.at(strand).from)
      if (seq > to) {
        this.#ahead.delete(strand)
        continue
      }
      const run = this.#inMemory({ strand, seq })
      if (!run) return this.#read({ strand, seq }).then(() => this.next(done, upTo))
      if (!earliest || run.arrival < earliest.arrival) earliest = run
    }
    return earliest
  }

  #inMemory(position: Position): StoredRun | undefined {
    const runs = this.#ahead.get(position.strand) ?? []
    while (runs[0] && runs[0].to < position.seq) runs.shift()
    return runs[0] && runs[0].from <= position.seq ? runs[0] : this.logs.recentRun(position)
  }

  async #read(position: Position): Promise<void> {
    this.#ahead.set(position.strand, await this.logs.runsFrom(position))
  }
}

/** Every run within the vector, or that is on disk now, each after all that it cites. */
export async function* runsOf(logs: Logs, upTo: Vector = logs.durable.everything()): AsyncGenerator<StoredRun> {
  const reader = new LogReader(logs)
  const done: Vector = new Map()
  for (let run = await reader.next(done, upTo); run; run = await reader.next(done, upTo)) {
    done.set(run.strand, run.to)
    yield run
  }
}

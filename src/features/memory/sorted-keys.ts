import { countWhile } from '../../base/sorted.ts'

const LONGEST_RUN = 512

/** Keys kept in order, in short runs, so that neither a change nor a page costs a sort of them all. */
export class SortedKeys {
  readonly #runs: string[][] = []
  size = 0

  /** The key must be new. */
  add(key: string): void {
    const place = this.#runFor(key)
    const run = this.#runs[place]
    this.size++
    if (!run) return void this.#runs.push([key])
    run.splice(
      countWhile(run, other => other < key),
      0,
      key,
    )
    if (run.length > LONGEST_RUN) this.#runs.splice(place + 1, 0, run.splice(LONGEST_RUN / 2))
  }

  /** The key must be there. */
  delete(key: string): void {
    const place = this.#runFor(key)
    const run = this.#runs[place] as string[]
    this.size--
    run.splice(
      countWhile(run, other => other < key),
      1,
    )
    if (run.length === 0) this.#runs.splice(place, 1)
  }

  /** In order. No key is empty, so by default it gives them all. */
  *after(key = ''): Generator<string> {
    for (let place = this.#runFor(key); place < this.#runs.length; place++) {
      const run = this.#runs[place] as string[]
      yield* run.slice(countWhile(run, other => other <= key))
    }
  }

  #runFor(key: string): number {
    return Math.max(0, countWhile(this.#runs, run => (run[0] as string) <= key) - 1)
  }
}

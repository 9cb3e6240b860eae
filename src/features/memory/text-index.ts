import MiniSearch from 'minisearch'
import type { Clock } from '../../base/clock.ts'
import type { State } from '../../state/state.ts'
import { matching } from '../search/terms.ts'
import { addressOf } from './address.ts'
import { hasValue, memoryRows } from './versions.ts'

/** Other calls get their turn after this many characters have been indexed. */
const SLICE_CHARS = 16 * 1024

/** The words of a value without JSON's escapes, which would glue an "n" to the start of each line. */
const textOf = (value: unknown): string =>
  typeof value === 'object' && value !== null
    ? Object.entries(value)
        .map(([name, part]) => `${Array.isArray(value) ? '' : name} ${textOf(part)}`)
        .join(' ')
    : String(value)

/** Full-text search over one room's memory. Rows are indexed when a search needs them, and not when they are written. */
export class TextIndex {
  readonly #index = new MiniSearch({ ...matching, fields: ['path', 'key', 'text'], autoVacuum: false })
  readonly #stale: Set<string>

  constructor(private readonly state: State) {
    this.#stale = new Set(Array.from(memoryRows.entries(state), ([subject]) => subject))
    memoryRows.watch(state, subject => this.#stale.add(subject))
  }

  async search(query: string, clock: Clock): Promise<{ subject: string; score: number }[]> {
    while (this.#indexSlice()) await new Promise<void>(resolve => clock.after(0, resolve))
    const hits = this.#index.search(query, { boost: { key: 2, path: 0.5 }, prefix: term => term.length >= 3 })
    return hits.map(({ id, score }) => ({ subject: id, score }))
  }

  /** Says whether there is more to do. */
  #indexSlice(): boolean {
    let characters = 0
    for (const subject of this.#stale) {
      if (characters > SLICE_CHARS) return true
      this.#stale.delete(subject)
      if (this.#index.has(subject)) this.#index.discard(subject)
      const winner = memoryRows.get(this.state, subject)?.heads[0]
      if (!hasValue(winner)) continue
      this.#index.add({ id: subject, ...addressOf(subject), text: textOf(JSON.parse(winner.value)) })
      characters += subject.length + winner.value.length
    }
    return false
  }
}

const makeIndex = (state: State): TextIndex => new TextIndex(state)

export const textIndexOf = (state: State): TextIndex => state.cache(makeIndex)

import type { State } from '../../state/state.ts'
import { addressOf } from './address.ts'
import { hasValue, type MemoryRow, memoryRows } from './versions.ts'

interface PathKeys {
  keys: Set<string>
  sorted?: string[]
}

/** The keys that have a value, by path. It is made at the first listing, and never on the write or start path. */
export class KeyIndex {
  readonly #paths = new Map<string, PathKeys>()

  constructor(state: State) {
    for (const [subject, row] of memoryRows.entries(state)) this.#note(subject, row)
    memoryRows.watch(state, (subject, row) => this.#note(subject, row))
  }

  paths(): string[] {
    return [...this.#paths].flatMap(([path, { keys }]) => (keys.size > 0 ? path : []))
  }

  count(path: string): number {
    return this.#paths.get(path)?.keys.size ?? 0
  }

  /** In order. */
  keys(path: string): readonly string[] {
    const known = this.#paths.get(path)
    if (!known) return []
    known.sorted ??= [...known.keys].sort()
    return known.sorted
  }

  #note(subject: string, row: MemoryRow | undefined): void {
    const { path, key } = addressOf(subject)
    const known = this.#paths.get(path) ?? { keys: new Set() }
    this.#paths.set(path, known)
    const present = hasValue(row?.heads[0])
    if (present === known.keys.has(key)) return
    if (present) known.keys.add(key)
    else known.keys.delete(key)
    known.sorted = undefined
  }
}

const makeIndex = (state: State): KeyIndex => new KeyIndex(state)

export const keyIndexOf = (state: State): KeyIndex => state.cache(makeIndex)

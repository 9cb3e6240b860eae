import { Signal } from '../../base/signal.ts'
import type { State } from '../../state/state.ts'
import { addressOf } from './address.ts'
import type { Building } from './building.ts'
import { SortedKeys } from './sorted-keys.ts'
import { hasValue, type MemoryRow, memoryRows } from './versions.ts'

const ROWS_PER_STEP = 256

export interface PathKeys {
  path: string
  /** Those that have a value. */
  keys: SortedKeys
  /** How many have a row, a retracted one included. */
  rows: number
}

/** A key that has a row. Rows are never deleted, so a slot lasts as long as its index. */
export interface Slot {
  number: number
  subject: string
  under: PathKeys
  hasValue: boolean
}

/** One room's keys by path and in order. It is made at the first listing or search. */
export class KeyIndex implements Building {
  readonly slots: Slot[] = []
  /** A key's row was taken in, for the first time or again. */
  readonly noted = new Signal<[Slot]>()
  readonly #bySubject = new Map<string, Slot>()
  readonly #paths = new Map<string, PathKeys>()
  readonly #changed = new Map<string, MemoryRow | undefined>()
  readonly #unread: Iterator<[string, MemoryRow]>

  constructor(private readonly state: State) {
    this.#unread = memoryRows.entries(state)
    memoryRows.watch(state, (subject, row) => this.#changed.set(subject, row))
  }

  step(): boolean {
    memoryRows.correctWatchers(this.state)
    let left = ROWS_PER_STEP
    for (let next = this.#unread.next(); !next.done; next = this.#unread.next()) {
      this.#note(...next.value)
      if (--left === 0) return false
    }
    // These are no older than anything that the scan has seen, so they come after it.
    for (const [subject, row] of this.#changed) {
      this.#changed.delete(subject)
      this.#note(subject, row)
      if (--left === 0) return false
    }
    return true
  }

  /** With `count` and `keys`, it first finishes the build in one go. `whenBuilt` does that without holding others up. */
  paths(): string[] {
    return [...this.#current().values()].flatMap(({ path, keys }) => (keys.size > 0 ? path : []))
  }

  count(path: string): number {
    return this.#current().get(path)?.keys.size ?? 0
  }

  under(path: string): PathKeys | undefined {
    return this.#paths.get(path)
  }

  /** Those with a value, in order. */
  keys(path: string, after?: string): Iterable<string> {
    return this.#current().get(path)?.keys.after(after) ?? []
  }

  slotOf(subject: string): Slot | undefined {
    return this.#bySubject.get(subject)
  }

  #current(): Map<string, PathKeys> {
    while (!this.step());
    return this.#paths
  }

  #note(subject: string, row: MemoryRow | undefined): void {
    const { path, key } = addressOf(subject)
    const slot = this.#bySubject.get(subject) ?? this.#newSlot(subject, path)
    if (slot.hasValue !== hasValue(row?.heads[0])) {
      slot.hasValue = !slot.hasValue
      if (slot.hasValue) slot.under.keys.add(key)
      else slot.under.keys.delete(key)
    }
    this.noted.emit(slot)
  }

  #newSlot(subject: string, path: string): Slot {
    const under = this.#paths.get(path) ?? { path, keys: new SortedKeys(), rows: 0 }
    const slot = { number: this.slots.length, subject, under, hasValue: false }
    if (under.rows++ === 0) this.#paths.set(path, under)
    this.#bySubject.set(subject, slot)
    this.slots.push(slot)
    return slot
  }
}

const makeIndex = (state: State): KeyIndex => new KeyIndex(state)

export const keyIndexOf = (state: State): KeyIndex => state.cache(makeIndex)

import type { Cancel } from '../base/clock.ts'
import { LOCAL_MARK, type State } from './state.ts'

export interface TableOptions {
  /** How many documents the rows are spread over. A read loads one of them. */
  shards?: number
  /** The rows may depend on the order of arrival, so they are left out of the digest. */
  local?: boolean
}

let lastKey: string | undefined
let mixed = 0

/** FNV-1a. It only spreads keys, so it need not resist anyone. A filer asks for one key several times in a row. */
function spread(key: string, shards: number): number {
  if (key !== lastKey) {
    let sum = 0x811c9dc5
    for (let i = 0; i < key.length; i++) sum = Math.imul(sum ^ key.charCodeAt(i), 0x01000193)
    lastKey = key
    mixed = sum >>> 8
  }
  return mixed % shards
}

/**
 * Rows by key, in Y.Maps. A row is plain data whose property names are not chosen by a member, and is never changed
 * in place. Only a filer sets rows, and it must leave the same ones whatever order the entries arrive in.
 */
export class Table<Row> {
  readonly group: string
  readonly #names: string[]

  constructor(
    private readonly name: string,
    private readonly options: TableOptions = {},
  ) {
    this.group = (options.local ? LOCAL_MARK : '') + name
    this.#names = Array.from({ length: options.shards ?? 1 }, (_, shard) => `${this.group}/${shard}`)
  }

  /** A table of its own for one subject, such as one note. */
  of(subject: string): Table<Row> {
    return new Table(`${this.name}:${encodeURIComponent(subject)}`, this.options)
  }

  /** The Yjs document that holds, or would hold, a key. */
  documentOf(key: string): string {
    return this.#names[this.#names.length > 1 ? spread(key, this.#names.length) : 0] as string
  }

  get(state: State, key: string): Row | undefined {
    return state.read(this.documentOf(key))?.get(key) as Row | undefined
  }

  /** Undefined deletes the row. */
  set(state: State, key: string, row: Row | undefined): void {
    state.setRow(this.group, this.documentOf(key), key, row)
  }

  /** In no particular order. */
  *entries(state: State): Generator<[string, Row]> {
    for (const name of this.#names) yield* (state.read(name)?.rows() ?? []) as Iterable<[string, Row]>
  }

  rows(state: State): Row[] {
    return Array.from(this.entries(state), ([, row]) => row)
  }

  /** For keeping a cache current. The listener runs in the middle of filing, so it must not read the state. */
  watch(state: State, listener: (key: string, row: Row | undefined) => void): Cancel {
    return state.watcher(this.group).on(listener as (key: string, row: unknown) => void)
  }
}

import type * as Y from 'yjs'
import { fromCbor, toCbor } from '../base/cbor.ts'
import type { Cancel } from '../base/clock.ts'
import { toHex } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import { storeDamaged } from '../store/checksum.ts'
import { type Change, del, put, type Store } from '../store/store.ts'
import { Sheet, xorInto } from './sheet.ts'

/** Starts the name of a document that may differ between equal replicas, and so is left out of the digest. */
export const LOCAL_MARK = '~'

/** A document is saved as a row of updates. This many are merged into one, for a few documents at a time. */
const MERGE_AT = 32
const MERGES_PER_SAVE = 8
const GATHERED_WRITES = 64
const ROWS_BETWEEN_PAUSES = 500

/** A document is the chunks numbered `from` up to, but not including, `to`. Any others are not part of it. */
interface Head {
  from: number
  to: number
  digest?: Uint8Array
}

export interface Saving {
  changes: Change[]
  /** Call it once the changes are on disk. Nothing may be filed in between. */
  saved(): void
}

type Watcher = Signal<[key: string, row: unknown]>

/**
 * A room's Yjs documents, loaded on demand. They are derived from the logs, and a rebuild makes a new `State` of a
 * new generation. A document's name is its group (a table or series), a slash, and its part of that group.
 */
export class State {
  readonly #heads = new Map<string, Head>()
  readonly #groups = new Map<string, string[]>()
  /** Heads that the next save will make current, and their chunks that are not known to be on disk. */
  readonly #nextHeads = new Map<string, Head>()
  readonly #unwritten = new Set<Change>()
  readonly #open = new Map<string, Sheet>()
  readonly #touched = new Set<Sheet>()
  readonly #gathering = new Set<Sheet>()
  readonly #watchers = new Map<string, Watcher>()
  readonly #caches = new Map<unknown, unknown>()

  constructor(
    private readonly store: Store,
    private readonly prefix: string,
    readonly generation: string,
  ) {}

  /** Finds out which documents are on disk. */
  async load(): Promise<this> {
    for (const [name, bytes] of await this.store.scan(`${this.prefix}head/`)) this.#list(name, fromCbor(bytes) as Head)
    return this
  }

  /** The names of a group's documents. Those that were made in sorted order are listed in it. */
  names(group: string): readonly string[] {
    return this.#groups.get(group) ?? []
  }

  /** The names of all documents. */
  all(): string[] {
    return [...this.#heads.keys()]
  }

  /** Undefined if nothing was ever filed in it. */
  read(name: string): Sheet | undefined {
    return this.#heads.has(name) ? this.#sheet(name) : undefined
  }

  write(name: string): Sheet {
    if (!this.#heads.has(name)) this.#list(name, { from: 0, to: 0 })
    const sheet = this.#sheet(name)
    this.#touched.add(sheet)
    return sheet
  }

  /** Sets a row of a group's document, and tells the group's watchers. */
  setRow(group: string, name: string, key: string, row: unknown): void {
    this.write(name).set(key, row)
    this.#watchers.get(group)?.emit(key, row)
  }

  /** Keeps a document in memory, and live, for a Yjs client. It need not exist yet. */
  pin(name: string): { doc: Y.Doc; release: Cancel } {
    this.#commitGathered()
    const sheet = this.#sheet(name)
    sheet.pins++
    return { doc: sheet.doc, release: () => void sheet.pins-- }
  }

  /** Gathered writes are committed first, so that a scan which pauses misses only rows that the watcher reports. */
  watcher(group: string): Watcher {
    this.#commitGathered()
    const watcher = this.#watchers.get(group) ?? new Signal()
    this.#watchers.set(group, watcher)
    return watcher
  }

  /** Something computed from this state, made at first use and dropped with it. */
  cache<T>(make: (state: State) => T): T {
    if (!this.#caches.has(make)) this.#caches.set(make, make(this))
    return this.#caches.get(make) as T
  }

  /** Ends a round of filing. A Yjs transaction is dear, so a document that no Yjs client follows gathers writes for one. */
  commit(): void {
    for (const sheet of this.#touched) {
      if (sheet.pins > 0 || sheet.pending >= GATHERED_WRITES) this.#commit(sheet)
      else this.#gathering.add(sheet)
    }
    this.#touched.clear()
  }

  /** Does the slow part of a first `digest`, pausing whenever it has hashed many rows. */
  async prepareDigest(pause: () => Promise<void>): Promise<void> {
    let rows = 0
    for (const [name, head] of [...this.#heads]) {
      if (name.startsWith(LOCAL_MARK) || (this.#open.has(name) ? this.#open.get(name)?.knownDigest : head.digest))
        continue
      this.#commitGathered()
      const sheet = this.#sheet(name)
      sheet.digest()
      rows += sheet.size
      if (rows < ROWS_BETWEEN_PAUSES) continue
      rows = 0
      await pause()
    }
  }

  digest(): string {
    this.#commitGathered()
    const sum = new Uint8Array(32)
    for (const [name, head] of this.#heads) {
      if (name.startsWith(LOCAL_MARK)) continue
      xorInto(sum, (this.#open.has(name) ? undefined : head.digest) ?? this.#sheet(name).digest())
    }
    return toHex(sum)
  }

  /** Writes the changed documents ahead of a save, one at a time, while filing goes on. None counts until the save. */
  async spill(wanted: () => boolean): Promise<void> {
    this.#commitGathered()
    let merges = 0
    for (const sheet of [...this.#open.values()]) {
      if (!sheet.changed || !wanted()) continue
      const { from, to } = this.#nextHeadOf(sheet)
      const chunk = this.#encode(sheet, to - from >= MERGE_AT && merges++ < MERGES_PER_SAVE)
      await this.store.write([chunk])
      this.#unwritten.delete(chunk)
    }
  }

  save(): Saving {
    this.#commitGathered()
    for (const sheet of this.#open.values()) {
      if (sheet.changed) this.#encode(sheet, false)
      const head = this.#nextHeads.get(sheet.name) ?? this.#heads.get(sheet.name)
      if (head && sheet.knownDigest && !head.digest)
        this.#nextHeads.set(sheet.name, { ...head, digest: sheet.knownDigest.slice() })
    }
    const heads = [...this.#nextHeads]
    const changes = [...this.#unwritten]
    for (const [name, head] of heads) {
      for (let stale = this.#heads.get(name)?.from ?? 0; stale < head.from; stale++)
        changes.push(del(this.#chunkKey(name, stale)))
      changes.push(put(`${this.prefix}head/${name}`, toCbor(head)))
    }
    const saved = (): void => {
      for (const [name, head] of heads) this.#heads.set(name, head)
      this.#nextHeads.clear()
      this.#unwritten.clear()
    }
    return { changes, saved }
  }

  /** Unloads the saved documents that nobody has used since the last sweep. */
  sweep(): void {
    this.#commitGathered()
    for (const sheet of this.#open.values()) {
      const head = this.#heads.get(sheet.name)
      if (!sheet.usedLately && !sheet.changed && !this.#nextHeads.has(sheet.name) && sheet.pins === 0) {
        if (head) head.digest = sheet.knownDigest
        this.#open.delete(sheet.name)
      }
      sheet.usedLately = false
    }
  }

  #commit(sheet: Sheet): void {
    this.#gathering.delete(sheet)
    sheet.commit()
  }

  #commitGathered(): void {
    for (const sheet of this.#gathering) this.#commit(sheet)
  }

  #list(name: string, head: Head): void {
    this.#heads.set(name, head)
    const names = this.#groups.get(groupOf(name))
    if (names) names.push(name)
    else this.#groups.set(groupOf(name), [name])
  }

  #nextHeadOf({ name }: Sheet): Head {
    return (this.#nextHeads.get(name) ?? this.#heads.get(name)) as Head
  }

  #encode(sheet: Sheet, merge: boolean): Change {
    const { from, to } = this.#nextHeadOf(sheet)
    const chunk = put(this.#chunkKey(sheet.name, to), sheet.encode(merge))
    this.#nextHeads.set(sheet.name, { from: merge ? to : from, to: to + 1 })
    this.#unwritten.add(chunk)
    return chunk
  }

  #chunkKey(name: string, chunk: number): string {
    return `${this.prefix}chunk/${name}/${chunk}`
  }

  #sheet(name: string): Sheet {
    let sheet = this.#open.get(name)
    if (!sheet) {
      const { from = 0, to = 0, digest } = this.#heads.get(name) ?? {}
      const updates = Array.from({ length: to - from }, (_, index) => this.#chunk(name, from + index))
      sheet = new Sheet(name, updates, digest?.slice())
      this.#open.set(name, sheet)
    }
    sheet.usedLately = true
    return sheet
  }

  #chunk(name: string, chunk: number): Uint8Array {
    const update = this.store.get(this.#chunkKey(name, chunk))
    if (update) return update
    throw storeDamaged("part of a room's saved state is missing")
  }
}

const groupOf = (name: string): string => name.slice(0, name.lastIndexOf('/'))

import * as Y from 'yjs'
import { fromCbor, toCbor } from '../base/cbor.ts'
import type { Cancel } from '../base/clock.ts'
import { RoomdError } from '../base/errors.ts'
import { toHex } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import { type Change, del, put, type Store } from '../store/store.ts'
import { Sheet, xorInto } from './sheet.ts'

/** Starts the name of a document that may differ between equal replicas, and so is left out of the digest. */
export const LOCAL_MARK = '~'

/** A document is saved as a row of updates. This many are merged into one, for a few documents at a time. */
const MERGE_AT = 32
const MERGES_PER_SAVE = 8

interface Head {
  chunks: number
  digest?: Uint8Array
}

export interface Saving {
  changes: Change[]
  /** Call it once the changes are on disk. Nothing may be filed in between. */
  saved(): void
}

type Watcher = Signal<[key: string, row: unknown, before: unknown]>

/**
 * A room's Yjs documents, loaded on demand. They are derived from the logs, and a rebuild makes a new `State` of a
 * new generation. A document's name is its group (a table or series), a slash, and its part of that group.
 */
export class State {
  readonly #heads = new Map<string, Head>()
  readonly #groups = new Map<string, string[]>()
  readonly #open = new Map<string, Sheet>()
  readonly #touched = new Set<Sheet>()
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

  /** Undefined if nothing was ever filed in it. */
  read(name: string): Sheet | undefined {
    return this.#heads.has(name) ? this.#sheet(name) : undefined
  }

  write(name: string): Sheet {
    if (!this.#heads.has(name)) this.#list(name, { chunks: 0 })
    const sheet = this.#sheet(name)
    this.#touched.add(sheet)
    return sheet
  }

  /** Keeps a document in memory, and live, for a Yjs client. It need not exist yet. */
  pin(name: string): { doc: Y.Doc; release: Cancel } {
    const sheet = this.#sheet(name)
    sheet.pins++
    return { doc: sheet.doc, release: () => void sheet.pins-- }
  }

  watcher(group: string): Watcher {
    const watcher = this.#watchers.get(group) ?? new Signal()
    this.#watchers.set(group, watcher)
    return watcher
  }

  /** Something computed from this state, made at first use and dropped with it. */
  cache<T>(make: (state: State) => T): T {
    if (!this.#caches.has(make)) this.#caches.set(make, make(this))
    return this.#caches.get(make) as T
  }

  /** Applies what has been filed, in one Yjs transaction for each document. */
  commit(): void {
    for (const sheet of this.#touched) {
      const watcher = this.#watchers.get(groupOf(sheet.name))
      sheet.commit(watcher?.emit.bind(watcher))
    }
    this.#touched.clear()
  }

  digest(): string {
    const sum = new Uint8Array(32)
    for (const [name, head] of this.#heads) {
      if (name.startsWith(LOCAL_MARK)) continue
      xorInto(sum, (this.#open.has(name) ? undefined : head.digest) ?? this.#sheet(name).digest())
    }
    return toHex(sum)
  }

  save(): Saving {
    const changes: Change[] = []
    const afterwards: (() => void)[] = []
    let merges = 0
    for (const sheet of this.#open.values()) {
      const head = this.#heads.get(sheet.name)
      if (!head || !(sheet.unsaved || (sheet.knownDigest && !head.digest))) continue
      const merge = head.chunks >= MERGE_AT && merges++ < MERGES_PER_SAVE
      const chunk = merge ? 0 : head.chunks
      const next: Head = { chunks: chunk + 1, digest: sheet.knownDigest?.slice() }
      for (let stale = next.chunks; stale < head.chunks; stale++) changes.push(del(this.#chunkKey(sheet.name, stale)))
      changes.push(
        put(this.#chunkKey(sheet.name, chunk), Y.encodeStateAsUpdate(sheet.doc, merge ? undefined : sheet.saved)),
        put(`${this.prefix}head/${sheet.name}`, toCbor(next)),
      )
      afterwards.push(() => {
        this.#heads.set(sheet.name, next)
        sheet.saved = Y.encodeStateVector(sheet.doc)
        sheet.unsaved = false
      })
    }
    return {
      changes,
      saved() {
        for (const step of afterwards) step()
      },
    }
  }

  /** Unloads the saved documents that nobody has used since the last sweep. */
  sweep(): void {
    for (const sheet of this.#open.values()) {
      const head = this.#heads.get(sheet.name)
      if (!sheet.usedLately && !sheet.unsaved && sheet.pins === 0) {
        if (head) head.digest = sheet.knownDigest
        this.#open.delete(sheet.name)
      }
      sheet.usedLately = false
    }
  }

  #list(name: string, head: Head): void {
    this.#heads.set(name, head)
    const names = this.#groups.get(groupOf(name))
    if (names) names.push(name)
    else this.#groups.set(groupOf(name), [name])
  }

  #chunkKey(name: string, chunk: number): string {
    return `${this.prefix}chunk/${name}/${chunk}`
  }

  #sheet(name: string): Sheet {
    let sheet = this.#open.get(name)
    if (!sheet) {
      const head = this.#heads.get(name)
      const updates = Array.from({ length: head?.chunks ?? 0 }, (_, chunk) => this.#chunk(name, chunk))
      sheet = new Sheet(name, updates, head?.digest?.slice())
      this.#open.set(name, sheet)
    }
    sheet.usedLately = true
    return sheet
  }

  #chunk(name: string, chunk: number): Uint8Array {
    const update = this.store.get(this.#chunkKey(name, chunk))
    if (update) return update
    throw new RoomdError('storage_failed', `Part of a room's saved state is missing. Run "roomd verify" to rebuild it.`)
  }
}

const groupOf = (name: string): string => name.slice(0, name.lastIndexOf('/'))

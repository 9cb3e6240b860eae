import * as Y from 'yjs'
import { toCbor } from '../base/cbor.ts'
import { hash } from '../identity/crypto.ts'

/** Yjs slows down with every client id in a document, and only this replica ever writes to one. */
const FILING_CLIENT = 1

export function xorInto(sum: Uint8Array, part: Uint8Array): void {
  for (let i = 0; i < sum.length; i++) sum[i] = (sum[i] as number) ^ (part[i] as number)
}

/** One Yjs document of room state: a map named `rows`, or an array named `items`. Writes wait for `commit`, and reads see them meanwhile. */
export class Sheet {
  readonly doc: Y.Doc
  readonly #rows: Y.Map<unknown>
  readonly #items: Y.Array<unknown>
  readonly #pendingRows = new Map<string, unknown>()
  #pendingItems: unknown[] = []
  /** The state vector of what `encode` has given. */
  #encoded: Uint8Array
  /** It has changed since `encode`. */
  changed = false
  usedLately = true
  pins = 0

  /** `knownDigest` is kept current once it has been asked for, so a room that nobody compares pays nothing. */
  constructor(
    readonly name: string,
    updates: readonly Uint8Array[],
    public knownDigest?: Uint8Array,
  ) {
    this.doc = new Y.Doc({ guid: name })
    this.#rows = this.doc.getMap('rows')
    this.#items = this.doc.getArray('items')
    this.doc.transact(() => {
      for (const update of updates) Y.applyUpdate(this.doc, update)
    })
    // Set after loading: Yjs picks a new id when it is handed updates made under its own.
    this.doc.clientID = FILING_CLIENT
    this.#encoded = Y.encodeStateVector(this.doc)
  }

  get(key: string): unknown {
    return this.#pendingRows.has(key) ? this.#pendingRows.get(key) : this.#rows.get(key)
  }

  /** Undefined deletes the row. */
  set(key: string, row: unknown): void {
    this.#pendingRows.set(key, row)
  }

  *rows(): Generator<[string, unknown]> {
    for (const pair of this.#rows) if (!this.#pendingRows.has(pair[0])) yield pair
    for (const pair of this.#pendingRows) if (pair[1] !== undefined) yield pair
  }

  push(item: unknown): void {
    this.#pendingItems.push(item)
  }

  get length(): number {
    return this.#items.length + this.#pendingItems.length
  }

  items(): unknown[] {
    return this.#items.toArray().concat(this.#pendingItems)
  }

  get size(): number {
    return this.#rows.size
  }

  get pending(): number {
    return this.#pendingRows.size + this.#pendingItems.length
  }

  commit(): void {
    this.doc.transact(() => {
      for (const [key, row] of this.#pendingRows) {
        const before = this.knownDigest && this.#rows.get(key)
        if (row === undefined) this.#rows.delete(key)
        else this.#rows.set(key, row)
        if (this.knownDigest) for (const version of [before, row]) this.#mix(this.knownDigest, key, version)
      }
      if (this.#pendingItems.length > 0) this.#items.push(this.#pendingItems)
    })
    this.#pendingRows.clear()
    this.#pendingItems = []
    this.changed = true
  }

  /** An update of what has changed since the last one, or of the whole document. */
  encode(whole: boolean): Uint8Array {
    const update = Y.encodeStateAsUpdate(this.doc, whole ? undefined : this.#encoded)
    this.#encoded = Y.encodeStateVector(this.doc)
    this.changed = false
    return update
  }

  /** The same for the same rows, in whatever order they were filed. */
  digest(): Uint8Array {
    if (!this.knownDigest) {
      this.knownDigest = new Uint8Array(32)
      for (const [key, row] of this.#rows) this.#mix(this.knownDigest, key, row)
    }
    return this.knownDigest
  }

  #mix(digest: Uint8Array, key: string, row: unknown): void {
    if (row !== undefined) xorInto(digest, hash(toCbor([this.name, key, row])))
  }
}

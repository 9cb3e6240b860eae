import { cacheSize } from '../base/cache-size.ts'
import { storeDamaged } from '../store/checksum.ts'
import { type Change, del, put, type Store } from '../store/store.ts'

const MOST_CACHED_BYTES = cacheSize(24)
/** What one item of a decoded list takes in memory besides its bytes. */
const ITEM_BYTES = 100

/** The decoded records that all of a daemon's collections share. The least recently used go first. */
export class PartCache {
  /** How many collections have used it. One that is opened again must not see what it never saved. */
  users = 0
  readonly #parts = new Map<string, { value: unknown; bytes: number }>()
  #bytes = 0

  get<Value>(key: string, read: () => Uint8Array, decode: (bytes: Uint8Array) => Value): Value {
    let part = this.#parts.get(key)
    if (!part) {
      const bytes = read()
      const value = decode(bytes)
      part = { value, bytes: bytes.length + ITEM_BYTES * (Array.isArray(value) ? value.length + 1 : 1) }
    }
    this.delete(key)
    this.#parts.set(key, part)
    this.#bytes += part.bytes
    if (this.#bytes > MOST_CACHED_BYTES) this.#shrink(0.9 * MOST_CACHED_BYTES)
    return part.value as Value
  }

  delete(key: string): void {
    this.#bytes -= this.#parts.get(key)?.bytes ?? 0
    this.#parts.delete(key)
  }

  #shrink(bytes: number): void {
    for (const oldest of this.#parts.keys()) {
      if (this.#bytes <= bytes) return
      this.delete(oldest)
    }
  }
}

export const toJson = (value: unknown): Uint8Array => Buffer.from(JSON.stringify(value))
export const fromJson = <Value>(bytes: Uint8Array): Value => JSON.parse(decoder.decode(bytes))
const decoder = new TextDecoder()

/**
 * The records of one collection. A change shows at once and is stored by the next save, so a search waits for no
 * disk, and works on a full one. No key may hold a text's words, since LevelDB copies keys into files that it keeps.
 */
export class Parts {
  unsavedBytes = 0
  readonly #unsaved = new Map<string, Uint8Array | undefined>()
  readonly #alongside: Change[] = []
  readonly #user: string

  constructor(
    private readonly store: Store,
    private readonly cache: PartCache,
    readonly prefix: string,
  ) {
    this.#user = `${cache.users++} `
  }

  get(key: string): Uint8Array | undefined {
    return this.#unsaved.has(key) ? this.#unsaved.get(key) : this.store.get(this.prefix + key)
  }

  /** For a record that must be there. Do not change the result. */
  decoded<Value>(key: string, decode: (bytes: Uint8Array) => Value): Value {
    const read = (): Uint8Array => {
      const bytes = this.get(key)
      if (!bytes) throw storeDamaged('part of the search index is missing')
      return bytes
    }
    return this.cache.get(this.#user + key, read, decode)
  }

  /** Undefined deletes the record. */
  set(key: string, bytes: Uint8Array | undefined): void {
    this.#unsaved.set(key, bytes)
    this.unsavedBytes += key.length + (bytes?.length ?? 0)
    this.cache.delete(this.#user + key)
  }

  /** Makes a change to some other record land with the next save. */
  alongside(change: Change): void {
    this.#alongside.push(change)
    this.unsavedBytes += change.key.length
  }

  /** What a save must write. Nothing may be set until it has ended. */
  changes(): Change[] {
    const own = Array.from(this.#unsaved, ([key, bytes]) =>
      bytes ? put(this.prefix + key, bytes) : del(this.prefix + key),
    )
    return [...own, ...this.#alongside]
  }

  saved(): void {
    this.#unsaved.clear()
    this.#alongside.length = this.unsavedBytes = 0
  }
}

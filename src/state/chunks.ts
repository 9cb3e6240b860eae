import { storeDamaged } from '../store/checksum.ts'
import { type Change, del, ordinal, put, type Store } from '../store/store.ts'

/**
 * The stored parts of one room's state, by number. A chunk is never changed, and none that a checkpoint reaches is
 * deleted before the next checkpoint. So chunks may be written at any time, and a crash leaves the last checkpoint whole.
 */
export class Chunks {
  /** The number of the next chunk. */
  next = 0
  /** Those that are not known to be on disk, with whether a write of them is under way. */
  readonly #unwritten = new Map<number, { bytes: Uint8Array; sent: boolean }>()
  /** Chunks below these numbers may be part of the checkpoint, or of a state that is being replaced. */
  #checkpointed = 0
  #held = 0
  #deletable: number[] = []
  #keptForNow: number[] = []
  #gone?: () => Error

  constructor(
    private readonly store: Store,
    readonly prefix: string,
  ) {}

  /** `checkpointed` is what `next` was at the last checkpoint. Any later chunks are left from a crash. */
  async load(checkpointed: number): Promise<this> {
    const [last] = await this.store.scan(this.prefix, { from: ordinal(checkpointed), reverse: true, limit: 1 })
    this.next = this.#checkpointed = last ? Number.parseInt(last[0], 16) + 1 : checkpointed
    for (let orphan = checkpointed; orphan < this.next; orphan++) this.drop(orphan)
    return this
  }

  /** Reads throw that error from now on. A room that is dropped and then held again uses the same numbers anew. */
  close(gone: () => Error): void {
    this.#gone = gone
  }

  get(number: number): Uint8Array {
    if (this.#gone) throw this.#gone()
    const bytes = this.#unwritten.get(number)?.bytes ?? this.store.get(this.#key(number))
    if (bytes) return bytes
    throw storeDamaged("part of a room's saved state is missing")
  }

  add(bytes: Uint8Array): number {
    this.#unwritten.set(this.next, { bytes, sent: false })
    return this.next++
  }

  drop(number: number): void {
    if (number < Math.max(this.#checkpointed, this.#held)) this.#keptForNow.push(number)
    else {
      this.#unwritten.delete(number)
      this.#deletable.push(number)
    }
  }

  /** Keeps every present chunk readable until `release`, for a state that is read while its successor is made. */
  hold(): void {
    this.#held = this.next
  }

  release(): void {
    this.#held = 0
    for (const number of this.#keptForNow.splice(0)) this.drop(number)
  }

  /** Writes what waits. If that fails, it stays in memory for the next write. */
  async write(alongside: readonly Change[] = []): Promise<void> {
    const due = [...this.#unwritten].filter(([, { sent }]) => !sent)
    const deleted = this.#deletable.splice(0)
    for (const [, chunk] of due) chunk.sent = true
    try {
      const puts = due.map(([number, { bytes }]) => put(this.#key(number), bytes))
      await this.store.write([...puts, ...deleted.map(number => del(this.#key(number))), ...alongside])
      for (const [number] of due) this.#unwritten.delete(number)
    } catch (error) {
      for (const [, chunk] of due) chunk.sent = false
      this.#deletable = this.#deletable.concat(deleted)
      throw error
    }
  }

  /** Writes a checkpoint of the chunks as they are now, and deletes what only earlier ones reached. */
  async checkpoint(record: readonly Change[]): Promise<void> {
    const dropped = this.#keptForNow.splice(0)
    this.#checkpointed = this.next
    for (const number of dropped) this.#unwritten.delete(number)
    // A write that is under way may yet fail, and the checkpoint must not land without its chunks.
    for (const chunk of this.#unwritten.values()) chunk.sent = false
    try {
      await this.write([...dropped.map(number => del(this.#key(number))), ...record])
    } catch (error) {
      this.#keptForNow = this.#keptForNow.concat(dropped)
      throw error
    }
  }

  #key(number: number): string {
    return this.prefix + ordinal(number)
  }
}

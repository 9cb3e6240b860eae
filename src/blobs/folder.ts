import fs from 'node:fs'
import path from 'node:path'
import { codeOf, exceptStorageFailure, messageOf, RoomdError } from '../base/errors.ts'
import { writePrivate } from '../base/files.ts'
import { either, words } from '../base/wording.ts'
import { type Blob, blobOf, keyOf } from './blob.ts'

export const NO_COPY = words`No copy of the file could be written. Free some space on this disk, and ${either('call again', 'try again')}.`

const PARTIAL = 'part'

/** Another member's file name lends a copy its extension, if that is a plain one, and nothing else. */
const extensionOf = (name: string): string => /\.[a-z0-9]{1,10}$/.exec(name.toLowerCase())?.[0] ?? ''

/**
 * One room's blobs on disk. A file named by a blob's key has been checked against it. All that is made from a blob (a
 * transfer so far, a copy to hand out) lies beside it as `KEY.something`, and goes when it does.
 */
export class BlobFolder {
  #names?: Set<string>

  constructor(readonly location: string) {}

  has(blob: Blob): boolean {
    return this.#listed().has(keyOf(blob))
  }

  /** Whether the blob takes up space here, whole or in part. */
  occupies(blob: Blob): boolean {
    return this.has(blob) || this.#listed().has(`${keyOf(blob)}.${PARTIAL}`)
  }

  put(blob: Blob, bytes: Uint8Array): void {
    this.#write(keyOf(blob), bytes)
  }

  /** A blob that was damaged or deleted on disk is forgotten, so that it is fetched again. */
  read(blob: Blob): Buffer | undefined {
    const bytes = this.#read(keyOf(blob))
    if (bytes && blobOf(bytes).hash === blob.hash) return bytes
    this.#remove(keyOf(blob))
    return undefined
  }

  readRange(blob: Blob, offset: number, length: number): Buffer {
    const descriptor = fs.openSync(this.pathOf(blob), 'r')
    try {
      const bytes = Buffer.alloc(length)
      return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, length, offset))
    } finally {
      fs.closeSync(descriptor)
    }
  }

  /** For reading only. */
  pathOf(blob: Blob): string {
    return this.#path(keyOf(blob))
  }

  /**
   * The path of a copy that its reader may do anything with. One that has been changed is made again. Undefined if the
   * blob is not here, or the disk takes no copy.
   */
  copyOf(blob: Blob, name: string): string | undefined {
    const copy = `${keyOf(blob)}.copy${extensionOf(name)}`
    const stat = fs.statSync(this.#path(copy), { throwIfNoEntry: false })
    const untouched = stat?.size === blob.size && stat.mtimeMs === 0
    if (untouched && this.has(blob)) return this.#path(copy)
    const bytes = this.read(blob)
    if (!bytes) return undefined
    try {
      this.#write(copy, bytes)
    } catch (error) {
      return exceptStorageFailure(error)
    }
    fs.utimesSync(this.#path(copy), 0, 0)
    return this.#path(copy)
  }

  /** How many bytes of an unfinished transfer are here. */
  received(blob: Blob): number {
    return fs.statSync(`${this.pathOf(blob)}.${PARTIAL}`, { throwIfNoEntry: false })?.size ?? 0
  }

  receive(blob: Blob, chunk: Uint8Array): void {
    const name = `${keyOf(blob)}.${PARTIAL}`
    try {
      fs.mkdirSync(this.location, { recursive: true, mode: 0o700 })
      this.#listed().add(name)
      fs.appendFileSync(this.#path(name), chunk, { mode: 0o600 })
    } catch (error) {
      throw new RoomdError(
        'storage_failed',
        `Cannot write in ${this.location}: ${messageOf(error)}. Check the free space on its disk.`,
      )
    }
  }

  /** Ends a transfer, and says whether its bytes were the blob's. If not, they are dropped. */
  finish(blob: Blob): boolean {
    const partial = `${keyOf(blob)}.${PARTIAL}`
    this.receive(blob, new Uint8Array())
    const sound = keyOf(blobOf(this.#read(partial) as Buffer)) === keyOf(blob)
    if (sound) {
      fs.renameSync(this.#path(partial), this.pathOf(blob))
      this.#listed().add(keyOf(blob))
    }
    this.#remove(partial)
    return sound
  }

  /** Deletes every other blob, with all that was made from it. */
  keepOnly(wanted: (key: string) => boolean): void {
    for (const name of this.#listed()) if (!wanted(name.split('.', 1)[0] as string)) this.#remove(name)
  }

  erase(): void {
    fs.rmSync(this.location, { recursive: true, force: true })
    this.#names = undefined
  }

  #listed(): Set<string> {
    this.#names ??= new Set(fs.existsSync(this.location) ? fs.readdirSync(this.location) : [])
    return this.#names
  }

  #path(name: string): string {
    return path.join(this.location, name)
  }

  #read(name: string): Buffer | undefined {
    try {
      return fs.readFileSync(this.#path(name))
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined
      throw new RoomdError(
        'storage_failed',
        `Cannot read in ${this.location}: ${messageOf(error)}. Check its permissions.`,
      )
    }
  }

  #write(name: string, bytes: Uint8Array): void {
    writePrivate(this.#path(name), bytes)
    this.#listed().add(name)
  }

  #remove(name: string): void {
    fs.rmSync(this.#path(name), { recursive: true, force: true })
    this.#listed().delete(name)
  }
}

import fs from 'node:fs'
import path from 'node:path'

const MAX_BYTES = 5 * 1024 * 1024
const OLDER_FILES = 3

/**
 * A log file that moves to `NAME.1` when it is full. Writes are synchronous, so that a crash's last line is kept, and
 * never throw: a full disk is reported by the write to the store that meets it.
 */
export class RotatingFile {
  #descriptor?: number
  #size = 0
  #closed = false

  constructor(
    readonly file: string,
    private readonly maxBytes: number = MAX_BYTES,
  ) {}

  write(text: string): void {
    if (this.#closed) return
    try {
      this.#descriptor ??= this.#open()
      if (this.#size > 0 && this.#size + Buffer.byteLength(text) > this.maxBytes) {
        this.#release()
        for (let age = OLDER_FILES; age > 0; age--) {
          const younger = age === 1 ? this.file : `${this.file}.${age - 1}`
          if (fs.existsSync(younger)) fs.renameSync(younger, `${this.file}.${age}`)
        }
        this.#descriptor = this.#open()
      }
      this.#size += fs.writeSync(this.#descriptor, text)
    } catch {
      // The next line tries again.
    }
  }

  close(): void {
    this.#closed = true
    this.#release()
  }

  #open(): number {
    fs.mkdirSync(path.dirname(this.file), { recursive: true, mode: 0o700 })
    const descriptor = fs.openSync(this.file, 'a', 0o600)
    this.#size = fs.fstatSync(descriptor).size
    return descriptor
  }

  #release(): void {
    const descriptor = this.#descriptor
    this.#descriptor = undefined
    if (descriptor !== undefined) fs.closeSync(descriptor)
  }
}

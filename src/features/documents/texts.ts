import { Alarm, HOUR, nextTurn } from '../../base/clock.ts'
import type { Host } from '../../host/host.ts'
import { type Blob, keyOf } from '../blobs/blob.ts'
import type { BlobFolder } from '../blobs/folder.ts'
import { MIB } from '../blobs/sizes.ts'
import { type Extracted, parseExtracted } from './extracted.ts'
import { PassageIndex } from './passage-index.ts'

/** Text in memory at once, which is about 40,000 pages. With its index it takes several times that. */
export const MAX_LOADED_BYTES = 128 * MIB

export const MALFORMED = 'Its text is not in a form that this roomd reads. Ask whoever added it to add it again.'

interface Loaded {
  size: number
  /** Absent if the blob is no text blob. */
  extracted?: Extracted
  index?: Promise<PassageIndex>
}

/** The texts that were used lately. Each is indexed when a search first needs it, never as it arrives or at a start. */
export class Texts {
  /** Least recently used first. */
  readonly #loaded = new Map<string, Loaded>()
  readonly #idle: Alarm
  #bytes = 0

  constructor(private readonly host: Host) {
    this.#idle = new Alarm(host.env.clock, () => this.#shrink(0))
    host.onClose(() => this.#idle.clear())
  }

  extracted(folder: BlobFolder, blob: Blob): Extracted | undefined {
    return this.#load(folder, blob)?.extracted
  }

  async index(folder: BlobFolder, blob: Blob): Promise<PassageIndex | undefined> {
    const loaded = this.#load(folder, blob)
    if (!loaded?.extracted) return undefined
    const pause = (): Promise<void> => nextTurn(this.host.env.clock)
    const { extracted } = loaded
    loaded.index ??= pause().then(() => PassageIndex.build(extracted, pause))
    return loaded.index
  }

  #load(folder: BlobFolder, blob: Blob): Loaded | undefined {
    // A hash that is cited in one room must not open another room's text.
    if (!folder.has(blob)) return undefined
    const key = keyOf(blob)
    let loaded = this.#loaded.get(key)
    if (!loaded) {
      const bytes = folder.read(blob)
      if (!bytes) return undefined
      this.#shrink(MAX_LOADED_BYTES - blob.size)
      loaded = { size: blob.size, extracted: parseExtracted(bytes) }
      this.#bytes += blob.size
    }
    this.#loaded.delete(key)
    this.#loaded.set(key, loaded)
    if (!this.host.stopping.aborted) this.#idle.reset(HOUR)
    return loaded
  }

  #shrink(bytes: number): void {
    for (const [key, { size }] of this.#loaded) {
      if (this.#bytes <= bytes) return
      this.#loaded.delete(key)
      this.#bytes -= size
    }
  }
}

const makeTexts = (host: Host): Texts => new Texts(host)

export const textsOf = (host: Host): Texts => host.service(makeTexts)

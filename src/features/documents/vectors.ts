import type { Blob } from '../blobs/blob.ts'
import type { BlobFolder } from '../blobs/folder.ts'
import { similarity } from '../search/embeddings.ts'
import { type Corpus, LEAST_SIMILARITY, NEAREST, type Space } from '../search/meaning.ts'
import type { PassageIndex } from './passage-index.ts'
import { Best, type Ranked } from './ranking.ts'

export interface Indexed {
  folder: BlobFolder
  blob: Blob
  index: PassageIndex
}

/** A document's vectors, one for each passage in order. They lie beside its text blob, and so leave the disk with it. */
export class PassageVectors implements Corpus {
  static readonly #known = new WeakMap<PassageIndex, Map<string, PassageVectors>>()
  readonly vectors: Float32Array[] = []
  readonly #label: string

  private constructor(
    private readonly source: Indexed,
    { name, dimensions }: Space,
  ) {
    const { folder, blob, index } = source
    // The count stands for the way that the text was cut, which a later version may change.
    this.#label = `vectors-${name}-${index.passages.length}`
    const bytes = folder.readBeside(blob, this.#label) ?? Buffer.alloc(0)
    const torn = bytes.length % (dimensions * Float32Array.BYTES_PER_ELEMENT) !== 0
    if (torn) folder.removeBeside(blob, this.#label)
    const all = new Float32Array(torn ? new ArrayBuffer(0) : Uint8Array.from(bytes).buffer)
    for (let at = 0; at < all.length; at += dimensions) this.vectors.push(all.subarray(at, at + dimensions))
  }

  static of(source: Indexed, space: Space): PassageVectors {
    const known = PassageVectors.#known.get(source.index) ?? new Map<string, PassageVectors>()
    const key = space.name + source.folder.location
    const vectors = known.get(key) ?? new PassageVectors(source, space)
    PassageVectors.#known.set(source.index, known.set(key, vectors))
    return vectors
  }

  lacking(count: number): ReturnType<Corpus['lacking']> {
    const { folder, blob, index } = this.source
    const from = this.vectors.length
    const passages = folder.has(blob) ? index.passages.slice(from, from + count) : []
    const keep = (vectors: Float32Array[]): void => {
      if (!folder.has(blob)) return
      // The file holds them by position, so after a removal and a new add it cannot be appended to.
      if (folder.sizeBeside(blob, this.#label) === from * (vectors[0]?.byteLength ?? 0))
        folder.appendBeside(blob, this.#label, Buffer.concat(vectors.map(({ buffer }) => Buffer.from(buffer))))
      this.vectors.push(...vectors)
    }
    return { texts: passages.map(passage => index.textOf(passage)), keep }
  }
}

export function nearest(corpora: readonly PassageVectors[], query: Float32Array): Ranked[] {
  const best = new Best<Ranked>(NEAREST)
  for (const [source, { vectors }] of corpora.entries()) {
    for (const [passage, vector] of vectors.entries()) {
      const score = similarity(query, vector)
      if (score > LEAST_SIMILARITY && best.admits(score)) best.add({ source, passage, score })
    }
  }
  return best.items
}

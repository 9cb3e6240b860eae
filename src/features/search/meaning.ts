import { z } from 'zod'
import { messageOf } from '../../base/errors.ts'
import { toHex } from '../../base/ids.ts'
import { Signal } from '../../base/signal.ts'
import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { hashText } from '../../identity/crypto.ts'
import { embed } from './embeddings.ts'

const BATCH = 32
/** For the query, and then again for what has no vector yet. */
const WAIT_SECONDS = 5
/** Unrelated texts score about this or less with most models. */
export const LEAST_SIMILARITY = 0.3
/** How many of the nearest take part in a blend. */
export const NEAREST = 20
/** A blend looks this far down the lexical ranking whatever the page, so that pages agree with each other. */
export const BLEND_DEPTH = 200
/** Reciprocal rank fusion's usual constant. */
const DAMPING = 60

/** Vectors can be compared only within one of these. */
export interface Space {
  /** Safe in a file name. */
  name: string
  dimensions: number
}

/** Texts with a local cache of their vectors. */
export interface Corpus {
  /** Up to so many texts that have no vector, and how to keep theirs. */
  lacking(count: number): { texts: string[]; keep(vectors: Float32Array[]): unknown }
}

export const meaningOutput = {
  ranking: z.enum(['lexical', 'blended']).optional(),
  warning: z.string().optional(),
}

export interface Meaning<Found extends Corpus> {
  /** Absent if search by meaning is off, or has failed. */
  vector?: Float32Array
  corpora: Found[]
  /** For the result. */
  said: { ranking?: 'lexical' | 'blended'; warning?: string }
}

/** One request at a time, so that two searches neither embed a text twice nor swamp a local model. */
const makeQueue = (): { last: Promise<unknown> } => ({ last: Promise.resolve() })

async function fill(host: Host, { dimensions }: Space, corpora: readonly Corpus[]): Promise<void> {
  const queue = host.service(makeQueue)
  const step = async (corpus: Corpus): Promise<boolean> => {
    const { texts, keep } = corpus.lacking(BATCH)
    if (texts.length === 0 || host.stopping.aborted) return false
    const vectors = await embed(host, texts)
    if (vectors.some(({ length }) => length !== dimensions)) throw new Error('its vectors differ in length')
    await keep(vectors)
    return true
  }
  for (const corpus of corpora) {
    for (let more = corpus.lacking(1).texts.length > 0; more; ) {
      const turn = queue.last.then(() => step(corpus))
      queue.last = turn.catch(() => {})
      more = await turn
    }
  }
}

/** Undefined if the work takes too long. It goes on all the same. */
async function briefly<T>(call: Call, work: Promise<T>): Promise<T | undefined> {
  const ended = new Signal()
  let done = false
  const end = (): void => {
    done = true
    ended.emit()
  }
  work.then(end, end)
  return (await call.wait(() => done, [ended], WAIT_SECONDS)) ? work : undefined
}

/** Embeds a query and whatever the corpora lack. It never fails: the search is then by words, and says so. */
export async function meaningOf<Found extends Corpus>(
  call: Call,
  query: string,
  open: (space: Space) => Found[] | Promise<Found[]>,
): Promise<Meaning<Found>> {
  const { host } = call
  const { embeddings_url: url, embeddings_model: model } = host.settings
  if (!url) return { corpora: [], said: {} }
  try {
    const [vector] = (await briefly(call, embed(host, [query]))) ?? []
    if (!vector) throw new Error(`no answer in ${WAIT_SECONDS} seconds`)
    const space = {
      name: toHex(hashText(`${url} ${model} ${vector.length}`).subarray(0, 8)),
      dimensions: vector.length,
    }
    const corpora = await open(space)
    const complete = await briefly(
      call,
      fill(host, space, corpora).then(() => true),
    )
    const warning = 'Some of the text is still being embedded, and was searched by its words only.'
    return { vector, corpora, said: { ranking: 'blended', ...(!complete && { warning }) } }
  } catch (error) {
    const warning = `The embeddings endpoint failed (${messageOf(error)}), so this is a lexical search only. Check the embeddings settings.`
    return { corpora: [], said: { ranking: 'lexical', warning } }
  }
}

/** Reciprocal rank fusion, which needs no common scale. Where both lists have an item, the first list's copy is kept. */
export function blend<Item>(lists: readonly (readonly Item[])[], keyOf: (item: Item) => string): Item[] {
  const fused = new Map<string, { item: Item; score: number }>()
  for (const list of lists) {
    for (const [place, item] of list.entries()) {
      const known = fused.get(keyOf(item)) ?? { item, score: 0 }
      known.score += 1 / (DAMPING + place)
      fused.set(keyOf(item), known)
    }
  }
  return [...fused.values()].sort((a, b) => b.score - a.score).map(({ item }) => item)
}

import type { Collection } from './collection.ts'
import { COMPLETION, SHORTEST_PREFIX } from './query.ts'
import type { Postings, Segment } from './segment.ts'
import { isIdentifier, OTHER_STEM, type Piece } from './terms.ts'

const MOST_COMPLETIONS = 32
/** What a word counts for that shares a stem with the query's in another language. */
const RELATIVE = 0.6
/** A long text with the whole of an identifier must beat a short one with its parts. */
const IDENTIFIER = 2.5

/** The texts of one segment that have a term, and what the term counts for. */
interface List {
  postings: Postings
  factor: number
}

/** A word of a query, as the index has it. */
export interface Listed {
  word: Piece
  /** About how many texts have it, with any ending. */
  count: number
  /** What its best form counts for. */
  factor: number
  /** The best form comes first. */
  lists: Map<Segment, List[]>
}

/** The forms of a word in one segment, each with its worth. */
function* formsIn(
  segment: Segment,
  { term: own, others }: Piece,
  completes: boolean,
): Generator<[string, number, Postings]> {
  for (const stem of [own, ...others]) {
    let completions = completes && stem === own && own.length >= SHORTEST_PREFIX ? MOST_COMPLETIONS : 0
    for (const [term, postings] of segment.terms(stem)) {
      if (term === stem || term === stem + OTHER_STEM) yield [term, term === own ? 1 : RELATIVE, postings]
      else if (completions-- === 0) break
      else if (!term.endsWith(OTHER_STEM)) yield [term, COMPLETION, postings]
    }
  }
}

/** Replaced texts count until their segment is rewritten, which spares a pass over every list. */
export const sizeOf = (collections: readonly Collection[]): number =>
  collections.flatMap(({ segments }) => segments).reduce((sum, { outline }) => sum + outline.texts, 0)

/** A word's rarity is taken over all the collections, so that their scores compare. Use the result before any `await`. */
export function lookUp(
  collections: readonly Collection[],
  words: readonly Piece[],
  { completes = true } = {},
): Listed[] {
  const open = collections.filter(({ closed }) => !closed)
  const [segments, size] = [open.flatMap(({ segments }) => segments), sizeOf(open)]
  const rarity = (count: number): number => Math.log(1 + (size - Math.min(count, size) + 0.5) / (count + 0.5))
  return words.map(word => {
    const all = segments.flatMap(segment =>
      Array.from(formsIn(segment, word, completes), ([term, worth, postings]) => ({ segment, term, worth, postings })),
    )
    // Which completions count must not depend on how the texts are divided into segments.
    const completions = new Set(all.flatMap(({ term, worth }) => (worth === COMPLETION ? term : [])))
    const last = [...completions].sort()[MOST_COMPLETIONS - 1] ?? '\uffff'
    const forms = all.filter(({ term, worth }) => worth > COMPLETION || term <= last).sort((a, b) => b.worth - a.worth)
    const countFrom = (least: number): number =>
      forms.reduce((sum, { worth, postings }) => sum + (worth >= least ? postings.length : 0), 0)
    const boost = isIdentifier(word) ? IDENTIFIER : 1
    const factors = new Map([1, RELATIVE, COMPLETION].map(worth => [worth, boost * worth * rarity(countFrom(worth))]))
    const lists = new Map<Segment, List[]>()
    for (const { segment, worth, postings } of forms)
      lists.set(segment, [...(lists.get(segment) ?? []), { postings, factor: factors.get(worth) as number }])
    const factor = factors.get(forms[0]?.worth ?? 0) ?? 0
    return { word, count: countFrom(RELATIVE), factor, lists }
  })
}

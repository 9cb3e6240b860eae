import { analyse, wordsIn } from './analysis.ts'
import type { Extracted } from './extracted.ts'
import { type Passage, passagesOf } from './passages.ts'

/** A posting is a passage's number times this, plus how often the term is in it. */
export const COUNTS = 64
/** Other calls get their turn after this many passages. */
const SLICE = 100

const spellingsIn = (exact: string): string[] => exact.split(' ').filter(Boolean)

/**
 * The words of one text blob. A blob never changes, so neither does this, and a search adds up the indexes of whichever
 * documents it is over. A general-purpose index could not score across them, and does not know where a phrase is.
 */
export class PassageIndex {
  readonly passages: Passage[] = []
  /** In words. */
  readonly lengths: number[] = []
  readonly postings = new Map<string, number[]>()
  words = 0
  /** Every word as it is spelt in a phrase, so that one search finds a phrase even across passages and pages. */
  #exact = ' '
  /** Where each passage ends in it. */
  readonly #ends: number[] = []
  /** For each spelling in it, postings that between them name every passage which has it. */
  readonly #traces = new Map<string, Set<number[]>>()
  /** Postings of all the words that are spelt in several pieces, as text without spaces is. */
  readonly #pieced: number[] = []

  private constructor(readonly extracted: Extracted) {}

  static async build(extracted: Extracted, pause: () => Promise<void>): Promise<PassageIndex> {
    const index = new PassageIndex(extracted)
    const known = new Map<string, { lists: number[][]; exact: string }>()
    const pieces = [' ']
    for (const passage of passagesOf(extracted)) {
      const number = index.passages.push(passage) - 1
      const found = wordsIn(index.textOf(passage))
      const spelt = found.map(word => {
        let entry = known.get(word)
        if (!entry) {
          const { terms, exact } = analyse(word)
          entry = { lists: terms.map(term => index.#listOf(term)), exact }
          known.set(word, entry)
          index.#trace(entry)
        }
        for (const list of entry.lists) {
          const last = list[list.length - 1] ?? -1
          if (last < number * COUNTS) list.push(number * COUNTS + 1)
          else if (last % COUNTS < COUNTS - 1) list[list.length - 1] = last + 1
        }
        return entry.exact
      })
      const piece = spelt.join('')
      pieces.push(piece)
      index.#ends.push((index.#ends.at(-1) ?? 1) + piece.length)
      const length = piece.split(' ').length - 1
      index.lengths.push(length)
      index.words += length
      if (number % SLICE === SLICE - 1) await pause()
    }
    index.#exact = pieces.join('')
    return index
  }

  textOf({ part, start, end }: Passage): string {
    return this.extracted.parts[part]?.text.slice(start, end) ?? ''
  }

  /** The passages in which the phrase begins, each with whether it runs on into the next. */
  withPhrase(phrase: string): Map<number, boolean> {
    const found = new Map<number, boolean>()
    let number = 0
    let searched = 0
    for (const near of this.#withRarestOf(phrase)) {
      const start = Math.max(searched, (this.#ends[near - 1] ?? 0) - phrase.length)
      const around = this.#exact.slice(start, (this.#ends[near] as number) + phrase.length)
      for (let at = around.indexOf(phrase); at >= 0; at = around.indexOf(phrase, searched - start)) {
        while ((this.#ends[number] as number) <= start + at + 1) number++
        const end = this.#ends[number] as number
        found.set(number, start + at + phrase.length > end)
        searched = end - 1
      }
    }
    return found
  }

  /** The passages that may have the phrase's rarest word, in order. It can be nowhere else. */
  #withRarestOf(phrase: string): Int32Array {
    const size = (lists: number[][]): number => lists.reduce((sum, { length }) => sum + length, 0)
    const [rarest = []] = spellingsIn(phrase)
      .map(spelling => [...(this.#traces.get(spelling) ?? [])])
      .sort((a, b) => size(a) - size(b))
    return new Int32Array(([] as number[]).concat(...rarest).map(posting => posting / COUNTS)).sort()
  }

  #trace({ exact, lists }: { lists: number[][]; exact: string }): void {
    const spellings = spellingsIn(exact)
    if (spellings.length > 1) lists.unshift(this.#pieced)
    for (const spelling of spellings)
      this.#traces.set(spelling, (this.#traces.get(spelling) ?? new Set()).add(lists[0] ?? []))
  }

  #listOf(term: string): number[] {
    const list = this.postings.get(term) ?? []
    this.postings.set(term, list)
    return list
  }
}

import type { Query } from './analysis.ts'
import { COUNTS, type PassageIndex } from './passage-index.ts'

/** BM25's usual saturation, and a mild penalty for length. */
const K1 = 1.2
const B = 0.5
/** What a document's first, second and later hits count for, so that a long one does not crowd out the others. */
const BY_PLACE = [1, 0.8]
const LATER = 0.6

export interface Ranked {
  /** A position in the list of indexes. */
  source: number
  passage: number
  score: number
  /** It has the exact phrase, and `runsOn` if that ends in the next passage. */
  exact?: boolean
  runsOn?: boolean
}

/** Keeps the best so many, best first. Of equals, the earlier offered comes first. */
export class Best<Item extends { score: number }> {
  readonly items: Item[] = []

  constructor(private readonly count: number) {}

  admits(score: number): boolean {
    return this.items.length < this.count || score > (this.items.at(-1) as Item).score
  }

  add(item: Item): void {
    this.items.splice(this.items.findLastIndex(({ score }) => score >= item.score) + 1, 0, item)
    if (this.items.length > this.count) this.items.pop()
  }
}

/** BM25, times the share of the query that a passage has. One with the exact phrase comes before all that lack it. */
export function rank(indexes: readonly PassageIndex[], { terms, phrase }: Query, count: number): Ranked[] {
  const sum = (of: (index: PassageIndex) => number): number => indexes.reduce((total, index) => total + of(index), 0)
  const passages = sum(({ passages }) => passages.length)
  const usualLength = sum(({ words }) => words) / passages
  const weights = terms.map(term => {
    const having = sum(({ postings }) => postings.get(term)?.length ?? 0)
    return having && Math.log(1 + (passages - having + 0.5) / (having + 0.5))
  })
  const whole = weights.reduce((total, weight) => total + weight, 0)
  const lift = whole * (K1 + 1)
  const best = new Best<Ranked>(count)
  for (const [source, index] of indexes.entries()) {
    if (!terms.some(term => index.postings.has(term))) continue
    const scores = new Float64Array(index.passages.length)
    const covered = new Float64Array(index.passages.length)
    for (const [position, term] of terms.entries()) {
      const weight = weights[position] as number
      for (const posting of index.postings.get(term) ?? []) {
        const [passage, times] = [Math.floor(posting / COUNTS), posting % COUNTS]
        const damping = K1 * (1 - B + (B * (index.lengths[passage] as number)) / usualLength)
        scores[passage] = (scores[passage] as number) + (weight * times * (K1 + 1)) / (times + damping)
        covered[passage] = (covered[passage] as number) + weight
      }
    }
    const phrases = phrase ? index.withPhrase(phrase) : undefined
    const own = new Best<Ranked>(count)
    for (let passage = 0; passage < scores.length; passage++) {
      const runsOn = phrases?.get(passage)
      const exact = runsOn !== undefined
      const score = ((scores[passage] as number) * (covered[passage] as number)) / whole + (exact ? lift : 0)
      if (score > 0 && own.admits(score) && best.admits(score)) own.add({ source, passage, score, exact, runsOn })
    }
    for (const [place, hit] of own.items.entries()) {
      const floor = hit.exact ? lift : 0
      best.add({ ...hit, score: floor + (hit.score - floor) * (BY_PLACE[place] ?? LATER) })
    }
  }
  return best.items
}

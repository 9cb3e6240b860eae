import { compareText } from '../../base/ids.ts'
import type { State } from '../../state/state.ts'
import { matching } from '../search/terms.ts'
import { addressOf } from './address.ts'
import type { Building } from './building.ts'
import { type KeyIndex, keyIndexOf, type PathKeys, type Slot } from './key-index.ts'
import { Postings, TOP_WEIGHT, WEIGHT_BITS } from './postings.ts'
import { hasValue, memoryRows } from './versions.ts'

const CHARS_PER_STEP = 2048
/** BM25's constants. The usual length is fixed, so that a weight can be stored and is the same on every replica. */
const SATURATION = 1.2
const LENGTH_EFFECT = 0.75
const USUAL_WORDS = 30
/** How many occurrences in the value one in the key or in the path is worth. */
const IN_KEY = 3
const IN_PATH = 0.3
const DEAD = -1

/** The words of a value without JSON's escapes, which would glue an "n" to the start of each line. */
const textOf = (value: unknown): string =>
  typeof value === 'object' && value !== null
    ? Object.entries(value)
        .map(([name, part]) => `${Array.isArray(value) ? '' : name} ${textOf(part)}`)
        .join(' ')
    : String(value)

const MOST_REMEMBERED = 20_000
/** Most words have been seen before, and folding and stemming are most of the cost of indexing. */
const termsByWord = new Map<string, string[]>()

export function termsOf(text: string): string[] {
  const terms: string[] = []
  for (const word of text.split(/[\t\n\r -/:-@[-`{-~]+/)) {
    let known = termsByWord.get(word)
    if (!known) {
      known = matching.tokenize(word).map(matching.processTerm).filter(Boolean)
      if (termsByWord.size === MOST_REMEMBERED) termsByWord.clear()
      // A longer piece of a string would keep the whole of it in memory.
      if (word.length <= 12) termsByWord.set(word, known)
    }
    for (const term of known) terms.push(term)
  }
  return terms
}

export interface Hit {
  subject: string
  score: number
  at: number
}

export const byRelevance = (a: Hit, b: Hit): number =>
  b.score - a.score || b.at - a.at || compareText(a.subject, b.subject)

export interface Search {
  /** Postings, each with a whole number to multiply its weights by. */
  lists: readonly [postings: readonly number[], factor: number][]
  shows(path: string): boolean
  hidden: Iterable<Slot>
  best: number
}

/**
 * Full-text search over one room's memory. It is not MiniSearch, which makes an object for every match: here a word
 * that is in 100,000 entries costs one pass over integers.
 */
export class TextIndex implements Building {
  /** How many values it holds. */
  size = 0
  readonly #keys: KeyIndex
  readonly #stale = new Set<Slot>()
  readonly #paths: string[] = []
  readonly #pathTerms = new Map<PathKeys, { number: number; terms: string[] }>()
  /** For a list that was searched: how many documents had died when it was last rid of them. */
  readonly #tidied = new WeakMap<number[], number>()
  #postings = new Postings()
  #slotsSeen = 0
  /** A new value of a key is a new document. These are by its number. */
  #slots: Slot[] = []
  #pathOf: number[] = []
  #writtenAt: number[] = []
  /** By a slot's number. */
  #documentOf: number[] = []
  #scores = new Uint32Array(0)
  #touched = new Uint32Array(0)

  constructor(private readonly state: State) {
    this.#keys = keyIndexOf(state)
    this.#keys.noted.on(slot => slot.number < this.#slotsSeen && this.#stale.add(slot))
  }

  step(): boolean {
    if (!this.#keys.step()) return false
    if (this.#slots.length > 2 * this.size + 4096) this.#clear()
    let left = CHARS_PER_STEP
    for (const slot of this.#stale) {
      this.#stale.delete(slot)
      left -= this.#index(slot)
      if (left < 0) return false
    }
    while (this.#slotsSeen < this.#keys.slots.length) {
      left -= this.#index(this.#keys.slots[this.#slotsSeen++] as Slot)
      if (left < 0) return false
    }
    return true
  }

  /** Of current values only, so its length is how many hold the term. */
  postings(term: string): readonly number[] {
    const list = this.#postings.of(term)
    const dead = this.#slots.length - this.size
    if (dead === (this.#tidied.get(list) ?? 0)) return list
    let kept = 0
    for (const posting of list) if (this.#pathOf[posting >> WEIGHT_BITS] !== DEAD) list[kept++] = posting
    list.length = kept
    this.#tidied.set(list, dead)
    return list
  }

  completions(start: string): string[] {
    return this.#postings.completions(start)
  }

  /** The best hits in order, and how many there are in all. */
  search({ lists, shows, hidden, best }: Search): { hits: Hit[]; total: number } {
    const matches = this.#score(lists)
    const [scores, touched, pathOf, writtenAt] = [this.#scores, this.#touched, this.#pathOf, this.#writtenAt]
    for (const { number } of hidden) scores[this.#documentOf[number] as number] = 0
    const shown = new Int8Array(this.#paths.length)
    const hits: Hit[] = []
    let [total, lowScore, lowAt] = [0, 0, 0]
    // Later documents tend to be newer, and to win ties, so going backwards soon raises the bar.
    for (let place = matches - 1; place >= 0; place--) {
      const document = touched[place] as number
      const score = scores[document] as number
      const path = pathOf[document] as number
      scores[document] = 0
      if (shown[path] === 0) shown[path] = shows(this.#paths[path] as string) ? 1 : -1
      if (score === 0 || shown[path] !== 1) continue
      total++
      if (score < lowScore || (score === lowScore && (writtenAt[document] as number) < lowAt)) continue
      hits.push({ subject: (this.#slots[document] as Slot).subject, score, at: writtenAt[document] as number })
      if (hits.length < 2 * best) continue
      hits.sort(byRelevance).length = best
      ;({ score: lowScore, at: lowAt } = hits[best - 1] as Hit)
    }
    return { hits: hits.sort(byRelevance).slice(0, best), total }
  }

  /** Adds up the scores, and says how many documents have one. */
  #score(lists: Search['lists']): number {
    if (this.#scores.length < this.#slots.length) {
      this.#scores = new Uint32Array(2 * this.#slots.length)
      this.#touched = new Uint32Array(2 * this.#slots.length)
    }
    const [scores, touched] = [this.#scores, this.#touched]
    let matches = 0
    for (const [postings, factor] of lists) {
      for (let place = 0; place < postings.length; place++) {
        const posting = postings[place] as number
        const document = posting >> WEIGHT_BITS
        const before = scores[document] as number
        if (before === 0) touched[matches++] = document
        scores[document] = before + factor * (posting & TOP_WEIGHT)
      }
    }
    return matches
  }

  /** Says how many characters it read. */
  #index(slot: Slot): number {
    const old = this.#documentOf[slot.number] ?? DEAD
    if (old !== DEAD) {
      this.#pathOf[old] = DEAD
      this.size--
    }
    const winner = memoryRows.get(this.state, slot.subject)?.heads[0]
    this.#documentOf[slot.number] = hasValue(winner) ? this.#slots.length : DEAD
    if (!hasValue(winner)) return slot.subject.length
    const path = this.#path(slot.under)
    const words = termsOf(textOf(JSON.parse(winner.value)))
    const counts = new Map<string, number>()
    const count = (terms: readonly string[], worth: number): void => {
      for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + worth)
    }
    count(words, 1 / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * words.length) / USUAL_WORDS))
    count(termsOf(addressOf(slot.subject).key), IN_KEY / (1 - LENGTH_EFFECT))
    count(path.terms, IN_PATH)
    for (const [term, times] of counts)
      this.#postings.add(term, this.#slots.length, Math.ceil((TOP_WEIGHT * times) / (times + SATURATION)))
    this.#slots.push(slot)
    this.#pathOf.push(path.number)
    this.#writtenAt.push(winner.at)
    this.size++
    return slot.subject.length + winner.value.length
  }

  #path(under: PathKeys): { number: number; terms: string[] } {
    const known = this.#pathTerms.get(under) ?? { number: this.#paths.push(under.path) - 1, terms: termsOf(under.path) }
    this.#pathTerms.set(under, known)
    return known
  }

  /** Most documents are old values by now, and starting again frees their terms too. */
  #clear(): void {
    this.#postings = new Postings()
    this.#stale.clear()
    this.#slots = []
    this.#pathOf = []
    this.#writtenAt = []
    this.#documentOf = []
    this.#slotsSeen = 0
    this.size = 0
  }
}

const makeIndex = (state: State): TextIndex => new TextIndex(state)

export const textIndexOf = (state: State): TextIndex => state.cache(makeIndex)

import { SortedKeys } from './sorted-keys.ts'

/** A posting is one small integer: a document's number, then this many bits of the term's weight in it. */
export const WEIGHT_BITS = 5
export const TOP_WEIGHT = 2 ** WEIGHT_BITS - 1

const MOST_COMPLETIONS = 32

interface Shelf {
  /** Most terms are in one document, which needs no list. */
  postings: Map<string, number | number[]>
  terms: SortedKeys
}

/** Which documents hold each term. Terms are shelved by their first letter, so that no one map grows slow to resize. */
export class Postings {
  readonly #shelves = new Map<number, Shelf>()

  add(term: string, document: number, weight: number): void {
    let shelf = this.#shelves.get(term.charCodeAt(0))
    if (!shelf) {
      shelf = { postings: new Map(), terms: new SortedKeys() }
      this.#shelves.set(term.charCodeAt(0), shelf)
    }
    const posting = (document << WEIGHT_BITS) | weight
    const known = shelf.postings.get(term)
    if (known === undefined) shelf.terms.add(term)
    if (typeof known === 'object') known.push(posting)
    else shelf.postings.set(term, known === undefined ? posting : [known, posting])
  }

  /** The list itself, which the caller may rid of dead documents. */
  of(term: string): number[] {
    const known = this.#shelves.get(term.charCodeAt(0))?.postings.get(term) ?? []
    return typeof known === 'number' ? [known] : known
  }

  /** The first of the longer terms that begin with it. */
  completions(start: string): string[] {
    const found: string[] = []
    for (const term of this.#shelves.get(start.charCodeAt(0))?.terms.after(start) ?? []) {
      if (!term.startsWith(start) || found.length === MOST_COMPLETIONS) break
      found.push(term)
    }
    return found
  }
}

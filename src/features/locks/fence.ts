import { compareText, type EntryId } from '../../base/ids.ts'

/**
 * A lock's place in the order of all locks. A term is named by its entry's `seq` and id, which order terms as the
 * charter does and, unlike a term's number, never change. A lock's end ranks just above its grant.
 */
export type Fence = readonly [termSeq: number, term: EntryId, number: number, end: 0 | 1]

export const endOf = ([seq, term, number]: Fence): Fence => [seq, term, number, 1]

export const compareTerms = (a: Fence, b: Fence): number => a[0] - b[0] || compareText(a[1], b[1])

/** No fence ranks below every fence. */
export function compareFences(a: Fence | undefined, b: Fence | undefined): number {
  if (!a || !b) return Number(a !== undefined) - Number(b !== undefined)
  return compareTerms(a, b) || a[2] - b[2] || a[3] - b[3]
}

export function highest<Item extends { fence: Fence }>(items: readonly (Item | undefined)[]): Item | undefined {
  return items.reduce((best, item) => (compareFences(item?.fence, best?.fence) > 0 ? item : best), undefined)
}

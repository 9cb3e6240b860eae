import { type Line, readsRightToLeft, type Span, share } from './pdf-lines.ts'

/** Fewer changes of side than this is a label beside its value, or columns that were drawn one after the other. */
const LEAST_CROSSINGS = 5
export const NARROWEST_COLUMN_EMS = 8

/** Running text fills its column and carries sentences from line to line. A table's cells do neither. */
function isProse(column: readonly Line[]): boolean {
  const widths = column.map(({ left, right, size }) => (right - left) / size).sort((a, b) => a - b)
  const usual = widths[Math.floor(widths.length * 0.8)] ?? 0
  return (
    usual >= NARROWEST_COLUMN_EMS &&
    share(column, ({ left, right, size }) => (right - left) / size > 0.7 * usual) >= 0.4 &&
    share(column, ({ text }) => /^[\p{Ll}\p{Lo}]/u.test(text)) >= 0.2
  )
}

/** Where a gutter might be: beside the edges that the drawing often jumps sideways to. */
function gutters(fragments: readonly Line[]): number[] {
  const counts = new Map<number, number>()
  for (const [index, to] of fragments.entries()) {
    const from = fragments[index - 1]
    if (!from || (from.right >= to.left && to.right >= from.left)) continue
    // Text that is set flush right has its straight edge on the other side.
    for (const edge of [Math.floor(to.left) - 1, Math.ceil(to.right) + 1]) counts.set(edge, (counts.get(edge) ?? 0) + 1)
  }
  return [...counts].flatMap(([edge, count]) => (count >= 3 ? edge : [])).sort((a, b) => a - b)
}

/** A run of fragments that goes to and fro across the gutter, as its two sides. */
function unzip(run: readonly Line[], gutter: number): Line[] | undefined {
  const isLeft = ({ right }: Line): boolean => right <= gutter
  const crossings = run.filter((line, index) => index > 0 && isLeft(line) !== isLeft(run[index - 1] as Line)).length
  if (crossings < LEAST_CROSSINGS) return undefined
  const sides = [run.filter(isLeft), run.filter(line => !isLeft(line))]
  if (!sides.every(isProse)) return undefined
  if (readsRightToLeft(run.map(({ text }) => text).join(''))) sides.reverse()
  return sides.flat()
}

/**
 * The order in which a page is drawn is nearly always the order in which it is read, so it is kept. The exception is
 * columns of prose that are drawn row by row across the page, and only those are put right. A fragment of a table
 * counts as being as wide as its table, so that no table is torn at a gutter of its own.
 */
export function inReadingOrder(fragments: readonly Line[], tables: ReadonlyMap<Line, Span>): Line[] {
  let ordered = [...fragments]
  for (const gutter of gutters(fragments)) {
    const next: Line[] = []
    let run: Line[] = []
    const endRun = (): void => {
      if (run.length === 0) return
      for (const line of unzip(run, gutter) ?? run) next.push(line)
      run = []
    }
    for (const line of ordered) {
      const { left, right } = tables.get(line) ?? line
      const crosses = left < gutter && right > gutter
      if (crosses || run[0]?.angle !== line.angle) endRun()
      if (crosses) next.push(line)
      else run.push(line)
    }
    endRun()
    ordered = next
  }
  return ordered
}

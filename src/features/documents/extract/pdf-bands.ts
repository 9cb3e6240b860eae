import { LEVEL, type Line, level, type Span } from './pdf-lines.ts'

/** Fragments with a clear way down on either side of them, in the order drawn. */
export interface Cell extends Span {
  fragments: Line[]
}

/**
 * Fragments that were drawn in one go and lie beside each other: one baseline of a table that is drawn line by line,
 * or most of a row of one that is drawn cell by cell.
 */
export interface Band {
  fragments: Line[]
  /** From left to right. */
  cells: Cell[]
  /** The first and last baselines. */
  top: number
  bottom: number
}

/** A longer way back up the page leads to the next column of the page, not to the next cell. */
const TALLEST_ROW_EMS = 30
/** Cells are compared in pairs, which this keeps cheap. */
const MOST_CELLS = 40

export const overlap = (a: Span, b: Span): boolean => a.left < b.right && b.left < a.right

export const cellOf = (fragments: Line[]): Cell => ({
  fragments,
  left: fragments.reduce((least, { left }) => Math.min(least, left), Infinity),
  right: fragments.reduce((most, { right }) => Math.max(most, right), -Infinity),
})

/** Cuts wherever all that comes later lies further along than all that came before. */
function cut(fragments: readonly Line[], spanOf: (fragment: Line) => Span): Cell[] {
  const pieces: { start: number; reach: number }[] = []
  for (const [index, { left, right }] of fragments.map(spanOf).entries()) {
    const piece = { start: index, reach: right }
    for (let last = pieces.at(-1); last && last.reach > left; last = pieces.at(-1)) {
      piece.start = last.start
      piece.reach = Math.max(piece.reach, last.reach)
      pieces.pop()
    }
    pieces.push(piece)
  }
  return pieces.map(({ start }, index) => cellOf(fragments.slice(start, pieces[index + 1]?.start)))
}

function bandOf(fragments: Line[]): Band {
  const top = fragments.reduce((least, { y }) => Math.min(least, y), Infinity)
  const bottom = fragments.reduce((most, { y }) => Math.max(most, y), -Infinity)
  const isOneLine = fragments.every(({ size }) => bottom - top < LEVEL * size)
  let cells = cut(isOneLine ? fragments.toSorted((a, b) => a.left - b.left) : fragments, span => span)
  if (cells.length === 1) cells = cut(fragments, ({ left, right }) => ({ left: -right, right: -left })).reverse()
  return { fragments, cells: cells.length > MOST_CELLS ? [cellOf(fragments)] : cells, top, bottom }
}

interface Stretch extends Span {
  start: number
  bottom: number
  /** Whether the drawing went back up within it. */
  rose: boolean
}

/** Whether text that goes back up beside these stretches can be another cell of their row. */
function isNextCell(fragment: Line, beside: readonly Stretch[]): boolean {
  return (
    beside.every(it => !overlap(it, fragment) && it.bottom - fragment.y < TALLEST_ROW_EMS * fragment.size) &&
    beside.filter(({ rose }) => rose).length < 2
  )
}

/** A page's fragments as bands, in the order drawn. */
export function bandsOf(fragments: readonly Line[]): Band[] {
  const stretches: Stretch[] = []
  /** The stretches before this one are out of reach: the drawing has moved to another part of the page. */
  let floor = 0
  for (const [start, fragment] of fragments.entries()) {
    const { left, right, y, size, angle } = fragment
    const before = fragments[start - 1] ?? fragment
    const rose = y < before.y - LEVEL * size
    // A large letter is level with more lines than a small one, and no band may end within a line.
    let first = stretches.length - (start > 0 && level(before, fragment) ? 1 : 0)
    while (first > floor && (stretches[first - 1] as Stretch).bottom > y - LEVEL * size) first--
    if (angle !== before.angle || (rose && !isNextCell(fragment, stretches.slice(first))))
      first = floor = stretches.length
    const joined = stretches.splice(first).reduce(
      (a, b) => ({
        start: Math.min(a.start, b.start),
        left: Math.min(a.left, b.left),
        right: Math.max(a.right, b.right),
        bottom: Math.max(a.bottom, b.bottom),
        rose: a.rose || b.rose,
      }),
      { start, left, right, bottom: y, rose },
    )
    stretches.push(joined)
  }
  return stretches.map(({ start }, index) => bandOf(fragments.slice(start, stretches[index + 1]?.start)))
}

/** From one band's last baseline down to the next one's first, in ems. */
export function stepBetween(upper: Band, lower: Band): number {
  const [a, b] = [upper.fragments.at(-1) as Line, lower.fragments[0] as Line]
  return a.angle === b.angle ? (lower.top - upper.bottom) / Math.max(a.size, b.size) : Infinity
}

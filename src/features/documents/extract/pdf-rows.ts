import { type Band, type Cell, cellOf, overlap, stepBetween } from './pdf-bands.ts'
import { type Line, linesOf, share } from './pdf-lines.ts'
import { carriesOn, isNextLine, leavesNoRoom, startsLowerCase } from './pdf-wraps.ts'

/** One or more bands, with their cells joined by column. */
export interface Row {
  bands: Band[]
  cells: Cell[]
}

/** The place where a cell of a band may go on from the cell above it. */
interface Seam {
  /** The lines on either side of it. */
  above: Line[]
  below: Line[]
  /** Whether the drawing goes straight from one to the other, so that to join them changes no order. */
  isDrawnOn: boolean
  /** Whether the line above had no room to go on. It is the costliest test, so it is made last. */
  isFull: () => boolean
}

/** How many bands, up and down, show how wide a column is. */
const NEARBY = 8
/** A longer run of bands is a column of the page. */
const MOST_BANDS = 30
/** A step this many times the leading parts two rows. */
const ROW_STEP = 1.12

const rowOf = (band: Band): Row => ({ bands: [band], cells: band.cells })

/** The widest text nearby that keeps to this column, which is the least that the column can hold. */
function widthOfColumn(column: Cell, others: readonly Cell[], nearby: readonly Band[]): number {
  const alike = nearby
    .flatMap(({ cells }) => cells)
    .filter(cell => overlap(cell, column) && !others.some(other => overlap(cell, other)))
  return Math.max(...[column, ...alike].map(({ left, right }) => right - left))
}

/** The row with the band at `index` added, unless one of their cells spans two of the other's. */
function extended(row: Row, table: readonly Band[], index: number): { row: Row; seams: Seam[] } | undefined {
  const band = table[index] as Band
  const spans = (cell: Cell, others: Cell[]): boolean => others.filter(other => overlap(cell, other)).length > 1
  if (row.bands.length >= MOST_BANDS) return undefined
  if (row.cells.some(cell => spans(cell, band.cells)) || band.cells.some(cell => spans(cell, row.cells)))
    return undefined
  const seams: Seam[] = []
  const cells = [...row.cells]
  for (const lower of band.cells) {
    const upper = row.cells.find(cell => overlap(cell, lower))
    if (!upper) {
      cells.push(lower)
      continue
    }
    const [above, below] = [linesOf(upper.fragments), linesOf(lower.fragments)]
    const [last, first] = [above.at(-1) as Line, below[0] as Line]
    if (!isNextLine(last, first)) return undefined
    const column = cellOf([...upper.fragments, ...lower.fragments])
    const isFull = (): boolean => {
      const others = [...row.cells, ...band.cells].filter(cell => cell !== upper && cell !== lower)
      const nearby = table.slice(Math.max(0, index - NEARBY), index + NEARBY)
      return leavesNoRoom(last, first, widthOfColumn(column, others, nearby))
    }
    const isDrawnOn =
      upper.fragments.includes(table[index - 1]?.fragments.at(-1) as Line) &&
      lower.fragments.includes(band.fragments[0] as Line)
    seams.push({ above, below, isDrawnOn, isFull })
    cells[cells.indexOf(upper)] = column
  }
  return { row: { bands: [...row.bands, band], cells: cells.sort((a, b) => a.left - b.left) }, seams }
}

/** A cell that starts with a capital and goes on without one is one sentence. A column of like entries never does. */
const isMidSentence = ({ above, below }: Seam): boolean =>
  !startsLowerCase(above[0] as Line) &&
  startsLowerCase(below[0] as Line) &&
  carriesOn(above.at(-1) as Line, below[0] as Line)

/**
 * The rows of a table that has more space between its rows than between the lines of a cell. One-line rows in groups
 * are spaced alike, so the cells that this makes must also read as wrapped text.
 */
export function rowsBySpacing(table: readonly Band[]): Row[] | undefined {
  const steps = table.map((band, index) => (index > 0 ? stepBetween(table[index - 1] as Band, band) : Infinity))
  const leading = steps.reduce((least, step) => Math.min(least, step))
  if (!steps.slice(1).some(step => step > ROW_STEP * leading)) return undefined
  const rows: Row[] = []
  const seams: Seam[] = []
  for (const [index, band] of table.entries()) {
    if ((steps[index] as number) > ROW_STEP * leading) {
      rows.push(rowOf(band))
      continue
    }
    const longer = extended(rows.pop() as Row, table, index)
    if (!longer) return undefined
    rows.push(longer.row)
    seams.push(...longer.seams)
  }
  const stacksFigures = ({ above, below }: Seam): boolean => ![...above, ...below].some(it => /\p{L}/u.test(it.text))
  const isWrapped =
    share(seams, isMidSentence) > 0.5 && !seams.some(stacksFigures) && share(seams, it => it.isFull()) >= 0.8
  return isWrapped ? rows : undefined
}

/** The distance between the lines of a cell, if some cell was drawn whole. */
export function leadingOf(table: readonly Band[]): number | undefined {
  for (const cell of table.flatMap(({ cells }) => (cells.length > 1 ? cells : []))) {
    const [first, second] = linesOf(cell.fragments)
    if (first && second && isNextLine(first, second)) return second.y - first.y
  }
  return undefined
}

/** The rows of a table, where a band joins the row above only if each of its cells shows that it has wrapped. */
export function rowsByWrapping(table: readonly Band[], leading: number | undefined): Row[] {
  const keepsLeading = ({ above, below }: Seam): boolean =>
    leading !== undefined && (below[0] as Line).y - (above.at(-1) as Line).y < 1.08 * leading
  const looksWrapped = (row: Row, seams: readonly Seam[]): boolean => {
    const [seam] = seams
    if (!seam) return false
    if (seams.length === 1 && seam.isDrawnOn) return keepsLeading(seam) || isMidSentence(seam)
    // A line with something in every column may as well be the next row.
    return leading === undefined && seams.length < row.cells.length && seams.every(isMidSentence)
  }
  const rows: Row[] = []
  for (const [index, band] of table.entries()) {
    const row = rows.at(-1)
    const longer = row && extended(row, table, index)
    if (longer && looksWrapped(row, longer.seams) && longer.seams.every(seam => seam.isFull()))
      rows[rows.length - 1] = longer.row
    else rows.push(rowOf(band))
  }
  return rows
}

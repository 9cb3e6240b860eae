import { type Band, bandsOf, type Cell, cellOf, overlap, stepBetween } from './pdf-bands.ts'
import { inReadingOrder, NARROWEST_COLUMN_EMS } from './pdf-columns.ts'
import { type Line, linesOf, readsRightToLeft, type Span } from './pdf-lines.ts'
import { leadingOf, type Row, rowsBySpacing, rowsByWrapping } from './pdf-rows.ts'
import { carriesOn, leavesNoRoom, startsLowerCase } from './pdf-wraps.ts'

/** In ems, from one row's last line to the next one's first. */
const WIDEST_ROW_STEP = 4
/** A bullet, a clause's number or a note's mark. */
const MARKER = /^(?:\P{L}{1,8}|\(?(?:\p{L}|[ivxIVX]+)[.)]?)$/u

interface Table {
  /** In the order drawn. */
  fragments: Line[]
  rows: Row[]
  /** Whether it cannot be columns of prose that were drawn line by line. */
  isCertain: boolean
}

const fragmentsIn = (bands: readonly Band[]): Line[] => bands.flatMap(({ fragments }) => fragments)
const textOf = (fragments: readonly Line[]): string => fragments.map(({ text }) => text.trim()).join('')
const isWrapped = ({ cells }: Row): boolean => cells.some(({ fragments }) => linesOf(fragments).length > 1)

function isListItem({ cells }: Row): boolean {
  const texts = cells.map(({ fragments }) => textOf(fragments))
  return cells.length === 2 && MARKER.test(texts[readsRightToLeft(texts.join('')) ? 1 : 0] as string)
}

/** Columns of the page that were drawn one after the other: long, or with a sentence that goes from one to the next. */
function isPageColumns({ cells }: Row): boolean {
  const columns = cells.map(({ fragments }) => linesOf(fragments))
  return columns.some((lines, index) => {
    const shorter = Math.min(lines.length, columns[index - 1]?.length ?? 0)
    return shorter >= 10 || (shorter >= 4 && startsLowerCase(lines[0] as Line))
  })
}

/** Vertical writing may be drawn letter by letter in a horizontal font, so that each of its lines looks like a cell. */
const isVerticalWriting = ({ cells }: Row): boolean =>
  cells.some(({ fragments }) => fragments.length > 2 && fragments.every(({ text }) => [...text].length === 1))

/** A masthead or a figure, whose parts merely stand side by side. */
function isDisplay({ bands }: Row): boolean {
  const sizes = fragmentsIn(bands)
    .flatMap(({ text, size }) => (/\p{L}{3}/u.test(text) ? size : []))
    .sort((a, b) => a - b)
  return (sizes.at(-1) ?? 0) > 1.6 * (sizes[0] ?? 0)
}

const isTabular = (row: Row): boolean =>
  row.cells.length > 1 && ![isListItem, isPageColumns, isVerticalWriting, isDisplay].some(isOther => isOther(row))

const leavesGutter = (band: Band, columns: readonly Cell[]): boolean =>
  columns.some((column, index) => {
    const next = columns[index + 1]
    return next && !band.cells.some(({ left, right }) => left < column.right && right > next.left)
  })

function follows(upper: Band, lower: Band): boolean {
  const step = stepBetween(upper, lower)
  return step > 0 && step < WIDEST_ROW_STEP
}

/** The bands in runs, each of which goes down the page beside a gutter, or is a single band. */
function runsOf(bands: readonly Band[]): Band[][] {
  const runs: Band[][] = []
  let columns: Cell[] = []
  for (const band of bands) {
    const run = runs.at(-1)
    if (run && follows(run.at(-1) as Band, band) && leavesGutter(band, columns)) {
      // The spaces of a justified line can be as wide as a gutter.
      const isOneCell = columns.some(column => band.cells.every(cell => overlap(cell, column)))
      run.push(isOneCell ? { ...band, cells: [cellOf(band.fragments)] } : band)
      if (!isOneCell && band.cells.length > 1) columns = band.cells
      continue
    }
    columns = band.cells
    // The first cell may start higher up than its neighbours.
    const upwards = [band]
    for (let above = run; above?.length === 1; above = runs.at(-1)) {
      const [single] = above as [Band]
      if (single.cells.length > 1 || !follows(single, upwards.at(-1) as Band) || !leavesGutter(single, columns)) break
      upwards.push(single)
      runs.pop()
    }
    runs.push(upwards.reverse())
  }
  return runs
}

/** The table that a run is, if any of its cells wrap. */
function tableOf(run: readonly Band[]): Table | undefined {
  if (run.filter(({ cells }) => cells.length > 1).length < 2) return undefined
  const leading = leadingOf(run)
  const spaced = leading === undefined ? rowsBySpacing(run) : undefined
  const all = spaced ?? rowsByWrapping(run, leading)
  const rows = all.filter(isTabular)
  if (rows.length < 2 || !rows.some(isWrapped)) return undefined
  // Columns of prose may happen to break a paragraph at the same height, but not time after time, and nowhere else.
  const startAfresh = !rows.some(({ cells }) => cells.some(({ fragments }) => startsLowerCase(fragments[0] as Line)))
  const breaksTogether = spaced !== undefined && rows.length >= 3 && startAfresh
  // A figure amid such columns may be drawn like a row, but they still give most of the rows.
  const drawnByCell = rows.filter(({ bands }) => leadingOf(bands) !== undefined).length
  const isDrawnByCell = drawnByCell >= (startAfresh ? 1 : Math.max(2, rows.length / 2))
  return { fragments: fragmentsIn(run), rows, isCertain: isDrawnByCell || breaksTogether }
}

function linesOfCell({ fragments, left, right }: Cell, last: 'cell' | 'row'): Line[] {
  const lines = linesOf(fragments)
  return lines.map((line, index) => {
    const next = lines[index + 1]
    if (!next) return { ...line, ends: last }
    const isOneColumn = !`${line.text}${next.text}`.includes('\t')
    // The short lines of an address are all about as long as their cell.
    const isRunning = right - left >= NARROWEST_COLUMN_EMS * line.size || /^[\p{Ll}\p{Lo}]/u.test(next.text)
    const wraps = isOneColumn && isRunning && carriesOn(line, next) && leavesNoRoom(line, next, right - left)
    return wraps ? { ...line, ends: 'wrap' } : line
  })
}

function linesOfRow({ cells }: Row, rightToLeft: boolean): Line[] {
  const lines = (rightToLeft ? cells.toReversed() : cells).flatMap((cell, index) =>
    linesOfCell(cell, index < cells.length - 1 ? 'cell' : 'row'),
  )
  return lines.with(0, { ...(lines[0] as Line), opensRow: true })
}

/**
 * A page's lines in reading order. A table with wrapped cells is given row by row, each cell whole. All else, a table
 * of one-line rows included, is left to the order of drawing.
 */
export function linesOfPage(drawn: readonly Line[]): Line[] {
  const tables = runsOf(bandsOf(drawn)).flatMap(run => tableOf(run) ?? [])
  const spans = new Map<Line, Span>()
  for (const { fragments, isCertain } of tables) {
    const span = cellOf(fragments)
    if (isCertain) for (const fragment of fragments) spans.set(fragment, span)
  }
  const ordered = inReadingOrder(drawn, spans)
  const places = new Map(ordered.map((fragment, place) => [fragment, place]))
  const parts: Line[][] = []
  let done = 0
  for (const { fragments, rows } of tables) {
    const start = places.get(fragments[0] as Line) as number
    // What has been taken for columns of prose is no table.
    if (start < done || fragments.some((fragment, index) => ordered[start + index] !== fragment)) continue
    const rightToLeft = readsRightToLeft(textOf(fragments))
    for (const row of rows) {
      const own = fragmentsIn(row.bands)
      const place = places.get(own[0] as Line) as number
      parts.push(linesOf(ordered.slice(done, place)), linesOfRow(row, rightToLeft))
      done = place + own.length
    }
  }
  return [...parts.flat(), ...linesOf(ordered.slice(done))]
}

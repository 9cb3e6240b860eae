const WIDEST = 64

export interface Extent {
  colSpan?: number
  rowSpan?: number
}

/** What goes before each cell of a table. A merged cell leaves empty ones, so that the rest stay under their headings. */
export function separators(rows: readonly (readonly Extent[])[]): string[][] {
  /** By column, the first row in which it is free again. */
  const freeAt: number[] = []
  return rows.map((cells, row) => {
    let [last, column] = [0, 0]
    return cells.map(({ colSpan, rowSpan }) => {
      while ((freeAt[column] ?? 0) > row) column++
      const separator = ' | '.repeat(Math.min(column - last, WIDEST))
      last = column
      const end = column + Math.max(1, Math.min(colSpan || 1, WIDEST))
      while (column < end) freeAt[column++] = row + (rowSpan || 1)
      return separator
    })
  })
}

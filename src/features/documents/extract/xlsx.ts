import { convertBinary, type Workbook } from '@borgar/xlsx-convert'
import type { Part } from '../extracted.ts'
import { numberText } from './numbers.ts'
import type { Package } from './package.ts'
import { checkPages, damaged, type Reading } from './reading.ts'

const LAST_ROW = 2 ** 20

type Sheet = Workbook['sheets'][number]

function cellText({ v: value, f: formula, s: style = 0 }: Sheet['cells'][string], book: Workbook): string {
  if (typeof value === 'number')
    return numberText(
      value,
      book.styles?.[style]?.numberFormat ?? 'General',
      book.calculationProperties?.epoch === 1904,
    )
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE'
  // A program that writes a workbook often leaves its formulas for Excel to work out.
  return value ?? (formula ? `=${formula}` : '')
}

/** A line for each row, empty ones too, so that a passage's lines are its rows. Columns that hold nothing are left out. */
function readSheet({ name, hidden, cells, notes = [], comments = [] }: Sheet, book: Workbook): Part {
  const rows: Map<string, string>[] = []
  const used = new Set<string>()
  function put(address: string, text: string): void {
    const [, column, number] = /^([A-Z]{1,3})(\d+)$/.exec(address) ?? []
    if (!column || Number(number) > LAST_ROW) throw damaged('workbook')
    if (text.trim() === '') return
    const row = rows[Number(number) - 1] ?? new Map()
    rows[Number(number) - 1] = row.set(column, `${row.get(column) ?? ''} ${text}`.replace(/\s+/g, ' ').trim())
    used.add(column)
  }
  for (const [address, cell] of Object.entries(cells)) put(address, cellText(cell, book))
  // Each thread is stored as a note too, for older programs.
  const threads = new Set(comments.map(({ ref }) => ref))
  for (const { ref, text } of [...notes.filter(({ ref }) => !threads.has(ref)), ...comments])
    put(ref, `(Comment: ${text})`)
  const columns = [...used].sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
  const lines = rows.map(row =>
    columns
      .slice(0, columns.findLastIndex(column => row.has(column)) + 1)
      .map(column => row.get(column) ?? '')
      .join(' | '),
  )
  return { text: lines.join('\n'), heading: hidden ? `${name} (hidden)` : name }
}

export async function readXlsx(file: Package): Promise<Reading> {
  const book = await convertBinary(await file.zipped(), 'book.xlsx', {
    cellFormulas: true,
    skipStyledEmptyCells: true,
  }).catch(() => Promise.reject(damaged('workbook')))
  checkPages(book.sheets.length, 'workbook', 'sheets')
  const parts = book.sheets.map(sheet => readSheet(sheet, book))
  return { paged: true, unit: 'sheet', parts, headings: parts.flatMap(({ heading }) => heading ?? []) }
}

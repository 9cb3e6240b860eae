import mammoth from 'mammoth'
import { joinRuns, struck } from './equations.ts'
import { type Extent, separators } from './merged-cells.ts'
import type { Package } from './package.ts'
import { damaged, type Reading } from './reading.ts'
import { sectioned } from './sections.ts'
import { HEADING_STYLE, MARGINS_HEADING, prepare } from './word-prepare.ts'

/** The fields of mammoth's document model that are used here. It has no type for it. */
interface Piece extends Extent {
  type: string
  children?: Piece[]
  value?: string
  checked?: boolean
  styleId?: string | null
  styleName?: string | null
  verticalAlignment?: string
  isStrikethrough?: boolean
  commentId?: string
}

interface Model extends Piece {
  notes: { resolve(reference: Piece): { body: Piece[] } | null }
  comments: { commentId: string; authorName: string | null; body: Piece[] }[]
}

async function modelOf(file: Package): Promise<Model> {
  const load = (...types: string[]): Element[] => file.relatedRoots(file.mainName, ...types)
  const [[styles], [numbering]] = [load('styles'), load('numbering')]
  prepare({
    main: file.root(file.mainName) as Element,
    styles,
    numbering,
    notes: load('footnotes', 'endnotes', 'comments'),
    margins: load('header', 'footer'),
  })
  let model: Model | undefined
  const transformDocument = (found: Model): Model => {
    model = found
    return { ...found, children: [] }
  }
  await mammoth
    .convertToHtml({ buffer: await file.zipped() }, { transformDocument })
    .catch(() => Promise.reject(damaged('Word file')))
  return model as Model
}

export async function readDocx(file: Package): Promise<Reading> {
  const model = await modelOf(file)
  const lines: string[] = []
  const headings = new Map<number, string>()
  /** Notes and comments follow the paragraph that they are about, so that they are cited under its heading. */
  const asides = new Map<Piece[], string>()
  const shown = new Set<Piece[]>()
  let notes = 0

  function textOf(piece: Piece): string {
    const inner = (separator: string): string => (piece.children ?? []).map(textOf).join(separator)
    switch (piece.type) {
      case 'text':
        return piece.value ?? ''
      case 'tab':
        return '\t'
      case 'break':
        return '\n'
      case 'checkbox':
        return piece.checked ? '☒' : '☐'
      case 'table': {
        const rows = (piece.children ?? []).map(row => row.children?.filter(({ type }) => type === 'tableCell') ?? [])
        const before = separators(rows)
        return rows.map((cells, row) => cells.map((cell, at) => before[row]?.[at] + textOf(cell)).join('')).join('\n')
      }
      case 'run':
        return piece.isStrikethrough ? struck(inner('')) : inner('')
      case 'tableCell':
        return inner(' ').replaceAll('\n', ' ').trim()
      case 'noteReference':
        asides.set(model.notes.resolve(piece)?.body ?? [], `[${++notes}]`)
        return `[${notes}]`
      case 'commentReference': {
        const comment = model.comments.find(({ commentId }) => commentId === piece.commentId)
        if (comment) asides.set(comment.body, comment.authorName ? `Comment by ${comment.authorName}:` : 'Comment:')
        return ''
      }
      default:
        return joinRuns(piece.children ?? [], textOf, run => run.verticalAlignment === 'superscript')
    }
  }

  for (const block of model.children ?? []) {
    const text = textOf(block).replaceAll('\u00ad', '').trim()
    const isHeading =
      block.styleId === HEADING_STYLE || /^(heading ?\d|title)$/i.test(block.styleName ?? block.styleId ?? '')
    if (text && isHeading) headings.set(lines.length, text)
    if (text) for (const line of text.split('\n')) lines.push(line)
    for (const [body, label] of asides) {
      if (shown.has(body)) continue
      shown.add(body)
      lines.push(`${label} ${body.map(textOf).join(' ').replaceAll('\n', ' ').trim()}`)
    }
    asides.clear()
  }
  const reading = sectioned(lines, headings)
  return { ...reading, headings: reading.headings.filter(heading => heading !== MARGINS_HEADING) }
}

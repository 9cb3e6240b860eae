import sniffEncoding from 'html-encoding-sniffer'
import { compile, type FormatCallback, type SelectorDefinition } from 'html-to-text'
import { grouped, raised, script, struck } from './equations.ts'
import { separators } from './merged-cells.ts'
import type { Reading } from './reading.ts'
import { sectioned } from './sections.ts'
import { decode, plainLines } from './text.ts'

/** Marks a heading's line. No decoded text holds it. */
const HEADING = '\0'

type Node = Parameters<FormatCallback>[0]

const UNSEEN = ['script', 'style', 'template', 'noscript', 'annotation', 'annotation-xml', 'rt', 'rp']

const tagsIn = ({ children }: Node): Node[] => children.filter(({ type }) => type === 'tag')

const STRUCK = ['del', 's', 'strike']

const scripted = (base = '', below = '', above = ''): string => base + script('_', below) + script('^', above)

/** MathML, written as an Office equation is. Its digits would otherwise run together, and a half would read as 12. */
const MATH: Record<string, (...parts: string[]) => string> = {
  mfrac: (above = '', below = '') => ` ${grouped(above)}/${grouped(below)} `,
  msup: (base, above) => `${scripted(base, '', above)} `,
  msub: (base, below) => `${scripted(base, below)} `,
  msubsup: (...parts) => `${scripted(...parts)} `,
  munderover: (...parts) => `${scripted(...parts)} `,
  msqrt: (...parts) => `√${grouped(parts.join(''))} `,
  mroot: (base = '', degree = '') => `${grouped(base)}^(1/${grouped(degree)}) `,
  mtable: (...rows) => rows.join('; '),
  mtr: (...cells) => cells.join(', '),
}

const separatorsByRow = new WeakMap<Node, string[]>()

function separatorsOf(row: Node): string[] {
  if (!separatorsByRow.has(row)) {
    const rows = row.parent ? tagsIn(row.parent).filter(({ name }) => name === 'tr') : [row]
    const extents = rows.map(one =>
      tagsIn(one).map(({ attribs }) => ({ colSpan: Number(attribs?.colspan), rowSpan: Number(attribs?.rowspan) })),
    )
    for (const [index, found] of separators(extents).entries()) separatorsByRow.set(rows[index] as Node, found)
  }
  return separatorsByRow.get(row) ?? []
}

/** On one line, for what must not be broken up. */
function textIn(node: Node): string {
  const { type, name = '', data = '', children = [] } = node
  if (type === 'text') return data
  if (name === 'br') return ' '
  if (Object.hasOwn(MATH, name)) return MATH[name]?.(...tagsIn(node).map(part => textIn(part).trim())) ?? ''
  if (STRUCK.includes(name)) return struck(children.map(textIn).join(''))
  return name === 'svg' || UNSEEN.includes(name) ? '' : children.map(textIn).join('')
}

const formatters: Record<string, FormatCallback> = {
  title(node, _, builder) {
    // The link to itself that a site's generator puts beside each heading.
    const text = textIn(node).replace(/[¶\u200b]|\s#\s*$/g, '')
    builder.openBlock({ leadingLineBreaks: 2 })
    builder.addInline(HEADING + text.trim())
    builder.closeBlock({ trailingLineBreaks: 2 })
  },
  row(node, walk, builder) {
    builder.openBlock({ leadingLineBreaks: 1 })
    const before = separatorsOf(node)
    for (const [index, cell] of tagsIn(node).entries()) {
      builder.addInline(before[index] ?? '')
      walk([cell], builder)
    }
    builder.closeBlock({ trailingLineBreaks: 1 })
  },
  spaced(node, walk, builder) {
    builder.addInline(' ')
    walk(node.children, builder)
    builder.addInline(' ')
  },
  alt: (node, _, builder) => builder.addInline(` ${node.attribs?.alt ?? ''} `),
  struck(node, walk, builder) {
    const mark = textIn(node).trim() === '' ? '' : '~~'
    builder.addInline(mark)
    walk(node.children, builder)
    builder.addInline(mark)
  },
  math: (node, _, builder) => builder.addInline(textIn(node)),
  power: (node, _, builder) => builder.addInline(raised(textIn(node))),
}

const as = (format: string, selectors: string): SelectorDefinition[] =>
  selectors.split(', ').map(selector => ({ selector, format }))

const convert = compile({
  wordwrap: false,
  // Its defaults are to read the body alone, and to cut a long file short.
  baseElements: { selectors: [] },
  limits: { maxInputLength: Number.POSITIVE_INFINITY },
  formatters,
  selectors: [
    ...as('title', 'title, h1, h2, h3, h4, h5, h6'),
    // KaTeX draws each formula a second time, beside its MathML.
    ...as('skip', [...UNSEEN, 'svg>title', 'span.katex-html'].join(', ')),
    ...as('math', 'math'),
    ...as('struck', STRUCK.join(', ')),
    ...as('block', 'table, caption, dl, dt, dd, figure, figcaption, details, summary, address, fieldset, legend'),
    ...as('spaced', 'td>p, th>p, button, label, option, text'),
    ...as('inline', 'a'),
    ...as('row', 'tr'),
    ...as('alt', 'img'),
    ...as('power', 'sup'),
  ],
})

const linesOf = (html: string): string[] => plainLines(convert(html).replaceAll('\u00a0', ' ').replaceAll('\u00ad', ''))

export const htmlText = (html: string): string =>
  linesOf(html.replaceAll(HEADING, '')).join('\n').replaceAll(HEADING, '')

export function readHtml(bytes: Uint8Array): Reading {
  const source = decode(bytes, sniffEncoding(bytes, { defaultEncoding: 'UTF-8' }))
  const headings = new Map<number, string>()
  const lines = linesOf(source).map((line, index) => {
    const heading = line.split(HEADING)[1]?.trim()
    if (heading) headings.set(index, heading)
    return line.replaceAll(HEADING, '')
  })
  return { ...sectioned(lines, headings), source }
}

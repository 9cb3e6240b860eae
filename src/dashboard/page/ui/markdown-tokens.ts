import MarkdownIt from 'markdown-it'

export const SAFE_LINK = /^(https?:\/\/|mailto:)/i

// People and agents paste paths, patterns and code without backticks. These rules would each drop some of that.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true, maxNesting: 20 }).disable([
  'escape',
  'entity',
  'reference',
  'lheading',
])
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false })
// `handlers[0](event)` is no link.
parser.validateLink = address => SAFE_LINK.test(address)
parser.normalizeLinkText = address => address

export type Token = ReturnType<typeof parser.parse>[number]

export const linksIn = (text: string): { index: number; lastIndex: number; url: string }[] =>
  parser.linkify.match(text) ?? []

/** A neighbour that is not text, such as code or a line's end, has no characters that a mark could belong to. */
const meets = (token: Token | undefined, pattern: RegExp): boolean =>
  token?.type !== 'text' || token.content === '' || pattern.test(token.content)

/** Marks are emphasis only around whole words, and not in `2**3**4` or a glob. */
const surroundsWords = (line: readonly Token[], open: number, close: number): boolean =>
  meets(line[open - 1], /[\s(["'“‘—–\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}，。：]$/u) &&
  meets(line[open + 1], /^[^/.\\*]/) &&
  meets(line[close - 1], /[^/\\*]$/) &&
  meets(line[close + 1], /^([\s,:;!?)\]"'”’—–\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}，。：]|\.(?!\w))/u)

/** Only `**` and `~~` vanish. `*test*` and `__init__` are as often code as emphasis, so their marks stay. */
function keepMarks(line: Token[]): Token[] {
  const opened: number[] = []
  const shown = line.map(token => [token])
  for (const [close, { tag, nesting, markup }] of line.entries()) {
    if (!['strong', 'em', 's'].includes(tag)) continue
    if (nesting === 1) {
      opened.push(close)
      continue
    }
    const open = opened.pop() as number
    const mark = { type: 'text', tag: '', nesting: 0, content: markup } as Token
    if (markup === '__' || !surroundsWords(line, open, close)) shown[open] = shown[close] = [mark]
    else if (tag === 'em') {
      shown[open]?.push(mark)
      shown[close]?.unshift(mark)
    }
  }
  return shown.flat()
}

const cellsIn = (row: string): number =>
  row
    .trim()
    .replace(/^[\s>]*\||\|$|\\\|/g, '')
    .split('|').length

/** Undefined if some of the text would be lost: a table drops the cells that its heading has no column for. */
export function tokensOf(text: string): Token[] | undefined {
  const tokens = parser.parse(text, {})
  const lines = text.split(/\r\n?|\n/)
  for (const token of tokens) {
    const [heading = 0, ...rows] = token.type === 'table_open' ? lines.slice(...(token.map ?? [])).map(cellsIn) : []
    if (rows.some(cells => cells > heading)) return undefined
    token.children &&= keepMarks(token.children)
  }
  return tokens
}

import { isJustBelow, isLikeInSize, type Line, UNSPACED } from './pdf-lines.ts'

const BROKEN_WORD = /(\p{L}+)([-\u2010\u00ad])$/u
const ACCENTS: Record<string, string> = { '´': '\u0301', '¨': '\u0308', ˆ: '\u0302', '˜': '\u0303', '˚': '\u030a' }

/** The words that a document uses, hyphenated ones included, but for the halves of those broken at a line's end. */
export function vocabularyOf(lines: readonly Line[]): Set<string> {
  const text = lines.map(line => line.text).join('\n')
  return new Set(text.toLowerCase().match(/\p{L}+(?:[-\u2010\u00ad]\n?\p{L}+)?/gu))
}

/** "well-known" and "diffi-culties" look alike at a line's end. How the document writes them elsewhere tells them apart. */
function keepsHyphen(head: string, tail: string, vocabulary: ReadonlySet<string>): boolean {
  const has = (word: string): boolean => vocabulary.has(word.toLowerCase())
  if (/\p{Ll}$/u.test(head) !== /^\p{Ll}/u.test(tail) && head.length > 1) return true
  if (has(head + tail)) return false
  return has(`${head}-${tail}`) || head.length === 1 || (head.length > 3 && tail.length > 3 && has(head) && has(tail))
}

/** The line, with what joins it to the next. */
function ending(line: Line, next: Line, vocabulary: ReadonlySet<string>): string {
  const text = line.text.trim()
  if (line.ends === 'cell') return `${text}\t`
  if (line.ends === 'row' && next.opensRow) return `${text}\n`
  const following = next.text.trimStart()
  const inRow = line.ends === 'row' || next.opensRow || text.includes('\t') || following.includes('\t')
  const [, head, hyphen] = BROKEN_WORD.exec(text.slice(-64)) ?? []
  const tail = /^\p{L}+/u.exec(following)?.[0]
  if (head && tail && isLikeInSize(line, next))
    return hyphen !== '\u00ad' && keepsHyphen(head, tail, vocabulary) ? text : text.slice(0, -1)
  const unspaced = UNSPACED.test(text.slice(-1)) && UNSPACED.test(following.charAt(0))
  if (line.ends === 'wrap') return unspaced || /\S[-\u2010]$/.test(text) ? text : `${text} `
  // In vertical text the punctuation is often drawn by itself, in a horizontal font.
  if (unspaced && [text, following].some(part => /^\p{P}+$/u.test(part))) return text
  const close = line.angle === next.angle && isJustBelow(line, next)
  if (close && !inRow && Math.abs(line.size - next.size) < 0.1 * line.size) {
    if (unspaced && !text.endsWith('。')) return text
    if (/^[\p{Ll}\p{Lo}]/u.test(following) && !/^\p{L}[.)]\s/u.test(following)) return `${text} `
  }
  return close || /^\p{Ll}/u.test(following) ? `${text}\n` : `${text}\n\n`
}

/** Undoes what typesetting did to the letters. */
const asTyped = (text: string): string =>
  text
    .replace(/[\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc\u2f00-\u2fdf]+/g, shaped =>
      shaped.normalize('NFKC'),
    )
    .replace(/(?![\t\n])[\p{Cc}\u00ad]/gu, '')
    // Older TeX draws an accent and then its letter.
    .replace(/([´¨ˆ˜˚])([aeiouyın])/gi, (_, accent, letter) => (letter === 'ı' ? 'i' : letter) + ACCENTS[accent])
    // Where the direction changes, and before a vowel mark, pdf.js puts the space on the wrong side.
    .replace(/(?<=[a-z])(?=[\u05d0-\u05ea\u0621-\u064a])/gi, ' ')
    .replace(/ (?=[\u064b-\u0652])/g, '')

/** A page's lines as running text. */
export function proseOf(lines: readonly Line[], vocabulary: ReadonlySet<string>): string {
  const ended = lines.map((line, index) => {
    const next = lines[index + 1]
    return next ? ending(line, next, vocabulary) : line.text.trim()
  })
  return asTyped(ended.join(''))
}

/** The short lines that are set larger than most of the text. */
export function headingsOf(lines: readonly Line[]): string[] {
  const lengths = new Map<number, number>()
  for (const { size, text } of lines) lengths.set(Math.round(size), (lengths.get(Math.round(size)) ?? 0) + text.length)
  const [body = 0] = [...lengths].sort(([, a], [, b]) => b - a)[0] ?? []
  const headings: string[] = []
  let before: Line | undefined
  for (const line of lines) {
    const isHeading = line.size > 1.15 * body && line.text.length < 120 && /\p{L}{2}/u.test(line.text)
    const continues = before?.size === line.size && line.y > before.y && line.y - before.y < 1.5 * line.size
    if (isHeading) headings.push(continues ? `${headings.pop()} ${line.text}` : line.text)
    before = isHeading ? line : undefined
  }
  return headings.map(asTyped)
}

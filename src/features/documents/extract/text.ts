import { stripVTControlCharacters } from 'node:util'
import { getBOMEncoding } from '@exodus/bytes/encoding.js'
import { type Reading, Unreadable } from './reading.ts'
import { sectioned } from './sections.ts'

function decode(bytes: Uint8Array): string {
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes)
    if (!text.includes('\0')) return text
  } catch {
    // It is refused below.
  }
  throw new Unreadable(
    'This is not a PDF or a .docx, and not text in UTF-8, or in UTF-16 with a byte-order mark. If it is text, save it as UTF-8 and add it again; otherwise share it as an attachment.',
  )
}

/** Front matter and fenced code hold lines that only look like headings. */
function markdownHeadings(lines: readonly string[]): Map<number, string> {
  const headings = new Map<number, string>()
  const hasFrontMatter = lines[0]?.trimEnd() === '---' && /^[\w-]+:/.test(lines[1] ?? '')
  const start = hasFrontMatter ? lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---') + 1 : 0
  let fence: string | undefined
  let previous = ''
  for (let index = start; index < lines.length; index++) {
    const line = (lines[index] as string).slice(0, 1000).trimEnd()
    const marks = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1]
    const hashed = /^ {0,3}#{1,6}\s+(.+)/.exec(line)?.[1]
    const underlines = previous !== '' && /^ {0,3}(=+|-+)$/.test(line)
    if (fence) fence = line.trim() === marks && marks.startsWith(fence) ? undefined : fence
    else if (marks) fence = marks
    else if (hashed) headings.set(index, hashed.replace(/\s#+$/, ''))
    else if (underlines) headings.set(index - 1, previous)
    previous = fence || marks || hashed || underlines || /^(\s{4}|\s*([-*+>|]|\d+[.)])\s)/.test(line) ? '' : line
  }
  return headings
}

/** Lines keep their numbers, so that a citation holds in the original too. */
export function readText(bytes: Uint8Array, markdown: boolean): Reading {
  const lines = decode(bytes)
    .trimEnd()
    .split(/\r\n|\r|\n/)
    // A log's colour codes would be glued to the words that they colour.
    .map(line => stripVTControlCharacters(line).trimEnd())
  return sectioned(lines, markdown ? markdownHeadings(lines) : new Map())
}

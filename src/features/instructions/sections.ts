import { type Block, blocksOf, frontMatterLength } from '../../base/markdown.ts'
import { splitLines } from '../../base/text-file.ts'
import { oneLine } from '../../host/text.ts'
import { findBlock } from './block.ts'

const LONGEST_TITLE = 300
const TITLE_WORDS = 6
const OPENING = '(opening)'

/** A section of a file, or one rule of a file that has no headings. Several may have the same title. */
export interface Section {
  title: string
  text: string
}

const textOf = (lines: readonly string[], from: number, to?: number): string =>
  lines.slice(from, to).join('\n').replace(/^\n+/, '').trimEnd()

/** Cursor writes `globs: *.ts`, which is not YAML, so a field is read as its line and those that go on from it. */
function fieldOf(frontMatter: readonly string[], name: RegExp): string {
  const fields = frontMatter.join('\n').split(/\n(?=[\w-]+:)/)
  const [first = '', ...more] =
    fields
      .find(field => name.test(field))
      ?.replace(name, '')
      .split('\n') ?? []
  const start = first.replace(/^\s*([>|][+-]?|\[\]|""|''|null)$/, '')
  const rest = more.map(line => line.replace(/^\s*(- )?/, (_, item) => (item ? ', ' : ' ')))
  return [start, ...rest]
    .join('')
    .replace(/^[\s,]+/, '')
    .trimEnd()
}

/** When a rule file applies. Each of its keys is read alone, so each must say that. */
function scopeOf(lines: readonly string[]): string {
  const frontMatter = lines.slice(1, Math.max(1, frontMatterLength(lines) - 1))
  const [description, globs] = [fieldOf(frontMatter, /^description:/), fieldOf(frontMatter, /^(globs|paths|applyTo):/)]
  const isAlways = fieldOf(frontMatter, /^alwaysApply:/) === 'true'
  return (description && `About: ${description}\n`) + (globs && !isAlways ? `Applies to: ${globs}\n` : '')
}

/** A title is the heading with those above it, but for one that is the title of the whole file. */
function byHeading(lines: readonly string[], blocks: readonly Block[]): Section[] {
  const headings = blocks.flatMap(({ heading, from, to }) => (heading?.text ? { ...heading, from, to } : []))
  const [top, ...others] = headings
  const fileTitle = top?.level === 1 && others.every(({ level }) => level > 1) ? top : undefined
  let trail: typeof headings = []
  const sections = headings.map((heading, index) => {
    const next = headings[index + 1]
    trail = [...trail.filter(above => above !== fileTitle && above.level < heading.level), heading]
    // A heading with nothing at all beneath it is itself the rule.
    const isBare = heading !== fileTitle && (next?.level ?? 0) <= heading.level
    const text = textOf(lines, heading.to, next?.from) || (isBare ? heading.text : '')
    return { title: trail.map(({ text }) => text.slice(0, 4 * LONGEST_TITLE + 1)).join(' > '), text }
  })
  return [{ title: OPENING, text: textOf(lines, frontMatterLength(lines), top?.from) }, ...sections]
}

/** Each paragraph and list item, under its first words. Code, and a list after a colon, go with what introduces them. */
function byRule(lines: readonly string[], blocks: readonly Block[]): Section[] {
  const starts: number[] = []
  let isIntroduced = false
  for (const { type, from, to } of blocks) {
    if (type === 'paragraph' || (type === 'list_item' && !isIntroduced) || starts.length === 0) starts.push(from)
    if (type === 'paragraph') isIntroduced = /[:：][*_]*$/.test(lines[to - 1] ?? '')
  }
  return starts.map((from, index) => {
    const text = textOf(lines, from, starts[index + 1])
    const words = text.replace(/^\s*([-*+]|\d+[.)])\s+/, '').split(/\s+/, TITLE_WORDS)
    return { title: oneLine(words.join(' '), 60), text }
  })
}

/** However the file was saved, it gives the same. An exported block is left out, since it came from the room. */
export function sectionsOf(text: string, name: string): Section[] {
  const all = splitLines(text.normalize()).map(line => line.trimEnd())
  const exported = findBlock(all, name)
  const [before, after] = exported ? [all.slice(0, exported.first), all.slice(exported.last + 1)] : [all, []]
  while (before.at(-1) === '' && after[0] === '') before.pop()
  const kept = [...before, ...after]
  const lines = kept.slice(Math.max(0, kept.findIndex(Boolean)))
  const [blocks, scope] = [blocksOf(lines), scopeOf(lines)]
  const sections = blocks.some(({ heading }) => heading?.text) ? byHeading(lines, blocks) : byRule(lines, blocks)
  return sections
    .filter(({ text }) => text !== '')
    .map(({ title, text }) => ({
      title: oneLine(title, LONGEST_TITLE) || OPENING,
      text: scope ? `${scope}\n${text}` : text,
    }))
}

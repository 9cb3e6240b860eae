import { RoomdError } from '../../base/errors.ts'
import { groupBy } from '../../base/groups.ts'
import { blockTokens } from '../../base/markdown.ts'
import { oneLine } from '../../host/text.ts'

export interface ChecklistItem {
  /** Counting from 1. */
  line: number
  /** The heading that it is under. */
  section: string
  title: string
  /** What else is written under it. */
  description: string
  checked: boolean
  /** The items directly beneath it. */
  parts: ChecklistItem[]
}

/** It is hashed for each item beneath it. */
const LONGEST_SECTION = 1024
// No two runs of spaces meet in these patterns, or a long run would take time in step with its square.
const BOX = /^\[\s*(?:([xX])\s*)?\](?:\s+|$)/
/** A line that was surely meant as an item. */
const MEANT = /^[\s>]*(?:(?:[-*+•–]|\d+[.)])\s*)?\[\s*(?:[xX]\s*)?\](?![(:[])/

const unreadable = (line: number, problem: string): RoomdError =>
  new RoomdError('invalid_input', `Line ${line} ${problem} Nothing was imported.`, { line })

function dedented(lines: readonly string[]): string {
  const margin = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity)
  return lines
    .map(line => line.slice(margin).trimEnd())
    .join('\n')
    .trim()
}

/** The items of a Markdown text's task lists, in its order, with those beneath another among its parts. */
export function readChecklist(markdown: string): ChecklistItem[] {
  const lines = markdown.split(/\r\n?|\n/)
  const tokens = blockTokens(markdown)
  const top: ChecklistItem[] = []
  /** For each list item that is open, the checklist item that it is or is within. */
  const open: (ChecklistItem | undefined)[] = []
  /** By line: the item that it describes, or null for a title. */
  const owners = new Map<number, ChecklistItem | null>()
  const quoted = new Set<number>()
  const range = ([from, to]: readonly number[] = [0, 0]): number[] =>
    Array.from({ length: (to as number) - (from as number) }, (_, index) => (from as number) + index)
  let section = ''
  for (const [index, { type, map, content }] of tokens.entries()) {
    if (type === 'heading_open' && open.length === 0)
      section = tokens[index + 1]?.content.slice(0, LONGEST_SECTION) ?? ''
    if (type === 'fence' || (type === 'html_block' && content.trimStart().startsWith('<!--')))
      for (const line of range(map ?? undefined)) quoted.add(line)
    if (type === 'list_item_close') open.pop()
    if (type !== 'list_item_open' || !map) continue
    const first = tokens[index + 1]?.type === 'paragraph_open' ? tokens[index + 2] : undefined
    const box = first && BOX.exec(first.content)
    const parent = open.at(-1)
    const title = first?.content.replace(BOX, '').replace(/\s+/g, ' ').trim() ?? ''
    const item = box ? { line: map[0] + 1, section, title, description: '', checked: !!box[1], parts: [] } : parent
    open.push(item)
    if (!box || !item) continue
    // An empty box is a template's place for one more.
    if (title === '') open[open.length - 1] = parent
    else (parent?.parts ?? top).push(item)
    for (const line of range(map)) owners.set(line, open.at(-1) ?? null)
    for (const line of range(first.map ?? undefined)) owners.set(line, null)
    quoted.add(first.map?.[0] ?? map[0])
  }
  const missed = lines.findIndex((line, index) => !quoted.has(index) && MEANT.test(line))
  if (missed >= 0) {
    const line = JSON.stringify(oneLine(lines[missed] ?? '', 60))
    throw unreadable(
      missed + 1,
      `(${line}) is not a Markdown list item. Write it as "- [ ] Title", indented by two spaces for each item that it is under.`,
    )
  }
  for (const [item, own] of groupBy([...owners], ([, item]) => item))
    if (item) item.description = dedented(own.map(([line]) => lines[line] ?? ''))
  return top
}

import MarkdownIt from 'markdown-it'

const parser = new MarkdownIt({ html: true })
// Only where blocks lie is wanted.
parser.core.ruler.enableOnly(['normalize', 'block'])

export const blockTokens = (text: string): ReturnType<typeof parser.parse> => parser.parse(text, {})

/** A block that lies in no other, or an item of such a list. */
export interface Block {
  /** As markdown-it names it: `heading`, `paragraph`, `list_item`, `fence`, `html_block` and so on. */
  type: string
  /** The indexes of its first line, and of the line after its last. */
  from: number
  to: number
  heading?: { level: number; text: string }
}

/** How many lines at the start are front matter, with its two rules. */
export function frontMatterLength(lines: readonly string[]): number {
  const opens = lines[0]?.trimEnd() === '---' && /^[\w-]+:/.test(lines.slice(1, 4).find(line => line.trim()) ?? '')
  return opens ? lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---') + 1 : 0
}

/** In order, and without the front matter. */
export function blocksOf(lines: readonly string[]): Block[] {
  const start = frontMatterLength(lines)
  const tokens = blockTokens(lines.slice(start).join('\n'))
  return tokens.flatMap(({ type, level, map, tag }, index) => {
    if (!map || type.endsWith('_list_open') || level !== (type === 'list_item_open' ? 1 : 0)) return []
    const block = { type: type.replace(/_open$/, ''), from: start + map[0], to: start + map[1] }
    if (block.type !== 'heading') return block
    return { ...block, heading: { level: Number(tag.slice(1)), text: tokens[index + 1]?.content ?? '' } }
  })
}

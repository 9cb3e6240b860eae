import { z } from 'zod'
import { htmlText } from './html.ts'
import { damaged, type Reading, Unreadable } from './reading.ts'
import { sectioned } from './sections.ts'
import { decode, markdownHeadings, plainLines } from './text.ts'

const text = z.union([z.string(), z.array(z.string()).transform(lines => lines.join(''))]).optional()

const outputSchema = z.object({
  text,
  data: z.looseObject({ 'text/plain': text, 'text/markdown': text, 'text/html': text }).optional(),
  ename: z.string().optional(),
  evalue: z.string().optional(),
})

const notebookSchema = z.object({
  cells: z.array(z.object({ cell_type: z.string(), source: text, outputs: z.array(outputSchema).default([]) })),
})

function parse(source: string): z.infer<typeof notebookSchema> {
  try {
    return notebookSchema.parse(JSON.parse(source))
  } catch {
    if (!/"nbformat":\s*[1-3]\b/.test(source)) throw damaged('notebook')
    throw new Unreadable('This notebook has a format from before 2015. Open and save it in Jupyter, and add that.')
  }
}

function outputText({ text, data = {}, ename, evalue }: z.infer<typeof outputSchema>): string {
  if (ename) return `${ename}: ${evalue ?? ''}`
  // A progress bar draws itself again after each carriage return.
  const lastDrawn = (line: string): string => line.split('\r').findLast(Boolean) ?? ''
  if (text) return text.split('\n').map(lastDrawn).join('\n')
  // Such as `<Figure size 640x480>`, which stands in for a richer form.
  const plain = data['text/plain']?.replace(/^<[^\n]*>$/, '')
  return data['text/markdown'] || plain || htmlText(data['text/html'] ?? '')
}

/** A Jupyter notebook: its prose, its code, and what the code printed. */
export function readNotebook(bytes: Uint8Array): Reading {
  const source = decode(bytes)
  const lines: string[] = []
  const headings = new Map<number, string>()
  function add(text: string, isMarkdown = false): void {
    if (text.trim() === '') return
    const added = plainLines(text)
    if (isMarkdown) for (const [index, heading] of markdownHeadings(added)) headings.set(lines.length + index, heading)
    for (const line of [...added, '']) lines.push(line)
  }
  for (const { cell_type, source: content = '', outputs } of parse(source).cells) {
    add(content.replace(/data:[\w/+.-]{1,64};base64,[\w+/=]+/g, ''), cell_type === 'markdown')
    const printed = outputs.map(output => outputText(output).trimEnd()).filter(Boolean)
    if (printed.length > 0) add(`Output:\n${printed.join('\n')}`)
  }
  return { ...sectioned(lines.slice(0, -1), headings), source }
}

import type { Part } from '../extracted.ts'
import type { Reading } from './reading.ts'

/** Cuts a text without pages at its headings, which are given by the index of their line. */
export function sectioned(lines: readonly string[], headings: ReadonlyMap<number, string>): Reading {
  const starts = [...new Set([0, ...headings.keys()])]
  const parts: Part[] = starts.map((start, index) => ({
    text: lines.slice(start, starts[index + 1]).join('\n'),
    heading: headings.get(start),
  }))
  return { paged: false, parts, headings: [...headings.values()] }
}

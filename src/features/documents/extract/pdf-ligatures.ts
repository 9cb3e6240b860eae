import type { PDFPageProxy } from 'pdfjs-dist'
import type { Item } from './pdf-lines.ts'

const ARABIC_WORD = /[\u0621-\u06d3]+/g
const IS_ARABIC = /^[\u0621-\u06d3]+$/

// Node 20 lacks it, and pdf.js lists no glyphs without it.
ArrayBuffer.prototype.transferToFixedLength ??= function (this: ArrayBuffer, length?: number): ArrayBuffer {
  return this.slice(0, length)
}

/** The letters that each glyph stands for, left to right, by the operation that draws them. */
async function glyphRuns(page: PDFPageProxy): Promise<string[][]> {
  const { OPS } = await import('pdfjs-dist/legacy/build/pdf.mjs')
  const { fnArray, argsArray } = await page.getOperatorList()
  const runs: ({ unicode: string } | number)[][] = fnArray.flatMap((operation, index) =>
    operation === OPS.showText ? [argsArray[index][0]] : [],
  )
  return runs.map(run => run.flatMap(glyph => (typeof glyph === 'number' ? [] : glyph.unicode)))
}

/**
 * Arabic is drawn left to right, and pdf.js reverses it letter by letter. That also reverses the letters within a
 * ligature, such as lam-alef, which were in order already. The page's glyphs show which words that has happened to.
 */
export async function withLigaturesInOrder(page: PDFPageProxy, items: Item[]): Promise<Item[]> {
  if (!items.some(({ str, dir }) => dir === 'rtl' && str.search(ARABIC_WORD) >= 0)) return items
  const runs = await glyphRuns(page).catch(() => [])
  const corrections = new Map<string, string>()
  const sound = new Set<string>()
  // A word may end with its operation, or be drawn by several.
  for (const run of [...runs, runs.flat()]) {
    let word: string[] = []
    for (const letters of [...run, ' ']) {
      if (IS_ARABIC.test(letters)) word.unshift(letters)
      else {
        const garbled = word.map(glyph => [...glyph].reverse().join('')).join('')
        if (garbled === word.join('')) sound.add(garbled)
        else corrections.set(garbled, word.join(''))
        word = []
      }
    }
  }
  // Where the garbled word is also a word on the page, the two cannot be told apart.
  for (const word of sound) corrections.delete(word)
  return items.map(item => ({ ...item, str: item.str.replace(ARABIC_WORD, word => corrections.get(word) ?? word) }))
}

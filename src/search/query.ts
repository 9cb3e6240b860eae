import { COMMON_WORDS } from './common-words.ts'
import { analyse, OTHER_STEM, type Piece, TOKEN, tokensIn } from './terms.ts'

const MOST_WORDS = 64
/** What is left of "is" in "it's", and of "le" in "l'erreur". */
const ELIDED = /(?<=\p{L})['’](?:s|t|d|m|ll|re|ve)\b|\b(?:[cdjlns]|qu)['’](?=\p{L}{2})/giu
/** A hyphen at a line's end may have been taken for a broken word's. */
const HYPHENED = /(?<![\p{L}-])\p{L}+-\p{L}+(?![\p{L}-])/gu

export const SHOWN_CHARS = 320
/** A sentence is shown from its start, unless its first match is further in than this. */
const LEAD_CHARS = 100
const SENTENCE = /.+?(?:[.!?。！？](?:\s+|$)|$)/gm

/** "IT" and "WHO" are names. */
const isCommon = ({ written = '' }: Piece): boolean =>
  COMMON_WORDS.has(written.toLowerCase()) && !/^\p{Lu}{2,}$/u.test(written)

/** The words of a text that say what it is about, each once. */
export function tellingWords(text: string): Piece[] {
  const pieces = tokensIn(text.normalize().replace(ELIDED, '')).flatMap(token => analyse(token).pieces)
  return [...new Map(pieces.flatMap(piece => (isCommon(piece) ? [] : [[piece.term, piece] as const]))).values()]
}

export function queryWords(query: string): Piece[] {
  const joined = query.match(HYPHENED)?.map(word => word.replace('-', '')) ?? []
  return tellingWords([query, ...joined].join(' ')).slice(0, MOST_WORDS)
}

/** As in the index, a word of so many letters also finds those that begin with it, which count less. */
export const SHORTEST_PREFIX = 3
export const COMPLETION = 0.4

/** For a token, the words of the query that it matches, and how well. */
function matcherOf(words: readonly Piece[]): (token: string) => [Piece, number][] {
  const wanted = new Map<string, Piece>()
  for (const word of words)
    for (const stem of [word.term, ...word.others]) wanted.set(stem, word).set(stem + OTHER_STEM, word)
  const prefixes = words.filter(({ term }) => term.length >= SHORTEST_PREFIX)
  return token =>
    analyse(token).terms.flatMap((term): [Piece, number][] => {
      const word = wanted.get(term)
      return word ? [[word, 1]] : prefixes.filter(one => term.startsWith(one.term)).map(one => [one, COMPLETION])
    })
}

/** The tokens of a text that match, as they are written there. */
export function matchesIn(text: string, words: readonly Piece[]): string[] {
  const match = matcherOf(words)
  return [...new Set(text.match(TOKEN))].filter(token => match(token).length > 0)
}

/** Where the sentence begins that has most of the words, and where the first of them is. */
export function bestPlace(text: string, words: readonly Piece[]): { sentence: number; match: number } {
  const match = matcherOf(words)
  let best = { sentence: 0, match: 0, score: 0 }
  for (const { 0: sentence, index: start } of text.matchAll(SENTENCE)) {
    const found = new Map<Piece, number>()
    let first: number | undefined
    for (const { 0: token, index } of sentence.matchAll(TOKEN)) {
      for (const [word, worth] of match(token)) found.set(word, Math.max(worth, found.get(word) ?? 0))
      if (found.size > 0) first ??= index
    }
    const score = [...found.values()].reduce((sum, worth) => sum + worth, 0)
    if (score > best.score) best = { sentence: start, match: start + (first ?? 0), score }
    if (best.score === words.length) break
  }
  return best
}

/** The line that matches best, counting from 1, and the passage of it to show. */
export function bestLine(text: string, words: readonly Piece[]): { line: number; text: string } {
  const line = text.slice(0, bestPlace(text, words).match).split('\n').length
  return { line, text: passageOf(text.split('\n', line).at(-1) ?? '', words) }
}

/** The stretch of a text that matches best, on one line. */
export function passageOf(text: string, words: readonly Piece[]): string {
  const { sentence = 0, match = 0 } = text.length > SHOWN_CHARS ? bestPlace(text, words) : {}
  const near = match - sentence > LEAD_CHARS ? match - LEAD_CHARS / 2 : sentence
  const from = Math.max(0, Math.min(near, text.length - SHOWN_CHARS))
  const stretch = text.slice(from, from + SHOWN_CHARS).replace(from === sentence || from === 0 ? '' : /^\S{1,20}\s/, '')
  const flat = stretch.replace(/[\s\p{Cc}]+/gu, ' ').trim()
  return `${from > 0 ? '…' : ''}${flat}${from + SHOWN_CHARS < text.length ? '…' : ''}`.toWellFormed()
}

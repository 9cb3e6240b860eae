import { COMMON_WORDS } from '../search/common-words.ts'
import { fold, matching, UNSPACED, words } from '../search/terms.ts'

const WORD = /[\p{L}\p{N}\p{M}\p{Default_Ignorable_Code_Point}]+/gu
const WRAPPED = new RegExp(`(?<=${UNSPACED.source})\\n(?=${UNSPACED.source})`, 'gu')
const CHARACTER = new RegExp(`${UNSPACED.source}|(?:(?!${UNSPACED.source}).)+`, 'gu')

export interface Word {
  /** What it is found by. */
  terms: string[]
  /** How it is spelt in an exact phrase, with a space after it. */
  exact: string
}

/**
 * A segmenter cuts the same characters differently in a query and in a sentence. So text without spaces is also found by
 * each pair of its characters, and its phrases are matched character by character.
 */
export function analyse(word: string): Word {
  const terms = words(word).map(matching.processTerm)
  if (!UNSPACED.test(word)) return { terms, exact: `${fold(word)} ` }
  const characters = fold(word).match(CHARACTER) ?? []
  const pairs = characters.slice(1).map((second, index) => characters[index] + second)
  const singles = characters.filter(character => /\p{sc=Han}/u.test(character))
  return {
    terms: [...terms.filter(term => !pairs.includes(term) && !singles.includes(term)), ...pairs, ...singles],
    exact: `${characters.join(' ')} `,
  }
}

export const wordsIn = (text: string): string[] =>
  (UNSPACED.test(text) ? text.replace(WRAPPED, '') : text).match(WORD) ?? []

export interface Query {
  terms: string[]
  /** Between spaces. Absent for a single word. */
  phrase?: string
}

export function parseQuery(query: string): Query {
  const all = wordsIn(query.normalize())
  const telling = all.filter(word => !COMMON_WORDS.has(word.toLowerCase()) || /^\p{Lu}{2,}$/u.test(word))
  // A hyphen at a line's end may have been taken for a broken word's.
  const joined = query.match(/\p{L}+-\p{L}+/gu)?.map(word => word.replace('-', '')) ?? []
  const terms = [...(telling.length > 0 ? telling : all), ...joined].flatMap(word => analyse(word).terms)
  const phrase = ` ${all.map(word => analyse(word).exact).join('')}`
  return { terms: [...new Set(terms)], phrase: phrase.trim().includes(' ') ? phrase : undefined }
}

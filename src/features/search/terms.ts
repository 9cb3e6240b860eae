import { stemmer } from 'stemmer'

const LONGEST_TERM = 64
/** A character of a script that is written without spaces. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u
const segmenter = new Intl.Segmenter('en', { granularity: 'word' })

/** Latin and Greek accents, Hebrew points, and Arabic vowel marks, hamzas and the stroke that stretches a word. */
const MARKS = /[\u0300-\u036f]|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]|[\u064b-\u065f\u0670]|\u0640|\p{DI}/gu
/** Letters that Unicode does not take apart, as they are typed on a keyboard without them. */
const PLAIN: Readonly<Record<string, string>> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ' }

/** The same for texts that differ only in case, accents or Unicode form. */
export const fold = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(MARKS, '')
    .normalize('NFC')
    .toLowerCase()
    .replace(/[ßæœøłđıς]/g, letter => PLAIN[letter] as string)

/** The folded words of a text. An identifier in camel case counts as itself and as its parts. */
export function words(text: string): string[] {
  return (text.replace(/\p{Default_Ignorable_Code_Point}/gu, '').match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).flatMap(word => {
    // The segmenter is slow, so it sees only scripts that are written without spaces.
    if (UNSPACED.test(word)) return Array.from(segmenter.segment(fold(word)), ({ segment }) => segment)
    if (word.length > LONGEST_TERM) return fold(word.slice(0, LONGEST_TERM))
    const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})/u)
    return (parts.length > 1 ? [word, ...parts] : parts).map(fold)
  })
}

/** The part of MiniSearch's options that decides what matches what. */
export const matching = { tokenize: words, processTerm: (word: string): string => stemmer(word) }

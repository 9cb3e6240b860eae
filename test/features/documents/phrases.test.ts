import { expect, test } from 'vitest'
import { analyse, parseQuery, wordsIn } from '../../../src/features/documents/analysis.ts'
import { PassageIndex } from '../../../src/features/documents/passage-index.ts'
import { seeded } from '../../support/seeded.ts'

const WORDS = [
  'the',
  'of',
  'Refund',
  'refunds',
  'retryCount',
  'retrycount',
  'Straße',
  'strasse',
  '退款',
  '用API时',
  'api',
  'ﷺ',
]

/** Where a phrase begins, by reading every passage. */
function scan(index, phrase) {
  const spelt = index.passages.map(passage =>
    wordsIn(index.textOf(passage))
      .map(word => analyse(word).exact)
      .join(''),
  )
  return spelt.flatMap((own, number) => {
    const at = ` ${spelt.slice(number).join('')}`.indexOf(phrase)
    return at >= 0 && at < own.length ? [[number, at + phrase.length > own.length + 1]] : []
  })
}

test('a phrase is found wherever a plain scan finds it, across passages and pages too', async () => {
  const seen = new Set()
  for (let seed = 0; seed < 12; seed++) {
    const { below, pick } = seeded(seed)
    const word = () => (below(8) ? pick(WORDS) : `rare${below(40)}`)
    const pages = Array.from({ length: 10 }, () => Array.from({ length: pick([1, 2, 30, 250]) }, word))
    const parts = pages.map(words => ({ text: words.join(' ') }))
    const index = await PassageIndex.build({ paged: true, parts }, async () => {})
    const all = pages.flat()
    const pageEnds = pages.map((_, page) => pages.slice(0, page + 1).flat().length - 2)
    for (const from of [...pageEnds, ...Array.from({ length: 10 }, () => below(all.length - 2))]) {
      const { phrase } = parseQuery(all.slice(Math.max(0, from), from + 3 + below(4)).join(' '))
      const expected = scan(index, phrase)
      expect([...index.withPhrase(phrase)], `seed ${seed}:${phrase}`).toEqual(expected)
      for (const [, runsOn] of expected) seen.add(runsOn)
    }
  }
  expect(seen).toEqual(new Set([true, false]))
})

import { expect, test } from 'vitest'
import { tokensOf } from '../../src/dashboard/page/ui/markdown-tokens.ts'
import { formatOf, parseTyped } from '../../src/dashboard/page/ui/typed-value.ts'

const inline = text => tokensOf(text).flatMap(({ children }) => children ?? [])
const shown = text => inline(text).reduce((all, { content }) => all + content, '')

test.each([
  'src/__init__.py',
  'call __init__ or _private_ first',
  '**/*.ts and **/*.js',
  'src/**/*.ts, lib/**/*.ts',
  'ignore *.log and *test* files',
  '2*3*4 and 2**3**4',
  'f(*args, **kwargs) and g(*args, **kwargs)',
  String.raw`C:\Users\_me\*.txt, \\host\share and \d+\.\d+`,
  'a &amp;&amp; b &lt; c',
  'handlers[0](event)',
  '[tool]: missing',
  'cd ~/a~~b~~c',
  'https://example.com/a%20b/__init__.py',
])('Markdown keeps every character of %s', text => expect(shown(text)).toBe(text))

test('emphasis around whole words is still emphasis', () => {
  const text = '**Done:** it is **very `fast`**, (~~slow~~) and **safe**.'
  expect(shown(text)).toBe('Done: it is very fast, (slow) and safe.')
  expect(inline(text).flatMap(({ tag, nesting }) => (nesting === 1 ? tag : []))).toEqual([
    'strong',
    'strong',
    's',
    'strong',
  ])
})

test('a table that would drop a cell is not taken as Markdown', () => {
  expect(tokensOf('| a | b |\n| - | - |\n| x | y |')).toBeDefined()
  expect(tokensOf('| a | b |\n| - | - |\n| x | `ls | wc` |')).toBeUndefined()
})

test('typed JSON keeps its shape and every digit, and a slip in it is refused', () => {
  const parse = typed => parseTyped(typed, formatOf(typed))
  expect(parse('{"id": 1234567890123456789, "max": 3, "note": "12345678901234567890"}')).toEqual({
    id: '1234567890123456789',
    max: 3,
    note: '12345678901234567890',
  })
  expect(parse('[x] done ')).toBe('[x] done ')
  expect(() => parse('{"max": 3,}')).toThrow('not valid JSON')
})

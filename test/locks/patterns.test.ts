import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { globOf, globsMeet, pathGlob } from '../../src/features/locks/glob.ts'
import { overlap, readResource } from '../../src/features/locks/resource.ts'

const collide = (a, b) => [overlap(readResource(a), readResource(b)), overlap(readResource(b), readResource(a))]
const covers = (pattern, path) => globsMeet(globOf(pattern), pathGlob(path))

describe('overlap', () => {
  test.each([
    ['src/**', '**/*.ts'],
    ['src/*.ts', 'src/a*'],
    ['src', 'src/deep/a.ts'],
    ['lib.v2/', '**/*.ts'],
    ['lib.v2', 'lib.v2/a.ts'],
    ['.github', '**/*.yml'],
    ['src/**/*.{ts,tsx}', '**/view.tsx'],
    ['{src,lib/{a,b}}/**', 'lib/b/c.ts'],
    ['README.md', 'readme.MD'],
    ['caf\u00e9.md', 'cafe\u0301.md'],
    ['src\\cart\\a.ts', './src//cart/x/../a.ts'],
    ['v[0-9].md', 'v[5-7].*'],
    ['v[!0-9].md', 'vx.md'],
    ['src/**.ts', 'src/a/b/c.ts'],
    ['src/+(a|b).ts', 'src/a.ts'],
    ['part{1..3}.md', 'part2.md'],
    ['.', 'any/thing.txt'],
    ['*', '.env'],
  ])('file:%s and file:%s collide', (a, b) => expect(collide(`file:${a}`, `file:${b}`)).toEqual([true, true]))

  test.each([
    ['src/**', 'docs/**'],
    ['**/*.ts', '**/*.md'],
    ['src/a.ts', '**/*.md'],
    ['src/a.ts', 'src/a.tsx'],
    ['src', 'src-old/a.ts'],
    ['*.md', 'docs/**'],
    ['src/*.ts', 'src/*/**'],
    ['src/{a,b}/**', 'src/{c,d}/**'],
    ['v[0-4].md', 'v[5-9].md'],
    ['a?.ts', 'a.ts'],
  ])('file:%s and file:%s do not', (a, b) => expect(collide(`file:${a}`, `file:${b}`)).toEqual([false, false]))

  test('a memory lock covers one exact path, or one key of it', () => {
    const pairs = [
      ['memory:a/b', 'memory:/a/b/#k', true],
      ['memory:a/b#k#1', 'memory:a/b#k#1', true],
      ['memory:a/b#k', 'memory:a/b#K', false],
      ['memory:a/b#k', 'memory:a/b#k#1', false],
      ['memory:a', 'memory:a/b', false],
      ['note:Plan', 'note:plan', true],
      ['note:plan', 'file:plan', false],
    ]
    for (const [a, b, expected] of pairs) expect(collide(a, b), `${a} ${b}`).toEqual([expected, expected])
  })

  test('a path is never read as a pattern, and a pattern with brackets also names itself', () => {
    expect(covers('app/[id]/page.tsx', 'app/[id]/page.tsx')).toBe(true)
    expect(covers('app/[...slug]/page.tsx', 'app/[...slug]/page.tsx')).toBe(true)
    expect(covers('a{1,2}.txt', 'a{1,2}.txt')).toBe(true)
    expect(covers('app/[id]/page.tsx', 'app/[slug]/page.tsx')).toBe(false)
    expect(covers('a.ts', '*.ts')).toBe(false)
    expect(covers('**/*.ts', 'Makefile')).toBe(false)
    expect(covers('src/a.ts', 'src/')).toBe(true)
  })

  test('two globs collide exactly when some path matches both', () => {
    const name = fc
      .array(fc.constantFrom('a', 'b', '?', '*'), { minLength: 1, maxLength: 2 })
      .map(parts => `${parts.join('').replace('**', '*')}.x`)
    const glob = fc
      .tuple(
        fc.array(fc.oneof(name, fc.constant('**')), { maxLength: 2 }),
        fc.constantFrom('*.x', 'a*.x', '*b.x', '?.x', 'b?.x'),
      )
      .map(parts => parts.flat().join('/'))
    const regExp = pattern =>
      new RegExp(
        `^${pattern.replace(/\*\*\/|[*?.]/g, token => ({ '**/': '(.+/)?', '*': '[^/]*', '?': '[^/]', '.': '\\.' })[token])}$`,
      )
    const names = ['a', 'b', 'aa', 'ab', 'ba', 'bb'].map(stem => `${stem}.x`)
    let paths = names
    for (let depth = 0, level = names; depth < 3; depth++) {
      level = level.flatMap(path => names.map(last => `${path}/${last}`))
      paths = [...paths, ...level]
    }
    const agrees = (a, b) => {
      const both = [regExp(a), regExp(b)]
      expect(overlap(`file:${a}`, `file:${b}`)).toBe(paths.some(path => both.every(one => one.test(path))))
    }
    fc.assert(fc.property(glob, glob, agrees), { seed: 1, numRuns: 1000 })
  })

  test('patterns too intricate to work out collide', () => {
    const knot = end => `file:${'{a,b}'.repeat(6)}${'*a'.repeat(200)}.${end}`
    expect(overlap(knot('x'), knot('y'))).toBe(true)
    expect(overlap(`file:${'{a,b}'.repeat(40)}.x`, 'file:c.y')).toBe(true)
  })
})

test.each([
  ['src/**', /memory:ENTITY_PATH/],
  ['disk:src', /memory:ENTITY_PATH/],
  ['file:', /file:GLOB/],
  ['note:   ', /one line/],
  ['file:a\nb', /one line/],
  ['memory:#k', /entity path/],
  ['memory:a#', /give a key/],
  ['file:../other/**', /leaves the repository/],
  ['file:src/../../x', /leaves the repository/],
  ['file:..\\x', /leaves the repository/],
  ['file:{src,../x}/**', /leaves the repository/],
  ['file:**/../x', /cannot hold/],
  ['file:/etc/hosts', /absolute/],
  ['file:C:\\code\\a.ts', /absolute/],
  ['file:!src/**', /negated/],
  [`file:${'{a,b}'.repeat(7)}`, /braces/],
])('%j is refused with the reason', (text, reason) => expect(() => readResource(text)).toThrow(reason))

import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { blocksOf } from '../../src/base/markdown.ts'
import { sectionsOf } from '../../src/features/instructions/sections.ts'
import { readChecklist } from '../../src/features/tasks/checklist.ts'
import { runOperation } from '../../src/host/operations.ts'
import { scratch } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'
import { World } from '../support/world.ts'
import { accepts, answered, ROUNDS, SEED } from './accepts.ts'
import { mangleBytes } from './mangle.ts'

/** Each `W` becomes a word that is nowhere else, by which a loss shows. */
const PROSE = [
  ...[
    '# W',
    '## W',
    '### W #',
    '##',
    'W\n===',
    'W\n---',
    '',
    '',
    'W é',
    'W:',
    '**W:**',
    '***',
    '> W',
    '| W |\n|-|\n| W |',
  ],
  ...['- W', '  - W', '1. W', '-', '    W', '\tW', '[W]: /address', '<div>W</div>', '<!-- W -->', '```\n## W\n```'],
]
const ITEMS = ['- [ ] W', '- [ ] W', '  - [ ] W', '    - [ ] W', '* [x] W', '1. [ ] W', '> - [ ] W', '- [] W', '- [ ]']
const BROKEN = ['```', '<!--', '<!-- roomd:end -->', '---', '[ ] W', '- [ ] __proto__', '\u001b[2J', '\u2028', '\ud800']

function markdown(random, pieces) {
  let count = 0
  const lines = Array.from({ length: 1 + random.below(14) }, () => random.pick(pieces))
  return lines.join('\n').replaceAll('W', () => `word${count++}x`)
}

const lost = (words, kept) => words.filter(word => !JSON.stringify(kept).includes(word))
const resaved = text => `${text.normalize('NFD').replaceAll('\n', '\r\n')}\r\n`

test('no word of a rule file is lost, and it reads the same however it was saved', () => {
  const random = seeded(SEED)
  let sections = 0
  for (let round = 0; round < ROUNDS / 3; round++) {
    const text = markdown(random, [...PROSE, ...ITEMS])
    const read = sectionsOf(text, 'AGENTS.md')
    // The title of the whole file is no rule.
    const title = blocksOf(text.split('\n')).find(({ heading }) => heading?.level === 1)?.heading.text ?? ''
    const words = (text.match(/word\d+x/g) ?? []).filter(word => !title.includes(word))
    expect(lost(words, read), text).toEqual([])
    expect(sectionsOf(resaved(text), 'AGENTS.md'), text).toEqual(read)
    sections += read.length
  }
  expect(sections).toBeGreaterThan(ROUNDS / 3)
})

test('each item of a checklist becomes one of its own, or the line that is none is named', () => {
  const random = seeded(SEED)
  const titlesOf = items => items.flatMap(({ title, parts }) => [title, ...titlesOf(parts)])
  let taken = 0
  for (let round = 0; round < ROUNDS / 3; round++) {
    const text = markdown(random, [...PROSE, ...ITEMS, ...ITEMS, ...ITEMS])
    const items = text.match(/(?<=\[[ x]?\] )word\d+x/g) ?? []
    const check = () => {
      const firstWords = titlesOf(readChecklist(text)).map(title => title.split(' ')[0])
      expect(
        items.filter(item => !firstWords.includes(item)),
        text,
      ).toEqual([])
      taken += items.length
    }
    accepts(check, ({ code, details }) => code === 'invalid_input' && text.split('\n')[details.line - 1].includes('['))
  }
  expect(taken).toBeGreaterThan(ROUNDS / 6)
})

async function importer() {
  const world = new World(SEED)
  const { room_id, members } = await world.team(['ana'])
  const cwd = scratch()
  const run = (name, args) => world.run(runOperation(members[0].host, { via: 'cli', cwd }, name, { room_id, ...args }))
  const imports = {
    rules(content) {
      fs.writeFileSync(path.join(cwd, 'AGENTS.md'), content)
      return run('memory_import', { files: ['AGENTS.md'] })
    },
    tasks: content => run('task_import', { markdown: String(content) }),
  }
  return { world, room: members[0].room(room_id), imports }
}

test.each(['rules', 'tasks'])('mangled %s are imported whole or not at all, and once', async kind => {
  const { world, room, imports } = await importer()
  let imported = 0
  for (let round = 0; round < ROUNDS / 50; round++) {
    const text = markdown(world.random, [...PROSE, ...ITEMS, ...ITEMS, ...BROKEN])
    const content = round % 2 ? text : mangleBytes(world.random, Buffer.from(text))
    const { size } = room
    const result = await answered(imports[kind](content))
    if (!result) expect(room.size, text).toBe(size)
    else expect(await imports[kind](content), text).toMatchObject({ imported: 0 })
    imported += result?.imported ?? 0
  }
  expect(world.errors).toEqual([])
  expect(imported).toBeGreaterThan(ROUNDS / 200)
})

const MOST = 2 ** 20 - 100

// Work that grew with the square of these sizes would hold the daemon up, some of it for hours.
test.each([
  ['a line of spaces', `${' '.repeat(MOST)}a`],
  ['a box that never closes', `- [${' '.repeat(MOST)}a`],
  ['an item with endless lines', `- [ ] a\n\n${'  b\n'.repeat(MOST / 4)}`],
  ['endless nesting', `${'> - '.repeat(MOST / 4)}a`],
  ['a long heading above many', `## ${'a'.repeat(MOST / 2)}\n${'### b\n'.repeat(MOST / 100)}`],
])('a file with %s is answered', async (_, text) => {
  const { world, imports } = await importer()
  for (const run of Object.values(imports)) expect(await answered(run(text))).toBeUndefined()
  expect(world.errors).toEqual([])
})

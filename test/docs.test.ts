import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { generate } from '../src/cli/generate.ts'
import { buildProgram } from '../src/cli/program.ts'

const read = file => fs.readFileSync(file, 'utf8').replaceAll('\r\n', '\n')
const filesIn = (folder, pattern) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter(file => pattern.test(file))
    .map(file => path.join(folder, file))

const PAGES = ['README.md', 'CHANGELOG.md', ...filesIn('docs', /\.md$/), ...filesIn('skills', /\.md$/)]
const FENCED = /^```.*\n[\s\S]*?^```$/gm
const generated = generate()

/** As GitHub makes them. */
const anchorsOf = file =>
  Array.from(
    read(file)
      .replace(FENCED, '')
      .matchAll(/^#+ (.*)/gm),
    ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
  )

function linksOf(page) {
  const prose = read(page)
    .replace(FENCED, '')
    .replace(/`[^`]*`/g, '')
  return Array.from(prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, file, anchor]) => ({
    from: page,
    file: file ? path.join(path.dirname(page), file) : page,
    anchor,
  }))
}

const isBroken = ({ file, anchor }) => !fs.existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))

test('every link leads to a file and a heading that exist', () => {
  const links = PAGES.flatMap(linksOf)
  expect(links.length).toBeGreaterThan(200)
  expect(links.filter(isBroken)).toEqual([])
})

test('every page that the source names exists', () => {
  const mentions = ['src', 'relay', 'scripts']
    .flatMap(folder => filesIn(folder, /\.(tsx?|mjs)$/))
    .flatMap(from =>
      Array.from(read(from).matchAll(/(docs\/[\w/-]+\.md)#?([\w-]*)/g), ([, file, anchor]) => ({ from, file, anchor })),
    )
  expect(mentions).not.toEqual([])
  expect(mentions.filter(isBroken)).toEqual([])
})

test('an index lists every page', () => {
  const listed = ['docs/README.md', 'docs/spec/README.md'].flatMap(linksOf).map(({ file }) => file)
  expect(filesIn('docs', /\.md$/).filter(page => !listed.includes(page))).toEqual([])
})

test('every command and flag that a page shows exists', () => {
  const program = buildProgram(JSON.parse(generated.manifest))
  const isKnown = line => {
    const [own] = line.replace(/"[^"]*"|'[^']*'/g, 'TEXT').split(/ (?:--|#|&&|\|) /)
    const words = own.split(/\s+/)
    let command = program
    const isSubcommand = word => command.commands.length > 0 && /^[a-z]/.test(word ?? '')
    while (command && isSubcommand(words[0])) {
      const word = words.shift()
      command = command.commands.find(child => child.name() === word)
    }
    const flags = ['--help', ...[program, command].flatMap(owner => owner?.options.map(({ long }) => long) ?? [])]
    return command && words.every(word => !word.startsWith('--') || flags.includes(word))
  }
  const shown = PAGES.flatMap(page =>
    Array.from(read(page).matchAll(/(?:^|`|run: )roomd ([^`\n]+)/gm), ([whole, line]) => ({ page, whole, line })),
  )
  const blocks = new Map(PAGES.map(page => [page, read(page).match(FENCED)?.join('\n') ?? '']))
  // A line of prose may begin with the product's name.
  const commands = shown.filter(({ page, whole }) => whole.startsWith('`') || blocks.get(page).includes(whole))
  expect(commands.length).toBeGreaterThan(200)
  expect(commands.filter(({ line }) => !isKnown(line)).map(({ page, line }) => `${page}: roomd ${line}`)).toEqual([])
})

test('every flag has help, from its argument or from flag-help.ts', () => {
  expect(generated.docs['commands.md'].match(/^\| `-.*` \| (\(repeatable\))? \|$/gm)).toBeNull()
})

test('the generated pages are what "npm run docs" writes', () => {
  for (const [name, text] of Object.entries(generated.docs)) expect(read(`docs/${name}`), name).toBe(text)
})

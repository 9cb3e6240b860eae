import fs from 'node:fs'
import path from 'node:path'
import fc from 'fast-check'
import { parse } from 'jsonc-parser'
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser'
import { describe, expect, test } from 'vitest'
import { CLIENTS } from '../../src/harness/hooks/clients.ts'
import { makeChanges, planChanges } from '../../src/harness/setup/changes.ts'
import { JsonFile } from '../../src/harness/setup/json-file.ts'
import { RECIPES } from '../../src/harness/setup/recipes.ts'
import { machine, PROGRAM, scratch } from '../support/processes.ts'

const filesIn = folder =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true })
      .filter(name => fs.statSync(path.join(folder, name)).isFile())
      .map(name => [name, fs.readFileSync(path.join(folder, name), 'utf8')]),
  )

/** A user's home folder with a client's sample files, each saved by `save`. */
function homeWith(client, save = text => text) {
  const user = scratch()
  for (const [name, text] of Object.entries(filesIn(`test/harness/samples/${client}`))) {
    fs.mkdirSync(path.dirname(path.join(user, name)), { recursive: true })
    fs.writeFileSync(path.join(user, name.replace(/\.txt$/, '')), save(text))
  }
  return user
}

function setUp(client, user, options = {}) {
  const program = ['/opt/my node/node', '/opt/roomd/cli.js']
  const setup = { client, user, env: {}, program, flags: [], skills: 'skills', readingTools: [], ...options }
  const changes = planChanges(RECIPES[client].edits(setup))
  makeChanges(changes)
  return changes
}

const read = (user, name) => {
  const text = fs.readFileSync(path.join(user, name), 'utf8')
  return name.endsWith('.toml') ? getStaticTOMLValue(parseTOML(text)) : parse(text)
}
const server = client => ({ command: '/opt/my node/node', args: ['/opt/roomd/cli.js', 'mcp', '--client', client] })
const hook = words => ({ command: `exec '/opt/my node/node' /opt/roomd/cli.js hook ${words}` })

const CHECKS = {
  claude(user) {
    expect(read(user, '.claude.json').mcpServers).toMatchObject({ issues: {}, roomd: server('claude') })
    const wake = { hooks: [{ ...hook('claude wake'), asyncRewake: true }] }
    expect(read(user, '.claude/settings.json')).toMatchObject({
      permissions: { allow: ['Bash(npm test)', 'mcp__roomd__inbox', 'mcp__roomd__room_briefing'] },
      hooks: {
        SessionStart: [{ hooks: [hook('claude start')] }, wake],
        PreToolUse: [{ matcher: 'Bash' }, { matcher: expect.stringContaining('Edit'), hooks: [hook('claude edit')] }],
        Stop: [wake],
      },
    })
    return '.claude/skills'
  },
  codex(user) {
    expect(read(user, '.codex/config.toml').mcp_servers).toEqual({
      'roomd-old': { command: 'old' },
      roomd: server('codex'),
    })
    expect(read(user, '.codex/hooks.json').hooks).toMatchObject({
      SessionStart: [{ hooks: [hook('codex start')] }],
      PreToolUse: [{ hooks: [hook('codex edit')] }],
      Stop: [{ hooks: [{ command: 'say done' }] }, { hooks: [hook('codex stop')] }],
    })
    return '.agents/skills'
  },
  cursor(user) {
    expect(read(user, '.cursor/mcp.json').mcpServers.roomd.args).toContain('--folder')
    expect(read(user, '.cursor/hooks.json').hooks).toMatchObject({
      sessionStart: [{ command: expect.stringMatching(/hook cursor start$/) }],
      preToolUse: [{ command: expect.stringMatching(/hook cursor edit$/) }],
      stop: [{ command: './hooks/audit.sh' }, { command: expect.stringMatching(/hook cursor stop$/) }],
    })
    return '.cursor/skills'
  },
  opencode(user) {
    expect(read(user, '.config/opencode/opencode.jsonc')).toMatchObject({
      mcp: { roomd: { type: 'local', command: Object.values(server('opencode')).flat() } },
      permission: { bash: 'ask', roomd_room_manage: 'ask' },
    })
    expect(fs.existsSync(path.join(user, '.config/opencode/plugins/roomd.js'))).toBe(true)
    return '.config/opencode/skills'
  },
}

describe.each(CLIENTS)('setup %s', client => {
  test.each([
    ['as it is', text => text],
    ['with Windows line ends', text => text.replaceAll('\n', '\r\n')],
  ])('adds to a sample saved %s, changes nothing the second time, and is undone exactly', (_how, save) => {
    const user = homeWith(client, save)
    const before = filesIn(user)
    setUp(client, user, { program: ['/old/node', '/old/cli.js'] })
    setUp(client, user)
    expect(filesIn(path.join(user, CHECKS[client](user)))).toEqual(filesIn('skills'))
    for (const name of Object.keys(before))
      expect(save(filesIn(user)[name].replaceAll('\r', ''))).toBe(filesIn(user)[name])
    expect(setUp(client, user)).toEqual([])
    setUp(client, user, { remove: true })
    expect(filesIn(user)).toEqual(before)
    expect(setUp(client, user, { remove: true })).toEqual([])
  })

  test('reads files that have a byte-order mark, and leaves nothing where there was nothing', () => {
    for (const encoding of ['utf8', 'utf16le']) {
      const user = homeWith(client, text => Buffer.from(`\ufeff${text}`, encoding))
      setUp(client, user)
      CHECKS[client](user)
    }
    const empty = scratch()
    expect(setUp(client, empty).length).toBeGreaterThan(2)
    setUp(client, empty, { remove: true })
    expect(filesIn(empty)).toEqual({})
  })
})

test.each([
  ['claude', '.claude/settings.json', '{\n"hooks": {,}\n}', 'on line 2'],
  ['claude', '.claude/settings.json', '{"hooks": []}', '"hooks" in it is not an object'],
  ['cursor', '.cursor/hooks.json', Buffer.from('{} // café', 'latin1'), 'not saved as UTF-8'],
  ['codex', '.codex/config.toml', 'model = \n', 'not valid TOML'],
  ['codex', '.codex/config.toml', 'mcp_servers = { a = { command = "a" } }\n', 'written inline'],
])('setup %s changes no file when %s is %j', (client, name, text, reason) => {
  const user = homeWith(client)
  fs.writeFileSync(path.join(user, name), text)
  const before = filesIn(user)
  expect(() => setUp(client, user)).toThrow(reason)
  expect(filesIn(user)).toEqual(before)
})

test("setup keeps a linked file a link, its permissions, and the user's own keys in roomd's entry", () => {
  const [user, dotfiles] = [scratch(), scratch()]
  const real = path.join(dotfiles, 'config.toml')
  fs.writeFileSync(real, '[mcp_servers.roomd]\ncommand = "roomd" # mine\ntool_timeout_sec = 90 # slow', { mode: 0o640 })
  fs.mkdirSync(path.join(user, '.codex'))
  fs.symlinkSync(real, path.join(user, '.codex/config.toml'))
  setUp('codex', user)
  expect(read(dotfiles, 'config.toml').mcp_servers.roomd).toEqual({ ...server('codex'), tool_timeout_sec: 90 })
  expect(fs.readFileSync(real, 'utf8')).toMatch(/# mine\n.*# slow\n/)
  expect(fs.statSync(real).mode & 0o777).toBe(0o640)
})

test('removing any member of a list keeps the others and every comment', () => {
  const gap = fc.constantFrom('', ' ', '\n', ' // c\n', '\n  // c\n  ', ' /* c */ ')
  const members = fc.array(fc.tuple(gap, gap), { minLength: 2, maxLength: 4 })
  const property = fc.property(members, fc.nat(), fc.constantFrom('', ','), (gaps, pick, trailing) => {
    const text = `{"a": [${gaps.map(([before, after], index) => `${before}${index}${after}`).join(',')}${trailing}]}`
    const json = new JsonFile(text)
    const index = pick % gaps.length
    json.remove(['a', index])
    expect(json.list(['a'])).toEqual([...gaps.keys()].filter(other => other !== index))
    expect(json.text.match(/c/g)).toEqual(text.match(/c/g))
  })
  fc.assert(property, { seed: 9, numRuns: 500 })
})

test('the command shows its changes, starts no daemon, and never pre-approves room_manage', async () => {
  const user = homeWith('claude')
  const before = filesIn(user)
  const { run, cli, home } = machine({ env: { HOME: user, USERPROFILE: user, CLAUDE_CONFIG_DIR: '' } })
  expect((await run(['setup', 'claude', '--dry-run'])).stdout).toMatch(/^\+\s+"asyncRewake": true$/m)
  expect(filesIn(user)).toEqual(before)
  expect(await cli('setup', 'claude')).toMatchObject({ applied: true })
  expect(read(user, '.claude.json').mcpServers.roomd.args).toEqual([
    PROGRAM,
    'mcp',
    '--client',
    'claude',
    '--home',
    home,
  ])
  const allowed = read(user, '.claude/settings.json').permissions.allow.slice(1)
  expect(allowed).toContain('mcp__roomd__memory_read')
  for (const rule of allowed) expect(rule).toMatch(/^mcp__roomd__(?!room_manage|send_)\w+$/)
  expect(fs.readdirSync(home)).toEqual([])
})

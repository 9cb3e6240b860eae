import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test, vi } from 'vitest'
import { withExactFile } from '../../src/base/places.ts'
import { planEdits } from '../../src/harness/residents/edits.ts'
import { PRESETS } from '../../src/harness/residents/presets.ts'
import { SignIn } from '../../src/harness/residents/sandbox/sign-in.ts'
import { Client } from '../../src/local/client.ts'
import { readCard } from '../../src/local/home.ts'
import { lay } from '../support/lay.ts'
import { eventually, PROGRAM, scratch } from '../support/processes.ts'
import { AGENT, household } from './household.ts'

const read = (...parts) => fs.readFileSync(path.join(...parts), 'utf8')

/** The operator's home folder and roomd's both lie in `outer`, as does a repository. */
async function workplace() {
  const outer = scratch()
  const [user, home, shop] = ['people/me', 'data/roomd', 'people/me/shop'].map(name => path.join(outer, name))
  lay(user, { '.ssh/id_ed25519': 'private words', 'diary.txt': 'private words', 'shop/cart.ts': 'one\ntwo\n' })
  execFileSync('git', ['init', '--quiet', shop])
  const env = { HOME: user, ROOMD_HOME: home, SSH_AUTH_SOCK: path.join(user, 'agent'), DEPLOY_TOKEN: 'private words' }
  const house = await household({ home, env })
  const settle = (name, policy) => house.settle(name, { cwd: shop, allow_write: [], ...policy })
  const say = async (name, text) => (await house.ask(name, text)).text
  return { ...house, outer, user, home, shop, settle, say }
}

test('a resident reads its folder and nothing else of the homes, also when its folder holds them', async () => {
  const { outer, user, home, shop, settle, say, room_id, operator } = await workplace()
  fs.symlinkSync(path.join(user, 'diary.txt'), path.join(shop, 'link.txt'))
  fs.symlinkSync(path.join(user, '.ssh'), path.join(shop, '.claude'))
  await Promise.all([settle('Inner'), settle('Outer', { cwd: outer, permissions: 'all' })])
  expect(await say('Inner', 'sh cat cart.ts')).toBe('one\ntwo')
  const hidden = [
    ...['.ssh/id_ed25519', 'diary.txt', 'shop/link.txt'].map(file => path.join(user, file)),
    ...['identity.json', 'token', 'daemon.json', 'daemon.sock'].map(file => path.join(home, file)),
    `/proc/${operator.child.pid}/environ`,
  ]
  for (const file of hidden) fs.statSync(file)
  for (const name of ['Inner', 'Outer']) {
    expect(await say(name, `sh for file in ${hidden.join(' ')}; do test -e $file && echo $file; done`)).toBe('nothing')
    expect(await say(name, 'env')).not.toMatch(/SSH_AUTH_SOCK|DEPLOY_TOKEN/)
    for (const tool of ['attach', 'document_add'])
      for (const file of [path.join(user, 'diary.txt'), '~/diary.txt', path.join(shop, 'link.txt')])
        expect(await say(name, `call ${tool} ${JSON.stringify({ room_id, path: file })}`)).toContain('no such file')
  }
  await say('Outer', 'sh mv data moved; mv people moved')
  expect(fs.readdirSync(outer)).not.toContain('moved')
  for (const cwd of [user, home, '/']) await expect(settle('Wide', { cwd })).rejects.toThrow('holds your keys')
  await settle('Reader', { allow_read: ['~/diary.txt'] })
  expect(await say('Reader', 'sh cat link.txt; ls -A ..')).toBe('private wordsdiary.txt\nshop')
})

test('PRIVATE: secrets in its folder are hidden, unless git tracks them or the operator shows them', async () => {
  const { shop, settle, say } = await workplace()
  lay(shop, { '.env': 'env ', 'infra/prod.tfstate': 'state ', 'test/fixture.pem': 'fixture ' })
  execFileSync('git', ['-C', shop, 'add', 'test'])
  await Promise.all([settle('Bot'), settle('Trusted', { allow_read: [path.join(shop, '.env')] })])
  const seen = name => say(name, 'sh cat .env .env.local infra/* test/* 2>/dev/null')
  expect([await seen('Bot'), await seen('Trusted')]).toEqual(['fixture', 'env fixture'])
  lay(shop, { '.env.local': 'later ' })
  expect(await seen('Bot')).toBe('fixture')
})

test('it writes only what its permissions allow, and nothing that would be run outside', async () => {
  const { user, shop, settle, say, operate } = await workplace()
  lay(shop, { '.prettierrc': '', '.claude/settings.json': '', 'hooks/pre-commit': '', 'app/opencode.json': '' })
  execFileSync('git', ['-C', shop, 'config', 'core.hooksPath', 'hooks'])
  const levels = ['read-only', 'edit', 'all']
  await Promise.all(levels.map(permissions => settle(permissions, { permissions })))
  const files = [
    'cart.ts',
    '.prettierrc',
    '.git/config',
    '.git/hooks/pre-push',
    '.claude/settings.json',
    'hooks/pre-commit',
  ]
  const tried = [...files, 'app/opencode.json', `${user}/.profile`].join(' ')
  const written = name => say(name, `sh for file in ${tried}; do (echo >> $file) 2>/dev/null && echo $file; done`)
  expect(await written('read-only')).toBe('nothing')
  expect(await written('edit')).toBe('cart.ts')
  expect(await written('all')).toBe('cart.ts\n.prettierrc')

  await say('all', 'sh echo made > .mcp.json')
  expect([fs.existsSync(path.join(shop, '.mcp.json')), read(shop, '.mcp.json.set-aside')]).toEqual([false, 'made\n'])
  expect((await operate('inbox')).items.at(-1).text).toContain('.mcp.json.set-aside')
  lay(shop, { '.envrc': 'mine' })
  await say('all', 'sh echo theirs > .envrc')
  expect(read(shop, '.envrc')).toBe('mine')
})

test('its credential is good for its own name and room, and only while it runs', async () => {
  const { home, settle, say, operate, operator, room_id } = await workplace()
  const other = await operate('room_create', { display_name: 'Other' })
  await settle('Bot')
  const roomd = words => say('Bot', `sh ${process.execPath} ${PROGRAM} ${words}`)
  expect(await roomd('stop')).toContain('owner_only')
  expect(await roomd('lock list')).toContain('Nothing is locked')

  const folder = path.join(home, 'residents', fs.readdirSync(path.join(home, 'residents'))[0])
  await expect(Client.connect(folder, { via: 'cli', agent: 'operator' })).rejects.toMatchObject({ code: 'owner_only' })
  const nameless = await Client.connect(folder, { via: 'cli' })
  await nameless.call('send_text', { room_id, text: 'Who am I?' })
  expect((await operate('room_discussions', { room_id })).messages.at(-1).author.name).toBe('Bot')
  for (const name of ['export', 'backup', 'dashboard_url', 'agent_start', 'create_link', 'room_manage', 'list_rooms'])
    await expect(nameless.call(name, {}), name).rejects.toMatchObject({ code: 'owner_only' })
  for (const [name, args] of Object.entries({ room_info: {}, lock_check: { paths: [] } }))
    await expect(nameless.call(name, { room_id: other.room_id, ...args })).rejects.toThrow('only its own room')

  const { origin } = new URL((await operator.cli('ui', '--no-open')).url)
  const status = async ({ token }) =>
    (await fetch(`${origin}/mcp`, { method: 'POST', headers: { authorization: `Bearer ${token}` } })).status
  expect(await status(readCard(folder))).toBe(401)
  expect(await status(readCard(home))).not.toBe(401)
  await operate('agent_stop', { agent: 'Bot' })
  await nameless.closed
  expect(fs.existsSync(folder)).toBe(false)
})

test('the operator sees a change as a diff, an approval makes it, and a denial does not lose the answer', async () => {
  const { shop, user, settle, say, operate, operator, approval, sender, room_id } = await workplace()
  await settle('Bot')
  const patch = (file = 'cart.ts') =>
    say('Bot', `patch ${JSON.stringify([{ path: file, oldText: 'two', newText: '2' }])}`)
  const denied = patch()
  const { approval_id } = await approval()
  expect((await operator.run(['agent', 'list'])).stdout).toContain('  -two\n  +2\n')
  await operate('agent_deny', { approval_id })
  expect([await denied, read(shop, 'cart.ts')]).toEqual([
    expect.stringMatching(/^You said.*did not allow/),
    'one\ntwo\n',
  ])
  const approved = patch()
  await operate('agent_approve', { approval_id: (await approval()).approval_id })
  expect([await approved, read(shop, 'cart.ts')]).toEqual([expect.stringContaining('has made it'), 'one\n2\n'])
  expect(await patch()).toContain('is not in the file')
  expect(await patch(path.join(user, 'diary.txt'))).toContain('outside your folder')
  await sender.call('lock_acquire', { room_id, resource: 'file:cart.ts' })
  await eventually(async () => expect((await operate('lock_list', { room_id })).locks).toHaveLength(1))
  expect(await patch()).toContain('holds a lock')
})

test.each([
  ['is not installed', {}],
  ['does not work here (No namespaces.)', { bwrap: '#!/bin/sh\necho No namespaces. >&2; exit 1' }],
])('where bubblewrap %s, a resident hears only its own person until others are named', async (why, programs) => {
  const PATH = lay(scratch(), programs, 0o755)
  const house = await household({ env: { PATH } })
  const flags = ['--name', 'Bot', '--cwd', house.cwd, '--agent-command', process.execPath, '--agent-arg', AGENT]
  const { stdout } = await house.operator.run(['join', house.room_id, ...flags])
  expect(stdout).toMatch(/has no sandbox.*takes work only from you/)
  if (process.platform === 'linux') expect(stdout).toContain(why)
  await eventually(async () => expect(await house.wakeOf('Bot')).toBe('resident'))
  expect((await house.ask('Bot', 'hello')).text).toContain('only from the members')
  await house.operate('send_text', { room_id: house.room_id, text: 'mine', addressed_to: ['Bot'] })
  await eventually(async () => expect((await house.messages()).at(-1).text).toBe('You said: mine'))
  await house.settle('Bot', { accept_from: ['sender'] })
  expect((await house.ask('Bot', 'hello')).text).toBe('You said: hello')
})

test('a resident gets the sign-in and the model settings, and gives back only renewed tokens', ({ onTestFinished }) => {
  const auth = { OPENAI_API_KEY: 'key', tokens: { refresh_token: 'first' } }
  const real = lay(scratch(), {
    'auth.json': JSON.stringify(auth),
    'config.toml': 'model = "m"\nnotify = ["x"]\n[mcp_servers.db]\nkey = "k"\n[model_providers.own]\nname = "Own"\n',
    'history.jsonl': '',
  })
  vi.stubEnv('CODEX_HOME', real)
  onTestFinished(() => vi.unstubAllEnvs())
  const own = scratch()
  const signIn = new SignIn(own, PRESETS.codex.files)
  expect(fs.readdirSync(path.join(own, '.codex'))).toEqual(['auth.json', 'config.toml'])
  expect(read(own, '.codex/config.toml')).toBe('model = "m"\n[model_providers.own]\nname = "Own"\n')
  lay(own, {
    '.codex/auth.json': JSON.stringify({ OPENAI_API_KEY: 'x', more: 1, tokens: { refresh_token: 'second' } }),
  })
  signIn.reconcile()
  expect(JSON.parse(read(real, 'auth.json'))).toEqual({ ...auth, tokens: { refresh_token: 'second' } })
  lay(real, { 'auth.json': '{"renewed":"outside"}' })
  signIn.reconcile()
  expect(read(own, '.codex/auth.json')).toBe('{"renewed":"outside"}')
})

test('a path that was checked is not opened once a folder in it has become a link', () => {
  const folder = lay(scratch(), { 'real/file': 'text' })
  fs.symlinkSync('real', path.join(folder, 'link'))
  const open = file => withExactFile(path.join(folder, file), 0, descriptor => fs.readFileSync(descriptor, 'utf8'))
  expect(open('real/file')).toBe('text')
  expect(() => open('link/file')).toThrow()
})

test('a change is made only where its diffs say exactly what it is', () => {
  const file = path.join(lay(scratch(), { a: '\ufeffx\r\ny\r\nx\r\n' }), 'a')
  const plan = (diffs, more) =>
    planEdits(
      { content: diffs.map(diff => ({ type: 'diff', path: 'a', ...diff })), ...more },
      new Map([['a', file]]),
    ).get(file)
  expect(plan([{ oldText: 'x\ny', newText: '$&\nz' }])).toBe('\ufeff$&\r\nz\r\nx\r\n')
  expect(() => plan([{ oldText: 'x', newText: 'z' }])).toThrow('more than once')
  expect(plan([{ oldText: 'x', newText: 'z' }], { rawInput: { replace_all: true } })).toBe('\ufeffz\r\ny\r\nz\r\n')
  expect(plan([{ oldText: 'x', newText: '', _meta: { kind: 'delete' } }])).toBeNull()
  expect(() => plan([{ oldText: 'y', newText: 'z' }], { locations: [{ path: 'moved' }] })).toThrow('to move a file')
})

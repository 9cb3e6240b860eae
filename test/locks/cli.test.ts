import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { daemonHere, eventually, machine, PROGRAM, scratch } from '../support/processes.ts'

const ALONE = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }

/** A room whose owner is in this process, and a member with the built program and a repository. */
async function setUp() {
  const other = (await daemonHere()).agent('other')
  const { room_id, link } = await other.call('room_create', { display_name: 'Shop' })
  const me = await machine({ env: ALONE }).start()
  await me.cli('join', link)
  const repo = path.join(scratch(), "the shop's repo")
  const put = (file, text = 'text', root = repo) => {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true })
    fs.writeFileSync(path.join(root, file), text, { mode: 0o755 })
  }
  const git = (args, cwd = repo) =>
    new Promise(resolve => {
      // Without ROOMD_HOME, as a git client with a window would be.
      const options = { cwd, env: { ...me.env, ROOMD_HOME: '', XDG_DATA_HOME: path.dirname(repo) } }
      execFile('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], options, (error, _, stderr) =>
        resolve({ code: error?.code ?? 0, stderr }),
      )
    })
  put('src/my cart é.ts')
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'first']]) await git(args)
  const roomd = (args, cwd = repo) => me.run(args, { cwd })
  const acquire = (resource, more) => other.call('lock_acquire', { room_id, resource, ...more })
  return { other, room_id, me, repo, put, git, roomd, acquire }
}

test('lock check and the git hook refuse files that someone else holds', async () => {
  const { me, repo, put, git, roomd, acquire } = await setUp()
  await acquire('file:src/**', { reason: 'tax' })
  await me.cli('lock', 'acquire', 'file:mine/**')
  expect(await roomd(['lock', 'check', 'my cart é.ts'], path.join(repo, 'src'))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/locked: src\/my cart é.ts: other holds file:src\/\*\* until .*"tax"/),
  })
  expect((await roomd(['lock', 'check', path.join(repo, 'docs/new.md'), 'mine/a'])).code).toBe(0)
  expect((await roomd(['lock', 'check', 'mine/a', '--name', 'second'])).code).toBe(1)
  expect((await roomd(['lock', 'check', '../elsewhere'])).stderr).toContain('outside the repository')

  const earlier = '#!/bin/sh\necho "ran as $(basename "$0")" >&2\n[ ! -e veto ]\n'
  put('.git/hooks/pre-commit', earlier)
  for (const _ of [1, 2]) expect((await roomd(['lock', 'install-hook'])).code).toBe(0)
  await me.cli('create', '--title', 'Another')
  expect((await roomd(['lock', 'list'])).stdout).toContain('file:src/**')
  const tree = path.join(path.dirname(repo), 'work tree')
  await git(['worktree', 'add', '--detach', tree])
  await git(['mv', 'src/my cart é.ts', 'moved.ts'], tree)
  expect(await git(['commit', '-m', 'move'], tree)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^ran as pre-commit\nlocked: src\/my cart é.ts: other holds/),
  })
  put('mine/a')
  put('veto')
  await git(['add', 'mine'])
  expect((await git(['commit', '-m', 'vetoed'])).code).toBe(1)
  fs.rmSync(path.join(repo, 'veto'))
  expect(await git(['commit', '-m', 'mine'])).toEqual({ code: 0, stderr: 'ran as pre-commit\n' })
  await git(['commit', '--no-verify', '-m', 'as the holder would'], tree)
  await git(['branch', 'theirs'], tree)
  await git(['merge', '--no-commit', 'theirs'])
  expect([fs.existsSync(path.join(repo, 'moved.ts')), (await git(['commit', '-m', 'merge'])).code]).toEqual([true, 0])
  await roomd(['lock', 'install-hook', '--remove'])
  expect(fs.readFileSync(path.join(repo, '.git/hooks/pre-commit'), 'utf8')).toBe(earlier)
})

test('lock run holds and renews a lease, shuts out a second run, and stops a command that loses it', async () => {
  const { other, room_id, repo, put, roomd, acquire } = await setUp()
  const script = `const fs = require('fs'); fs.writeFileSync('started', process.env.ROOMD_LOCK_FENCE)
    setInterval(() => fs.existsSync('finish') && process.exit(7), 20)`
  const run = (...flags) => roomd(['lock', 'run', 'file:db/**', ...flags, '--', process.execPath, '-e', script])
  const started = fence => eventually(() => expect(fs.readFileSync(path.join(repo, 'started'), 'utf8')).toBe(fence))
  const expiry = async () => (await other.call('room_info', { room_id })).locks[0].expires_at
  const first = run('--ttl', '6')
  await started('1.1')
  const before = await expiry()
  await expect(acquire('file:db/a.sql')).rejects.toMatchObject({ code: 'lock_busy' })
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringContaining('lock_busy') })
  await eventually(async () => expect((await expiry()) > before).toBe(true))
  put('finish')
  expect(await first).toMatchObject({ code: 7, stderr: '' })

  fs.rmSync(path.join(repo, 'finish'))
  const second = run('--ttl', '3')
  await started('1.2')
  await other.call('room_manage', { room_id, action: 'break_lock', resource: 'file:db/**' })
  expect(await second).toMatchObject({ code: 143, stderr: expect.stringContaining('is lost') })

  expect((await roomd(['lock', 'run', 'file:db/**', '--', 'no-such-program'])).code).toBe(127)
  const inner = [process.execPath, PROGRAM, 'lock', 'check', 'db/a.sql', '--json']
  const checked = await roomd(['lock', 'run', 'file:db/**', '--note', 'migrated', '--', ...inner])
  expect([checked.code, JSON.parse(checked.stdout).ok]).toEqual([0, true])
  expect(await acquire('file:db/**')).toMatchObject({ status: 'held', previous: 'migrated' })
})

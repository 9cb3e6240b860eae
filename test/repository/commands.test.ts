import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { daemonHere, eventually, machine, PROGRAM, scratch } from '../support/processes.ts'
import { cloneOf, commitAll, commitChecked, git, repository, worktreeOf } from './clones.ts'

async function developer() {
  const daemon = await daemonHere()
  const user = scratch()
  const pc = machine({
    home: daemon.home,
    env: { HOME: user, XDG_CONFIG_HOME: '', CLAUDE_CONFIG_DIR: '', CODEX_HOME: '' },
  })
  const cli = async (cwd, ...args) => JSON.parse((await pc.run([...args, '--json'], { cwd })).stdout)
  /** From another folder, as Cursor runs its hooks. */
  const hook = (cwd, event, input) =>
    pc.run(['hook', 'codex', event], { cwd: user, input: JSON.stringify({ cwd, session_id: cwd, ...input }) })
  return { ...pc, daemon, user, cli, hook }
}

test('one command a person puts every new window in the room, with the commit check, until the clone is untied', async () => {
  const [ana, bo] = await Promise.all([developer(), developer()])
  const root = repository('checkout')
  git(root, 'remote', 'add', 'origin', path.join(root, 'absent/shop.git'))
  const { room_id, topics, link } = await ana.cli(path.join(root, 'lib'), 'init')
  expect(topics).toEqual(['shop/**'])
  expect(JSON.parse(fs.readFileSync(path.join(root, '.roomd.json'), 'utf8'))).toEqual({
    format: 1,
    room: room_id,
    topic: 'shop/**',
  })
  commitAll(root)
  await ana.cli(root, 'memory', 'write', 'shop/lib/help.js', 'wrap', 'at eighty', '--name', 'Pi')
  await ana.cli(root, 'lock', 'acquire', 'file:lib/**', '--name', 'Pi')

  const clone = cloneOf(root)
  expect(await bo.cli(clone, 'join', link, '--name', 'Codex')).not.toHaveProperty('tied')
  expect((await bo.hook(clone, 'start')).stdout).not.toContain('eighty')
  expect(await bo.cli(clone, 'join')).toMatchObject({ status: 'joined', room_id, tied: true })
  const tree = worktreeOf(clone)
  await bo.daemon.agent('codex-feature').call('room_create', { display_name: 'Elsewhere' })
  expect((await bo.hook(tree, 'start')).stdout).toMatch(/^(?![\s\S]*Elsewhere)[\s\S]*at eighty/)

  const window = await bo.agent('window', { cwd: path.join(tree, 'lib') })
  const names = async () =>
    (await ana.daemon.agent().call('room_info', { room_id })).participants.map(({ name }) => name)
  await eventually(async () => expect(await names()).toContain('window'))
  const needsRoom = window.tools.filter(({ inputSchema }) => inputSchema.required?.includes('room_id'))
  expect(needsRoom.map(({ name }) => /consultation/.test(name))).toEqual([true, true, true, true, true])
  await window.call('send_text', { text: 'Here.' })

  fs.appendFileSync(path.join(tree, 'lib/help.js'), '// More\n')
  await expect(commitChecked(tree)).rejects.toThrow(/locked: lib\/help.js/)
  expect(await bo.cli(tree, 'untie')).toMatchObject({ room_id })
  await commitChecked(tree)
  await expect(window.call('send_text', { room_id, text: 'Gone.' })).rejects.toMatchObject({ code: 'agent_not_joined' })
})

test('a folder that cannot be tied is told why, and the room of a commit check admits no agent', async () => {
  const ana = await developer()
  const root = repository()
  const why = async (...args) => (await ana.cli(...args)).error.message
  expect(await why(scratch(), 'init')).toMatch(/not in a git repository/)
  expect(await why(cloneOf(root, '--bare'), 'init')).toMatch(/bare repository/)
  expect(await why(root, 'join')).toMatch(/Give the room's link/)

  const { room_id } = await ana.daemon.agent().call('room_create', { display_name: 'Locks' })
  git(root, 'config', 'roomd.room', room_id)
  expect(await why(root, 'send', 'Hello', '--name', 'Pi')).toMatch(/have not joined/)
  fs.writeFileSync(path.join(root, '.roomd.json'), '<<<<<<< HEAD\n')
  expect(await why(root, 'join')).toMatch(/merge markers/)

  fs.writeFileSync(path.join(root, '.roomd.json'), JSON.stringify({ format: 1, room: 'ab'.repeat(32), topic: 'a' }))
  expect(await ana.cli(root, 'join')).toMatchObject({ status: 'pending', tied: true })
  expect((await ana.hook(root, 'start')).stdout).toContain('still waiting')
})

// util-linux's `script` gives the command a terminal.
test.runIf(process.platform === 'linux')(
  'in a terminal, init says what it will do, asks, and offers setup',
  async () => {
    const ana = await developer()
    const root = repository()
    fs.mkdirSync(path.join(ana.user, '.claude'))
    async function initAnswering(answer) {
      const command = `"${process.execPath}" "${PROGRAM}" init`
      const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: root, env: ana.env })
      let screen = ''
      let answered = 0
      child.stdout.setEncoding('utf8').on('data', text => {
        screen += text
        for (; answered < screen.split('[y/N]').length - 1; answered++) child.stdin.write(`${answer}\r`)
      })
      await once(child, 'close')
      return screen
    }
    expect(await initAnswering('n')).toMatch(/create the room "shop"[\s\S]*shop\/\*\*[\s\S]*Nothing was changed/)
    expect([git(root, 'status', '--porcelain'), (await ana.daemon.agent().call('list_rooms')).rooms]).toEqual(['', []])
    expect(await initAnswering('y')).toMatch(/Set up claude[\s\S]*roomd join roomd:/)
    expect(fs.readFileSync(path.join(ana.user, '.claude/settings.json'), 'utf8')).toContain('hook claude start')
  },
)

test("equal items of two packages' checklists are two tasks, from whichever folder they are imported", async () => {
  const [ana, root] = [await developer(), repository()]
  await ana.cli(root, 'init')
  for (const file of ['TODO.md', 'lib/TODO.md']) {
    fs.writeFileSync(path.join(root, file), '- [ ] Add tests\n')
    expect(await ana.cli(root, 'task', 'import', file)).toMatchObject({ imported: 1 })
  }
  expect(await ana.cli(path.join(root, 'lib'), 'task', 'import', 'TODO.md')).toMatchObject({ imported: 0 })
})

test('a backup that is made in a clone is not there for git to add', async () => {
  const ana = await developer()
  const [root, phrase] = [repository(), path.join(ana.user, 'phrase')]
  fs.writeFileSync(phrase, 'long enough to do')
  const { path: file } = await ana.cli(path.join(root, 'lib'), 'backup', '--passphrase-file', phrase)
  expect(path.relative(root, file)).toMatch(/^lib.roomd-.*\.backup$/)
  expect(git(root, 'status', '--porcelain')).toBe('')
})

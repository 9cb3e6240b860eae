// Three developers share a room through a git folder. Each has a real daemon, and only one of them runs at a time.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { styleText } from 'node:util'

const PROGRAM = path.resolve('dist/cli.js')
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'roomd-demo-')))
const remote = path.join(scratch, 'shop.git')
// Nothing of the viewer's own roomd or git settings is used.
const outside = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(ROOMD|GIT|XDG)_/.test(name)))
const styled = (style, text) => (process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text)
const short = text => text.replaceAll(scratch, '…').replace(/\b(roomd:\w{12}|[\da-f]{12})\w{40,}/g, '$1…')
const quoted = word => (word.includes(' ') ? `"${word}"` : word)

function developer(name) {
  const home = path.join(scratch, name)
  const clone = path.join(home, 'shop')
  const ROOMD_HOME = path.join(home, 'roomd')
  const env = { ...outside, HOME: home, GIT_CONFIG_NOSYSTEM: '1', ROOMD_HOME, ROOMD_LISTEN: 'none' }
  fs.mkdirSync(home)
  fs.writeFileSync(path.join(home, '.gitconfig'), `[user]\nname = ${name}\nemail = ${name}@example.com\n`)
  const git = (...args) => execFileSync('git', args, { cwd: fs.existsSync(clone) ? clone : home, env, stdio: 'pipe' })
  const run = (...args) => spawnSync(process.execPath, [PROGRAM, ...args], { cwd: clone, env, encoding: 'utf8' })

  /** Shows a command and what it printed, or with `only` the lines that match. It fails unless that fits the story. */
  function roomd(args, expected, { refused = false, only = /^/ } = {}) {
    console.log(styled('cyan', `  $ roomd ${short(args.map(quoted).join(' '))}`))
    const { status, stdout, stderr } = run(...args)
    const printed = `${stdout}${stderr}`.trim()
    const shown = printed.split('\n').filter(line => only.test(line))
    console.log(`${short(shown.join('\n')).replace(/^(?=.)/gm, '    ')}\n`)
    assert.equal(status !== 0, refused, `roomd ${args[0]} exited with ${status}:\n${printed}`)
    assert.match(printed, expected)
    return printed
  }

  function push(message, files = {}) {
    for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(clone, file), text)
    for (const args of [
      ['add', '.'],
      ['commit', '-m', message],
      ['push', 'origin', 'HEAD'],
    ])
      git(...args)
  }
  return { git, roomd, push, stop: () => run('stop'), isOnline: () => fs.existsSync(`${ROOMD_HOME}/daemon.json`) }
}

const team = ['Alice', 'Bob', 'Carol'].map(developer)
const [alice, bob, carol] = team
const BRIEFLY = { only: /^Joined|Tax is rounded|^- (Ready|Claimed)/ }
const say = text => console.log(`${styled('bold', text)}\n`)

/** One developer is at work while the others' machines are off. */
function turn(who, story, work) {
  assert(!team.some(({ isOnline }) => isOnline()), 'a daemon is still running')
  say(story)
  try {
    return work()
  } finally {
    who.stop()
  }
}

function play() {
  say('Three developers share the repository "shop". Its remote is a folder, and they are never online together.')
  console.log('Every command is real. Long answers are cut to their main lines.\n')
  alice.git('init', '--bare', remote)
  alice.git('clone', remote)
  alice.push('Add tax', { 'tax.js': 'export const tax = lines => sum(lines.map(line => round(line * RATE)))\n' })

  const link = turn(alice, '1. Alice gives it a room. Her agent notes a finding, and she plans a task.', () => {
    const [link] = /roomd:\w+/.exec(
      alice.roomd(['init', '--yes'], /mailbox: .*shop\.git/, { only: /^(room|topics|mailbox):|roomd join/ }),
    )
    alice.push('Add our room')
    const finding = ['shop', 'rounding', 'Tax is rounded per line', '--file', 'tax.js']
    alice.roomd(['memory', 'write', ...finding, '--name', 'claude'], /shared/i)
    alice.roomd(['task', 'create', 'Round tax on the total', '--id', 'tax', '--file', 'tax.js'], /ready/)
    return link
  })

  turn(
    bob,
    '2. Bob clones it, and joins with her link. His agent takes the task, and gets her finding with it.',
    () => {
      bob.git('clone', remote)
      bob.roomd(['join', link, '--yes'], /Tax is rounded per line/, BRIEFLY)
      bob.roomd(['task', 'claim', '--name', 'codex'], /holder: +codex[\s\S]*Tax is rounded per line/)
    },
  )

  turn(
    carol,
    "3. Carol joins too. Her agent wants the same task, and is refused although Bob's machine is off.",
    () => {
      carol.git('clone', remote)
      carol.roomd(['join', link, '--yes'], /Tax is rounded per line/, BRIEFLY)
      carol.roomd(['task', 'claim', 'tax', '--name', 'cursor'], /codex holds task:tax/, {
        refused: true,
        only: /^roomd:/,
      })
    },
  )

  turn(bob, "4. Bob's agent changes tax.js, pushes it, and reports.", () => {
    bob.push('Round tax on the total', { 'tax.js': 'export const tax = lines => round(sum(lines) * RATE)\n' })
    bob.roomd(['task', 'complete', 'tax', '--note', 'Invoices may differ by a cent', '--name', 'codex'], /done/)
  })

  turn(alice, '5. Alice is back. The task is done, and her finding still fits the code that she has.', () => {
    alice.roomd(['task', 'show', 'tax'], /status: +done[\s\S]*Invoices may differ by a cent/)
    alice.roomd(['memory', 'stale'], /No finding has gone stale/)
    say('6. She pulls, and now the finding is stale.')
    alice.git('pull')
    alice.roomd(['memory', 'stale'], /rounding +changed +tax\.js/)
  })

  const stored = String(alice.git('-C', remote, 'cat-file', '--batch-all-objects', '--batch'))
  assert(stored.includes('round(sum(lines)') && !/rounded per line|Invoices/.test(stored), 'the remote can be read')
  say("The remote carried all of this, and holds neither the finding nor the task's note in readable form.")
}

// Ctrl-C then ends only the command that is running, so that its daemon is still stopped.
process.on('SIGINT', () => {})
try {
  play()
} finally {
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })
}

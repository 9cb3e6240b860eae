// Two real daemons on loopback play two machines: one creates a room, the other joins, and they share what they learn.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'roomd-demo-'))
const quoted = word => (word.length > 80 ? `${word.slice(0, 24)}…` : /\s/.test(word) ? JSON.stringify(word) : word)

function machine(label) {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('ROOMD_'))),
    ROOMD_HOME: path.join(scratch, label),
    ROOMD_LISTEN: '/ip4/127.0.0.1/tcp/0',
    ROOMD_PERSON_NAME: `user-${label}`,
    ROOMD_DEVICE_NAME: `machine-${label}`,
  }
  return (...args) => {
    console.log(`\nmachine-${label}$ roomd ${args.map(quoted).join(' ')}`)
    const { status, stdout } = spawnSync(process.execPath, ['dist/cli.js', ...args], {
      env,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    if (status !== 0) throw new Error(`roomd ${args[0]} failed`)
    process.stdout.write(stdout.replace(/(roomd:\w{18})\w+/, '$1…'))
    return stdout
  }
}

const [a, b] = [machine('a'), machine('b')]
try {
  const [link] = /roomd:\w+/.exec(a('create', '--title', 'Checkout', '--topic', 'shop/checkout', '--name', 'Pi'))
  a('memory', 'write', 'shop/checkout', 'retries', 'three, with jitter', '--name', 'Pi')
  a('memory', 'write', 'me/notes', 'todo', 'This path is no topic, so it stays here.', '--name', 'Pi')
  b('join', link, '--name', 'Codex', '--capability', 'code.edit')
  b('memory', 'list', '--name', 'Codex')
  b('send', 'Why three retries?', '--to', 'Pi', '--type', 'question', '--name', 'Codex')
  a('inbox', '--wait', '--name', 'Pi')
  b('stop')
  a('send', 'The gateway allows four calls a minute.', '--to', 'Codex', '--type', 'answer', '--name', 'Pi')
  b('inbox', '--wait', '--name', 'Codex')
  a('peers')
} finally {
  a('stop')
  b('stop')
  fs.rmSync(scratch, { recursive: true, force: true })
}

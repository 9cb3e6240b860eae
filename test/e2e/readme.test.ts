import { exec } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { cloneOf, commitAll, git, repository } from '../repository/clones.ts'
import { machine, PROGRAM, scratch } from '../support/processes.ts'

/** Each line of the blocks that start by saying who types them. */
const steps = () =>
  Array.from(fs.readFileSync('README.md', 'utf8').matchAll(/```sh\r?\n# (You|A teammate).*\r?\n([^`]*)```/g)).flatMap(
    ([, who, block]) =>
      block
        .trim()
        .split(/\r?\n/)
        .map(command => ({ who, command })),
  )

test.skipIf(process.platform === 'win32')(
  'the README runs as written, on two machines that share only git',
  async () => {
    const bin = scratch()
    fs.writeFileSync(path.join(bin, 'roomd'), `#!/bin/sh\nexec "${process.execPath}" "${PROGRAM}" "$@"\n`, {
      mode: 0o755,
    })
    const code = repository()
    fs.writeFileSync(path.join(code, 'lib/tax.js'), 'export const RATE = 0.2\n')
    commitAll(code)
    const origin = cloneOf(code, '--bare')
    function shell(name) {
      const cwd = cloneOf(origin)
      git(cwd, 'config', 'user.name', name)
      git(cwd, 'config', 'user.email', `${name}@example.com`)
      const PATH = `${bin}${path.delimiter}${process.env.PATH}`
      return { cwd, env: machine({ env: { PATH, HOME: scratch(), ROOMD_LISTEN: 'none' } }).env }
    }
    const shells = { You: shell('you'), 'A teammate': shell('teammate') }
    const printed = {}
    for (const { who, command } of steps()) {
      const typed = command.replace(/(?<=join )LINK/, () => /roomd:[a-z\d]+/.exec(printed.init)[0])
      const { stdout } = await promisify(exec)(typed, shells[who])
      printed[/^roomd ((task|memory) \w+|\w+)/.exec(command)?.[1]] = stdout
    }
    expect(printed).toMatchObject({
      join: expect.stringContaining('Tax is rounded per line'),
      search: expect.stringContaining('Tax is rounded per line'),
      'task claim': expect.stringMatching(/holder: +codex[\s\S]*Tax is rounded per line/),
      'memory stale': expect.stringMatching(/rounding +changed +lib\/tax\.js/),
      'task show': expect.stringMatching(/status: +done[\s\S]*Invoices may differ by a cent/),
      'memory read': expect.stringMatching(/^Tax is rounded on the total[\s\S]*freshness: +current/),
    })
  },
)

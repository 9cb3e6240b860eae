import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import readline from 'node:readline'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { lines, pdf } from '../support/pdf.mjs'
import { eventually, LOOPBACK, machine, scratch } from '../support/processes.ts'

const run = async (command, args, cwd) => (await promisify(execFile)(command, args, { cwd })).stdout
const QUIET = ['--no-audit', '--no-fund', '--loglevel=error']

/** Each gives what to install. The git URL is of the last commit. */
const SOURCES = {
  'npm pack': async () => {
    const folder = scratch()
    await run('npm', ['pack', '--pack-destination', folder, ...QUIET])
    return path.join(folder, fs.readdirSync(folder)[0])
  },
  'a git URL': async () => `git+${pathToFileURL(process.cwd())}#${(await run('git', ['rev-parse', 'HEAD'])).trim()}`,
}

async function startRelay(program) {
  const env = { ...process.env, ROOMD_HOME: scratch(), ROOMD_LISTEN: `${LOOPBACK}/ws`, ROOMD_HTTP_PORT: '0' }
  const child = spawn(process.execPath, [program, 'relay', '--json'], { env, stdio: ['ignore', 'pipe', 'ignore'] })
  onTestFinished(async () => void (child.kill() && (await once(child, 'exit'))))
  return JSON.parse((await once(readline.createInterface(child.stdout), 'line'))[0]).addresses[0]
}

const CONSUMER = `
import { openDaemon, RoomdError } from 'roomd'
const daemon = await openDaemon({ home: 'home', listen: [] })
const { version } = await daemon.agent('codex').call('memory_write', { entity_path: 'p', key: 'k', value: 1 })
// @ts-expect-error
const refusal = await daemon.agent('codex').call('memory_read', { entity_path: 'p' }).catch(error => error)
// @ts-expect-error
version.length
console.log(version, refusal instanceof RoomdError)
await daemon.close()
`

test.each(Object.keys(SOURCES))('installed from %s, roomd does its whole job', async source => {
  const prefix = scratch()
  await run(
    'npm',
    ['install', '--global', '--install-links', '--prefix', prefix, ...QUIET, await SOURCES[source]()],
    prefix,
  )
  const program = fs.realpathSync(path.join(prefix, 'bin', 'roomd'))
  expect(program.startsWith(prefix)).toBe(true)

  const env = { ROOMD_LISTEN: 'none', HOME: scratch() }
  const [a, b] = [
    machine({ program, env: { ...env, ROOMD_RELAY: await startRelay(program) } }),
    machine({ program, env }),
  ]
  const { room_id, link } = await a.cli('create', '--title', 'Checkout')
  const codex = await b.agent('codex')
  expect((await codex.call('room_join', { room: link })).status).toBe('joined')

  const file = path.join(scratch(), 'terms.pdf')
  fs.writeFileSync(file, pdf([lines(['Opening words.']), lines(['Refunds take five days.'])]))
  await a.cli('doc', 'add', file)
  await eventually(async () =>
    expect((await codex.call('document_search', { query: 'refunds', room_id })).hits).toMatchObject([{ page: 2 }]),
  )

  const { http } = await a.cli('status')
  const page = await (await fetch(http)).text()
  const assets = [...page.matchAll(/(?:src|href)="(\/[^"]+)"/g)].map(([, asset]) => asset)
  expect(assets.some(asset => asset.endsWith('.js'))).toBe(true)
  for (const asset of assets) expect((await fetch(http + asset)).status).toBe(200)

  await a.cli('setup', 'claude', '--yes')
  expect(fs.readdirSync(path.join(env.HOME, '.claude', 'skills')).sort()).toEqual(fs.readdirSync('skills').sort())

  const consumer = path.join(prefix, 'lib')
  for (const name of ['use.mts', 'use.mjs']) fs.writeFileSync(path.join(consumer, name), CONSUMER)
  const strict = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022']
  await run(path.resolve('node_modules/.bin/tsc'), [...strict, 'use.mts'], consumer)
  expect(await run(process.execPath, ['use.mjs'], consumer)).toBe('1 true\n')
})

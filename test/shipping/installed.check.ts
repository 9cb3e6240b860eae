import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import readline from 'node:readline'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { cloneOf, commitAll, git, repository } from '../repository/clones.ts'
import { cell, docx, paragraph, pptx, shape, run as words, xlsx } from '../support/files.ts'
import { lines, pdf } from '../support/pdf.mjs'
import { eventually, LOOPBACK, machine, scratch } from '../support/processes.ts'

const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'))
const run = async (command, args, cwd) => (await promisify(execFile)(command, args, { cwd })).stdout
const QUIET = ['--no-audit', '--no-fund', '--loglevel=error', '--prefer-offline']
const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'roomd-shipping-')))
afterAll(() => fs.rmSync(root, { recursive: true, force: true }))

/** Globally, or without optional packages into a project. Gives the folder whose `node_modules` has it. */
async function install(name, source, { optional }) {
  const prefix = path.join(root, name)
  fs.mkdirSync(prefix)
  const where = optional ? ['--global', '--install-links'] : ['--omit=optional']
  await run('npm', ['install', ...where, '--prefix', prefix, ...QUIET, await source], prefix)
  return optional ? path.join(prefix, 'lib') : prefix
}

const LEAN = 'a tarball, with no optional package'
const installed = {}
const programIn = folder => path.join(folder, 'node_modules/roomd/dist/cli.js')

// npm packs a git URL into the same tarball, so each source is tried one way. The URL is of the last commit.
beforeAll(() => {
  const tarball = run('npm', ['pack', '--pack-destination', root, ...QUIET]).then(() => `${root}/roomd-${version}.tgz`)
  const url = `git+${pathToFileURL(process.cwd())}#${git('.', 'rev-parse', 'HEAD')}`
  installed[LEAN] = install('lean', tarball, { optional: false })
  installed['a git URL'] = install('git', url, { optional: true })
  for (const one of Object.values(installed)) one.catch(() => {})
})

async function startRelay(program) {
  const env = { ...process.env, ROOMD_HOME: scratch(), ROOMD_LISTEN: `${LOOPBACK}/ws`, ROOMD_HTTP_PORT: '0' }
  const child = spawn(process.execPath, [program, 'relay', '--json'], { env, stdio: ['ignore', 'pipe', 'ignore'] })
  onTestFinished(async () => void (child.kill() && (await once(child, 'exit'))))
  return JSON.parse((await once(readline.createInterface(child.stdout), 'line'))[0]).addresses[0]
}

const DOCUMENTS = {
  'terms.pdf': () => pdf([lines(['Opening words.']), lines(['Refunds take five days.'])]),
  'terms.docx': () => docx(paragraph(words('Refunds take five days.'))),
  'terms.pptx': () => pptx([{ shapes: shape('Refunds take five days.') }]),
  'terms.xlsx': () => xlsx({ Terms: `<row r="1">${cell('A1', 'Refunds take five days.')}</row>` }),
  'terms.html': () => '<h1>Terms</h1><p>Refunds take five days.',
}

const CONSUMER = `
import { openDaemon, RoomdError } from 'roomd'
const daemon = await openDaemon({ home: 'home', listen: [] })
const codex = daemon.agent('codex')
const { version } = await codex.call('memory_write', { entity_path: 'p', key: 'k', value: { any: ['JSON'] } })
// @ts-expect-error
const refusal = await codex.call('memory_read', { entity_path: 'p' }).catch(error => error)
// @ts-expect-error
version.length
const { room_id } = await codex.call('room_create', { display_name: 'Checkout' })
const { link } = await codex.call('room_manage', { action: 'create_link', room_id })
await codex.call('task_write', { action: 'create', room_id, task_id: 'tax', title: 'Round' })
const { status } = await codex.call('task_write', { action: 'complete', room_id, task_id: 'tax', details: { pr: 7 } })
// @ts-expect-error
status === 'no such status'
console.log(version, refusal instanceof RoomdError && refusal.code, link.slice(0, 6), status)
await daemon.close()
`

async function expectLibrary(folder) {
  for (const name of ['use.mts', 'use.mjs']) fs.writeFileSync(path.join(folder, name), CONSUMER)
  const strict = ['--noEmit', '--strict', '--skipLibCheck', 'false', '--module', 'nodenext', '--target', 'es2022']
  await run(path.resolve('node_modules/.bin/tsc'), [...strict, 'use.mts'], folder)
  expect(await run(process.execPath, ['use.mjs'], folder)).toBe('1 invalid_input roomd: done\n')
}

async function expectPage(http) {
  const page = await (await fetch(http)).text()
  const assets = [...page.matchAll(/(?:src|href)="(\/[^"]+)"/g)].map(([, asset]) => asset)
  expect(assets.some(asset => asset.endsWith('.js'))).toBe(true)
  for (const asset of assets) expect((await fetch(http + asset)).status).toBe(200)
}

test.each([LEAN, 'a git URL'])('from %s, roomd does its job', async source => {
  const folder = await installed[source]
  const program = programIn(folder)
  const env = { ROOMD_LISTEN: 'none', HOME: scratch() }
  const at = (cwd, more) => {
    const pc = machine({ program, env: { ...env, ...more } })
    const cli = async (...args) => JSON.parse((await pc.run([...args, '--json'], { cwd })).stdout)
    return { ...pc, cli }
  }
  const origin = cloneOf(repository(), '--bare')
  const hers = cloneOf(origin)
  const ana = at(hers)
  const { link } = await ana.cli('init')
  commitAll(hers)
  git(hers, 'push')
  const pi = await ana.agent('pi', { cwd: hers })
  await pi.call('memory_write', { entity_path: 'shop/lib/help.js', key: 'wrap', value: 'at eighty' })
  await pi.call('task_write', { action: 'create', title: 'Reflow', files: ['lib/**'] })
  for (const [name, content] of Object.entries(DOCUMENTS)) {
    fs.writeFileSync(path.join(hers, name), await content())
    await pi.call('document_add', { path: path.join(hers, name) })
  }
  const { key } = await ana.cli('member', 'bot', 'ci')
  const status = await ana.cli('status')
  expect(status.version).toBe(version)
  await expectPage(status.http)
  await pi.client.close()
  await ana.cli('stop')

  const job = at(scratch(), { ROOMD_KEY: key })
  await job.cli('send', 'Deployed')
  await job.cli('stop')

  const his = cloneOf(origin)
  const bo = at(his)
  expect(await bo.cli('join', link)).toMatchObject({ status: 'joined', tied: true })
  fs.appendFileSync(path.join(his, 'lib/help.js'), '// More\n')
  const codex = await bo.agent('codex', { cwd: his })
  expect(await codex.call('task_write', { action: 'claim' })).toMatchObject({
    claim: 'held',
    findings: [{ text: 'at eighty', freshness: 'changed' }],
  })
  expect((await codex.call('search', { query: 'deploying' })).hits).toMatchObject([{ kind: 'message' }])
  await eventually(async () => {
    const { hits } = await codex.call('document_search', { query: 'refunds' })
    expect(hits.map(({ name }) => name).sort()).toEqual(Object.keys(DOCUMENTS).sort())
  })
  await expectLibrary(folder)
})

test('the installed command runs a relay, and sets a client up with the skills', async () => {
  const program = fs.realpathSync(path.join(await installed['a git URL'], '../bin/roomd'))
  expect(program.startsWith(root)).toBe(true)
  const env = { ROOMD_LISTEN: 'none', HOME: scratch() }
  const a = machine({ program, env: { ...env, ROOMD_RELAY: await startRelay(program) } })
  const { link } = await a.cli('create', '--title', 'Checkout')
  expect((await machine({ program, env }).cli('join', link)).status).toBe('joined')
  await a.cli('setup', 'claude', '--yes')
  expect(fs.readdirSync(path.join(env.HOME, '.claude', 'skills')).sort()).toEqual(fs.readdirSync('skills').sort())
})

test("the DHT's package is there by default, and without it roomd says what is missing", async () => {
  const load = async source =>
    run(process.execPath, ['-e', 'require("hyperdht")'], path.dirname(programIn(await installed[source])))
  await load('a git URL')
  await expect(load(LEAN)).rejects.toThrow(/Cannot find module/)
  const pc = machine({ program: programIn(await installed[LEAN]), env: { ROOMD_LISTEN: 'none', HOME: scratch() } })
  await expect(pc.cli('create', '--title', 'Checkout', '--dht')).rejects.toThrow(/optional package hyperdht/)
})

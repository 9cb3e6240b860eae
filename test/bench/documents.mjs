// Adding a 50-page PDF against bare pdf.js, and searching 5,000 pages against a memory read over MCP.
// Give a PDF's path to add that one and not a generated one.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { promisify } from 'node:util'
import { draw, pdf } from '../support/pdf.mjs'
import { percentile } from './peers/lib/common.mjs'
import { finish, mcpClient, PROGRAM, startDaemon, timed } from './support/daemons.mjs'

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'roomd-bench-files-'))
process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }))

let seed = 1
function random() {
  seed = (seed * 48271) % 2147483647
  return seed / 2147483647
}
/** One of 30,000 words, the first the most common, as in natural text. None is a word that search leaves out. */
const word = (rank = Math.floor(30_000 ** random())) =>
  [...String(rank)].map(digit => `${'bcfghkprvz'[digit]}o`).join('')
const sentence = length => Array.from({ length }, () => word()).join(' ')
const page = () => Array.from({ length: 50 }, (_, line) => draw(`${sentence(10)}.`, 72, 740 - 13 * line)).join('')

function save(name, bytes) {
  fs.writeFileSync(path.join(folder, name), bytes)
  return path.join(folder, name)
}
const generate = (name, pages) => save(name, pdf(Array.from({ length: pages }, page)))

/** It times itself from before it loads pdf.js, which any extraction must do. */
const BARE = `
  Promise.withResolvers ??= () => { const parts = {}; parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject })); return parts }
  const start = performance.now()
  const { getDocument } = await import('pdfjs-dist/legacy/build/pdf.mjs')
  const pdf = await getDocument({ url: process.argv[1], verbosity: 0 }).promise
  for (let page = 1; page <= pdf.numPages; page++) await (await pdf.getPage(page)).getTextContent()
  console.log(performance.now() - start)`
async function bare(file) {
  const options = { cwd: path.dirname(PROGRAM) }
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', BARE, file], options)
  return Number(stdout.trim().split('\n').at(-1))
}

const daemon = await startDaemon()
const connect = async () => {
  const call = await mcpClient([PROGRAM, 'mcp', '--name', 'bench'], daemon.env)
  return async (name, args) => (await call(name, args)).structuredContent
}
const [call, bystander] = [await connect(), await connect()]
const create = async () => (await call('room_create', { display_name: 'Documents' })).room_id
await call('memory_write', { entity_path: 'bench/entries', key: 'key', value: 'value' })
const read = caller => caller('memory_read', { entity_path: 'bench/entries', key: 'key' })

/** A repeat is a duplicate, and waits for the first. */
async function add(room_id, file) {
  let result
  do result = await call('document_add', { room_id, path: file })
  while (result.status === 'pending')
  if (result.status !== 'ready') throw new Error(result.reason)
}

const sample = process.argv[2] ? save('sample.pdf', fs.readFileSync(process.argv[2])) : generate('sample.pdf', 50)
const [bareMs, addMs, readsWhileAdding] = [[], [], []]
for (let round = 0; round < 5; round++) {
  const room_id = await create()
  bareMs.push(await bare(sample))
  addMs.push(await timed(() => add(room_id, sample)))
}
let adding = true
const done = add(await create(), sample).then(() => {
  adding = false
})
while (adding) readsWhileAdding.push(await timed(() => read(bystander)))
await done

const room_id = await create()
for (let number = 0; number < 10; number++) await add(room_id, generate(`${number}.pdf`, 500))
async function search(query) {
  const { hits, not_searched } = await call('document_search', { room_id, query })
  if (hits.length === 0 || not_searched.length > 0) throw new Error(`the search for "${query}" was not complete`)
}
const firstSearchMs = await timed(() => search(word(1)))
const [readMs, searchMs] = [[], []]
for (let round = 0; round < 100; round++) {
  for (let reads = 0; reads < 10; reads++) readMs.push(await timed(() => read(call)))
  searchMs.push(await timed(() => search(sentence(1 + (round % 5)))))
}

const median = times => percentile(times, 50)
finish({
  bareMs: median(bareMs),
  addMs: median(addMs),
  addRatio: median(addMs) / median(bareMs),
  slowestReadWhileAddingMs: Math.max(...readsWhileAdding),
  firstSearchMs,
  readMs: median(readMs),
  searchMs: median(searchMs),
  searchRatio: median(searchMs) / median(readMs),
  searchP95Ratio: percentile(searchMs, 95) / median(readMs),
})

// Runs many schedules of the simulation, on every core. docs/reliability.md has the options.
import { fork } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { build } from 'esbuild'

const text = usual => ({ type: 'string', default: String(usual) })
const { values } = parseArgs({
  options: {
    first: text(1),
    schedules: text(10_000),
    jobs: text(os.availableParallelism()),
    timeout: text(120),
    with: { type: 'string', multiple: true, default: [] },
    log: { type: 'string' },
  },
})
const [first, schedules, jobs, timeout] = ['first', 'schedules', 'jobs', 'timeout'].map(name => {
  if (/^[1-9]\d*$/.test(values[name])) return Number(values[name])
  console.error(`--${name} takes a whole number above 0, and not "${values[name]}".`)
  return process.exit(2)
})

// Within node_modules, so that the bundle finds its packages.
fs.mkdirSync('node_modules/.cache', { recursive: true })
const outdir = fs.mkdtempSync('node_modules/.cache/simulation-')
process.on('exit', () => fs.rmSync(outdir, { recursive: true, force: true }))
const outfile = path.join(outdir, 'many.mjs')
await build({
  entryPoints: ['test/simulation/many.ts'],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
})

const totals = { failed: [], exceptions: {}, traits: {}, counts: {} }
const waiting = new Set(Array.from({ length: schedules }, (_, index) => first + index))
const done = () => schedules - waiting.size

function add({ seed, broken, traits = [], exceptions = [], counts = {} }) {
  if (!waiting.delete(seed)) return
  const raise = (sums, name, by = 1) => Object.assign(sums, { [name]: (sums[name] ?? 0) + by })
  for (const name of traits) raise(totals.traits, name)
  for (const name of exceptions) raise(totals.exceptions, name)
  for (const [name, count] of Object.entries(counts)) raise(totals.counts, name, count)
  if (broken.length === 0) return
  totals.failed.push(seed)
  console.log(`seed ${seed} (${traits.join(', ')}): ${broken.slice(0, 3).join('; ')}`)
}

const listed = sums =>
  Object.entries(sums)
    .sort()
    .map(([name, sum]) => `${name} ${sum}`)
    .join(', ')

const began = Date.now()
function report() {
  const [next] = waiting
  const onward = next === undefined ? '' : ` All seeds below ${next} are done.`
  const seconds = Math.round((Date.now() - began) / 1000)
  console.log(`\n${done()} schedules, ${totals.failed.length} failed, ${seconds} s.${onward}`)
  console.log('Schedules that each exception touched:')
  for (const [name, count] of Object.entries(totals.exceptions).sort())
    console.log(`${String(count).padStart(8)}  ${name}`)
  console.log(`Schedules with: ${listed(totals.traits)}\nWhat happened: ${listed(totals.counts)}`)
}

if (values.log && fs.existsSync(values.log)) {
  // A run that was killed may have left half a line.
  const lines = fs.readFileSync(values.log, 'utf8').split('\n').slice(0, -1)
  fs.truncateSync(values.log, Buffer.byteLength(lines.join('\n')) + Number(lines.length > 0))
  for (const line of lines) add(JSON.parse(line))
}

const children = new Set()

/** Its next message, or why there will be none. */
const answerOf = child =>
  new Promise(resolve => {
    const timer = setTimeout(() => end({ lost: `it had not ended after ${timeout} s` }), timeout * 1000)
    const onMessage = message => end({ message })
    const onExit = (code, signal) => end({ lost: `its process ended with ${signal ?? code}` })
    function end(outcome) {
      clearTimeout(timer)
      child.off('message', onMessage).off('exit', onExit)
      resolve(outcome)
    }
    child.on('message', onMessage).on('exit', onExit)
  })

async function start() {
  const child = fork(outfile, values.with)
  children.add(child)
  const { message: exceptions, lost } = await answerOf(child)
  if (lost) process.exit(2)
  for (const name of exceptions) totals.exceptions[name] ??= 0
  return child
}

const seeds = [...waiting].values()

/** A schedule that hangs, or takes its process down, fails. The others go on in a new process. */
async function job() {
  let child
  for (const seed of seeds) {
    child ??= await start()
    child.send(seed)
    const { message = {}, lost } = await answerOf(child)
    const result = { seed, ...(lost ? { broken: [lost] } : message) }
    if (values.log) fs.appendFileSync(values.log, `${JSON.stringify(result)}\n`)
    add(result)
    if (done() % 1000 === 0 && waiting.size > 0) report()
    if (lost) child = void child.kill('SIGKILL')
  }
  child?.kill()
}

process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL')
})
for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => {
    report()
    process.exit(1)
  })
await Promise.all(Array.from({ length: jobs }, job))
report()
process.exitCode = totals.failed.length === 0 ? 0 : 1

// roomd against plain Yjs and Autobase on one workload, each figure the median of three runs.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { printJson } from './peers/lib/common.mjs'

function run(peer, workloads, flags = '') {
  const args = [
    fileURLToPath(new URL('peers/run.mjs', import.meta.url)),
    peer,
    workloads,
    ...flags.split(' ').filter(Boolean),
  ]
  const lines = execFileSync(process.execPath, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] })
  const results = lines.trim().split('\n').map(JSON.parse)
  if (results.some(({ runs }) => runs.some(({ capped }) => capped)))
    throw new Error(`${peer} ${workloads} ran past its time`)
  return Object.fromEntries(
    results.flatMap(({ workload, summary }) =>
      Object.entries(summary).map(([field, { median }]) => [`${workload}.${field}`, median]),
    ),
  )
}

const compare = (ours, peer, theirs, field) => ({
  roomd: ours[field],
  [peer]: theirs[field],
  ratio: ours[field] / theirs[field],
})
const both = (peer, workloads, flags, field) =>
  compare(run('roomd', workloads, flags), peer, run(peer, workloads, flags), field)

const LARGE = '--n 100000 --batch 100'
const latencyMs = both('yjs', 'latency', '', 'latency.p50Ms')
const singlyPerSecond = both('autobase', 'throughput', '--n 5000', 'throughput.perSecond')
const inFlightPerSecond = both('autobase', 'throughput', '--window 100', 'throughput.perSecond')
const [roomd, yjs] = ['roomd', 'yjs'].map(peer => run(peer, 'restart,join', LARGE))
const autobase = run('autobase', 'restart', '--n 100000 --batch 1000 --repeat 1')
const singly = run('roomd', 'join', '--n 100000 --cap 300 --repeat 1')

printJson({
  latencyMs,
  singlyPerSecond,
  inFlightPerSecond,
  joinMs: compare(roomd, 'yjs', yjs, 'join.allReadMs'),
  joinWrittenSinglyMs: compare(singly, 'yjs', yjs, 'join.allReadMs'),
  restartMs: { ...compare(roomd, 'yjs', yjs, 'restart.firstReadMs'), autobase: autobase['restart.firstReadMs'] },
  restartMB: { ...compare(roomd, 'yjs', yjs, 'restart.rssMB'), autobase: autobase['restart.rssMB'] },
  diskMB: { ...compare(roomd, 'autobase', autobase, 'restart.diskMB'), yjs: yjs['restart.diskMB'] },
})

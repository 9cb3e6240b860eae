// What the thin clients add: `roomd mcp` against an empty tool, and `roomd status` against an empty program.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { keyFor, percentile } from './peers/lib/common.mjs'
import { finish, mcpClient, PROGRAM, startDaemon, timed } from './support/daemons.mjs'

/** The two take turns, so that a change in the machine's load falls on both. */
async function medians(rounds, ...pair) {
  const samples = [[], []]
  for (let i = 0; i < rounds; i++) for (const side of [0, 1]) samples[side].push(await timed(() => pair[side](i)))
  return samples.map(times => percentile(times, 50))
}

const daemon = await startDaemon()
await daemon.send('create')
await daemon.send('write', 0, 1000)
const roomd = await mcpClient([PROGRAM, 'mcp', '--name', 'bench'], daemon.env)
const bare = await mcpClient([fileURLToPath(new URL('support/empty-tool.mjs', import.meta.url))])
const read = i => roomd('memory_read', { entity_path: 'bench/entries', key: keyFor(i % 1000) })
const [readMs, emptyToolMs] = await medians(4000, read, () => bare('empty', {}))

const node = (...args) => execFileSync(process.execPath, args, { env: daemon.env })
const [statusMs, emptyProgramMs] = await medians(
  30,
  () => node(PROGRAM, 'status'),
  () => node('-e', '0'),
)

finish({
  readMs,
  emptyToolMs,
  readRatio: readMs / emptyToolMs,
  statusMs,
  emptyProgramMs,
  statusRatio: statusMs / emptyProgramMs,
})

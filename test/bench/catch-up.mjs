// Calls during a catch-up of 100,000 entries and during an index build, then the bytes of a reconnect with 10 missing.
import { setTimeout as sleep } from 'node:timers/promises'
import { percentile } from './peers/lib/common.mjs'
import { finish, mcpClient, PROGRAM, startDaemon, timed } from './support/daemons.mjs'

const N = 100_000

const a = await startDaemon()
const { link } = await a.send('create')
await a.send('write', 0, N)
const b = await startDaemon()
const call = await mcpClient([PROGRAM, 'mcp', '--name', 'other'], b.env)
const own = { entity_path: 'me/notes', key: 'k' }
await call('memory_write', { ...own, value: 'v' })

/** A read over MCP every few milliseconds, for as long as the work goes on. */
async function readsDuring(work) {
  const samples = []
  let busy = true
  const done = work.finally(() => (busy = false))
  for (; busy; await sleep(2)) samples.push(await timed(() => call('memory_read', own)))
  await done
  return samples
}

const idleMs = percentile(await readsDuring(sleep(6000)), 50)
const joining = b.send('call', 'room_join', { room: link }).then(() => b.send('waitFor', N - 1))
const catchUpMs = percentile(await readsDuring(joining), 99)
const indexMs = percentile(await readsDuring(b.send('call', 'memory_search', { query: 'needle' })), 99)

await b.stop()
await a.send('write', N, N + 10, { batch: 1 })
const again = await startDaemon(b.home)
await again.send('waitFor', N + 9)
await sleep(1000)
const { sent, received } = await again.send('traffic')

finish({
  idleMs,
  catchUpMs,
  catchUpRatio: catchUpMs / idleMs,
  indexMs,
  indexRatio: indexMs / idleMs,
  reconnectKB: (sent + received) / 1000,
})

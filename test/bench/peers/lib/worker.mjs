// One replica (or one server) in its own process, driven over IPC by lib/replica.mjs.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { indexOf, keyFor, now, valueFor } from './common.mjs'

const adapter = await import(`../adapters/${process.argv[2]}.mjs`)
const importedAt = now()
let replica
let changes = 0
let wake = () => {}

const has = async i => (await replica.get(keyFor(i))) === valueFor(i)

const commands = {
  hello: () => ({ importedAt, hasServer: Boolean(adapter.serve) }),

  async serve(args) {
    replica = await adapter.serve(args)
    return replica.invite
  },

  async open(args) {
    replica = await adapter.open({
      ...args,
      onChange: () => {
        changes++
        wake()
      },
    })
    return replica.invite
  },

  /** Writes entries [from, to), `window` calls in flight, one event-loop turn after each call. */
  async write({ from, to, deadline, window = 1, batch = 1 }) {
    const step = replica.putMany ? batch : 1
    const startedAt = now()
    let next = from
    const lane = async () => {
      while (next < to && now() < deadline) {
        const first = next
        next = Math.min(to, next + step)
        if (step === 1) await replica.put(keyFor(first), valueFor(first))
        else
          await replica.putMany(
            Array.from({ length: next - first }, (_, j) => [keyFor(first + j), valueFor(first + j)]),
          )
        await nextTurn()
      }
    }
    await Promise.all(Array.from({ length: window }, lane))
    return { startedAt, endedAt: now(), written: next - from, batch: step }
  },

  /** The time at which entry i reads back correctly. Woken by change events, never by polling. */
  async waitFor(i) {
    for (;;) {
      const seen = changes
      if (await has(i)) return now()
      if (seen === changes)
        await new Promise(resolve => {
          wake = resolve
        })
    }
  },

  /** Reads and checks every entry. */
  async readAll({ deadline }) {
    let count = 0
    for await (const [key, value] of replica.entries()) {
      if (value !== valueFor(indexOf(key))) throw new Error(`wrong value under ${key}`)
      count++
      if (now() > deadline) break
    }
    return { count, at: now() }
  },

  /** How far a capped run got. Entries are written in order, so bisect. */
  async reached(n) {
    let [low, high] = [0, n]
    while (low < high) {
      const middle = (low + high) >> 1
      if (await has(middle)) low = middle + 1
      else high = middle
    }
    return { visible: low, ...replica.progress?.() }
  },

  async flush() {
    await replica.flush?.()
    return now()
  },

  rssMB: () => process.memoryUsage.rss() / 1e6,
  close: () => replica.close(),
}

process.on('disconnect', () => process.exit())
process.on('message', async ({ id, command, args }) => {
  try {
    process.send({ id, result: await commands[command](args) })
  } catch (error) {
    process.send({ id, error: error.stack ?? String(error) })
  }
})

import { fork } from 'node:child_process'
import { once } from 'node:events'
import { now } from './common.mjs'

const live = new Set()

/** The promise's value, or undefined once the deadline has passed. */
export function until(deadline, promise) {
  let timer
  const late = new Promise(resolve => {
    timer = setTimeout(resolve, Math.max(0, deadline - now()))
  })
  return Promise.race([promise, late]).finally(() => clearTimeout(timer))
}

/** Starts lib/worker.mjs for a peer. The child's output goes to stderr. */
export async function spawn(peer, capMs) {
  const spawnedAt = now()
  const child = fork(new URL('worker.mjs', import.meta.url), [peer], { stdio: ['ignore', 2, 2, 'ipc'] })
  const exited = once(child, 'exit')
  const pending = new Map()
  let lastId = 0
  child.on('message', reply => {
    pending.get(reply.id)(reply)
    pending.delete(reply.id)
  })
  child.on('exit', (code, signal) => {
    for (const settle of pending.values()) settle({ error: `worker exited (${signal ?? code})` })
  })

  const worker = {
    spawnedAt,
    /** Unbounded: wrap it in until(). */
    send(command, args) {
      const reply = new Promise((resolve, reject) => {
        pending.set(++lastId, ({ result, error }) => (error ? reject(new Error(error)) : resolve(result ?? null)))
        child.send({ id: lastId, command, args }, error => error && reject(error))
      })
      reply.catch(() => {}) // a call abandoned at the cap rejects when its worker is stopped
      return reply
    },
    /** Throws if there is no answer within the cap. */
    async call(command, args) {
      const result = await until(now() + capMs, worker.send(command, args))
      if (result === undefined) throw new Error(`${command}: no answer in ${capMs} ms`)
      return result
    },
    async kill() {
      live.delete(worker)
      child.kill('SIGKILL')
      await exited
    },
    async close() {
      await worker.call('flush')
      await worker.call('close')
      await worker.kill()
    },
  }
  live.add(worker)
  return Object.assign(worker, await worker.call('hello'))
}

export const killAll = () => Promise.all([...live].map(worker => worker.kill()))

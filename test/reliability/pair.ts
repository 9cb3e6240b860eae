import { expect } from 'vitest'
import { Client } from '../../src/local/client.ts'
import { eventually, machine } from '../support/processes.ts'

export const entity_path = 'shop/checkout'

/** An agent on the daemon's local socket, which never starts a daemon. */
export async function agentOn({ home }) {
  const client = await Client.connect(home, { via: 'cli', agent: 'agent' })
  const call = async (name, args) => (await client.call(name, args)).result
  return {
    call,
    close: () => client.close(),
    write: (key, value, path = entity_path) => call('memory_write', { entity_path: path, key, value }),
  }
}

export async function ask(host, name, args) {
  const agent = await agentOn(host)
  return agent.call(name, args).finally(agent.close)
}

/** Two daemon processes that share a room. */
export async function pair(first = machine(), second = machine()) {
  const [a, b] = await Promise.all([first.start(), second.start()])
  const { room_id, link } = await ask(a, 'room_create', { display_name: 'Checkout', entity_paths: [entity_path] })
  await ask(b, 'room_join', { room: link })
  return { a, b, room_id, link }
}

export async function memoryOf(host, path = entity_path) {
  const found = new Map()
  for (let page = { has_more: true }; page.has_more; ) {
    page = await ask(host, 'memory_search', { entity_path: path, limit: 1000, cursor: page.cursor })
    for (const { key, value } of page.entries) found.set(key, value)
  }
  return found
}

export const converged = (room_id, hosts) =>
  eventually(async () => {
    const digests = await Promise.all(hosts.map(async host => (await ask(host, 'room_info', { room_id })).sync.digest))
    expect(new Set(digests).size).toBe(1)
  })

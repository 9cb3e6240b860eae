import { randomBytes } from 'node:crypto'
import { expect, onTestFinished } from 'vitest'
import { startRelay } from '../../relay/relay.ts'
import { relaySettingsSchema } from '../../relay/settings.ts'
import { createNode } from '../../src/net/node.ts'
import { deviceOf } from '../../src/net/peer-ids.ts'
import { FROM_RELAY, RENDEZVOUS_PROTOCOL, readMessages, sendMessage } from '../../src/net/relays/rendezvous.ts'
import { daemonHere, eventually, LOOPBACK, scratch } from './processes.ts'
import { TOPIC } from './world.ts'

/** A relay in this process. It comes back on the same port and with the same key. */
export async function relayHere({ listen = [`${LOOPBACK}/ws`], ...settings } = {}) {
  const logged = []
  const note = (fields, message) => logged.push(JSON.stringify({ ...fields, message }))
  const log = { debug: note, info: note, warn: note, error: note }
  let running
  const self = {
    home: scratch(),
    logged,
    async start() {
      running = await startRelay(self.home, relaySettingsSchema.parse({ listen, http_port: 0, ...settings }), log)
      listen = running.addresses.map(address => address.replace(/\/p2p\/.*/, ''))
      return Object.assign(self, running, { address: running.addresses[0] })
    },
    async stop() {
      await running?.close()
      running = undefined
    },
    async metric(name) {
      const lines = (await (await fetch(`${self.http}/metrics`)).text()).split('\n')
      return Number(lines.find(line => line.startsWith(`roomd_relay_${name} `)).split(' ')[1])
    },
  }
  onTestFinished(self.stop)
  return self.start()
}

/** A daemon that listens nowhere, with one agent's `call` and its person's `cli`. */
export async function behindNat(settings = {}) {
  const daemon = await daemonHere({ listen: [], ...settings })
  return { daemon, home: daemon.home, call: daemon.agent('agent').call, cli: daemon.agent().call }
}

export const createRoom = (owner, args = {}) =>
  owner.call('room_create', { display_name: 'Checkout', entity_paths: [TOPIC], ...args })

/** Writes on one machine, and waits until the other reads it. */
export async function crosses(from, to, value = randomBytes(8).toString('hex')) {
  await from.call('memory_write', { entity_path: TOPIC, key: 'crossing', value })
  await eventually(async () =>
    expect((await to.call('memory_read', { entity_path: TOPIC, key: 'crossing' })).value).toBe(value),
  )
}

export const pathsOf = async machine =>
  (await machine.cli('daemon_status')).rooms.flatMap(({ peers }) => peers.map(({ path }) => path))

/** A libp2p node with a connection to the relay, which says what it likes. */
export async function bareClient(relay, { hello = true, proof = undefined } = {}) {
  const node = await createNode({ seed: randomBytes(32), listen: [], announce: [], maxConnections: 1000 })
  await node.libp2p.start()
  onTestFinished(() => node.libp2p.stop())
  const connection = await node.dial(relay.address, AbortSignal.timeout(30_000))
  const closed = new Promise(resolve => connection.addEventListener('close', resolve))
  const client = { ...node, connection, closed, heard: [], device: deviceOf(node.libp2p.peerId) }
  if (!hello) return client
  const stream = await connection.newStream(RENDEZVOUS_PROTOCOL)
  await new Promise(resolve => {
    readMessages(stream, FROM_RELAY, message => resolve(client.heard.push(message))).then(resolve)
    sendMessage(stream, { t: 'hello', proof })
  })
  return { ...client, stream, send: message => sendMessage(stream, message) }
}

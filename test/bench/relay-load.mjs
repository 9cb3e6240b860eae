// 500 clients on one relay, in rooms of five with a circuit between each two, and one circuit held past 2 minutes and 100 MB.
import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { multiaddr } from '@multiformats/multiaddr'
import { encode } from 'cborg'
import { now } from './peers/lib/common.mjs'
import { ECHO, echoNode, roundTrip, stockNode } from './support/circuits.mjs'
import { finish, startRelay, timed } from './support/daemons.mjs'

const ROOMS = 100
const MEMBERS = 5
const CIRCUIT_MB = 110
const CIRCUIT_MS = 130_000

const {
  addresses: [relay],
  http,
} = await startRelay()

async function metrics() {
  const lines = (await (await fetch(`${http}/metrics`)).text()).split('\n')
  return Object.fromEntries(lines.map(line => line.split(' ')).map(([name, value]) => [name, Number(value)]))
}

async function member(key) {
  // libp2p gives a reservation a fixed 5 s, which this process can miss while it runs hundreds of nodes.
  const { node, address } = await echoNode(relay).catch(() => echoNode(relay))
  const rendezvous = await node.dialProtocol(multiaddr(relay), '/roomd/rendezvous/1')
  rendezvous.addEventListener('message', () => {})
  for (const frame of [{ t: 'hello' }, { t: 'register', key }].map(message => encode(message)))
    rendezvous.send(Buffer.concat([Buffer.from([0, 0, 0, frame.length]), frame]))
  return { node, address }
}

const idleMB = (await metrics()).process_resident_memory_bytes / 1e6
let peakMB = idleMB
setInterval(async () => (peakMB = Math.max(peakMB, (await metrics()).process_resident_memory_bytes / 1e6)), 1000)

const long = await (await stockNode()).dialProtocol(multiaddr((await echoNode(relay)).address), ECHO)
const openedAt = now()

for (let room = 0; room < ROOMS; room++) {
  const key = randomBytes(32).toString('hex')
  const members = []
  for (let i = 0; i < MEMBERS; i++) members.push(await member(key))
  for (const [i, { node }] of members.entries()) {
    for (const { address } of members.slice(0, i))
      await roundTrip(await node.dialProtocol(multiaddr(address), ECHO), randomBytes(16 * 1024))
  }
}

const megabyte = randomBytes(1e6)
const transferMs = await timed(async () => {
  for (let sent = 0; sent < CIRCUIT_MB; sent++) await roundTrip(long, megabyte)
})
await sleep(openedAt + CIRCUIT_MS - now())
await roundTrip(long, megabyte)

const { roomd_relay_clients, roomd_relay_registrations, roomd_relay_circuits } = await metrics()
finish({
  clients: roomd_relay_clients,
  registrations: roomd_relay_registrations,
  circuits: roomd_relay_circuits,
  idleMB,
  peakMB,
  circuitSeconds: (now() - openedAt) / 1000,
  circuitMBEachWay: CIRCUIT_MB + 1,
  echoedMBPerSecond: CIRCUIT_MB / (transferMs / 1000),
})

// Unmodified libp2p nodes, as the yardstick for the relay and as its load.
import { noise } from '@chainsafe/libp2p-noise'
import { yamux } from '@chainsafe/libp2p-yamux'
import { circuitRelayTransport } from '@libp2p/circuit-relay-v2'
import { identify } from '@libp2p/identify'
import { webSockets } from '@libp2p/websockets'
import { createLibp2p } from 'libp2p'

export const ECHO = '/bench/echo'

export const stockNode = ({ listen = [], services } = {}) =>
  createLibp2p({
    addresses: { listen },
    transports: [webSockets(), circuitRelayTransport({ reservationCompletionTimeout: 60_000 })],
    connectionEncrypters: [noise()],
    streamMuxers: [yamux()],
    connectionManager: { dialTimeout: 60_000, addressDialTimeout: 60_000 },
    connectionMonitor: { enabled: false },
    services: { identify: identify(), ...services },
  })

/** A node that echoes, and its address through the relay. */
export async function echoNode(relay) {
  const node = await stockNode({ listen: [`${relay}/p2p-circuit`] })
  await node.handle(ECHO, stream => stream.addEventListener('message', ({ data }) => stream.send(data)))
  return { node, address: `${relay}/p2p-circuit/p2p/${node.peerId}` }
}

/** Resolves when as many bytes have come back. */
export function roundTrip(stream, bytes) {
  return new Promise((resolve, reject) => {
    let missing = bytes.length
    const closed = () => reject(new Error('the circuit closed'))
    stream.addEventListener('close', closed)
    stream.addEventListener('message', function heard({ data }) {
      missing -= data.byteLength
      if (missing > 0) return
      stream.removeEventListener('message', heard)
      stream.removeEventListener('close', closed)
      resolve()
    })
    stream.send(bytes)
  })
}

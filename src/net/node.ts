import './polyfills.ts'
import { yamux } from '@chainsafe/libp2p-yamux'
import { generateKeyPairFromSeed } from '@libp2p/crypto/keys'
import type { Libp2p } from '@libp2p/interface'
import { tcp } from '@libp2p/tcp'
import { webSockets } from '@libp2p/websockets'
import { createLibp2p } from 'libp2p'
import { SECOND } from '../base/clock.ts'
import { encryption } from './encryption.ts'

export interface NodeOptions {
  seed: Uint8Array
  listen: readonly string[]
  announce: readonly string[]
}

/** A libp2p node that is not yet started. It has no bootstrap list, no DHT and no discovery. */
export async function createNode({ seed, listen, announce }: NodeOptions): Promise<Libp2p> {
  return createLibp2p({
    start: false,
    privateKey: await generateKeyPairFromSeed('Ed25519', seed),
    addresses: { listen: [...listen], appendAnnounce: [...announce] },
    transports: [tcp(), webSockets()],
    connectionEncrypters: [encryption],
    streamMuxers: [yamux()],
    // The defaults turn away most of a team that dials from behind one office address.
    connectionManager: {
      inboundConnectionThreshold: 100,
      maxIncomingPendingConnections: 100,
      addressDialTimeout: 4 * SECOND,
    },
  })
}

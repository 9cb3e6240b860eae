// OrbitDB keyvalue-indexed with its default identity and access controller (only the creator may write).
// Loopback only. Helia gets a ready-made libp2p, so its bootstrap, DHT, mDNS, UPnP, autoNAT and delegated
// routing defaults are never built; `blockBrokers` and `routers` replace its trustless-gateway defaults.
import { noise } from '@chainsafe/libp2p-noise'
import { yamux } from '@chainsafe/libp2p-yamux'
import { bitswap } from '@helia/block-brokers'
import { gossipsub } from '@libp2p/gossipsub'
import { identify } from '@libp2p/identify'
import { tcp } from '@libp2p/tcp'
import { multiaddr } from '@multiformats/multiaddr'
import { createOrbitDB, KeyValueIndexed } from '@orbitdb/core'
import { LevelBlockstore } from 'blockstore-level'
import { createHelia } from 'helia'
import { createLibp2p } from 'libp2p'
import { HOST } from '../lib/common.mjs'

export async function open({ dir, invite, onChange }) {
  const libp2p = await createLibp2p({
    addresses: { listen: [`/ip4/${HOST}/tcp/0`] },
    transports: [tcp()],
    connectionEncrypters: [noise()],
    streamMuxers: [yamux()],
    connectionGater: { denyDialMultiaddr: address => !address.toString().startsWith(`/ip4/${HOST}/`) },
    services: { identify: identify(), pubsub: gossipsub({ allowPublishToZeroTopicPeers: true }) },
  })
  const blockstore = new LevelBlockstore(`${dir}/blocks`)
  let blocksStored = 0
  const putBlock = blockstore.put.bind(blockstore)
  blockstore.put = (...args) => {
    blocksStored++
    return putBlock(...args)
  }

  const ipfs = await createHelia({ libp2p, blockstore, blockBrokers: [bitswap()], routers: [] })
  const orbitdb = await createOrbitDB({ ipfs, id: invite ? 'b' : 'a', directory: `${dir}/orbitdb` })
  if (invite) await libp2p.dial(multiaddr(invite.multiaddr))
  const db = await orbitdb.open(invite?.address ?? 'bench', { Database: KeyValueIndexed() })
  db.events.on('update', onChange)
  db.events.on('error', error => console.error('orbitdb:', error))

  return {
    invite: { address: db.address, multiaddr: libp2p.getMultiaddrs()[0].toString() },
    put: (key, value) => db.put(key, value),
    get: key => db.get(key),
    async *entries() {
      for await (const { key, value } of db.iterator()) yield [key, value]
    },
    progress: () => ({ blocksStored }),
    async close() {
      await orbitdb.stop()
      await ipfs.stop()
      await blockstore.close()
    },
  }
}

// From a write until another daemon reads it, through the relay, against a round trip over an unmodified libp2p circuit.
import { fileURLToPath } from 'node:url'
import { multiaddr } from '@multiformats/multiaddr'
import { openDaemon } from '../../dist/index.js'
import { now, percentile, valueFor } from './peers/lib/common.mjs'
import { ECHO, roundTrip, stockNode } from './support/circuits.mjs'
import { finish, launch, newHome, startRelay, timed } from './support/daemons.mjs'

const WARM_UP = 500
const ROUNDS = 2000
const entity_path = 'bench/entries'
const role = (...args) => launch(fileURLToPath(new URL('support/relay-roles.mjs', import.meta.url)), ...args)

const echo = await role('echo', await role('relay')())()
const bare = await (await stockNode()).dialProtocol(multiaddr(echo), ECHO)

const { addresses } = await startRelay()
const writer = (await openDaemon({ home: newHome(), listen: [], relay: addresses })).agent('writer')
const { link } = await writer.call('room_create', { display_name: 'Bench', entity_paths: [entity_path] })
const nextRead = role('reader', newHome(), link, entity_path)
await nextRead()

// The two take turns, so that a change in the machine's load falls on both.
const [writes, trips] = [[], []]
for (let i = 0; i < WARM_UP + ROUNDS; i++) {
  const value = valueFor(i)
  const startedAt = now()
  await writer.call('memory_write', { entity_path, key: `k${i}`, value })
  writes.push((await nextRead()) - startedAt)
  trips.push(await timed(() => roundTrip(bare, Buffer.from(value))))
}

const [writeMs, bareRoundTripMs] = [writes, trips].map(samples => percentile(samples.slice(WARM_UP), 50))
finish({ writeMs, bareRoundTripMs, ratio: writeMs / bareRoundTripMs })

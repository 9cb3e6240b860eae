// A daemon that holds 100 rooms of 100 entries, each shared with a connected peer, and has nothing to do.
import { setTimeout as sleep } from 'node:timers/promises'
import { valueFor } from './peers/lib/common.mjs'
import { finish, startDaemon } from './support/daemons.mjs'

const WATCH_MS = 30_000

const [first, peer] = [await startDaemon(), await startDaemon()]
for (let room = 0; room < 100; room++) {
  const entity_path = `bench/${room}`
  const { link } = await first.send('call', 'room_create', {
    display_name: `Room ${room}`,
    entity_paths: [entity_path],
  })
  await Promise.all(
    Array.from({ length: 100 }, (_, i) =>
      first.send('call', 'memory_write', { entity_path, key: `k${i}`, value: valueFor(i) }),
    ),
  )
  await peer.send('call', 'room_join', { room: link })
}
await first.stop()
const daemon = await startDaemon(first.home)
await sleep(10_000)
const { rooms } = await daemon.send('call', 'daemon_status', {})
const before = await daemon.send('usage')
await sleep(WATCH_MS)
const { rssMB, cpuMs } = await daemon.send('usage')

finish({
  connectedRooms: rooms.filter(({ peers }) => peers[0].path).length,
  rssMB,
  percentOfCore: (100 * (cpuMs - before.cpuMs)) / WATCH_MS,
})

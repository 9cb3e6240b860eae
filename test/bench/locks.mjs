// An uncontended remote acquire against one write's trip to a peer, and a room with many past locks against a new one.
// The argument is the number of past locks.
import { setTimeout as sleep } from 'node:timers/promises'
import { percentile } from './peers/lib/common.mjs'
import { converge, finish, startDaemon } from './support/daemons.mjs'

const PAST_LOCKS = Number(process.argv[2] ?? 100_000)
const WARM_UP = 300
const SAMPLES = 500

async function pair(pastLocks) {
  const [steward, peer] = [await startDaemon(), await startDaemon()]
  const { room_id, link } = await steward.send('create')
  await steward.send('cycleLocks', room_id, pastLocks)
  await peer.send('call', 'room_join', { room: link })
  await converge(room_id, [steward, peer])
  return { steward, peer, room_id, samples: { tripMs: [], acquireMs: [], writeMs: [], infoMs: [] } }
}

async function sample({ steward, peer, room_id }, i) {
  const timed = async (name, args) => {
    // What the last call left to flush is not charged to this one.
    await sleep(3)
    return peer.send('timedCall', name, args)
  }
  const seen = steward.send('seenAt', i)
  await sleep(3)
  const writtenAt = await peer.send('writtenAt', i)
  const tripMs = (await seen) - writtenAt
  const { status, lock_id, ms } = await timed('lock_acquire', { room_id, resource: `memory:bench/entries#new-${i}` })
  if (status !== 'held') throw new Error(`an acquire was ${status}`)
  await peer.send('call', 'lock_release', { room_id, lock_id })
  const written = await timed('memory_write', { entity_path: 'bench/entries', key: `plain-${i}`, value: i })
  return { tripMs, acquireMs: ms, writeMs: written.ms, infoMs: (await timed('room_info', { room_id })).ms }
}

const pairs = [await pair(0), await pair(PAST_LOCKS)]
for (let i = 0; i < WARM_UP + SAMPLES; i++) {
  for (const one of pairs) {
    const figures = await sample(one, i)
    if (i >= WARM_UP) for (const [name, ms] of Object.entries(figures)) one.samples[name].push(ms)
  }
}
const [fresh, aged] = pairs.map(({ samples }) =>
  Object.fromEntries(Object.entries(samples).map(([name, all]) => [name, percentile(all, 50)])),
)
finish({
  pastLocks: PAST_LOCKS,
  fresh,
  aged,
  acquireToTripRatio: fresh.acquireMs / fresh.tripMs,
  agedAcquireRatio: aged.acquireMs / fresh.acquireMs,
  agedWriteRatio: aged.writeMs / fresh.writeMs,
  agedInfoRatio: aged.infoMs / fresh.infoMs,
})

// 32 daemons all write to one room, an entry at a time. How many bytes does each receive for the entries it gains?
import { percentile } from './peers/lib/common.mjs'
import { converge, finish, startDaemon, timed } from './support/daemons.mjs'

const DAEMONS = 32
const EACH = 200

const daemons = []
while (daemons.length < DAEMONS) daemons.push(await startDaemon())
const [owner, ...others] = daemons
const { room_id, link } = await owner.send('create')
for (const daemon of others) await daemon.send('call', 'room_join', { room: link })
await converge(room_id, daemons)

const received = () => Promise.all(daemons.map(async daemon => (await daemon.send('traffic')).received))
const before = await received()
const convergeMs = await timed(async () => {
  await Promise.all(
    daemons.map((daemon, index) => daemon.send('write', index * EACH, (index + 1) * EACH, { batch: 1, gap: 20 })),
  )
  await converge(room_id, daemons)
})
const during = (await received()).map((bytes, index) => bytes - before[index])

// The entries' own size: what one peer sends a latecomer, which is each entry once and almost nothing else.
await Promise.all(others.map(daemon => daemon.stop()))
const late = await startDaemon()
await late.send('call', 'room_join', { room: link })
const { entries } = (await late.send('call', 'room_info', { room_id })).sync
const entryBytes = (await late.send('traffic')).received / entries
const ratios = during.map(bytes => bytes / (entryBytes * EACH * (DAEMONS - 1)))
finish({ convergeMs, entryBytes, medianRatio: percentile(ratios, 50), worstRatio: Math.max(...ratios) })

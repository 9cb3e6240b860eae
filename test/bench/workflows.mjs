// room_info with few and with many ended requests, as a ratio within one run. The argument is how many.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { openDaemon } from '../../dist/index.js'

const ENDED = Number(process.argv[2] ?? 10_000)
const BATCH = 500
const home = fs.mkdtempSync(path.join(os.tmpdir(), 'roomd-bench-'))
const daemon = await openDaemon({ home, listen: ['/ip4/127.0.0.1/tcp/0'] })
const [asker, worker] = ['asker', 'worker'].map(name => daemon.agent(name))

async function roomWith(count) {
  const { room_id } = await asker.call('room_create', { display_name: `Room of ${count}` })
  await worker.call('room_join', { room: room_id })
  for (let done = 0; done < count; done += BATCH) {
    const ids = Array.from({ length: Math.min(BATCH, count - done) }, (_, n) => ({
      room_id,
      request_id: `r${done + n}`,
    }))
    await Promise.all(ids.map(id => asker.call('send_collab_request', { ...id, target: 'worker', summary: 'A job' })))
    await Promise.all(ids.map(id => worker.call('send_collab_response', { ...id, decision: 'declined' })))
    await asker.call('inbox', { ack: (await asker.call('inbox', { limit: 1000 })).cursor })
  }
  return room_id
}

const rooms = [await roomWith(10), await roomWith(ENDED)]
const times = rooms.map(() => [])
for (let run = 0; run < 201; run++) {
  for (const [index, room_id] of rooms.entries()) {
    const began = performance.now()
    await worker.call('room_info', { room_id })
    times[index].push(performance.now() - began)
  }
}
const [few, many] = times.map(all => all.sort((a, b) => a - b)[100])
console.log(JSON.stringify({ ended_requests: ENDED, room_info_ms: many, room_info_many_over_few: many / few }))
await daemon.close()
fs.rmSync(home, { recursive: true })

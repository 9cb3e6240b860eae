import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { machine } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'
import { ask, converged, entity_path, pair } from './pair.ts'

const MINUTES = Number(process.env.SOAK_MINUTES ?? 20)

const usage = ({ child: { pid } }) => ({
  rssMB: Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024,
  handles: fs.readdirSync(`/proc/${pid}/fd`).length,
})

const median = numbers => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]

test(`memory and handles stay flat through ${MINUTES} minutes of members coming and going`, async () => {
  const random = seeded(1)
  const { a: owner, b: steady, room_id } = await pair()
  const [guests, samples] = [[], []]
  const counts = { calls: 0, restarts: 0, joins: 0 }
  const end = Date.now() + MINUTES * 60_000
  for (let round = 0; Date.now() < end; round++) {
    if (round % 8 === 0) {
      const { link } = await ask(owner, 'room_manage', { room_id, action: 'create_link' })
      guests.push(await machine().start())
      await ask(guests.at(-1), 'room_join', { room: link })
      counts.joins++
    }
    if (guests.length > 2) {
      const leaver = guests.shift()
      const { member_id } = await ask(leaver, 'daemon_status', {})
      await ask(owner, 'room_manage', { room_id, action: 'remove_member', member_id, confirm: true })
      await leaver.stop()
    }
    const guest = random.pick(guests)
    await guest.stop(random.pick(['SIGKILL', 'SIGTERM']))
    await guest.start()
    counts.restarts++
    // A steady pace, as agents have: this measures leaks, and not how fast the room can be filled.
    for (let step = 0; step < 20; step++, counts.calls += 3) {
      const host = random.pick([owner, steady, ...guests])
      const key = `k${random.below(100)}`
      await ask(host, 'memory_write', { entity_path, key, value: random.bytes(100).toString('hex') })
      await ask(host, 'memory_read', { entity_path, key })
      await ask(
        host,
        ...random.pick([
          ['send_text', { room_id, text: key }],
          ['memory_search', { query: key }],
          ['room_briefing', { room_id }],
          ['inbox', {}],
        ]),
      )
      await sleep(200)
    }
    samples.push([owner, steady].map(usage))
  }
  await converged(room_id, [owner, steady, ...guests])
  const quarter = (number, host, field) =>
    median(
      samples
        .slice((samples.length * (number - 1)) / 4, (samples.length * number) / 4)
        .map(sample => sample[host][field]),
    )
  const figures = [0, 1].map(host =>
    Object.fromEntries(
      ['rssMB', 'handles'].map(field => [field, [1, 2, 3, 4].map(number => Math.round(quarter(number, host, field)))]),
    ),
  )
  console.log(JSON.stringify({ ...counts, byQuarter: figures }))
  for (const { rssMB, handles } of figures) {
    expect(rssMB[3] / rssMB[1]).toBeLessThan(1.2)
    expect(handles[3] - handles[1]).toBeLessThan(8)
  }
})

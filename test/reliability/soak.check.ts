import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { machine } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'
import { ask, converged, entity_path, pair } from './pair.ts'

const MINUTES = Number(process.env.SOAK_MINUTES ?? 20)

const probed = () =>
  machine({
    env: { NODE_OPTIONS: `--expose-gc --require ${JSON.stringify(path.resolve('test/reliability/heap-probe.cjs'))}` },
  })

/** The resident size also holds whatever room V8 has chosen to keep, so what is live is measured too. */
async function usage({ child }) {
  const printed = once(child.stdout, 'data')
  child.kill('SIGUSR2')
  return {
    liveMB: Number(await printed) / 2 ** 20,
    rssMB: Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024,
    handles: fs.readdirSync(`/proc/${child.pid}/fd`).length,
  }
}

const median = numbers => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]

test(`memory and handles stay flat through ${MINUTES} minutes of members coming and going`, async () => {
  const random = seeded(1)
  const { a: owner, b: steady, room_id } = await pair(probed(), probed())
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
    // The caches fill as a room grows, so only the second half, in which nobody writes, can be flat.
    const writing = end - Date.now() > MINUTES * 30_000
    // A steady pace, as agents have: this measures leaks, and not how fast the room can be filled.
    for (let step = 0; step < 20; step++, counts.calls += writing ? 3 : 2) {
      const host = random.pick([owner, steady, ...guests])
      const key = `k${random.below(100)}`
      if (writing) await ask(host, 'memory_write', { entity_path, key, value: random.bytes(100).toString('hex') })
      await ask(host, 'memory_read', { entity_path, key })
      await ask(
        host,
        ...random.pick([
          writing ? ['send_text', { room_id, text: key }] : ['room_updates', { room_id }],
          ['memory_search', { query: key }],
          [writing ? 'room_briefing' : 'room_info', { room_id }],
          ['inbox', {}],
        ]),
      )
      await sleep(200)
    }
    samples.push(await Promise.all([owner, steady].map(usage)))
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
      ['liveMB', 'rssMB', 'handles'].map(field => [
        field,
        [1, 2, 3, 4].map(number => Math.round(quarter(number, host, field))),
      ]),
    ),
  )
  console.log(JSON.stringify({ ...counts, byQuarter: figures }))
  for (const { liveMB, rssMB, handles } of figures) {
    expect(liveMB[1] / liveMB[0]).toBeLessThan(1.2)
    expect(liveMB[3] / liveMB[2]).toBeLessThan(1.1)
    expect(rssMB[3] / rssMB[2]).toBeLessThan(1.2)
    expect(handles[3] - handles[0]).toBeLessThan(8)
  }
})

import { expect } from 'vitest'
import { currentTerm } from '../../src/authority/charter.ts'
import { FEATURES } from '../../src/features/index.ts'
import { markRows } from '../../src/features/locks/rows.ts'
import { memory } from '../../src/features/memory/index.ts'
import { memoryKind } from '../../src/features/memory/versions.ts'
import { stewardByMailbox } from '../support/faulty-mailbox.ts'
import { attempt, LockWorkload } from '../support/lock-workload.ts'
import { digests, World } from '../support/world.ts'

const ROUNDS = 3
const DAY = 86_400_000
const ALARMS = ['locks_suspended', 'lock_ref_repaired', 'branched']

/** Memory that files each version as if it cited no lock entry, so that versions rank by depth and hash alone. */
const unfencedKind = {
  ...memoryKind,
  file(state, filed) {
    const cites = filed.entry.cites.filter(ref => !markRows.get(state, ref))
    memoryKind.file(state, { ...filed, entry: { ...filed.entry, cites } })
  },
}
export const UNFENCED = FEATURES.map(feature =>
  feature === memory
    ? { ...memory, kinds: memory.kinds.map(kind => (kind === memoryKind ? unfencedKind : kind)) }
    : feature,
)

function faultsOf(world, room_id, members, workload, { mayForce, mailbox }) {
  const { below, pick, shuffle } = world.random
  const [owner] = members
  const redial = () => {
    for (const device of members) if (device.running) device.host.network.hurry(device.room(room_id))
  }
  const crash = async device => {
    device.crash()
    await world.advance(below(3000))
    await device.start()
  }
  const sever = async (...sides) => {
    world.partition(...sides)
    await world.advance(500 + below(6000))
    world.heal()
    redial()
  }
  const setSteward = async confirm => {
    const args = { room_id, action: 'set_steward', device_id: pick(members).identity.device.id, confirm }
    const { status, error } = await attempt(owner, owner.name, 'room_manage', args)
    workload.count(`set_steward ${status ?? error.code}`)
  }
  const steward = () =>
    members.find(({ identity }) => identity.device.id === currentTerm(owner.room(room_id).charter).steward) ?? owner
  const lastHolder = () => members.find(({ name }) => workload.spans.at(-1)?.holder.startsWith(`${name}/`)) ?? owner
  return {
    redial,
    faults: [
      () => sever([pick(members)]),
      () => sever([lastHolder()]),
      () => sever([lastHolder()]),
      () =>
        sever(
          ...shuffle(members)
            .slice(0, 2)
            .map(device => [device]),
        ),
      () => crash(lastHolder()),
      () => crash(steward()),
      ...(mailbox?.faults ?? [() => setSteward(false), () => setSteward(false)]),
      () => {
        pick(members).skew += below(DAY)
      },
      ...(mayForce ? [() => Promise.all([sever([steward()]), setSteward(true)])] : []),
    ],
  }
}

/** One seeded history on three machines. It throws if a promise was broken, and gives the count of what happened. */
export async function runSchedule(seed, { features = FEATURES, steward = 'device', compares = () => true } = {}) {
  const world = new World(`locks ${seed}`)
  const { below, pick } = world.random
  const { room_id, members } = await world.team(['a', 'b', 'c'], { features })
  const slowest = pick([2, 30, 150])
  world.latency = () => 1 + below(slowest)
  // Clocks differ by up to two days.
  for (const device of members) device.skew += below(2 * DAY)
  const twin = pick(members)
  await twin.agent('twin').call('room_join', { room: room_id })
  const mailbox =
    steward === 'mailbox' ? await stewardByMailbox({ world, room_id, members }, { apart: below(3) > 0 }) : undefined
  if (mailbox) mailbox.remote.compares = compares
  // A slow remote would use up most of a shorter lease, and little would ever be committed.
  const ttl = mailbox ? 6 : 2
  const workload = new LockWorkload(world, room_id, { keys: pick([['only'], ['left', 'right']]), ttl })
  const { faults, redial } = faultsOf(world, room_id, members, workload, {
    mayForce: !mailbox && seed % 8 === 7,
    mailbox,
  })
  const work = async (device, agent) => {
    for (let round = 0; round < ROUNDS; round++) {
      await world.advance(below(1500))
      await workload.round(device, agent)
    }
  }
  let working = true
  const trouble = async () => {
    for (await world.advance(below(1500)); working; await world.advance(below(1500))) await pick(faults)()
  }
  const troubled = trouble()
  await Promise.all([...members.map(device => work(device, device.name)), work(twin, 'twin')]).finally(() => {
    working = false
    return troubled
  })
  redial()
  await world.advance(8000)
  await mailbox?.settle()
  await workload.check(members)
  expect(digests(room_id, members).size, 'replicas that differ').toBe(1)
  for (const device of members) {
    const { locks } = await device.call('room_info', { room_id })
    expect(locks, 'locks that outlived their leases').toEqual([])
    const { items } = await device.call('inbox', {})
    expect(
      items.filter(({ about }) => ALARMS.includes(about)),
      'false alarms',
    ).toEqual([])
  }
  expect(world.errors).toEqual([])
  return { ...workload.counts, committed: workload.committed.length }
}

const MOST_FURTHER = 20

/**
 * Runs the seeds, and names the one that fails. A seed's schedule changes with the code, so further ones follow until
 * between them they have met every kind of trouble.
 */
export async function runSchedules(seeds, steward = 'device') {
  const troubles = [
    'lock_acquire pending',
    'lock_acquire lock_busy',
    'lock_acquire no_answer',
    'lock_release lapsed',
    ...(steward === 'device' ? ['lock_release pending', 'memory_write path_locked', 'set_steward handed_over'] : []),
  ]
  const total = {}
  const further = Array.from({ length: MOST_FURTHER }, (_, index) => seeds.at(-1) + 1 + index)
  for (const seed of [...seeds, ...further]) {
    if (further.includes(seed) && troubles.every(trouble => trouble in total)) break
    const counts = await runSchedule(seed, { steward }).catch(error => {
      throw Object.assign(error, { message: `seed ${seed}: ${error.message}` })
    })
    for (const [what, count] of Object.entries(counts)) total[what] = (total[what] ?? 0) + count
  }
  expect(total.committed).toBeGreaterThan(2 * seeds.length)
  expect(Object.keys(total)).toEqual(expect.arrayContaining(troubles))
  return total
}

export const seedsFrom = (first, count) => Array.from({ length: count }, (_, index) => first + index)

/** The first seeds of every other batch of 25, among as many as LOCK_HISTORIES says. */
export const batchesOf = half =>
  seedsFrom(0, Math.ceil(process.env.LOCK_HISTORIES / 50)).map(pair => 50 * pair + 25 * half)

/** One batch in each ten has the mailbox as its steward. */
export const stewardOf = first => (first % 250 === 25 ? 'mailbox' : 'device')

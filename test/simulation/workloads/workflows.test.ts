import { expect, test } from 'vitest'
import { remove } from '../../support/workflows.ts'
import { digests, World } from '../../support/world.ts'
import { WORKFLOW_KINDS, workflowWorkload } from './workflows.ts'

const SEEDS = Number(process.env.SEEDS ?? 3)
const STEPS = 120

async function play(kind, seed) {
  const world = new World(seed)
  const { random } = world
  const names = ['owner', 'a', 'b', 'c']
  const { room_id, members } = await world.team(names)
  const workload = workflowWorkload(kind, { random, room_id, names })
  const removedAt = 60 + random.below(STEPS - 60)
  for (let step = 0; step < STEPS; step++) {
    const device = random.pick(members)
    const fault = random.below(30)
    if (step === removedAt) await remove(members[0], room_id, members[3])
    if (fault === 0) world.partition([device])
    if (fault === 1 || fault === 2) world.heal()
    if (fault === 3) {
      device.crash()
      await device.start()
    }
    await workload.act(device)
    await world.advance(random.pick([0, 10, 10, 2000]))
  }
  world.heal()
  await world.advance(5 * 60_000)
  const staying = members.slice(0, 3)
  const broken = [...(await workload.check(staying, { settled: true })), ...world.errors]
  expect({ seed, broken, digests: digests(room_id, staying).size }).toEqual({ seed, broken: [], digests: 1 })
  return Object.keys(workload.counts)
}

const REACHED = { requests: 'completed', negotiations: 'consensus', consultations: 'complete' }

test.each(WORKFLOW_KINDS)(
  'FINAL: through partitions, crashes and a removal, %s agree on their outcomes',
  async kind => {
    const seen = []
    for (let seed = 1; seed <= SEEDS; seed++) seen.push(...(await play(kind, seed)))
    expect(seen).toEqual(expect.arrayContaining([REACHED[kind], 'cancelled', 'invalid_state']))
  },
)

import '../../src/base/polyfills.ts'
import { FAULTS } from './faults.ts'
import { PROMISES } from './promises.ts'
import { Run } from './run.ts'
import { WORK } from './work.ts'

const STEPS = 60
const READS = ['room_info', 'room_briefing', 'room_updates', 'room_discussions', 'document_list', 'note_read']

const CHOICES = [...Object.values(WORK).map(choice => [...choice, true]), ...Object.values(FAULTS)]
const TOTAL = CHOICES.reduce((sum, [weight]) => sum + weight, 0)

function choose({ below }) {
  let left = below(TOTAL * 10) / 10
  return CHOICES.find(([weight]) => {
    left -= weight
    return left < 0
  })
}

/** Plays one seed's schedule, and gives every broken promise and a count of what happened. */
export async function simulate(seed) {
  const run = await Run.begin(seed)
  const { world, random } = run
  for (let step = 0; step < STEPS; step++) {
    const [, act, isWork] = choose(random)
    const done = act(run, random.pick(run.members))
    if (isWork) run.detach(done)
    else await world.run(done)
    await world.advance(random.pick([0, 0, 10, 300, 300, 3000]))
  }
  await run.calmDown()
  const broken = run.faults
  for (const name of ['CONVERGENT', 'DURABLE', 'AUTHORISED', 'FINAL', 'PRIVATE']) {
    for await (const breach of PROMISES[name](run)) broken.push(`${name}: ${breach}`)
  }
  for (const name of READS) {
    const { code } = await run.inRoom(run.witness, name)
    if (code) broken.push(`AVAILABLE: ${name} gave ${code}`)
  }
  await run.call(run.witness, 'inbox', {})
  broken.push(...world.errors.map(error => `logged: ${JSON.stringify(error)}`))
  return { broken, counts: run.counts, digest: run.witness.room(run.room_id).state.digest() }
}

import { endsOf, taskOf } from '../../../src/features/tasks/index.ts'
import { idOf } from '../record.ts'
import { isAnswer } from '../run.ts'
import { limitOn, lockHeldBy } from './locks.ts'

const act = (run, device, action, args) => run.inRoom(device, 'task_write', { action, ...args })

async function create(run, device) {
  const { random, record } = run
  const task_id = run.textBy(device, 'task')
  const depends_on = record.tasks.slice(-1).flatMap(earlier => (random.below(2) ? earlier.task_id : []))
  const files = random.pick([[], ['src/**'], ['src/tax.ts']])
  if (isAnswer(await act(run, device, 'create', { task_id, title: task_id, depends_on, files })))
    record.tasks.push({ device, task_id })
}

async function work(run, device) {
  const { world, random, record } = run
  const { claim, task } = await act(run, device, 'claim', { wait_seconds: random.pick([0, 5]) })
  if (claim !== 'held') return
  const { task_id, depends_on, files } = task
  // The rogue may end a task, as any collaborator may.
  const isEnded = need =>
    record.claims.some(other => other.task_id === need && other.reported) ||
    record.repeated.some(({ kind, subject }) => kind === 'task.end' && subject === need)
  if (!depends_on.every(isEnded)) run.faults.push(`FINAL: ${task_id} was claimed before its dependencies were done`)
  const held = { device, task_id, files, from: world.now, lock: lockHeldBy(run, device) }
  record.claims.push(held)
  await world.advance(random.pick([0, 500, 8000]))
  Object.assign(held, { to: world.now, reported: random.below(4) > 0 })
  const note = run.textBy(device, 'result')
  const result = await act(run, device, held.reported ? 'complete' : 'release', { task_id, note })
  if (held.reported && isAnswer(result) && !result.repeated) record.results.push({ device, task_id, note })
}

async function createOrWork(run, device) {
  if (run.record.tasks.length < 2 || run.random.below(3) === 0) return create(run, device)
  if (device.working) return
  device.working = true
  await work(run, device)
  device.working = false
}

export const TASKS = { task: [12, (run, device) => run.detach(createOrWork(run, device))] }

/** A sentence for each task or result that returned and is gone. */
export function* checkTasks(run) {
  const { tasks, results } = run.record
  const { state } = run.witness.room(run.room_id)
  const lost = [
    ...tasks.filter(({ task_id }) => !taskOf(state, task_id)),
    ...results.filter(({ task_id, note }) => !endsOf(state, task_id).some(end => end.note === note)),
  ]
  for (const { device, task_id, note = task_id } of lost) {
    if (run.record.mayLose(device, note)) run.excuse('file or task of a cut member')
    else yield `${note} by ${device.name} is gone from the board`
  }
}

/** A sentence for each task, or file, that two agents were told that they held at once. */
export async function* checkClaims(run) {
  const { claims } = run.record
  const isSource = ({ files }) => files.some(file => file === 'src/**' || file === 'src/tax.ts')
  for (const [index, later] of claims.entries()) {
    for (const earlier of claims.slice(0, index)) {
      const collide = earlier.task_id === later.task_id || (isSource(earlier) && isSource(later))
      if (!collide || earlier.to <= later.from || idOf(earlier.device) === idOf(later.device)) continue
      // A claim lasts a day.
      const hasJumped = later.lock.parties.some(device => device.hasJumped) && 'lock: clock jumped past a claim'
      const limitOnClaim = ({ lock }) => limitOn(run, lock, { until: later.from })
      const limit = (await limitOnClaim(earlier)) ?? (await limitOnClaim(later)) ?? hasJumped
      if (limit) run.excuse(limit)
      else yield `${earlier.device.name} held ${earlier.task_id} while ${later.device.name} held ${later.task_id}`
    }
  }
}

import { isDeepStrictEqual } from 'node:util'
import { DAY, SECOND } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { clientsOf } from '../../host/clients.ts'
import { nameOf, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import {
  assertRoomForOneMore,
  folderOfLock,
  giveBack,
  holdupOf,
  isLeftTo,
  LockAttempt,
  type LockResult,
  newsOf,
  ownLock,
  positionOf,
} from '../locks/index.ts'
import { mayClaim } from './assigning.ts'
import { coverOf, nextTask } from './choosing.ts'
import { TASKS } from './editing.ts'
import { about, editKind, noteKind } from './kinds.ts'
import { type Task, taskOf } from './rows.ts'
import { endedError, labelOf, obstaclesTo } from './shown.ts'
import { findTask, hasEnded, locksOnTasks, statusOf, statusUnclaimed } from './status.ts'
import { upkeepOf } from './upkeep.ts'

/** How often a call may lose a race, or find that its task had changed, before it answers. */
const MOST_TRIES = 32
/** An agent becomes gone by the passing of time alone, which no signal tells. */
const LOOK_EVERY_SECONDS = 2

export type Claimed = LockResult & { id: string; repeated: boolean }

export function blockedError(room: Room, task: Task, next: string): RoomdError {
  const obstacles = obstaclesTo(room, task)
  const why = String(obstacles.blocked_by)
  const message = words`Task ${labelOf(task)} is blocked: ${obstacles.cycle ? either(why, 'it depends on itself, by way of other tasks') : why}. ${next}`
  return new RoomdError('invalid_state', message, { status: 'blocked', ...obstacles })
}

const assignedError = (room: Room, task: Task): RoomdError =>
  new RoomdError(
    'invalid_state',
    `Task ${labelOf(task)} is assigned to ${nameOf(room, task.assignee)}. To take it anyway, change its assignee first.`,
    { assignee: showAuthor(room, task.assignee) },
  )

/** Nothing renews the claim of an agent that is not connected, so that one is long. */
const leaseFor = ({ host, agent, confinedTo }: Call): number =>
  Math.max(host.settings.claim_seconds * SECOND, confinedTo || clientsOf(host).has(agent) ? 0 : DAY)

/** Undefined if, once caught up, the task turned out not to be what was asked for. Throws `lock_busy`. */
async function tryFor(call: Call, room: Room, task: Task, seconds: number): Promise<Claimed | undefined> {
  const { id } = task
  const cover = coverOf(task)
  assertRoomForOneMore(call, room, cover.resource)
  const own = ownLock(call, room, cover.resource)
  const held = locksOnTasks(room.state).get(id)
  const left = held && isLeftTo(call, room, held) ? held : undefined
  const done = upkeepOf(call.host).claiming(room, id)
  try {
    const position = await positionOf(left && folderOfLock(room, left))
    const request = { ...cover, files: own ? own.files : cover.files, ttl: leaseFor(call), wait: seconds * SECOND }
    const result = await new LockAttempt(call, room, request).run()
    if (!('lock' in result)) return { ...result, id, repeated: false }
    if (result.lock.ref.id === own?.ref.id) return { ...result, id, repeated: true }
    // The grant brought all that earlier holders wrote, and whatever else the steward had.
    const [now, status] = [taskOf(room.state, id), statusUnclaimed(room.state, id)]
    const goesOn = status === 'ready' || (status === 'blocked' && left)
    if (!now || !goesOn || !mayClaim(call, room, now) || !isDeepStrictEqual(now.files, result.lock.files ?? [])) {
      await call.write(room, giveBack(result.lock))
      return undefined
    }
    if (now.assignee) await call.write(room, editKind.draft({ assignee: '' }, about(now)), TASKS)
    if (left) {
      const note = {
        event: 'taken_over' as const,
        text: `From ${nameOf(room, left.holder)}, which is gone.`,
        ...position,
      }
      await call.write(room, noteKind.draft(note, about(now)), TASKS)
    }
    return { ...result, id, repeated: false }
  } finally {
    done()
  }
}

/** Gives how many of the seconds are left, keeping some of the call's time for the steward's answer. */
function countdown({ host: { env, settings }, caller }: Call, seconds: number): () => number {
  const end = env.clock.uptime() + Math.min(seconds, settings.max_wait_seconds * 0.9) * SECOND
  return () => (caller.signal?.aborted ? 0 : Math.max(0, end - env.clock.uptime()) / SECOND)
}

export async function claimNamed(call: Call, room: Room, id: string, seconds: number): Promise<Claimed> {
  const left = countdown(call, seconds)
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    await call.wait(() => statusOf(room.state, id) !== 'blocked', [room.changed], left())
    const [task, status] = [findTask(room.state, id), statusOf(room.state, id)]
    if (hasEnded(status)) throw endedError(task, status)
    if (!mayClaim(call, room, task) && !ownLock(call, room, coverOf(task).resource)) throw assignedError(room, task)
    try {
      if (status === 'blocked') throw blockedError(room, task, 'Your inbox will say when it is ready.')
      const claimed = await tryFor(call, room, task, left())
      if (claimed) return claimed
    } catch (error) {
      upkeepOf(call.host).noteWaiter(room, call.author.id, id)
      throw error
    }
  }
  throw new RoomdError(
    'invalid_state',
    words`The task kept changing while it was being claimed. ${either('Call again.', 'Try again.')}`,
  )
}

/** Undefined if there is nothing to take. */
export async function claimNext(call: Call, room: Room, seconds: number): Promise<Claimed | undefined> {
  const { host } = call
  const left = countdown(call, seconds)
  // While the call waits, it is the call that is answered.
  upkeepOf(host).forgetWaiter(room, call.author.id)
  const refused = new Set<string>()
  const next = (): Task | undefined => nextTask(call, room, ({ id }) => !refused.has(id))
  for (let tries = 0; (tries < MOST_TRIES || left() > 0) && !host.stopping.aborted; tries++) {
    const task = await call.wait(next, [room.changed], Math.min(left(), LOOK_EVERY_SECONDS))
    if (!task && left() === 0) break
    if (!task) {
      refused.clear()
      continue
    }
    const claimed = await tryFor(call, room, task, 0).catch(error => {
      if (!(error instanceof RoomdError) || error.code !== 'lock_busy') throw error
      refused.add(task.id)
    })
    if (!claimed) continue
    if ('lock' in claimed || claimed.holdup.why === 'silent') return claimed
    if (left() === 0 || !(await call.wait(() => !holdupOf(host, room), newsOf(host, room), left()))) return claimed
  }
  upkeepOf(host).noteWaiter(room, call.author.id)
  return undefined
}

import { isDeepStrictEqual } from 'node:util'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { checkAttachments } from '../attachments/index.ts'
import {
  isLeftTo,
  isUnwanted,
  type Lock,
  lastLockOf,
  lockIdOf,
  positionOf,
  releaseFor,
  verdictOn,
  withdrawKind,
} from '../locks/index.ts'
import { mayOverrule } from './assigning.ts'
import { blockedError, claimNamed } from './claiming.ts'
import { type Done, heldByOther, noteDrafts, REPEATED_WITHIN, TASKS } from './editing.ts'
import { about, endKind, noteKind, reopenKind } from './kinds.ts'
import { type End, endsOf, type Task } from './rows.ts'
import { endedError, labelOf } from './shown.ts'
import { findTask, hasEnded, locksOnTasks, pendingClaims, resourceOf, statusOf } from './status.ts'

export type Report = Pick<End, 'note' | 'details' | 'attachments'>

type Planned = Done & { drafts: Draft[]; lock?: Lock }

/** The caller's part in a task. `lock` is its latest, which may have ended, and `giveUp` ends what is left of its claims. */
function stakeIn({ author }: Call, room: Room, { id }: Task): { lock?: Lock; giveUp: Draft[]; rival?: Lock } {
  const last = lastLockOf(room.state, author.id, resourceOf(id))
  const lock = last && !isUnwanted(room, last) ? last : undefined
  const cites = pendingClaims(room.state, id).flatMap(claim => (claim.author === author.id ? claim.ref : []))
  const giveUp = [
    ...(cites.length > 0 ? [withdrawKind.draft({}, { cites })] : []),
    ...(lock && !lock.release ? [releaseFor(room, lock)] : []),
  ]
  const held = statusOf(room.state, id) === 'claimed' ? locksOnTasks(room.state).get(id) : undefined
  return { lock, giveUp, rival: held?.holder === author.id ? undefined : held }
}

/** A gone agent's task is the caller's to end, as it is the caller's to take. */
async function takeIfLeft(call: Call, room: Room, id: string): Promise<void> {
  const { rival } = stakeIn(call, room, findTask(room.state, id))
  if (rival && isLeftTo(call, room, rival)) await claimNamed(call, room, id, 0)
}

const wordsOf = ({ note, details = '{}', attachments = [] }: Report): unknown => [
  note,
  JSON.parse(details),
  attachments,
]

const KEPT = {
  late: 'The task had ended before this. Your result is kept with it, and does not change its status.',
  rival:
    'Your claim did not hold, and another agent has the task now. Your result is kept and shown to it, and counts only if it gives none.',
  lapsed: 'Your claim had lapsed, so another agent may have done the task too. Your result is kept, and marked so.',
  pending: 'The steward is out of reach. Your result is kept, and is sent when it can be.',
} as const

const REOPENED = 'You had reported this, and the task was reopened since. To report again, claim it or give a new note.'

export async function finish(
  call: Call,
  room: Room,
  id: string,
  status: 'done' | 'failed',
  report: Report,
): Promise<Done> {
  await takeIfLeft(call, room, id)
  const position = await positionOf(call.caller.cwd)
  const plan = (): Planned => {
    const { state } = room
    const [task, now] = [findTask(state, id), statusOf(state, id)]
    const { lock: last, giveUp, rival } = stakeIn(call, room, task)
    const own = endsOf(state, id).filter(end => end.author === call.author.id && end.status !== 'cancelled')
    const unspent = last && !own.some(end => end.lock === lockIdOf(last.ref)) ? last : undefined
    // A claim that the caller gave up is no longer its own. One that was ended for it, or by a cancellation, is.
    const lock = unspent && (!unspent.release || unspent.release.gone || now === 'cancelled') ? unspent : undefined
    const hadClaim = lock !== undefined || giveUp.length > 0
    const earlier = hadClaim ? undefined : own.at(-1)
    if (earlier?.status === status && isDeepStrictEqual(wordsOf(earlier), wordsOf(report))) {
      if (earlier.round === task.turn?.round)
        return { id, repeated: true, drafts: [], lock: last && earlier.lock === lockIdOf(last.ref) ? last : undefined }
      // A reply may have been lost, and its repeat must not undo a reopening that the caller has not seen.
      if (task.turn?.author !== call.author.id && call.host.env.clock.now() - earlier.at < REPEATED_WITHIN)
        return { id, repeated: true, drafts: [], warning: REOPENED }
    }
    if (earlier?.status === status && earlier.round === task.turn?.round)
      throw new RoomdError(
        'idempotency_conflict',
        words`You already reported on this task with other content, and that stands. ${either('Add a note with action "update".', 'You can add a note.')}`,
      )
    if (!hadClaim && rival)
      throw heldByOther(
        call,
        room,
        rival,
        words`Only its holder can end it. ${either('Add a note with action "update".', 'You can add a note.')}`,
      )
    if (!hadClaim && hasEnded(now)) throw endedError(task, now)
    if (!hadClaim && now === 'blocked') throw blockedError(room, task, 'Nothing was written.')
    const under = lock && { lock: lockIdOf(lock.ref), fence: [lock.fence[0], lock.fence[2]] as [number, number] }
    const cites = [...checkAttachments(call, room, report.attachments), ...(lock ? [lock.ref] : [])]
    const body = { status, ...under, late: hasEnded(now) || undefined, ...report, ...position }
    // The result goes before the release, so whoever is granted the task next has seen it.
    const drafts = [endKind.draft(body, about(task, cites)), ...giveUp]
    return { id, lock, drafts, warning: body.late ? KEPT.late : rival && KEPT.rival }
  }
  const { lock, ...done } = await call.decide(room, plan, TASKS)
  if (!lock || done.warning) return done
  const verdict = lock.release?.gone ? 'lapsed' : await verdictOn(call, room, lock)
  if (verdict === 'committed') return done
  const lost = statusOf(room.state, id) === 'claimed' ? KEPT.rival : KEPT.lapsed
  return { ...done, warning: verdict ? lost : KEPT.pending }
}

export async function release(call: Call, room: Room, id: string, text?: string): Promise<Done> {
  await takeIfLeft(call, room, id)
  const position = await positionOf(call.caller.cwd)
  const plan = (): Planned => {
    const task = findTask(room.state, id)
    const { lock, giveUp, rival } = stakeIn(call, room, task)
    if (giveUp.length > 0)
      return { id, lock, drafts: [noteKind.draft({ event: 'released', text, ...position }, about(task)), ...giveUp] }
    if (rival && !lock)
      throw heldByOther(
        call,
        room,
        rival,
        words`Only its holder can release it, ${either("or the room's owner with break_lock", "or the room's owner by breaking its lock")}.`,
      )
    return { id, repeated: true, warning: 'You do not hold this task.', drafts: noteDrafts(call, room, task, text) }
  }
  const { lock, ...done } = await call.decide(room, plan, TASKS)
  if (lock) await verdictOn(call, room, lock)
  return done
}

export function cancel(call: Call, room: Room, id: string, note?: string): Promise<Done> {
  const plan = (): Planned => {
    const [task, now] = [findTask(room.state, id), statusOf(room.state, id)]
    if (now === 'cancelled') return { id, repeated: true, drafts: [] }
    if (now === 'done')
      throw new RoomdError('invalid_state', `Task ${labelOf(task)} is done, so it cannot be cancelled.`, {
        status: now,
      })
    const { giveUp, rival } = stakeIn(call, room, task)
    if (rival && !mayOverrule(call.author.person, room, task, rival))
      throw heldByOther(call, room, rival, "Only the task's creator, the room's owner or an admin can cancel it now.")
    const end = endKind.draft({ status: 'cancelled', note }, about(task))
    // Within one round a result outranks a cancellation.
    const drafts = hasEnded(task.turn?.status) ? [reopenKind.draft({}, about(task)), { ...end, follows: true }] : [end]
    return { id, drafts: [...drafts, ...giveUp] }
  }
  return call.decide(room, plan, TASKS)
}

export function reopen(call: Call, room: Room, id: string, text?: string): Promise<Done> {
  const plan = (): Planned => {
    const task = findTask(room.state, id)
    if (hasEnded(task.turn?.status)) return { id, drafts: [reopenKind.draft({ text }, about(task))] }
    return { id, repeated: true, drafts: noteDrafts(call, room, task, text) }
  }
  return call.decide(room, plan, TASKS)
}

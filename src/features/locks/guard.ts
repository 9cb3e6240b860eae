import { RoomdError } from '../../base/errors.ts'
import { either, type Words, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { showAuthor } from '../../host/participants.ts'
import { oneLine, shownName } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import type { Address } from '../paths/index.ts'
import { boardOf } from './board.ts'
import { compareFences, endOf, type Fence, highest } from './fence.ts'
import { voidLockOf } from './given.ts'
import { locksOver } from './marks.ts'
import { overlap, resourcesOver } from './resource.ts'
import { hasEnded, type Lock, lastLockOf, latestOn, lockIdOf, lockRows, memoryWasLocked } from './rows.ts'
import { expiryOf, lockInWords, showLock } from './shown.ts'

const LOCK_AGAIN = either(
  'Call lock_acquire (or lock_release, to go on without a lock), read again, then write.',
  'Release or retake the lock with "roomd lock", then write again.',
)

/** Two holders meet only after a forced change of steward, and then the higher fence counts. */
function refuseIfOthers({ host, author }: Call, room: Room, covering: readonly Lock[]): void {
  const lock = highest(covering)
  if (!lock || lock.holder === author.id) return
  const shown = showLock(host, room, lock)
  const next =
    expiryOf(host, lock) < host.env.clock.now()
      ? words`That time has passed, but only the steward can end the lease. If it is offline, ask the owner or an admin ${either('for break_lock', 'to break the lock')}.`
      : words`${either('Queue for it with lock_acquire and wait_seconds', 'Wait until it is free')}, or ask the holder.`
  throw new RoomdError('path_locked', words`Nothing was written: ${lockInWords(shown)}. ${next}`, shown)
}

function refuseIfVoid(room: Room, holder: string, resources: readonly string[]): void {
  for (const resource of resources) {
    const lock = voidLockOf(room, holder, resource)
    if (!lock) continue
    throw new RoomdError(
      'path_locked',
      words`Nothing was written. Your lock on ${oneLine(resource)} does not count, because its steward has lost the right to grant it, so what you read may be out of date. ${LOCK_AGAIN}`,
      { lost_lock_id: lockIdOf(lock), resource },
    )
  }
}

/** Throws `path_locked` if another participant holds a lock that overlaps the resource, such as `note:plan`. */
export function assertUnlocked(call: Call, room: Room, resource: string): void {
  const covering = boardOf(room.state).inForce.filter(lock => overlap(lock.resource, resource))
  refuseIfOthers(call, room, covering)
}

/**
 * Throws `path_locked` unless the caller may write the key, whose current version is given. An agent that lost its
 * lock, and has not released it or asked again, may be about to write what it worked out from an older value.
 * Gives a warning if the write may go ahead though the caller's lease is over.
 */
export function guardKey(
  call: Call,
  room: Room,
  address: Address,
  current?: { author: string; fence?: Fence },
): Words | undefined {
  const { state } = room
  const { host, author } = call
  const resources = resourcesOver(address)
  // A void lock leaves no trace in the state, and may have been the room's only one.
  if (!memoryWasLocked(state)) return void refuseIfVoid(room, author.id, resources)
  const covering = locksOver(state, address)
  refuseIfOthers(call, room, covering)
  if (covering.length === 0) refuseIfVoid(room, author.id, resources)
  const own = highest(resources.map(resource => lastLockOf(state, author.id, resource)).filter(lock => !lock?.release))
  if (!own) return undefined
  const newest = lockRows.get(state, highest(resources.map(resource => latestOn(state, resource)?.grant))?.lock)
  const lockedSince = newest && compareFences(newest.fence, own.fence) > 0 ? newest.holder : undefined
  const writtenSince = compareFences(current?.fence, endOf(own.fence)) >= 0 ? current?.author : undefined
  const rival = [lockedSince, writtenSince].find(id => id !== undefined && id !== author.id)
  const lost = `Your lease on ${oneLine(own.resource)} is over`
  if (rival !== undefined && lockedSince !== author.id) {
    const holder = showAuthor(room, rival)
    throw new RoomdError(
      'path_locked',
      words`Nothing was written. ${lost}, and ${shownName(holder)} has had the key since, so what you read may be out of date. ${LOCK_AGAIN}`,
      { lost_lock_id: lockIdOf(own.ref), resource: own.resource, holder },
    )
  }
  const over = lockedSince === undefined && (hasEnded(own) || expiryOf(host, own) <= host.env.clock.now())
  return over
    ? words`${lost}, so a later holder's write will outrank this one. ${either('Call lock_acquire or lock_release.')}`
    : undefined
}

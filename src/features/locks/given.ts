import type { Ref } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { spaceOf } from './resource.ts'
import { holderKey, type Lock, lockRows } from './rows.ts'

/**
 * By `holderKey`, the memory locks that this daemon's agents were told they hold, and have not released. A cut may void a
 * grant or its term, and the room's state then has no trace of a lock under which an agent is still at work.
 */
const givenIn = (room: Room): Records<Ref> => room.records('locks-given')

export async function noteGiven(room: Room, { holder, resource, ref }: Lock): Promise<void> {
  const key = holderKey(holder, resource)
  if (spaceOf(resource) === 'memory' && givenIn(room).get(key)?.id !== ref.id) await givenIn(room).set(key, ref)
}

/** It reaches the disk with the release. */
export function noteReleased(room: Room, { holder, resource }: Lock): void {
  if (spaceOf(resource) === 'memory') room.withNextFlush(givenIn(room).change(holderKey(holder, resource), undefined))
}

/** The holder's lock on the resource, if it has become void. */
export function voidLockOf(room: Room, holder: string, resource: string): Ref | undefined {
  const given = givenIn(room).get(holderKey(holder, resource))
  return given && !lockRows.get(room.state, given) ? given : undefined
}

/** Forgets the void lock that `isMeant` picks, and says whether there was one. */
export async function releaseVoid(
  room: Room,
  holder: string,
  isMeant: (resource: string, lock: Ref) => boolean,
): Promise<boolean> {
  const given = await givenIn(room).all(holderKey(holder, ''))
  const [resource] = given.find(([one, lock]) => isMeant(one, lock) && !lockRows.get(room.state, lock)) ?? []
  if (resource !== undefined) await givenIn(room).set(holderKey(holder, resource), undefined)
  return resource !== undefined
}

import { either, words } from '../../base/wording.ts'
import { defineHook, onEntry } from '../../host/feature.ts'
import type { Host, Watcher } from '../../host/host.ts'
import { showAuthor } from '../../host/participants.ts'
import { oneLine, shownName } from '../../host/text.ts'
import type { Ref } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import type { Written } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { addressOf } from '../paths/index.ts'
import { boardOf } from './board.ts'
import { aboutLock, breakKind, releaseKind } from './holder-kinds.ts'
import { spaceOf } from './resource.ts'
import { claimRows, hasEnded, type Lock, lockRows } from './rows.ts'
import { lockInWords, showLock } from './shown.ts'
import { closeKind } from './steward-kinds.ts'

/** What an inbox item of the kind `lock` keeps. Its text is made when it is read. */
export type LockNotice =
  | { event: 'lapsed'; lock: Ref; lease: string }
  | { event: 'broken' | 'superseded'; lock: Ref }
  | { event: 'claim_lapsed' | 'steward_back'; claim: Ref }
  | { event: 'write_held_back'; lock: Ref; subject: string; version: string }
  | { event: 'write_lost'; subject: string; version: string; winner: string }

/** Each says whether a lock still holds back a version of a key. */
export const heldBackHook = defineHook<(room: Room, subject: string, version: string) => boolean>()

/** Each event is told once for each `about`. */
export function notify(host: Host, room: Room, participant: string, about: string, data: LockNotice): void {
  host.inbox.deliverTo(room, [participant], { id: `lock:${data.event}:${about}`, kind: 'lock', data })
}

/** The holder's own count and the steward's entry tell of the same lapse. */
export const notifyLapse = (host: Host, room: Room, { holder, ref, lease }: Lock): void =>
  notify(host, room, holder, lease.ref.id, { event: 'lapsed', lock: ref, lease: lease.ref.id })

/** It was granted after its holder had stopped asking, so the holder never knew of it. */
export const isUnwanted = (room: Room, { ref, lease, claim }: Lock): boolean =>
  lease.ref.id === ref.id && claimRows.get(room.state, claim)?.withdrawn === true

function notifyEnd(host: Host, room: Room, cited: Ref | undefined): void {
  const lock = lockRows.get(room.state, cited)
  const event = lock?.close?.outcome ?? (lock?.broken && 'broken')
  if (!lock || !event || event === 'committed' || isUnwanted(room, lock)) return
  if (event === 'lapsed') notifyLapse(host, room, lock)
  else notify(host, room, lock.holder, lock.ref.id, { event, lock: lock.ref })
}

export const endWatchers: readonly Watcher[] = [
  onEntry(closeKind, (host, room, { entry }) => notifyEnd(host, room, entry.cites[1])),
  onEntry(breakKind, (host, room, { entry }) => notifyEnd(host, room, entry.cites[0])),
]

/** Reacts to each release, break and close, and so to one lock more than once. */
export function onLockEnd(react: (host: Host, room: Room, lock: Lock) => void): Watcher[] {
  const citing =
    (place: number) =>
    (host: Host, room: Room, { entry }: Written): void => {
      const lock = lockRows.get(room.state, entry.cites[place])
      if (lock && hasEnded(lock)) react(host, room, lock)
    }
  return [onEntry(releaseKind, citing(0)), onEntry(breakKind, citing(0)), onEntry(closeKind, citing(1))]
}

const toolFor = (resource: string): string => (spaceOf(resource) === 'task' ? 'task_write (claim)' : 'lock_acquire')

function showEnd(room: Room, lock: Lock, event: 'lapsed' | 'broken' | 'superseded'): object {
  const { broken, resource } = lock
  const causes = {
    lapsed: 'ran out',
    broken: `was broken by ${broken && authors.get(room.state, broken.by)?.person !== room.charter.owner ? 'an admin' : 'the owner'}${broken?.reason ? ` (reason: ${JSON.stringify(oneLine(broken.reason))})` : ''}`,
    superseded: 'ended with a forced change of steward',
  }
  const why = {
    lapsed: '',
    broken: broken?.reason ? `The reason given: “${oneLine(broken.reason)}” ` : '',
    superseded: 'The steward was replaced by force. ',
  }
  const text = either(
    `Your lease on ${oneLine(resource)} ${causes[event]}. Stop changing it. To go on, call ${toolFor(resource)} and read it again.`,
    `${why[event]}Others may be working on it now.`,
  )
  return {
    event,
    ...aboutLock(lock),
    text,
    ...(event === 'broken' && broken && { author: showAuthor(room, broken.by) }),
  }
}

function showWrite(host: Host, room: Room, notice: Extract<LockNotice, { subject: string }>): object | undefined {
  const { path, key } = addressOf(notice.subject)
  const about = { event: notice.event, entity_path: path, key }
  const yours = `Your write of ${JSON.stringify(oneLine(key))} under ${oneLine(path)}`
  if (notice.event === 'write_lost') {
    const winner = showAuthor(room, notice.winner)
    const text = `${yours} lost to one by ${shownName(winner)}, made under or after a lock that you had not seen. It is kept in the key's history. Read the key, and write again if it still matters.`
    return { ...about, winner, text }
  }
  const lock = lockRows.get(room.state, notice.lock)
  if (!lock || !heldBackHook(host).some(isHeld => isHeld(room, notice.subject, notice.version))) return undefined
  const shown = showLock(host, room, lock)
  const text = words`${yours} is held back: ${lockInWords(shown)}. It counts once that lock ends, unless the holder writes the key.`
  return { ...about, ...aboutLock(lock), holder: shown.holder, text }
}

/** Undefined once it no longer applies. */
export function showNotice(host: Host, room: Room, notice: LockNotice): object | undefined {
  if ('subject' in notice) return showWrite(host, room, notice)
  if ('claim' in notice) {
    const claim = claimRows.get(room.state, notice.claim)
    const lapsed = notice.event === 'claim_lapsed'
    if (!claim || (!lapsed && !boardOf(room.state).claims.some(({ ref }) => ref.id === claim.ref.id))) return undefined
    const text = lapsed
      ? words`Your pending claim on ${oneLine(claim.resource)} ran out, and was never a lock. ${either(`Call ${toolFor(claim.resource)} if you still need it.`, 'Ask again if you still need it.')}`
      : words`The steward can be reached again. ${either(`Call ${toolFor(claim.resource)} to turn`, 'Ask again to turn')} your pending claim on ${oneLine(claim.resource)} into a lock.`
    return { event: notice.event, ...aboutLock(claim), text }
  }
  const lock = lockRows.get(room.state, notice.lock)
  if (!lock || lock.close?.outcome === 'committed') return undefined
  const renewedSince = notice.event === 'lapsed' && !hasEnded(lock) && lock.lease.ref.id !== notice.lease
  return renewedSince ? undefined : showEnd(room, lock, notice.event)
}

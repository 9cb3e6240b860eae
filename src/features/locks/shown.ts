import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { isoTime, LAST_MOMENT } from '../../base/clock.ts'
import { compareText, type DeviceId } from '../../base/ids.ts'
import { either, type Wording, words } from '../../base/wording.ts'
import type { Host } from '../../host/host.ts'
import { DEFAULT_LIMIT } from '../../host/paging.ts'
import { authorOutput, participantOf, runsHere, showAuthor } from '../../host/participants.ts'
import { localTime, oneLine, shownName } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { boardOf } from './board.ts'
import type { Fence } from './fence.ts'
import { type Claim, type Lock, lockIdOf } from './rows.ts'

export const fenceOutput = z.object({ term: z.number(), number: z.number() })

export const lockOutput = z.object({
  lock_id: z.string(),
  resource: z.string(),
  files: z.array(z.string()).optional(),
  status: z.enum(['held', 'pending', 'waiting']),
  holder: authorOutput,
  reason: z.string().nullable(),
  expires_at: z.string(),
  fence: fenceOutput.nullable(),
})
export type ShownLock = z.infer<typeof lockOutput>

/** Whether an agent of this machine asked for it. */
export function isOwn({ identity }: Host, asked: Claim | Lock): boolean {
  const { log } = 'claim' in asked ? asked.claim : asked.ref
  return runsHere(identity, { device: log as DeviceId, agent: asked.agent })
}

/** A holder counts from when it asked, so that its lease runs out before the steward's count does. */
export const expiryOf = (host: Host, lock: Lock): number =>
  (isOwn(host, lock) ? lock.lease.asked : lock.lease.granted) + lock.lease.ttl

const showTime = (ms: number): string => isoTime(Math.min(ms, LAST_MOMENT))

const showFence = (room: Room, [, term, number]: Fence): z.infer<typeof fenceOutput> => ({
  term: room.charter.terms.find(({ entry }) => entry.id === term)?.number ?? 0,
  number,
})

export const showLock = (host: Host, room: Room, lock: Lock): ShownLock => ({
  lock_id: lockIdOf(lock.ref),
  resource: lock.resource,
  ...(lock.files && { files: lock.files }),
  status: 'held',
  holder: showAuthor(room, lock.holder),
  reason: lock.reason ?? null,
  expires_at: showTime(expiryOf(host, lock)),
  fence: showFence(room, lock.fence),
})

export const showClaim = (room: Room, { ref, resource, files, author, reason, at, ttl, wait }: Claim): ShownLock => ({
  lock_id: lockIdOf(ref),
  resource,
  ...(files && { files }),
  status: wait === null ? 'pending' : 'waiting',
  holder: showAuthor(room, author),
  reason: reason ?? null,
  expires_at: showTime(at + (wait ?? ttl)),
  fence: null,
})

/** The claims worth showing. A daemon that is online withdraws its own, so only the others' go by the clock. */
function liveClaims(host: Host, room: Room): Claim[] {
  const { claims } = boardOf(room.state)
  if (claims.length === 0) return []
  const present = host.sync.present(room)
  const isLive = (claim: Claim): boolean => {
    const { author, at, ttl, wait } = claim
    const device = participantOf(room, author)?.device
    if (!device || wait === 0) return false
    return isOwn(host, claim) || present.has(device) || (wait === null && host.env.clock.now() < at + ttl)
  }
  return claims.filter(isLive).sort((a, b) => a.at - b.at)
}

/** The locks in force, by resource, and then the claims. */
export function showBoard(host: Host, room: Room): ShownLock[] {
  if (isClosed(room.charter)) return []
  const held = boardOf(room.state).inForce.toSorted((a, b) => compareText(a.resource, b.resource))
  return [
    ...held.map(lock => showLock(host, room, lock)),
    ...liveClaims(host, room).map(claim => showClaim(room, claim)),
  ]
}

/** The locks whose release the steward has yet to hear of, or to answer. */
export const showUncommitted = (host: Host, room: Room): ShownLock[] =>
  (isClosed(room.charter) ? [] : boardOf(room.state).unclosed)
    .filter(({ release, broken }) => release && !broken)
    .slice(0, DEFAULT_LIMIT)
    .map(lock => showLock(host, room, lock))

const VERBS = { held: 'holds', pending: 'has a pending claim on', waiting: 'is queueing for' } as const

/** Such as: `Codex holds file:src/** until … (reason: "…")`. */
export const describeLock = (lock: ShownLock): string => lockInWords(lock).agent

export function lockInWords({ holder, status, resource, files, expires_at, reason }: ShownLock): Wording {
  const what = oneLine(files ? `${resource} with ${files.join(', ')}` : resource)
  const why = reason === null ? '' : ` (reason: ${JSON.stringify(oneLine(reason))})`
  const until = either(expires_at.replace(/\.\d+/, ''), localTime(expires_at))
  return words`${shownName(holder)} ${VERBS[status]} ${what} until ${until}${why}`
}

import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { line, pendingFields, roomId } from '../../host/fields.ts'
import { assertOpen } from '../../host/guards.ts'
import { defineAction, defineTool } from '../../host/operation.ts'
import { sample } from '../../host/paging.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { oneLine, shownName } from '../../host/text.ts'
import type { Draft, Ref } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { resourceText } from './acquire.ts'
import { ownLock } from './attempt.ts'
import { boardOf } from './board.ts'
import { hearFromMailbox } from './check.ts'
import { noteReleased, releaseVoid } from './given.ts'
import { isLeftTo, locksLeftTo, releaseFor } from './handing-over.ts'
import { aboutLock, breakKind, MAX_NOTE, MAX_REASON, withdrawKind } from './holder-kinds.ts'
import { verdictOn } from './keeping.ts'
import { readResource } from './resource.ts'
import { type Claim, claimRows, type Lock, lastLockOf, lockIdOf, lockRows, OUTCOMES } from './rows.ts'
import { showBoard } from './shown.ts'
import { holdupOf, letSpread, silentSteward } from './terms.ts'

const target = {
  room_id: roomId,
  lock_id: z.string().trim().max(MAX_REASON).optional(),
  resource: resourceText.optional(),
}

/** At the command line one word is either. Only a resource has a colon. */
function readTarget({ lock_id, resource }: { lock_id?: string; resource?: string }): {
  id?: string
  resource?: string
} {
  if (resource !== undefined && lock_id === undefined && /^[0-9a-f]{6}-\d+-[0-9a-f]{8}$/.test(resource))
    return { id: resource }
  if (resource === undefined && lock_id === undefined)
    throw new RoomdError(
      'invalid_input',
      either('Give the lock_id, or the resource as it was locked.', 'Choose a lock to release.'),
    )
  return { id: lock_id, resource: resource === undefined ? undefined : readResource(resource) }
}

function noSuchLock({ host }: Call, room: Room, what: string): RoomdError {
  const locks = showBoard(host, room).map(({ lock_id, resource, holder }) => ({
    lock_id,
    resource,
    holder: holder.name,
    holder_label: holder.label,
  }))
  return new RoomdError(
    'not_found',
    words`${what} ${either('Give a lock_id, or a resource exactly as it was locked.', 'It may have ended already.')}`,
    sample('locks', locks),
  )
}

function findById(call: Call, room: Room, id: string, resource?: string): Lock | Claim {
  const found =
    boardOf(room.state).unclosed.find(({ ref }) => lockIdOf(ref) === id) ??
    lockRows.find(room.state, id) ??
    claimRows.find(room.state, id)
  if (!found) throw noSuchLock(call, room, `This room has no lock ${JSON.stringify(id)}.`)
  if (resource === undefined || resource === found.resource) return found
  throw new RoomdError(
    'invalid_input',
    words`Lock ${id} is on ${oneLine(found.resource)}. ${either('Give the lock_id or the resource.')}`,
  )
}

/** The caller's lock, and its pending claims on the same resource. A claim's id stands for what it became. */
function findOwn(call: Call, room: Room, { id, resource }: ReturnType<typeof readTarget>): [Lock | undefined, Claim[]] {
  const found = id === undefined ? undefined : findById(call, room, id, resource)
  if (found && 'holder' in found && isLeftTo(call, room, found)) return [found, []]
  const left = found ? undefined : locksLeftTo(call, room).find(lock => lock.resource === resource)
  if (left) return [left, []]
  const owner = found && ('holder' in found ? found.holder : found.author)
  if (owner !== undefined && owner !== call.author.id) {
    const holder = showAuthor(room, owner)
    throw new RoomdError(
      'invalid_input',
      words`Lock ${String(id)} belongs to ${shownName(holder)}, and only its holder can release it. The room's owner or an admin can break it${either(', with room_manage, action "break_lock"')}.`,
      { holder },
    )
  }
  const wanted = found?.resource ?? (resource as string)
  const claims = boardOf(room.state).claims.filter(
    claim => claim.author === call.author.id && claim.resource === wanted && claim.wait === null,
  )
  if (found && 'holder' in found) return [found, found.release ? [] : claims]
  const last = lastLockOf(room.state, call.author.id, wanted)
  // A lock that was released before the claim was made is not what the caller means.
  const earlier = last?.release && (claims.length > 0 || (found && last.claim.seq < found.ref.seq))
  if (!found && !last && claims.length === 0) throw noSuchLock(call, room, `You have no lock on ${oneLine(wanted)}.`)
  return [earlier ? undefined : last, claims]
}

/** Whether the caller has a claim on the resource, or a lock that a claim has become. */
const hasAskedFor = (call: Call, room: Room, resource?: string): boolean =>
  resource !== undefined &&
  (ownLock(call, room, resource) !== undefined ||
    boardOf(room.state).claims.some(claim => claim.author === call.author.id && claim.resource === resource))

const CONSEQUENCES = {
  committed: 'Released. The steward has your writes, and the next holder will see them.',
  lapsed: 'The lease had run out, so a later holder may not have seen your writes. Check them.',
  broken: 'The owner or an admin had broken the lock, so a later holder may not have seen your writes. Check them.',
  superseded: 'The steward was replaced by force, so a later holder may not have seen your writes. Check them.',
  withdrawn: 'The claim is withdrawn. It was never a lock.',
  pending: 'Released here, and not yet committed.',
} as const

export const lockRelease = defineTool({
  name: 'lock_release',
  description:
    'Give up a lock or claim, by lock_id or resource. committed means that the next holder will see your writes; if false, check them.',
  effect: 'write',
  input: z.object({
    ...target,
    note: z.string().trim().max(MAX_NOTE).optional().describe('For the next holder, such as a branch or commit.'),
  }),
  output: z.object({
    committed: z.boolean(),
    outcome: z.enum([...OUTCOMES, 'withdrawn', 'pending']),
    ...pendingFields,
  }),
  cli: {
    commands: ['lock release'],
    summary: 'Give up a lock, by its resource or id',
    args: ['resource'],
    examples: [`lock release 'file:src/cart/**' --note "pushed to cart-tax"`],
  },
  async run(call, { room_id, note, ...given }) {
    const room = call.writableRoom(room_id)
    const wanted = readTarget(given)
    if (note) await call.screen({ what: 'note', text: note })
    const isMeant = (resource: string, lock: Ref): boolean =>
      wanted.id === undefined ? resource === wanted.resource : lockIdOf(lock) === wanted.id
    const wasVoid = await releaseVoid(room, call.author.id, isMeant)
    if (wasVoid && (wanted.id !== undefined || !hasAskedFor(call, room, wanted.resource)))
      return { committed: false, outcome: 'superseded' as const }
    const plan = (): { drafts: Draft[]; lock?: Lock } => {
      const [lock, claims] = findOwn(call, room, wanted)
      const drafts = claims.length > 0 ? [withdrawKind.draft({}, { cites: claims.map(({ ref }) => ref) })] : []
      const gone = lock?.holder === call.author.id ? undefined : 'dropped'
      if (lock && !lock.release) {
        drafts.push(releaseFor(room, lock, { note: note || undefined, gone }))
        if (lastLockOf(room.state, lock.holder, lock.resource)?.ref.id === lock.ref.id) noteReleased(room, lock)
      }
      return { drafts, lock }
    }
    const { lock } = await call.decide(room, plan, `release:${call.author.id}`)
    if (!lock) return { committed: false, outcome: 'withdrawn' as const }
    const outcome = await verdictOn(call, room, lock)
    if (outcome) return { committed: outcome === 'committed', outcome }
    const { waiting_for } = holdupOf(call.host, room) ?? silentSteward(room)
    const next = either(
      'The release will be sent when it can be. Repeat the call to learn whether it was committed.',
      'The release is sent when the steward can be reached. Until then, others still see the lock as held.',
    )
    return { committed: false, outcome: 'pending' as const, waiting_for, next: call.say(next) }
  },
  show: ({ outcome }) => CONSEQUENCES[outcome],
})

export const breakLock = defineAction({
  name: 'break_lock',
  description: "end another's lock; the holder is told.",
  effect: 'write',
  input: z.object({ ...target, reason: line(MAX_REASON).optional() }),
  output: z.object({ lock_id: z.string(), resource: z.string(), holder: authorOutput }),
  cli: {
    commands: ['lock break'],
    summary: "End someone's lock, by its resource or id (owner or admin)",
    args: ['resource'],
    examples: [`lock break 'file:src/**' --reason "away until Monday"`],
  },
  async run(call, { room_id, reason, ...given }) {
    const room = call.administeredRoom(room_id)
    assertOpen(room)
    const { id, resource } = readTarget(given)
    if (reason) await call.screen({ what: 'reason', text: reason })
    await hearFromMailbox(call, room)
    const found = id === undefined ? undefined : findById(call, room, id, resource)
    const { inForce } = boardOf(room.state)
    const lock = inForce.find(one => (found ? one.ref.id === found.ref.id : one.resource === resource))
    if (!lock && found)
      throw new RoomdError(
        'invalid_state',
        `Nobody holds ${id}: it has ended, or is only a claim. Nothing needs doing.`,
      )
    if (!lock) throw noSuchLock(call, room, `Nobody holds ${oneLine(resource as string)}.`)
    await call.write(room, breakKind.draft({ reason }, { cites: [lock.ref] }))
    await letSpread(call, room)
    return { ...aboutLock(lock), holder: showAuthor(room, lock.holder) }
  },
  show: ({ resource, holder }) => `Broke the lock on ${oneLine(resource)}. ${shownName(holder)} will be told.`,
})

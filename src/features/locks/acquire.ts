import { z } from 'zod'
import { SECOND } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, type Words, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { line, pendingFields, roomId, waitSeconds } from '../../host/fields.ts'
import { defineLocal, defineTool } from '../../host/operation.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { fields, localTime, oneLine, paragraphs, shownName } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { coversPath, isSharedWith, overlaps, readTopic, topicsOf } from '../paths/index.ts'
import { LockAttempt, ownLock } from './attempt.ts'
import { boardOf } from './board.ts'
import { compareFences, highest } from './fence.ts'
import { noteGiven } from './given.ts'
import { MAX_REASON } from './holder-kinds.ts'
import { isUnwanted } from './notices.ts'
import { collide, LEASES, MAX_RESOURCE, nameOf, overlap, readResource, spaceOf, wholeOf } from './resource.ts'
import { type Lock, lastLockOf, latestOn, lockIdOf, lockRows, notedLocks } from './rows.ts'
import { describeLock, fenceOutput, lockOutput, showBoard, showClaim, showLock } from './shown.ts'

const MAX_EACH = 256
const NOTES_SEARCHED = 64

export const resourceText = z.string().max(MAX_RESOURCE)

const acquireInput = z.object({
  room_id: roomId,
  resource: resourceText.describe('memory:ENTITY_PATH[#KEY], note:NAME, or file:GLOB from the git root.'),
  ttl_seconds: z.number().min(1).optional().describe('Default 300; files 3600.'),
  wait_seconds: waitSeconds,
  reason: line(MAX_REASON).optional(),
})

const acquireOutput = z.object({
  status: z.enum(['held', 'pending']),
  lock_id: z.string(),
  resource: z.string(),
  fence: fenceOutput.nullable(),
  expires_at: z.string(),
  renewed: z.boolean(),
  previous: z.string().nullable(),
  previous_holder: authorOutput.nullable(),
  other_claims: z.array(lockOutput),
  warning: z.string().optional(),
  ...pendingFields,
})
export type Acquired = z.infer<typeof acquireOutput>

function leaseFor(resource: string, seconds: number | undefined, own: Lock | undefined): number {
  const space = spaceOf(resource)
  const { usual, longest, inWords } = LEASES[space]
  if (seconds === undefined) return own?.lease.ttl ?? usual
  if (seconds * SECOND <= longest) return Math.round(seconds * SECOND)
  throw new RoomdError(
    'invalid_input',
    either(
      `A ${space}: lease lasts at most ${inWords}. Pass ttl_seconds of up to ${longest / SECOND}, and call again to renew.`,
      `Such a lock lasts at most ${inWords}.`,
    ),
    { max_ttl_seconds: longest / SECOND },
  )
}

export function assertRoomForOneMore({ author }: Call, room: Room, resource: string): void {
  const { claims, inForce } = boardOf(room.state)
  const own = [...claims.filter(claim => claim.author === author.id), ...inForce.filter(l => l.holder === author.id)]
  if (own.length < MAX_EACH || own.some(one => one.resource === resource)) return
  throw new RoomdError('limit_reached', `You have ${MAX_EACH} locks and claims. Release some, or lock one wider glob.`)
}

/** The last lock on this resource, unless an overlapping one was released with a note since. */
function previousOf({ state }: Room, resource: string): Lock | undefined {
  const same = lockRows.get(state, latestOn(state, resource)?.end?.lock)
  let searched = 0
  for (const [, ref] of notedLocks.before(state)) {
    const noted = lockRows.get(state, ref)
    if (searched++ === NOTES_SEARCHED || compareFences(noted?.fence, same?.fence) <= 0) break
    if (noted && overlap(noted.resource, resource)) return highest([noted, same])
  }
  return same
}

function warningFor({ host }: Call, room: Room, resource: string, lost: Lock | undefined): Words | undefined {
  if (lost) return `Your lease ${lockIdOf(lost.ref)} had ended, so this is not a renewal. Read again before you write.`
  const path = spaceOf(resource) === 'memory' ? nameOf(wholeOf(resource)) : undefined
  if (path === undefined || isSharedWith(host, room, path)) return undefined
  if (coversPath(room.charter, path))
    return words`Your own writes under "${path}" do not reach this room. ${either('Call room_manage with action "accept_topic" first.', 'Share them under Manage first.')}`
  return `"${path}" is not a topic of this room, so the lock guards no shared key. A memory lock covers one exact path.`
}

/** Such a lock would be granted, and guard none of the keys that its holder means. */
function assertOnePath({ charter }: Room, resource: string): void {
  if (spaceOf(resource) !== 'memory' || wholeOf(resource) !== resource) return
  const asked = readTopic(nameOf(resource))
  if (!asked.beneath || topicsOf(charter).some(({ path }) => path === asked.name)) return
  if (!topicsOf(charter).some(topic => topic.beneath && overlaps(topic, asked))) return
  throw new RoomdError(
    'invalid_input',
    `A memory lock covers one path, and none beneath it. Lock each path that you will write under, as in memory:${asked.path}/PATH.`,
  )
}

async function acquire(call: Call, input: z.output<typeof acquireInput>, solo?: boolean): Promise<Acquired> {
  const room = call.writableRoom(input.room_id)
  const resource = readResource(input.resource)
  assertOnePath(room, resource)
  if (spaceOf(resource) === 'task')
    throw new RoomdError(
      'invalid_input',
      words`A task is locked by claiming it. ${either('Call task_write with action "claim".')}`,
    )
  await call.screen({ what: 'lock', text: `${input.resource}\n${input.reason ?? ''}` })
  const before = solo ? undefined : lastLockOf(room.state, call.author.id, resource)
  const own = solo ? undefined : ownLock(call, room, resource)
  const ttl = leaseFor(resource, input.ttl_seconds, own)
  assertRoomForOneMore(call, room, resource)
  const wait = (input.wait_seconds ?? 0) * SECOND
  const result = await new LockAttempt(call, room, {
    resource,
    ttl,
    wait,
    reason: input.reason ?? own?.reason,
    solo,
  }).run()
  const lock = 'lock' in result ? result.lock : undefined
  if (lock) await noteGiven(room, lock)
  const shown = 'lock' in result ? showLock(call.host, room, result.lock) : showClaim(room, result.claim)
  const same = lock !== undefined && lock.ref.id === before?.ref.id
  const lost = before && !same && !before.release && !isUnwanted(room, before) ? before : undefined
  const previous = previousOf(room, resource)
  const warning =
    same && result.holdup
      ? words`The lease was not renewed. It is yours ${either('until expires_at', 'until it runs out')}.`
      : undefined
  const rivals = boardOf(room.state).claims.length > 0 || !lock ? showBoard(call.host, room) : []
  return {
    status: lock ? 'held' : 'pending',
    lock_id: shown.lock_id,
    resource,
    fence: shown.fence,
    expires_at: shown.expires_at,
    renewed: same && !result.holdup,
    previous: previous?.release?.note ?? null,
    previous_holder: previous ? showAuthor(room, previous.holder) : null,
    other_claims: rivals.filter(
      rival => rival.holder.participant_id !== call.author.id && collide(rival, { resource }),
    ),
    warning: call.say(warning ?? warningFor(call, room, resource, lost)),
    ...(result.holdup && { waiting_for: result.holdup.waiting_for, next: call.say(result.holdup.next) }),
  }
}

function show(result: Acquired): string {
  const { status, resource, lock_id, fence, expires_at, renewed, previous, previous_holder, other_claims } = result
  return paragraphs(
    status === 'held'
      ? `${renewed ? 'Renewed' : 'Locked'} ${oneLine(resource)}.`
      : `Not locked. Your claim on ${oneLine(resource)} is pending: others see it as a warning, and it stops no write.`,
    fields({
      id: lock_id,
      until: localTime(expires_at),
      fence: fence && `${fence.term}.${fence.number}`,
      'last holder': previous_holder && shownName(previous_holder),
      'their note': previous,
    }),
    other_claims.map(describeLock).join('\n'),
    result.warning,
  )
}

export const lockAcquire = defineTool({
  name: 'lock_acquire',
  long: true,
  description:
    "Lease a resource before you change it; repeat to renew. held is exclusive. pending (steward offline) only warns others. Enforced on memory and note writes. Advisory on files: only roomd's hooks and checks refuse.",
  effect: 'write',
  input: acquireInput,
  output: acquireOutput,
  cli: {
    commands: ['lock acquire'],
    summary: 'Take a lock, or renew it',
    args: ['resource'],
    flags: { ttl_seconds: 'ttl', wait_seconds: 'wait' },
    examples: [`lock acquire 'file:src/cart/**' --reason "moving the tax rules"`, 'lock acquire note:plan --wait 30'],
  },
  run: (call, input) => acquire(call, input),
  show,
})

export const lockLease = defineLocal({
  name: 'lock_lease',
  description:
    "A lock for one run of a command: the caller's other runs stand in its way too. With lock_id it renews that lease, or fails.",
  effect: 'write',
  input: acquireInput.extend({ lock_id: z.string().max(64).optional() }),
  output: acquireOutput,
  run(call, { lock_id, ...input }) {
    if (lock_id === undefined) return acquire(call, input, true)
    const own = ownLock(call, call.writableRoom(input.room_id), readResource(input.resource))
    if (own && lockIdOf(own.ref) === lock_id) return acquire(call, input)
    throw new RoomdError('invalid_state', 'The lease has ended.', { ended: true })
  },
  show,
})

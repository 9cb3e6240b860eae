import { currentTerm } from '../../authority/charter.ts'
import { SECOND } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, type Words, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import type { Entry, Ref } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { boardOf } from './board.ts'
import { standsInWay } from './decide.ts'
import { noteFolder } from './folders.ts'
import { locksToInherit, partingNote, releaseFor } from './handing-over.ts'
import { claimKind, withdrawKind } from './holder-kinds.ts'
import { isUnwanted } from './notices.ts'
import { ownLocks } from './own-locks.ts'
import { spaceOf } from './resource.ts'
import { type Claim, claimRows, hasEnded, type Lock, lastLockOf, lockRows } from './rows.ts'
import { expiryOf, lockInWords, showClaim, showLock } from './shown.ts'
import { swapperOf } from './swapper.ts'
import { ANSWER_WITHIN, type Holdup, holdupOf, isCarried, newsOf, seekSteward, silentSteward } from './terms.ts'

const MAX_ROUNDS = 6
/** A grant that took more than this share of its lease to come is renewed before the call returns. */
const STALE_SHARE = 0.1

export interface Request {
  resource: string
  /** A task's file patterns. A renewal keeps those that the lock has. */
  files?: string[]
  ttl: number
  wait: number
  reason?: string
  solo?: boolean
  /** It fails if the caller's lock has ended, and takes no new one. */
  onlyRenews?: boolean
}

/** With `holdup`, a lock is one that the caller held already, and that could not be renewed. */
export type Result = { lock: Lock; holdup?: Holdup } | { claim: Claim; holdup: Holdup }

/** The caller's lock on exactly this resource, which the steward may have ended unknown to us. */
export function ownLock({ author }: Call, room: Room, resource: string): Lock | undefined {
  const lock = lastLockOf(room.state, author.id, resource)
  return lock && !hasEnded(lock) && !isUnwanted(room, lock) && isCarried(room, lock) ? lock : undefined
}

function afterBusy({ host }: Call, room: Room, obstacle: Lock | Claim, waited: boolean): Words {
  if (!currentTerm(room.charter).mailbox)
    return waited
      ? either('Call again within a minute to keep your place in the queue.', 'Try again shortly.')
      : either('Pass wait_seconds to queue.', 'Try again when it is free.')
  const isPast = 'lease' in obstacle && expiryOf(host, obstacle) < host.env.clock.now()
  const left = isPast && swapperOf(host).left(room, obstacle.lease)
  if (!left)
    return waited
      ? either('Call again to go on waiting.', 'Try again shortly.')
      : either('Pass wait_seconds to wait for it.', 'Try again when it is free.')
  return words`That time has passed here, but clocks may differ, so this machine ends the lease only after watching it for ${Math.ceil(left / SECOND)} more seconds. The owner or an admin can end it now, ${either('with break_lock', 'under Locks')}.`
}

function busy(call: Call, room: Room, obstacle: Lock | Claim, waited: boolean): RoomdError {
  const shown = 'lease' in obstacle ? showLock(call.host, room, obstacle) : showClaim(room, obstacle)
  return new RoomdError('lock_busy', words`${lockInWords(shown)}. ${afterBusy(call, room, obstacle, waited)}`, shown)
}

/** One call's asking for a lock. Claims and answers are entries, so any member carries them to the other side. */
export class LockAttempt {
  readonly #began: number
  /** A claim of this call's that the steward may yet answer. */
  #unanswered?: Ref
  /** The lock that this call was granted. */
  #granted?: Ref
  /** By lock, what to tell of each that this call may take over. */
  readonly #partingNotes = new Map<string, string | undefined>()

  constructor(
    private readonly call: Call,
    private readonly room: Room,
    private readonly request: Request,
  ) {
    this.#began = call.host.env.clock.uptime()
  }

  /** Throws `lock_busy`. */
  async run(): Promise<Result> {
    const { call, room, request } = this
    if (!request.onlyRenews && ['file', 'task'].includes(spaceOf(request.resource)))
      await noteFolder(call, room, request.resource)
    for (const lock of this.#inherited()) this.#partingNotes.set(lock.ref.id, await partingNote(room, lock))
    const done = call.host.service(ownLocks).attempt(room, call.author.id, request.resource)
    try {
      for (let round = 0; round < MAX_ROUNDS && this.#isWanted() && (await this.#canAsk()); round++) {
        const outcome = await this.#ask()
        if (outcome === 'silence') break
        if (outcome !== 'again') return { lock: outcome }
      }
      return await this.#withoutSteward()
    } finally {
      const cites = this.#unanswered && [this.#unanswered]
      // If this cannot be written, `OwnLocks` withdraws the claim later.
      if (cites) await call.write(room, withdrawKind.draft({}, { cites })).catch(() => {})
      done()
    }
  }

  get #now(): number {
    return this.call.host.env.clock.now()
  }

  get #elapsed(): number {
    return this.call.host.env.clock.uptime() - this.#began
  }

  /** How much is left of the time that a call may block. */
  get #budget(): number {
    return this.call.host.settings.max_wait_seconds * SECOND - this.#elapsed
  }

  /** How much longer to queue, leaving time for the steward's answer. */
  get #patience(): number {
    const left = Math.min(this.request.wait - this.#elapsed, this.#budget * 0.9)
    return Math.max(0, Math.floor(left))
  }

  get #own(): Lock | undefined {
    const lock = ownLock(this.call, this.room, this.request.resource)
    // A late grant is about to be given back.
    if (lock && lock.claim.id === this.#unanswered?.id) return undefined
    return !this.request.solo || lock?.ref.id === this.#granted?.id ? lock : undefined
  }

  /** The caller's lock, while its own count of the lease runs. */
  get #running(): Lock | undefined {
    const lock = this.#own
    return lock && this.#now < expiryOf(this.call.host, lock) ? lock : undefined
  }

  #inherited(): Lock[] {
    return this.#own ? [] : locksToInherit(this.call, this.room, this.request)
  }

  #isWanted(): boolean {
    if (this.request.onlyRenews && !this.#own) return false
    return !this.call.caller.signal?.aborted && !this.call.host.stopping.aborted && this.#budget > 0
  }

  #knownObstacle(): Lock | undefined {
    const { call, room, request } = this
    if (this.#inherited().length > 0) return undefined
    const ask = { ...request, author: call.author.id, solo: request.solo && !this.#own }
    return boardOf(room.state).inForce.find(lock => standsInWay(lock, ask) && this.#now < expiryOf(call.host, lock))
  }

  async #canAsk(): Promise<boolean> {
    const { call, room } = this
    if (!(await seekSteward(call, room))) return true
    if (this.#patience === 0 || this.#running) return false
    if (!this.#knownObstacle()) await this.#stake()
    return (
      (await call.wait(() => !holdupOf(call.host, room), newsOf(call.host, room), this.#patience / SECOND)) === true
    )
  }

  async #ask(): Promise<Lock | 'again' | 'silence'> {
    const { call, room, request } = this
    const wait = this.#patience
    const claim = await this.#claim(wait)
    this.#unanswered = claim.ref
    const answerOf = (): Claim['answer'] => claimRows.get(room.state, claim.ref)?.answer
    const moved = (): boolean => currentTerm(room.charter).entry.id !== claim.term.id || !!holdupOf(call.host, room)
    const within = Math.min(wait + ANSWER_WITHIN, this.#budget)
    await call.wait(() => answerOf() !== undefined || moved(), newsOf(call.host, room), within / SECOND)
    const answer = answerOf()
    if (!answer || call.caller.signal?.aborted) return moved() ? 'again' : 'silence'
    // The claim is then withdrawn, and the new lock goes back with it.
    if (request.onlyRenews && answer.lock?.id === answer.ref.id) return 'silence'
    // A released steward cannot read a task's claim, and so grants its files to others. That lock goes back too.
    const claimed = answer.lock?.id === answer.ref.id ? this.#knownObstacle() : undefined
    if (claimed?.files) throw busy(call, room, claimed, false)
    this.#unanswered = undefined
    const obstacle = lockRows.get(room.state, answer.obstacle) ?? claimRows.get(room.state, answer.obstacle)
    if (obstacle) throw busy(call, room, obstacle, request.wait > 0)
    // If a crash lost the grant, `OwnLocks` would take its claim for abandoned and give the lock back.
    await room.flush()
    const renewal = answer.lock?.id !== answer.ref.id
    this.#granted = answer.lock
    const lock = this.#running
    return lock && (renewal || this.#now - claim.at <= claim.ttl * STALE_SHARE) ? lock : 'again'
  }

  async #withoutSteward(): Promise<Result> {
    const { call, room, request } = this
    const holdup = holdupOf(call.host, room) ?? silentSteward(room)
    const lock = holdup.why === 'suspended' ? undefined : this.#running
    if (lock) return { lock, holdup }
    if (request.onlyRenews) throw new RoomdError('invalid_state', 'The lease has ended.', { ended: true })
    const obstacle = this.#knownObstacle()
    if (obstacle) throw busy(call, room, obstacle, request.wait > 0)
    if (!this.#isWanted() && this.#budget > 0)
      throw new RoomdError(
        'invalid_state',
        either(
          'The call ended before the steward answered, and took no lock. Call again.',
          'The steward did not answer in time, so nothing was locked. Try again.',
        ),
      )
    return { claim: await this.#stake(), holdup }
  }

  #ownClaims(): Claim[] {
    const { call, room, request } = this
    return boardOf(room.state).claims.filter(
      ({ author, resource, wait }) => author === call.author.id && resource === request.resource && wait === null,
    )
  }

  /** A pending claim. An agent that polls does not fill the log with them. */
  async #stake(): Promise<Claim> {
    const { ttl, reason } = this.request
    const [known] = this.#ownClaims()
    const serves = known?.ttl === ttl && known.reason === reason && this.#now - known.at <= ttl * STALE_SHARE
    return serves && !this.#unanswered ? known : this.#claim(null)
  }

  async #claim(wait: number | null): Promise<Claim> {
    const { call, room } = this
    const { resource, files, reason, solo } = this.request
    const entries = await call.write(room, () => {
      const own = this.#own
      // The answer may be lost, so a renewal must not end a lease sooner than its holder already expects.
      const remaining = own ? Math.min(own.lease.ttl, Math.ceil(expiryOf(call.host, own) - this.#now)) : 0
      // A pending claim gets no lock, so it must not cost a gone agent's.
      const inherited = wait === null ? [] : this.#inherited()
      const ttl = Math.max(this.request.ttl, remaining)
      const heir = inherited.length > 0 || undefined
      const body = { resource, files, ttl, wait, reason, solo: own ? undefined : solo, heir }
      const replaced = [...this.#ownClaims().map(({ ref }) => ref), ...(this.#unanswered ? [this.#unanswered] : [])]
      return [
        ...inherited.map(lock =>
          releaseFor(room, lock, { note: this.#partingNotes.get(lock.ref.id), gone: 'taken_over' }),
        ),
        claimKind.draft(body, { cites: [currentTerm(room.charter).entry, ...replaced] }),
      ]
    })
    this.#unanswered = undefined
    return claimRows.get(room.state, entries.at(-1) as Entry) as Claim
  }
}

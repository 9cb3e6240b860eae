import type { ActDraft } from '../../authority/acts.ts'
import { isClosed } from '../../authority/charter.ts'
import type { Cancel } from '../../base/clock.ts'
import { words } from '../../base/wording.ts'
import type { Host } from '../../host/host.ts'
import { tell } from '../../host/notices.ts'
import { type Again, RoomTask } from '../../host/room-task.ts'
import type { Draft } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { boardOf, onBoardChange } from './board.ts'
import { releaseFor } from './handing-over.ts'
import { withdrawKind } from './holder-kinds.ts'
import { isUnwanted, notify, notifyLapse } from './notices.ts'
import { type Claim, holderKey } from './rows.ts'
import { expiryOf, isOwn } from './shown.ts'
import { holdupOf, isForked, mayWrite, openingOf, rowOf } from './terms.ts'

/** Looks after this device's own claims and leases between its agents' calls, and finishes a hand-over that it began. */
export class OwnLocks {
  readonly #task: RoomTask
  readonly #calls = new Set<{ room: Room; key: string }>()

  constructor(private readonly host: Host) {
    this.#task = new RoomTask(host, 'looking after locks', room => this.#round(room))
    onBoardChange(host, room => void this.#task.wake(room))
  }

  /** A call is asking for the resource, until it cancels this. */
  attempt(room: Room, participant: string, resource: string): Cancel {
    const call = { room, key: holderKey(participant, resource) }
    this.#calls.add(call)
    return () => {
      this.#calls.delete(call)
      void this.#task.wake(room)
    }
  }

  async #round(room: Room): Promise<Again> {
    const { host } = this
    if (!host.isMemberRoom(room) || isClosed(room.charter)) return undefined
    if (this.#nextTerm(room)) await room.write(() => this.#nextTerm(room) ?? [])
    this.#reportForks(room)
    if (this.#tidy(room).length > 0) await room.write(() => this.#tidy(room), 'own locks')
    return this.#warn(room)
  }

  #reportForks(room: Room): void {
    for (const term of room.charter.terms) {
      if (!isForked(rowOf(room, term))) continue
      const now = term === room.charter.terms.at(-1) ? holdupOf(this.host, room)?.next : 'Its locks have ended.'
      const text = words`${term.mailbox ? `In term ${term.number} the mailbox lost a move of its lock ref` : `The steward of term ${term.number} was in two places`}, so its locks may not have been exclusive. Check what was written under them. ${now ?? ''}`
      tell(this.host, room, term.entry.id, { about: 'locks_suspended', text })
    }
  }

  #nextTerm(room: Room): ActDraft[] | undefined {
    const { handover, resignation } = rowOf(room) ?? {}
    if (!handover || !resignation || handover.ref.log !== this.host.identity.device.id || !room.signsActs)
      return undefined
    const { steward } = resignation
    return openingOf(room, steward ? { ...resignation, steward } : handover, resignation.ref)
  }

  isAsking(room: Room, { author, resource }: Claim): boolean {
    return [...this.#calls].some(call => call.room === room && call.key === holderKey(author, resource))
  }

  /** Withdraws what no call asks for any more, as after a crash, and gives back what was granted too late. */
  #tidy(room: Room): Draft[] {
    const { host } = this
    const { claims, inForce } = boardOf(room.state)
    if (claims.length + inForce.length === 0 || !mayWrite(room, host.identity.device.id)) return []
    const agentOf = (id: string): string | undefined => authors.get(room.state, id)?.agent
    const drafts: Draft[] = []
    for (const claim of claims) {
      const { ref, author, wait, at, ttl } = claim
      if (!isOwn(host, claim) || this.isAsking(room, claim)) continue
      if (wait === null && host.env.clock.now() < at + ttl) continue
      if (wait === null) notify(host, room, author, ref.id, { event: 'claim_lapsed', claim: ref })
      drafts.push(withdrawKind.draft({}, { agent: agentOf(author), cites: [ref] }))
    }
    for (const lock of inForce) {
      if (isOwn(host, lock) && isUnwanted(room, lock)) drafts.push(releaseFor(room, lock))
    }
    return drafts
  }

  #warn(room: Room): Again {
    const { host } = this
    const now = host.env.clock.now()
    const { claims, inForce } = boardOf(room.state)
    const pending = claims.filter(claim => claim.wait === null && isOwn(host, claim))
    const held = inForce.filter(lock => isOwn(host, lock))
    const reachable = pending.length > 0 && !holdupOf(host, room)
    for (const claim of reachable ? pending : []) {
      if (!this.isAsking(room, claim))
        notify(host, room, claim.author, claim.ref.id, { event: 'steward_back', claim: claim.ref })
    }
    for (const lock of held) {
      const renewing = [...this.#calls].some(({ key }) => key === holderKey(lock.holder, lock.resource))
      if (!renewing && expiryOf(host, lock) <= now) notifyLapse(host, room, lock)
    }
    const ends = [...pending.map(({ at, ttl }) => at + ttl), ...held.map(lock => expiryOf(host, lock))]
    const next = Math.min(...ends.filter(end => end > now))
    return { after: Number.isFinite(next) ? next - now : undefined, onNews: pending.length > 0 && !reachable }
  }
}

export const ownLocks = (host: Host): OwnLocks => new OwnLocks(host)

import type { Authority } from '../authority/authority.ts'
import { RoomdError } from '../base/errors.ts'
import type { LogId, PersonId } from '../base/ids.ts'
import { either, words } from '../base/wording.ts'

const MIB = 1024 * 1024

/** What one person's logs may weigh in a room, unless the owner sets the limit `member_bytes`. */
const DEFAULT_MEMBER_BYTES = 1024 * MIB
/** Each log or branch, and each entry that bears on membership, stays in memory, so it counts for more than its size. */
const STRAND_WEIGHT = MIB
/** A bot's log branches whenever two of its jobs overlap. This is more than a branch takes in memory. */
const BOT_STRAND_WEIGHT = 2 * 1024
export const CONTROL_WEIGHT = 64 * 1024

/**
 * A person's own daemon stops at the quota. A peer takes a little more from that person's devices, which may have
 * written apart, and twice as much from other members, so that it can hold whatever an honest member has built on.
 */
const SHARES = { own: 1, author: 1.25, other: 2 }

export const overQuota = (): RoomdError =>
  new RoomdError(
    'limit_reached',
    words`You have written as much to this room as one member may. Its owner can raise ${either('the limit member_bytes with room_manage, action "update"', 'that limit with "roomd room update"')}.`,
  )

/** How much each person has made this replica store. It refuses entries locally, and is never part of a verdict. */
export class Quota {
  readonly #personOf = new Map<LogId, PersonId>()
  readonly #used = new Map<PersonId, number>()

  constructor(private readonly authority: Authority) {}

  assign(log: LogId, person: PersonId): void {
    if (!this.#personOf.has(log)) this.#personOf.set(log, person)
  }

  personOf(log: LogId): PersonId | undefined {
    return this.#personOf.get(log)
  }

  charge(log: LogId, weight: number): void {
    const person = this.#personOf.get(log)
    if (person) this.#used.set(person, (this.#used.get(person) ?? 0) + weight)
  }

  chargeBranch(log: LogId): void {
    this.charge(log, this.authority.isBot(this.#personOf.get(log)) ? BOT_STRAND_WEIGHT : STRAND_WEIGHT)
  }

  isSpent(person: PersonId, from: keyof typeof SHARES): boolean {
    const { charter } = this.authority
    if (!charter || charter.private) return false
    return (this.#used.get(person) ?? 0) >= (charter.limits.member_bytes ?? DEFAULT_MEMBER_BYTES) * SHARES[from]
  }
}

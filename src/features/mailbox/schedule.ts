import { MINUTE, SECOND } from '../../base/clock.ts'
import type { Host } from '../../host/host.ts'
import { participantOf } from '../../host/participants.ts'
import { CarrierError } from '../../mailbox/carrier.ts'
import { Pace } from '../../mailbox/pace.ts'
import type { Due } from '../../mailbox/review.ts'
import { authorOf } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'

/** A call waits for news; an agent is there, or a join is pending; nobody is; this device was removed. */
export const POLL = { waiting: 3 * SECOND, attended: 15 * SECOND, idle: MINUTE, out: 5 * MINUTE }
const ATTENDED_FOR = 5 * MINUTE
/** Writes that come together share a push. */
const GATHER = SECOND
/** Another device's entries wait this long for it to push them itself. */
const CARRY_AFTER = 2 * MINUTE
/** What live peers have brought to every other device is needed in the mailbox only by newcomers. */
const WITH_PEERS = 5 * MINUTE

type Step = 'fetch' | 'push'

/** After so many failures in a row. A refusal will not pass by itself, and hosts count failed sign-ins. */
function retryAfter(error: unknown, failures: number): number {
  const isPassing = !(error instanceof CarrierError) || error.fault === 'unreachable'
  const [first, longest] = isPassing ? [2 * SECOND, 2 * MINUTE] : [30 * SECOND, 15 * MINUTE]
  return Math.min(first * 2 ** (failures - 1), longest)
}

/** When a room next looks at its mailbox, and when it may push. A time in the future means a clock that was set back. */
export class Schedule {
  readonly pace: Pace
  readonly failed: Partial<Record<Step, { error: unknown; count: number; at: number }>> = {}
  triedAt?: number
  usedAt = 0
  /** What this device owed the mailbox at the last look. */
  due?: Due
  readonly #dueSince = new Map<Due, number>()

  constructor(
    private readonly host: Host,
    private readonly room: Room,
  ) {
    this.pace = new Pace(host.identity.device.id)
  }

  owe(due: Due | undefined): void {
    this.due = due
    if (due) this.#dueSince.set(due, Math.min(this.#dueSince.get(due) ?? this.#now, this.#now))
    else this.pushed()
  }

  pushed(): void {
    this.#dueSince.clear()
    this.failed.push = undefined
  }

  fail(step: Step, error: unknown): void {
    this.failed[step] = { error, count: (this.failed[step]?.count ?? 0) + 1, at: this.#now }
  }

  get hasWaited(): boolean {
    return [...this.#dueSince.values()].some(since => since < this.pace.othersAt)
  }

  get retryAt(): number {
    return Math.max(this.#retryAt('fetch'), this.#retryAt('push'))
  }

  get pushAt(): number {
    const { due } = this
    if (!due) return Number.POSITIVE_INFINITY
    const since = this.#dueSince.get(due) ?? this.#now
    if (due === 'now') return Math.max(since, this.#retryAt('push'))
    const wait = due === 'keys' ? GATHER : this.#allAreLive ? WITH_PEERS : due === 'soon' ? GATHER : CARRY_AFTER
    return Math.max(this.pace.turnAt(since + wait, this.#now), this.#retryAt('push'))
  }

  get nextAt(): number {
    if (this.triedAt === undefined) return this.#now
    if (this.failed.fetch) return this.#retryAt('fetch')
    return Math.min(Math.min(this.triedAt, this.#now) + this.#pollAfter, this.pushAt)
  }

  get #pollAfter(): number {
    const { host, room } = this
    const { stage } = host.rooms.listing(room)
    if (stage !== 'member') return stage === 'joining' ? POLL.attended : POLL.out
    if (this.#allAreLive) return POLL.idle
    if ([...host.waits].some(on => on.includes(room.changed) || on.includes(host.inbox.delivered))) return POLL.waiting
    const { person, device } = host.identity
    const isAttended = host.agents
      .present()
      .some(({ name }) => participantOf(room, authorOf(person, device.id, name).id))
    return isAttended || this.#now - this.usedAt < ATTENDED_FOR ? POLL.attended : POLL.idle
  }

  get #allAreLive(): boolean {
    const { delivery } = this.host
    const [others, present] = [delivery.others(this.room), delivery.present(this.room)]
    return others.length > 0 && others.every(device => present.has(device))
  }

  get #now(): number {
    return this.host.env.clock.now()
  }

  #retryAt(step: Step): number {
    const failed = this.failed[step]
    if (!failed) return 0
    failed.at = Math.min(failed.at, this.#now)
    return failed.at + retryAfter(failed.error, failed.count)
  }
}

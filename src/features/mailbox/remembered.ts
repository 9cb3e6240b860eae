import { HOUR } from '../../base/clock.ts'
import { without } from '../../mailbox/coverage.ts'
import type { Stock } from '../../mailbox/review.ts'
import type { Stretch } from '../../room/cuts.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'

interface Saved {
  url: string
  at?: number
  covered: Stretch[]
  lostAt?: number
}

/** What outlasts a restart, so that `undelivered` and `last_synced` are right before the first exchange. */
export class Remembered {
  /** When the mailbox was last read. */
  at?: number
  covered: Stretch[] = []
  /** When the remote was last found to have lost something. */
  lostAt?: number
  readonly #records: Records<Saved>
  #saved = ''

  constructor(
    room: Room,
    private readonly url: string,
  ) {
    this.#records = room.records('mailbox')
    const saved = this.#records.get('')
    if (saved?.url === url) Object.assign(this, saved)
  }

  fetched(stock: Stock | undefined, now: number): void {
    this.at = now
    // What a removed member's ref holds has stopped counting, and is not lost.
    if (!stock?.visitors.every(head => stock.heads.includes(head) || head.index.card.joining)) return
    if (without(this.covered, stock.covered).length > 0) this.lostAt = now
  }

  /** An idle room writes it once an hour. */
  async save({ covered }: Stock): Promise<void> {
    const { url, at, lostAt } = this
    this.covered = covered
    const summary = JSON.stringify([covered, lostAt, Math.floor((at ?? 0) / HOUR)])
    if (summary !== this.#saved) await this.#records.set('', { url, at, covered, lostAt })
    this.#saved = summary
  }
}

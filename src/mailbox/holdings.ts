import type { DeviceId } from '../base/ids.ts'
import { unpackRef } from '../log/entry.ts'
import type { Stretch } from '../room/cuts.ts'
import type { Room } from '../room/room.ts'
import { compareBodies, countIn, joined, locateSpan, without } from './coverage.ts'
import type { Packed, Segment } from './head.ts'
import { holdersOf, reportedAs } from './intake.ts'
import type { Head } from './survey.ts'

type Holder = Segment | Packed

/** Which of this replica's entries the heads hold. It reads only this machine's disk. */
export class Holdings {
  /** By segment id, or by the tail itself. Only holders that were found whole are here. */
  #located = new Map<unknown, Stretch[]>()

  constructor(
    private readonly room: Room,
    private readonly own: DeviceId,
  ) {}

  /** The room was read from disk again. */
  forget(): void {
    this.#located.clear()
  }

  /** Undefined unless every entry in it is held here too, and so can be packed again. */
  stretchesOf(holder: Holder): Stretch[] | undefined {
    return this.#located.get(nameOf(holder))
  }

  async covered(heads: readonly Head[], damaged: ReadonlySet<string>): Promise<Stretch[]> {
    const { logs, bodies } = this.room.ledger
    const located = new Map<unknown, Stretch[]>()
    const covered: Stretch[] = []
    const spared = joined((await bodies.spared()).map(({ strand, seq }) => ({ strand, from: seq, to: seq })))
    const absent = spared.length > 0 ? await bodies.absent() : []
    for (const head of heads) {
      for (const holder of holdersOf(head)) {
        let stretches = this.stretchesOf(holder)
        let isWhole = true
        if (!stretches) {
          stretches = []
          for (const span of holder.spans) {
            const found = await locateSpan(logs, span)
            const { log, seq } = unpackRef(span[0])
            isWhole &&= found !== undefined
            // Its writer is ahead in its own log, and what has come of it so far need not be carried back.
            const isAhead = log === head.index.device && log !== this.own && seq > logs.strands.height(log)
            const ahead = isAhead
              ? logs.strands.of(log).map(({ index, to }) => ({ strand: index, from: span[1], to }))
              : []
            stretches.push(...(found ?? ahead.filter(({ from, to }) => from <= to)))
          }
        }
        if (isWhole) located.set(nameOf(holder), stretches)
        if (damaged.has(reportedAs(head, holder))) continue
        // This replica may be the only one that can put back a body which the holder lacks.
        const isBare = spared.length > 0 && compareBodies(holder, stretches, absent).mayLack
        covered.push(...(isBare ? without(stretches, spared) : stretches))
      }
    }
    this.#located = located
    return joined(covered)
  }

  /** The holders with a body that has since been purged, or without one that has since come back. */
  async outdated(head: Head): Promise<Holder[]> {
    const absent = await this.room.ledger.bodies.absent()
    return holdersOf(head).filter(holder => {
      const stretches = this.stretchesOf(holder)
      const { mayKeep, mayLack } = stretches ? compareBodies(holder, stretches, absent) : {}
      return mayKeep || mayLack
    })
  }

  /** Those that hold a purged body, and no entry that this replica lacks. */
  async keepingPurged(heads: readonly Head[]): Promise<Head[]> {
    const { bodies } = this.room.ledger
    // One of them may have the only copy of a body whose purge is void.
    if (heads.length === 0 || (await bodies.wanted()).length > 0) return []
    const absent = await bodies.absent()
    const purged = [...absent, ...(await bodies.spared())]
    const mayKeep = (one: Holder): boolean => {
      const stretches = this.stretchesOf(one) ?? []
      // Otherwise its writer knew of a purge that this replica has yet to carry out, and would undo by pushing.
      return countIn(stretches, purged) >= one.erased && compareBodies(one, stretches, absent).mayKeep
    }
    return heads.filter(head => {
      const holders = holdersOf(head)
      return holders.every(one => this.stretchesOf(one)) && holders.some(mayKeep)
    })
  }

  /** Those that hold a file which nothing cites any more, and no entry that this replica lacks. */
  keepingExpired(heads: readonly Head[], files: { cited(): { name: string }[] }): Head[] {
    const cited = new Set(heads.length > 0 ? files.cited().map(({ name }) => name) : [])
    return heads.filter(
      head =>
        head.index.files.some(({ name }) => !cited.has(name)) && holdersOf(head).every(one => this.stretchesOf(one)),
    )
  }
}

export const nameOf = (holder: Holder): unknown => ('id' in holder ? holder.id : holder)

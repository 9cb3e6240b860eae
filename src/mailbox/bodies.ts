import { ProtocolError } from '../base/errors.ts'
import { type EntryId, toHex } from '../base/ids.ts'
import { hash } from '../identity/crypto.ts'
import { splitRun } from '../log/run.ts'
import type { Position } from '../log/strands.ts'
import type { Room } from '../room/room.ts'
import type { Carrier } from './carrier.ts'
import { compareBodies, countIn } from './coverage.ts'
import type { Packed, Segment } from './head.ts'
import { type Holdings, nameOf } from './holdings.ts'
import { holdersOf, readPart, wantedOf } from './intake.ts'
import { readRuns } from './segment.ts'
import type { Head } from './survey.ts'

/** Puts back the bodies that are missing here with no standing purge to explain it, from whichever head still has them. */
export class BodyFinder {
  #tried = new Set<unknown>()
  #wanted?: { edition: object; places: Map<EntryId, Position> }

  constructor(
    private readonly room: Room,
    private readonly carrier: Carrier,
    private readonly holdings: Holdings,
  ) {}

  /** Says whether it found any. */
  async find(heads: readonly Head[]): Promise<boolean> {
    const places = await this.#places()
    if (places.size === 0) return false
    const absent = await this.room.ledger.bodies.absent()
    const tried = this.#tried
    this.#tried = new Set(
      heads
        .flatMap(holdersOf)
        .map(nameOf)
        .filter(name => tried.has(name)),
    )
    let isFound = false
    for (const head of heads) {
      for (const holder of holdersOf(head)) {
        const stretches = this.#tried.has(nameOf(holder)) ? undefined : this.holdings.stretchesOf(holder)
        if (!stretches) continue
        if (countIn(stretches, [...places.values()]) > 0 && compareBodies(holder, stretches, absent).mayKeep)
          isFound = (await this.#restore(await this.#read(head, holder), places)) || isFound
        this.#tried.add(nameOf(holder))
      }
    }
    return isFound
  }

  async #places(): Promise<Map<EntryId, Position>> {
    const { bodies, logs } = this.room.ledger
    const edition = bodies.wantedEdition
    if (this.#wanted?.edition === edition) return this.#wanted.places
    const places = new Map<EntryId, Position>()
    for (const ref of await bodies.wanted()) places.set(ref.id, (await logs.locate(ref)) as Position)
    this.#wanted = { edition, places }
    this.#tried.clear()
    return places
  }

  async #read(head: Head, holder: Segment | Packed): Promise<Uint8Array | undefined> {
    if (!('id' in holder)) return holder.runs
    const parts = await this.carrier.parts([wantedOf(head, [holder])])
    return readPart(parts, holder).finally(() => parts.close())
  }

  async #restore(bytes: Uint8Array | undefined, places: Map<EntryId, Position>): Promise<boolean> {
    const before = places.size
    try {
      for (const run of (bytes && readRuns(bytes))?.flat() ?? []) {
        for (const { header, sealedBody } of splitRun(run).entries) {
          const id = toHex<EntryId>(hash(header))
          if (!sealedBody || !places.has(id)) continue
          await this.room.restoreBody(id, sealedBody)
          places.delete(id)
        }
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error
    }
    return places.size < before
  }
}

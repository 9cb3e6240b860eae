import type { EntryId } from '../../base/ids.ts'
import { onEntry } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { purgeKind } from '../../room/core-kinds.ts'
import type { Room } from '../../room/room.ts'
import type { State } from '../../state/state.ts'
import type { Records } from '../../store/records.ts'
import { similarity } from '../search/embeddings.ts'
import { type Corpus, LEAST_SIMILARITY, NEAREST, type Space } from '../search/meaning.ts'
import { secretByShape } from '../secrets/patterns.ts'
import { addressOf, BRIEFINGS_PATH } from './address.ts'
import type { Found } from './finding.ts'
import { keyIndexOf, type Slot } from './key-index.ts'
import { hasValue, memoryRows } from './versions.ts'
import type { View } from './view.ts'

interface Stored {
  space: string
  version: EntryId
  bytes: Uint8Array
}

const makeCache = (): Map<string, Promise<MemoryVectors>> => new Map()

const recordsOf = (room: Room): Records<Stored> => room.records('vectors')

function isCurrent({ state }: Room, subject: string, version: EntryId): boolean {
  const head = memoryRows.get(state, subject)?.heads[0]
  return hasValue(head) && head.id === version
}

/** The vectors of one room's current values. They are kept with the room, on this machine only. */
export class MemoryVectors implements Corpus {
  readonly #vectors = new Map<string, { version: EntryId; vector: Float32Array }>()
  readonly #records: Records<Stored>
  readonly #state: State
  /** The keys to look at again. */
  readonly #unchecked: Set<string>

  private constructor(
    private readonly host: Host,
    readonly room: Room,
    private readonly space: Space,
  ) {
    this.#records = recordsOf(room)
    this.#state = room.state
    this.#unchecked = new Set(keyIndexOf(room.state).slots.map(({ subject }) => subject))
    memoryRows.watch(room.state, subject => this.#unchecked.add(subject))
  }

  static of(host: Host, room: Room, space: Space): Promise<MemoryVectors> {
    const cache = room.state.cache(makeCache)
    const loading = cache.get(space.name) ?? new MemoryVectors(host, room, space).#load()
    cache.set(space.name, loading)
    return loading
  }

  lacking(count: number): ReturnType<Corpus['lacking']> {
    const wanted: { subject: string; version: EntryId; text: string }[] = []
    for (const subject of this.#isLive() ? this.#unchecked : []) {
      if (wanted.length === count) break
      const { path, key } = addressOf(subject)
      const head = memoryRows.get(this.#state, subject)?.heads[0]
      if (hasValue(head) && path !== BRIEFINGS_PATH && this.#vectors.get(subject)?.version !== head.id) {
        const value = head.value.replaceAll('\\n', '\n')
        // Private memory is not screened as it is written, and the endpoint may be another machine.
        wanted.push({ subject, version: head.id, text: secretByShape(value) ? key : `${key}: ${value}` })
      } else this.#unchecked.delete(subject)
    }
    const keep = async (vectors: Float32Array[]): Promise<void> => {
      const changes = wanted.map(({ subject, version }, index) => {
        const vector = vectors[index] as Float32Array
        this.#vectors.set(subject, { version, vector })
        return this.#records.change(subject, { space: this.space.name, version, bytes: new Uint8Array(vector.buffer) })
      })
      if (this.#isLive()) await this.host.store.write(changes)
    }
    return { texts: wanted.map(({ text }) => text), keep }
  }

  *near(query: Float32Array): Generator<Found & { score: number; version: EntryId }> {
    for (const [subject, { vector, version }] of this.#vectors) {
      const score = similarity(query, vector)
      if (score > LEAST_SIMILARITY) yield { room: this.room, subject, ...addressOf(subject), score, version }
    }
  }

  #isLive(): boolean {
    return this.host.rooms.get(this.room.id) === this.room && this.room.state === this.#state
  }

  /** Vectors of another model, or of values that have gone since, are deleted. */
  async #load(): Promise<this> {
    const stale: string[] = []
    for (const [subject, { space, version, bytes }] of await this.#records.all()) {
      if (space !== this.space.name || !isCurrent(this.room, subject, version)) stale.push(subject)
      else this.#vectors.set(subject, { version, vector: new Float32Array(Uint8Array.from(bytes).buffer) })
    }
    if (stale.length > 0) await this.host.store.write(stale.map(subject => this.#records.change(subject, undefined)))
    return this
  }
}

const makeDue = (): Set<Room> => new Set()

/** A vector tells much of its text, so it goes with a purged value, whether or not anyone searches again. */
export const dropPurgedVectors = onEntry(purgeKind, async (host, room) => {
  // A rebuild reports all of the room's purges at once.
  const due = host.service(makeDue)
  if (due.has(room)) return
  due.add(room)
  const records = recordsOf(room)
  const stored = await records.all().finally(() => due.delete(room))
  const stale = stored.filter(([subject, { version }]) => !isCurrent(room, subject, version))
  if (stale.length > 0) await host.store.write(stale.map(([subject]) => records.change(subject, undefined)))
})

/** The current values that the caller sees and that are closest to the query, best first. */
export function nearestIn(view: View, corpora: readonly MemoryVectors[], query: Float32Array): Found[] {
  const candidates = corpora.flatMap(corpus => (view.rooms.includes(corpus.room) ? [...corpus.near(query)] : []))
  const nearest: Found[] = []
  for (const found of candidates.sort((a, b) => b.score - a.score)) {
    const { room, subject, path, version } = found
    const head = memoryRows.get(room.state, subject)?.heads[0]
    if (!hasValue(head) || head.id !== version || view.count(room, path) === 0) continue
    if (view.hidden(room, path).has(keyIndexOf(room.state).slotOf(subject) as Slot)) continue
    if (nearest.push(found) === NEAREST) break
  }
  return nearest
}

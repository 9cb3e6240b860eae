import type { EntryId } from '../base/ids.ts'
import { packRef, type Ref, unpackRef } from '../log/entry.ts'
import type { Room } from '../room/room.ts'
import { type Frame, type FrameOf, MAX_WANTED } from './frames.ts'

/** Requests past this many are ignored. The peer makes them again in its next session. */
const MAX_OWED = 16_384

/** One session's exchange of the bodies that came missing with no purge to explain it. */
export class MissingBodies {
  readonly #asked = new Set<EntryId>()
  readonly #awaited = new Set<EntryId>()
  readonly #owed = new Map<EntryId, Ref>()
  /** Asked for while this replica lacked them too. */
  readonly #unmet = new Map<EntryId, Ref>()
  #looked?: object
  #restored?: number

  constructor(
    private readonly room: Room,
    private readonly session: { readonly stream?: object; send(frame: Frame): void },
  ) {}

  /** Asks once for each. */
  async ask(): Promise<void> {
    const { bodies } = this.room.ledger
    if (this.#looked === bodies.wantedEdition) return
    this.#looked = bodies.wantedEdition
    const wanted = (await bodies.wanted()).filter(({ id }) => !this.#asked.has(id))
    for (const { id } of wanted) for (const set of [this.#asked, this.#awaited]) set.add(id)
    while (wanted.length > 0) this.session.send({ t: 'want', refs: wanted.splice(0, MAX_WANTED).map(packRef) })
  }

  async onBody({ id, body }: FrameOf<'body'>): Promise<void> {
    if (this.#awaited.delete(id)) await this.room.restoreBody(id, body)
  }

  onWant({ refs }: FrameOf<'want'>): Promise<void> {
    return this.#give(refs.map(unpackRef))
  }

  /** The peer asks only once, and may have nobody else to ask. */
  async giveLate(): Promise<void> {
    const { restored } = this.room.ledger.bodies
    if (this.#unmet.size === 0 || this.#restored === restored) return
    this.#restored = restored
    const refs = [...this.#unmet.values()]
    this.#unmet.clear()
    await this.#give(refs)
  }

  /** Reads one entry at a time, however fast the peer asks. */
  async #give(refs: readonly Ref[]): Promise<void> {
    const owed = this.#owed
    const busy = owed.size > 0
    for (const ref of refs) if (owed.size < MAX_OWED) owed.set(ref.id, ref)
    if (busy) return
    for (const [id, ref] of owed) {
      const lacks = this.room.ledger.bodies.lacks(id)
      if (lacks && this.#unmet.size < MAX_OWED) this.#unmet.set(id, ref)
      const entry = this.session.stream && !lacks ? await this.room.read(ref) : undefined
      if (entry?.sealedBody && this.session.stream) this.session.send({ t: 'body', id, body: entry.sealedBody })
      owed.delete(id)
    }
  }
}

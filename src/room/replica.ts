import { fromCbor, toCbor } from '../base/cbor.ts'
import type { Environment } from '../base/environment.ts'
import { type RoomId, toHex } from '../base/ids.ts'
import { hashText } from '../identity/crypto.ts'
import type { Identity } from '../identity/identity.ts'
import { State } from '../state/state.ts'
import { storeDamaged } from '../store/checksum.ts'
import { put, type Store } from '../store/store.ts'
import type { Catalogue } from './catalogue.ts'
import { Filing } from './filing.ts'
import { Ledger } from './ledger.ts'
import type { StoredRun } from './stored-run.ts'

/** What every room of one daemon is made with. */
export interface RoomParts {
  env: Environment
  store: Store
  identity: Identity
  catalogue: Catalogue
}

/** Which documents are current, and which entries they reflect. */
interface Checkpoint {
  generation: string
  layout: string
  filed: [strand: number, seq: number][]
  /** A hash of what was hidden among those entries. */
  hidden: string
  /** The generation before, which a crash may have left on disk. */
  replaced?: string
}

const fingerprint = (filing: Filing): string => toHex(hashText(filing.hidden))

/** A room's ledger and its documents, kept in step. Its methods must not run at the same time as each other. */
export class Replica {
  #replaced?: string
  #filing!: Filing
  /** Entries filed since the documents were last saved. */
  unsaved = 0

  private constructor(
    private readonly parts: RoomParts,
    readonly ledger: Ledger,
  ) {}

  static async load(parts: RoomParts, room: RoomId): Promise<Replica> {
    const replica = new Replica(parts, await new Ledger(room, parts.store, parts.catalogue).load())
    await replica.#resume()
    return replica
  }

  get filing(): Filing {
    return this.#filing
  }

  /** Files the runs that were just admitted, or everything afresh if they change a verdict on what was filed. */
  async file(runs: readonly StoredRun[]): Promise<void> {
    const { cuts, bodies } = this.ledger
    await cuts.update()
    if ((bodies.ordered && (await bodies.purge())) || this.#filing.outdated) return this.rebuild()
    await this.#filing.file(runs)
    for (const { from, to } of runs) this.unsaved += to - from + 1
  }

  /** Files every entry afresh, as a new generation. Queries read the old one until the new one is whole. */
  async rebuild(): Promise<void> {
    await this.ledger.logs.flush()
    const filing = this.#begin(this.#newState(), new Map())
    await filing.catchUp()
    await filing.state.spill(() => true)
    await this.#dropReplaced()
    this.#replaced = this.#filing?.state.generation
    this.#filing = filing
    await this.save()
    await this.#dropReplaced()
  }

  /** Call `state.spill` first, and this has little left to do. */
  async save(): Promise<void> {
    await this.ledger.logs.flush()
    const { state, filed } = this.#filing
    const checkpoint: Checkpoint = {
      generation: state.generation,
      layout: this.parts.catalogue.layout,
      filed: [...filed],
      hidden: fingerprint(this.#filing),
      replaced: this.#replaced,
    }
    const saving = state.save()
    await this.parts.store.write([...saving.changes, put(this.ledger.keys.checkpoint, toCbor(checkpoint))])
    saving.saved()
    this.unsaved = 0
  }

  async #resume(): Promise<void> {
    const { store, catalogue } = this.parts
    const { keys, cuts, bodies, logs } = this.ledger
    const bytes = store.get(keys.checkpoint)
    const checkpoint = bytes && (fromCbor(bytes) as Checkpoint)
    if (checkpoint?.filed.some(([strand, seq]) => seq > (logs.strands.all[strand]?.to ?? 0))) {
      throw storeDamaged("the end of a room's log is missing")
    }
    const state = checkpoint ? await this.#state(checkpoint.generation).load() : this.#newState()
    await cuts.update()
    await bodies.purge()
    this.#filing = this.#begin(state, new Map(checkpoint?.filed))
    this.#replaced = checkpoint?.replaced
    if (checkpoint && (checkpoint.layout !== catalogue.layout || checkpoint.hidden !== fingerprint(this.#filing))) {
      return this.rebuild()
    }
    this.unsaved = logs.strands.all.filter(({ index, to }) => this.#filing.filed.get(index) !== to).length
    await this.#filing.catchUp()
    await this.#dropReplaced()
  }

  /** Voided and purged content must leave the disk, and not only the index. */
  async #dropReplaced(): Promise<void> {
    const { store } = this.parts
    const { keys } = this.ledger
    if (this.#replaced === undefined) return
    await store.clear(keys.documents(this.#replaced))
    await store.scrub(keys.all)
    this.#replaced = undefined
    this.unsaved++
  }

  #begin(state: State, filed: Map<number, number>): Filing {
    const { catalogue, env, identity } = this.parts
    const { clock, log } = env
    return new Filing({ ledger: this.ledger, catalogue, clock, log, device: identity.device.id }, state, filed)
  }

  #newState(): State {
    return this.#state(toHex(this.parts.env.random(6)))
  }

  #state(generation: string): State {
    return new State(this.parts.store, this.ledger.keys.documents(generation), generation)
  }
}

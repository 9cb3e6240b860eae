import type { MailboxSetting } from '../authority/acts.ts'
import { type Access, isAdmitted } from '../authority/door.ts'
import type { Environment } from '../base/environment.ts'
import type { DeviceId } from '../base/ids.ts'
import { KEY_BYTES } from '../identity/boxes.ts'
import type { Identity } from '../identity/identity.ts'
import type { Stretch } from '../room/cuts.ts'
import type { Room } from '../room/room.ts'
import type { Listing } from '../room/rooms.ts'
import { accessOf, introduction, ownCard } from '../sync/doorkeeper.ts'
import { mayPassKey, mayReuseKey } from './audience.ts'
import { type Carrier, CarrierError, type Content, MAX_HEAD_BYTES, type Upload } from './carrier.ts'
import { type Address, type Index, partsOf, sealHead } from './head.ts'
import type { Holdings } from './holdings.ts'
import { doorKeyOf, knockKeyOf, LOCK_REF, prefixOf, refNameOf } from './names.ts'
import { Outgoing } from './outgoing.ts'
import { type CitedFile, type Due, planFiles, type Stock, spentHeads } from './review.ts'
import { contentOf, type Head, type Survey } from './survey.ts'

/** `partly` leaves something for another push, and `lost` means that the ref had moved. */
export type Outcome = 'whole' | 'partly' | 'lost'

export interface WriterParts {
  env: Environment
  identity: Identity
  room: Room
  carrier: Carrier
  listing(): Listing
  /** The room's setting for this mailbox. Undefined for a joiner, and once the room has left it. */
  setting(): MailboxSetting | undefined
  /** Whether another device has pushed since this one's push was owed. */
  hasWaited(): boolean
}

interface Sealed {
  content: Content
  key: Uint8Array
}

const REFS_A_PUSH = 64
const MAX_KNOCK_KEYS = 128

/** All that one device writes to a mailbox. */
export class Writer {
  /** Devices that could read this one's head until they were removed, and that have no ref on which to be told so. */
  readonly #untold = new Set<DeviceId>()
  /** The versions that a sweep could not replace, as on a host that forbids it. */
  readonly #unswept = new Set<string | undefined>()
  readonly #prefixes: { plain: string; branches: string }

  constructor(
    private readonly parts: WriterParts,
    private readonly survey: Survey,
    private readonly holdings: Holdings,
  ) {
    this.#prefixes = { plain: prefixOf(parts.room.id, false), branches: prefixOf(parts.room.id, true) }
  }

  /** An outsider cannot read the room's setting, and writes where the members do. */
  get prefix(): string {
    const { plain, branches } = this.#prefixes
    const isSeen = (): boolean =>
      [...this.survey.slots].some(([ref, { envelope }]) => envelope && ref.startsWith(branches))
    return (this.parts.setting()?.branches ?? isSeen()) ? branches : plain
  }

  get ref(): string {
    return this.#refOf(this.parts.identity.device.id)
  }

  get lockRef(): string {
    return this.prefix + LOCK_REF
  }

  get own(): Head | undefined {
    const head = this.survey.slots.get(this.ref)?.head
    return head?.isOwned ? head : undefined
  }

  get doors(): string[] {
    const { stage, ticket } = this.parts.listing()
    const knock = stage === 'member' ? knockKeyOf(this.parts.room).id : ticket?.mailbox?.knock
    return knock ? [...new Set(this.survey.envelopes.flatMap(envelope => envelope.door(knock) ?? []))] : []
  }

  async push(
    stock: Stock,
    gaps: readonly Stretch[],
    files: { cited(): CitedFile[]; read(name: string): Uint8Array | undefined },
    due: Due,
  ): Promise<Outcome> {
    const { room, identity, env } = this.parts
    const { own, audience, visitors } = stock
    const outgoing = this.#outgoing()
    await outgoing.carryOver(stock, this.holdings, gaps)
    const { add, keep } = planFiles(stock, files.cited())
    outgoing.files = keep
    for (const { name } of add) outgoing.addFile(name, () => files.read(name))
    // A removal that came meanwhile must not be followed by anything that the removed member can read.
    if (stock.controlEntries !== room.ledger.controlEntries) return 'partly'
    // Anyone can knock, so only so many of those keys are passed on.
    const knocks = visitors.filter(({ access }) => access.knock).slice(0, MAX_KNOCK_KEYS)
    const admitted = visitors.filter(({ access }) => isAdmitted(access.verdict))
    const passed = [...admitted, ...knocks].filter(head => head !== own && mayPassKey(room, head, audience))
    const index = {
      ...this.#index(outgoing),
      turn: 1 + Math.max(0, ...stock.heads.map(({ index }) => index.turn)),
      waited: this.parts.hasWaited(),
      urgent: due === 'now',
      horizon: audience.horizon,
      keys: passed.map(({ key }) => key),
      damaged: [...stock.damaged],
    }
    const address = {
      readers: [...new Set([...audience.readers, identity.device.id])],
      door: { key: doorKeyOf(room.id, identity.device).id, signedBy: knockKeyOf(room) },
      endedLinks: audience.endedLinks,
    }
    const key = own && mayReuseKey(own, audience) ? own.key : env.random(KEY_BYTES)
    for (const { device } of room.roster.seats)
      if (own?.envelope.isFor(device) && !address.readers.includes(device)) this.#untold.add(device)
    const won = await this.#replaceOwn(this.#seal(index, address, key), outgoing.parts)
    return !won ? 'lost' : outgoing.isWhole ? 'whole' : 'partly'
  }

  /** Says whether the lock ref was still as last seen, and so now holds this. */
  swap({ audience }: Stock, contents: Pick<Index, 'tail' | 'offer'>, key: Uint8Array): Promise<boolean> {
    const index = { ...this.#index({ segments: [], files: [] }), ...contents, horizon: audience.horizon }
    return this.#move([this.lockRef], this.#seal(index, { readers: audience.readers }, key).content, undefined, key)
  }

  /** Leaves nothing on the lock ref but the tag of its key. */
  async blank({ ref, key }: Head): Promise<void> {
    const { room, identity, env } = this.parts
    const head = sealHead({ room: room.id, device: identity.device, random: env.random }, null, key, { readers: [] })
    await this.#tidy(ref, () => this.#move([ref], { head, parts: [] }))
  }

  /** Shows this device's card to the members. What its ref held from an earlier stay is kept. */
  async knock(): Promise<Outcome> {
    const index = this.#index(this.own?.index ?? this.#outgoing())
    const readers = [...this.doors, this.parts.identity.device.id]
    return (await this.#replaceOwn(this.#seal(index, { readers }))) ? 'whole' : 'lost'
  }

  /** Once the members' refs hold what a removed device's did, puts the entry that removed it there, for it alone. */
  async sweep(stock: Stock, gaps: readonly Stretch[], files: { cited(): CitedFile[] }): Promise<void> {
    const { room, listing, env, identity } = this.parts
    const { visitors, own } = stock
    if (gaps.length > 0) return
    for (const { ref } of spentHeads(stock, files)) await this.#tidy(ref, () => this.#remove([ref]))
    const out = visitors.filter(({ index, access }) => !index.card.joining && access.upTo?.length)
    const untold = [...this.#untold].filter(device => !this.survey.versions.has(this.#refOf(device)))
    const notes = [
      ...out.map(({ ref, index: { device }, access }) => ({ ref, device, access })),
      ...untold.map(device => ({
        ref: this.#refOf(device),
        device,
        access: accessOf({ device }, room, listing(), env.clock.now()),
      })),
    ]
    this.#untold.clear()
    for (const { ref, device, access } of notes) {
      if (!access.upTo?.length) continue
      await this.#tidy(ref, async () =>
        hasLeft(room, device) ? this.#remove([ref]) : this.#note([ref], [device], access),
      )
    }
    const misplaced = visitors.find(({ ref, index }) => index.device === identity.device.id && ref !== this.ref)
    if (misplaced && own) await this.#tidy(misplaced.ref, () => this.#remove([misplaced.ref]))
  }

  /**
   * Takes the room out of the mailbox. Each device is left the authority log on its ref, which says why, and deletes
   * that ref once it has read it. Says whether every ref was replaced.
   */
  async empty(devices: readonly DeviceId[]): Promise<boolean> {
    const others = devices.filter(device => device !== this.parts.identity.device.id)
    const refs = others.map(device => this.#refOf(device))
    const told = refs.length === 0 || (await this.#note(refs, others, { verdict: 'member' }))
    return told && this.#remove([...this.survey.versions.keys()].filter(ref => !refs.includes(ref)))
  }

  /** Deletes this device's ref, unless it holds entries that the room still needs. */
  async withdraw(): Promise<void> {
    const { room, identity } = this.parts
    // What tells one of a bot's machines of its end must tell the next one too.
    if (identity.bot && !room.authority.charter?.deleted) return
    const name = refNameOf(room.id, identity.device.id)
    const isSpent = ({ isOwned, index }: Head): boolean =>
      !isOwned || room.authority.charter?.deleted !== undefined || (!index.tail && partsOf(index).length === 0)
    await this.#remove(this.survey.heads.flatMap(head => (head.ref.endsWith(name) && isSpent(head) ? head.ref : [])))
  }

  async #tidy(ref: string, step: () => Promise<unknown>): Promise<void> {
    const version = this.survey.versions.get(ref)
    if (this.#unswept.has(version)) return
    await step().catch(error => {
      if (!(error instanceof CarrierError) || !['read_only', 'ref_refused'].includes(error.fault)) throw error
      if (version) this.#unswept.add(version)
    })
  }

  /** Leaves the authority entries that the door would send, on other devices' refs. */
  async #note(refs: readonly string[], readers: readonly DeviceId[], access: Access): Promise<boolean> {
    const { ledger, strands } = this.parts.room
    const outgoing = this.#outgoing()
    const stretches = Array.from(introduction(ledger, access, this.parts.identity.device.id), ([strand, to]) => ({
      strand,
      from: strands.at(strand).from,
      to,
    }))
    await outgoing.addEntries(stretches)
    const endedLinks = Array.from(this.parts.room.charter.links.values(), ({ key }) => key)
    const address = { readers, endedLinks: this.parts.room.charter.deleted ? endedLinks : [] }
    return this.#move(refs, this.#seal(this.#index(outgoing), address).content, { parts: outgoing.parts })
  }

  #remove(refs: readonly string[]): Promise<boolean> {
    return this.#move(refs, null)
  }

  async #replaceOwn({ content, key }: Sealed, parts: Uint8Array[] = []): Promise<boolean> {
    const { own } = this
    return this.#move([this.ref], content, { parts, over: own && contentOf(own.envelope, own.index) }, key)
  }

  /** Says whether every swap won. */
  async #move(refs: readonly string[], to: Content | null, upload?: Upload, key?: Uint8Array): Promise<boolean> {
    const { carrier } = this.parts
    const now = to ? { version: carrier.versionOf(to), head: to.head } : undefined
    let allWon = true
    for (let at = 0; at < refs.length; at += REFS_A_PUSH) {
      const batch = refs.slice(at, at + REFS_A_PUSH)
      const updates = batch.map(ref => ({ ref, expected: this.survey.versions.get(ref) ?? null, to }))
      const lost = await carrier.push(updates, upload)
      for (const ref of batch) if (!lost.includes(ref)) this.survey.note(ref, now, key)
      allWon &&= lost.length === 0
    }
    return allWon
  }

  #outgoing(): Outgoing {
    const { room, carrier, env } = this.parts
    return new Outgoing(room.ledger, carrier, env.random)
  }

  #index({ segments, tail, files }: Pick<Index, 'segments' | 'tail' | 'files'>): Index {
    const { room, identity, listing, env } = this.parts
    const card = ownCard(identity, room, listing())
    const plain = { turn: 0, waited: false, horizon: { acts: [], ended: [] }, keys: [], damaged: [] }
    return { device: identity.device.id, card, at: Math.floor(env.clock.now()), ...plain, segments, tail, files }
  }

  #seal(index: Index, address: Address, key: Uint8Array = this.parts.env.random(KEY_BYTES)): Sealed {
    const { room, identity, env } = this.parts
    const head = sealHead({ room: room.id, device: identity.device, random: env.random }, index, key, address)
    if (head.length > MAX_HEAD_BYTES) throw new CarrierError('too_large', "this device's list of files is too long")
    return { content: { head, parts: partsOf(index).map(({ id }) => id) }, key }
  }

  #refOf(device: DeviceId): string {
    return this.prefix + refNameOf(this.parts.room.id, device)
  }
}

/** A person who left from their only device knows it, and will never read a note. */
function hasLeft({ roster, authority }: Room, device: DeviceId): boolean {
  const seat = roster.seatOf(device)
  const isOnly = roster.seats.every(other => other.person !== seat?.person || other.device === device)
  const removal = seat && authority.endings(seat).at(-1)
  return isOnly && !roster.isBot(device) && removal !== undefined && roster.answersLeave(removal)
}

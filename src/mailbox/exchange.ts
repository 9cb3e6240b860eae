import { type Access, isAdmitted, judgeVisit, type Verdict } from '../authority/door.ts'
import { openLinkKey } from '../authority/seat.ts'
import { toCbor } from '../base/cbor.ts'
import { DAY, HOUR, SECOND, sleep } from '../base/clock.ts'
import { asBuffer, type LinkKey } from '../base/ids.ts'
import type { SigningKey } from '../identity/crypto.ts'
import type { Stretch } from '../room/cuts.ts'
import { ownCard } from '../sync/doorkeeper.ts'
import { audienceOf, awaitsOwnersCut, devicesOf, type Visitor, visitorsOf } from './audience.ts'
import { BodyFinder } from './bodies.ts'
import { CarrierError } from './carrier.ts'
import { entriesIn, gapsIn } from './coverage.ts'
import { Holdings } from './holdings.ts'
import { Intake, type Offer, reportable } from './intake.ts'
import { LockRef, type SwapPlan, type Swapped } from './lock-ref.ts'
import { doorKeyOf, knockKeyOf, LOCK_REF, refNameOf } from './names.ts'
import { type CitedFile, countsAsMember, type Due, dueOf, lacksKeys, type Stock } from './review.ts'
import { type Head, Survey } from './survey.ts'
import { type Outcome, Writer, type WriterParts } from './writer.ts'

/** Machines that share a device's key push to one ref, and all but one lose each swap. */
const MAX_SWAPS = 24
/** A swap that keeps failing while the ref stays as it is was not lost to anyone. */
const MAX_STUCK = 4
/** A device that has pushed more lately is left to drop a purged body from its own ref. */
const AWAY_AFTER = HOUR
/** The same for an expired file. It is longer, or each night's expiries would have a sleeper's whole ref pushed again. */
const LONG_AWAY_AFTER = 7 * DAY

export interface ExchangeParts extends WriterParts {
  /** The key of the link by which this device is joining, until a member has sealed a head to the device itself. */
  linkKey(): SigningKey | undefined
  /** The device whose backup this one was restored from. In a room of one, nobody else could let this one read. */
  predecessor?: SigningKey
  files: { cited(): CitedFile[]; read(name: string): Uint8Array | undefined }
  /** Runs between a fetch and a push, so that what it writes goes out in the same exchange. */
  fetched(): Promise<void>
  isStopping(): boolean
}

/**
 * One room's sync with one mailbox. It has no timer, and its methods must not run at the same time as each other.
 *
 * - The remote is the only record of what was pushed. So a crash, a rollback and a wipe all just leave gaps to fill.
 * - Every push follows a fetch, and is sealed to those who may read the room as it then stands.
 */
export class Exchange {
  readonly survey: Survey
  readonly writer: Writer
  readonly intake: Intake
  readonly lockRef: LockRef
  /** How many entries it has pushed. */
  sent = 0
  /** Undefined until the mailbox has been read by a member. */
  stock?: Stock
  readonly #holdings: Holdings
  readonly #bodies: BodyFinder
  #taken?: string
  #reviewed?: string

  constructor(private readonly parts: ExchangeParts) {
    const { room, carrier, identity } = parts
    this.survey = new Survey(room.id, carrier)
    this.intake = new Intake(room, carrier, parts.isStopping)
    this.#holdings = new Holdings(room, identity.device.id)
    this.#bodies = new BodyFinder(room, carrier, this.#holdings)
    this.writer = new Writer(parts, this.survey, this.#holdings)
    this.lockRef = new LockRef(parts, this.survey, this.writer)
    room.reloaded.on(() => {
      this.#holdings.forget()
      this.#taken = this.#reviewed = undefined
    })
  }

  get visitors(): Visitor[] {
    const { room, env, listing } = this.parts
    return visitorsOf(room, listing(), this.survey.heads, env.clock.now())
  }

  /** The heads from which files are taken: those of devices that are or were in the room. */
  get sources(): Head[] {
    return this.survey.heads.filter(({ isOwned, index }) => isOwned && this.parts.room.roster.seatOf(index.device))
  }

  /** Members write heads that this device cannot open, and none of them has sealed anything to it. */
  get isShutOut(): boolean {
    const { id } = this.parts.identity.device
    // The lock ref passes on no key, and stays as it is until the next lock.
    const others = [...this.survey.slots].flatMap(([ref, slot]) =>
      slot.head?.index.device === id || ref.endsWith(`/${LOCK_REF}`) ? [] : slot,
    )
    return this.#isUnheardOf() || (this.#hasShutHeads() && !others.some(({ envelope }) => envelope?.isFor(id)))
  }

  /** The link by which it joined has ended, and those who know that shut it out. Anyone who can push could fake that. */
  get isStranded(): boolean {
    const link = this.parts.listing().ticket?.link
    if (!link || !this.survey.envelopes.some(envelope => envelope.ends(link.key))) return false
    return this.isShutOut || (this.#hasShutHeads() && this.#endsWithoutUs(link.key))
  }

  /** Another member's head is sealed to this device, which therefore needs its link no more. */
  get isKnown(): boolean {
    const { id } = this.parts.identity.device
    return this.stock?.heads.some(({ index, envelope }) => index.device !== id && envelope.isFor(id)) === true
  }

  /** What of this replica's the mailbox lacks. */
  gaps(): Stretch[] {
    const { room, identity } = this.parts
    const { all } = room.ledger.logs.durable
    const strands = this.isShutOut ? all.filter(({ log }) => log === identity.device.id) : all
    return gapsIn(strands, this.stock?.covered ?? [])
  }

  /** Takes all that the mailbox has for this device. */
  async fetch(): Promise<void> {
    const { room, identity, linkKey, predecessor } = this.parts
    const { device } = identity
    const readers = [device, doorKeyOf(room.id, device), linkKey() ?? openLinkKey(room.id)]
    if (predecessor) readers.push(predecessor)
    await this.survey.refresh({ readers, devices: [device.id, ...room.roster.seats.map(seat => seat.device)] })
    const state = (): string => `${this.survey.edition} ${room.ledger.controlEntries} ${this.parts.listing().stage}`
    if (this.#taken !== state()) {
      await this.intake.take(() => this.#offers())
      await room.flush()
      this.#taken = state()
      this.#reviewed = undefined
    }
    await this.lockRef.take(head => this.#isMembers(head))
    await this.review()
    if (this.stock && this.#mayWrite() && (await this.#bodies.find(this.sources))) this.#reviewed = undefined
    await this.parts.fetched()
  }

  /** Works out what this device owes the mailbox as it was last seen. It does not touch the remote. */
  async review(): Promise<Due | undefined> {
    const { room, identity, env, files } = this.parts
    if (this.#taken === undefined) return undefined
    if (this.parts.listing().stage === 'joining')
      return !identity.bot && this.verdict() === 'pending' && this.#mustKnock() ? 'now' : undefined
    if (!this.#mayWrite()) return undefined
    if (this.#isUnheardOf()) return this.#mustKnock() ? 'now' : undefined
    const now = env.clock.now()
    const expired = [...room.charter.links.values()].filter(({ expires }) => (expires ?? now + 1) <= now)
    const counts = [this.survey.edition, room.ledger.controlEntries, expired.length, this.intake.damaged.size]
    const state = `${counts} ${Math.floor(now / AWAY_AFTER)}`
    if (!this.stock || this.#reviewed !== state) {
      // A purge is counted before it is carried out, which takes the rest of that turn.
      await room.flush()
      this.stock = await this.#takeStock()
      this.#reviewed = state
    }
    return dueOf(room, identity.device.id, this.stock, this.gaps(), files.cited())
  }

  /** Fetches, and then pushes if something is owed and `mayPush` agrees. Says whether it pushed. */
  async run(mayPush: (due: Due) => boolean): Promise<boolean> {
    const { env } = this.parts
    const expected: (string | undefined)[] = []
    let outcome: Outcome | undefined
    while (outcome !== 'whole') {
      await this.fetch()
      const due = await this.review()
      if (!due || !(outcome || mayPush(due))) break
      const version = this.survey.versions.get(this.writer.ref)
      outcome = await this.#push(due)
      if (outcome !== 'lost') continue
      const losses = expected.push(version)
      if (expected.filter(earlier => earlier === version).length === MAX_STUCK)
        throw new CarrierError('ref_refused', `it will not update ${this.writer.ref}, which may be locked there`)
      if (losses === MAX_SWAPS) throw new CarrierError('rate_limit', "this device's ref keeps being moved by others")
      await sleep(env.clock, (Math.min(losses, 8) * SECOND * (env.random(1)[0] as number)) / 512)
    }
    if (this.stock && this.#mayWrite()) {
      await this.writer.sweep(this.stock, this.gaps(), this.parts.files)
      if (this.gaps().length === 0) await this.lockRef.forgetPurged()
    }
    return outcome !== undefined
  }

  /** Fetches, and then offers the plan's entries for the lock ref. */
  async swap(term: string, plan: SwapPlan): Promise<Swapped> {
    await this.fetch()
    if (!this.stock || !this.#mayWrite() || this.isShutOut) return 'none'
    const swapped = await this.lockRef.swap(term, plan, async () => {
      await this.review()
      return [this.stock as Stock, this.gaps()]
    })
    if (swapped === 'heavy') await this.run(() => true)
    return swapped
  }

  async #push(due: Due): Promise<Outcome> {
    const { listing, files } = this.parts
    if (listing().stage === 'joining' || !this.stock || this.#isUnheardOf()) return this.writer.knock()
    const [stock, gaps] = [this.stock, this.gaps()]
    const outcome = await this.writer.push(stock, gaps, files, due)
    await this.review()
    this.sent += Math.max(0, entriesIn(gaps) - entriesIn(this.gaps()))
    return outcome
  }

  /** For a room being joined: what a member's door would say, going by the mailbox. Undefined if it holds no member's head. */
  verdict(): Verdict | undefined {
    const { room, identity, listing } = this.parts
    const { envelopes, heads } = this.survey
    const { link, mailbox } = listing().ticket ?? {}
    const byLink = link && link.key !== openLinkKey(room.id).id
    // A member who has yet to hear may still show the room as it was while the link was live.
    if (byLink && this.#endsWithoutUs(link.key)) return 'link_invalid'
    if (this.#taken === undefined) return undefined
    if (this.visitors.some(countsAsMember) && (byLink || identity.bot || !this.#hasShutHeads()))
      return this.#ownAccess().verdict
    const hasDoor = mailbox && envelopes.some(envelope => envelope.door(mailbox.knock))
    return hasDoor || heads.some(({ index }) => !index.card.joining) ? 'pending' : undefined
  }

  /** Heads list the link as ended, and none of those is sealed to this device. */
  #endsWithoutUs(link: LinkKey): boolean {
    const ending = this.survey.envelopes.filter(envelope => envelope.ends(link))
    return ending.length > 0 && !ending.some(envelope => envelope.isFor(this.parts.identity.device.id))
  }

  #ownAccess(): Access {
    const { room, identity, listing, env } = this.parts
    const { authority, roster } = room
    const card = ownCard(identity, room, listing())
    return judgeVisit({ room: room.id, authority, roster, device: identity.device.id, card, now: env.clock.now() })
  }

  /** Whether some member has written a head that this device cannot open. */
  #hasShutHeads(): boolean {
    const { room } = this.parts
    const shut = [...this.survey.slots].flatMap(([ref, { envelope, head }]) => (envelope && !head ? ref : []))
    return shut.length > 0 && devicesOf(room).some(id => shut.some(ref => ref.endsWith(refNameOf(room.id, id))))
  }

  /**
   * A person's further device, such as a restored one, that no member has sealed a head to. Its roster may be older
   * than the heads that it cannot read, so it shows its card at their doors, and pushes nothing until one has answered.
   */
  #isUnheardOf(): boolean {
    const { room, identity, listing, predecessor } = this.parts
    const { person, device } = identity
    const isBlank = ({ index }: Head): boolean => index.device === device.id && !index.tail && !index.segments[0]
    const isInherited = ({ envelope }: Head): boolean => predecessor !== undefined && !envelope.isFor(device.id)
    if (listing().stage !== 'member' || !this.survey.heads.every(head => isBlank(head) || isInherited(head)))
      return false
    const seats = room.roster.seats.filter(seat => seat.device !== device.id)
    const gone = seats.filter(seat => !room.roster.inService(seat.person, seat.device))
    const isGone = (ref: string): boolean => gone.some(seat => ref.endsWith(refNameOf(room.id, seat.device)))
    const shut = [...this.survey.slots].filter(([ref, { head }]) => !head && !isGone(ref))
    return (
      seats.some(seat => seat.person === person) && shut.some(([, { envelope }]) => envelope?.door(knockKeyOf(room).id))
    )
  }

  #mustKnock(): boolean {
    const { room, identity, listing } = this.parts
    const { own, doors } = this.writer
    if (doors.length === 0) return false
    const isSame = own && asBuffer(toCbor(own.index.card)).equals(toCbor(ownCard(identity, room, listing())))
    return !isSame || !doors.some(door => own.envelope.isFor(door))
  }

  /** Someone who has left still has that to tell. */
  #mayWrite(): boolean {
    const { room, identity, listing } = this.parts
    const { person, device } = identity
    const isIn = room.roster.members.has(person) && room.roster.inService(person, device.id)
    return (
      listing().stage === 'member' &&
      isIn &&
      this.parts.setting() !== undefined &&
      !room.charter.deleted &&
      !room.authority.unreadable
    )
  }

  #offers(): Offer[] {
    const visitors = new Map(this.visitors.map(visitor => [visitor.ref, visitor]))
    return this.survey.heads.map(head => {
      const visitor = visitors.get(head.ref)
      const { verdict, upTo = [] } = visitor?.access ?? {}
      const isTaken = isAdmitted(verdict) || (visitor !== undefined && awaitsOwnersCut(this.parts.room, visitor))
      const isLockRef = head === this.lockRef.head
      return { head, isAdmitted: isLockRef ? this.#isMembers(head) : isTaken, isCut: upTo.length > 0 }
    })
  }

  /** Judges the writer of a head that is not on its own ref. */
  #isMembers(head: Head): boolean {
    const { room, env, listing } = this.parts
    return visitorsOf(room, listing(), [{ ...head, isOwned: true }], env.clock.now()).some(countsAsMember)
  }

  async #takeStock(): Promise<Stock> {
    const { room, identity, env, files } = this.parts
    const { visitors } = this
    const { controlEntries } = room.ledger
    const own = visitors.find(({ ref }) => ref === this.writer.ref)
    const members = visitors.filter(
      head =>
        head.ref.startsWith(this.writer.prefix) && (head === own ? !head.index.card.joining : countsAsMember(head)),
    )
    const listed = reportable(members)
    const found = [...this.intake.damaged].filter(id => listed.has(id))
    const reported = members.flatMap(({ index }) => index.damaged).filter(id => listed.has(id))
    const damaged = new Set([...found, ...reported])
    let covered = await this.#holdings.covered(members, damaged)
    const awayFor = (time: number): Visitor[] =>
      members.filter(head => head !== own && env.clock.now() - head.index.at > time)
    const purged = await this.#holdings.keepingPurged(awayFor(AWAY_AFTER))
    const superseded = [...new Set([...purged, ...this.#holdings.keepingExpired(awayFor(LONG_AWAY_AFTER), files)])]
    const heads = members.filter(head => !superseded.includes(head))
    if (superseded.length > 0) covered = await this.#holdings.covered(heads, damaged)
    const audience = audienceOf(room, visitors, env.clock.now())
    return {
      controlEntries,
      heads,
      own,
      superseded,
      visitors,
      audience,
      covered,
      damaged,
      outdated: own ? await this.#holdings.outdated(own) : [],
      complaints: found.filter(id => !reported.includes(id)),
      lacksKeys: !this.isShutOut && lacksKeys(room, identity.device.id, heads, audience),
    }
  }
}

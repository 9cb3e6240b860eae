import { z } from 'zod'
import type { DeviceId, EntryId, PersonId } from '../base/ids.ts'
import { isCertified } from '../identity/identity.ts'
import { type Entry, MAX_PREDECESSORS, type Ref, readBody } from '../log/entry.ts'
import { isAdminsAct } from '../log/run.ts'
import { type Act, type ActOf, type Role, readAct, signatureSchema } from './acts.ts'
import { type Charter, foldCharter } from './charter.ts'
import { History } from './history.ts'

/** A person's claim to be in the room: the first entry for the owner, else a grant, an appointment, a demotion or a link. */
export interface Claim {
  person: PersonId
  basis: EntryId
}

/** What an admin adds to the body of each act. */
const credentials = z.object({ certificate: signatureSchema })

/** One room's authority log, and what follows from it alone. */
export class Authority {
  #founding?: ActOf<'auth.room'>
  #charter?: Charter
  /**
   * The kind of an entry of the owner's that this version cannot read. While there is one, the room must not be served.
   * An admin's is passed over, or she could stop the daemon that would dismiss her.
   */
  unreadable?: string

  constructor(private readonly history = new History()) {}

  /** Its predecessors must have been added. */
  add(entry: Entry, act = readAct(entry)): void {
    this.history.add(entry, act)
    if (!act && !isAdminsAct(entry)) this.unreadable ??= entry.kind
    if (act?.kind === 'auth.room' && entry.room === null) this.#founding = act
    this.#charter = undefined
  }

  /** Undefined until the room's first entry is held. */
  get charter(): Charter | undefined {
    if (!this.#founding) return undefined
    this.#charter ??= foldCharter(this.#founding, this.history)
    return this.#charter
  }

  get owner(): PersonId | undefined {
    return this.#founding?.entry.log as PersonId | undefined
  }

  /** Those that stand, in an order that is the same on every replica. */
  acts(): readonly Act[] {
    return this.charter?.acts ?? []
  }

  /**
   * What the next act follows: the standing acts that no other has seen. Nothing is built on a void one, so a dismissed
   * admin cannot crowd the others out. Of too many, those that have seen the owner's latest go first.
   */
  frontier(): Entry[] {
    const tips: Entry[] = []
    for (const { entry } of this.acts().toReversed())
      if (!tips.some(tip => this.descends(tip.id, entry.id))) tips.push(entry)
    const latest = this.charter?.offices.ownersActs.at(-1)?.entry.id as EntryId
    const rank = ({ id }: Entry): number => Number(this.descends(id, latest))
    return tips.sort((a, b) => rank(b) - rank(a)).slice(0, MAX_PREDECESSORS)
  }

  /** Whether it stands or not. */
  act(id: EntryId): Act | undefined {
    return this.history.act(id)
  }

  /** True also when the two are one entry. */
  descends(later: EntryId, earlier: EntryId): boolean {
    return this.history.descends(later, earlier)
  }

  /** The person who signed an admitted authority entry: the owner, or the admin whose appointment it cites. */
  signerOf(entry: Entry): PersonId {
    return this.#appointmentOf(entry)?.body.person ?? (entry.log as PersonId)
  }

  /** Whether an admin's act comes from a device that the cited appointment covers. Later entries never change this. */
  isMandated(entry: Entry): boolean {
    const [appointment, body] = [this.#appointmentOf(entry), readBody(entry, credentials)]
    if (!appointment || !body || entry.cites.length > 1) return false
    const { person, device = entry.subject } = appointment.body
    return device === entry.subject && isCertified(person, device as DeviceId, body.certificate)
  }

  /** The role that the basis gave this person when it was written, whatever has happened since. */
  roleOf({ person, basis }: Claim): Role | undefined {
    const act = this.history.act(basis)
    if (!act || person === this.owner) return act && act === this.#founding ? 'owner' : undefined
    const { kind, body, entry } = act
    if (kind === 'auth.link') return body.uses === null ? body.role : undefined
    if (kind === 'auth.grant' || kind === 'auth.cut') return (body.person === person && body.role) || undefined
    if ((kind !== 'auth.appoint' && kind !== 'auth.dismiss') || isAdminsAct(entry)) return undefined
    if (body.person !== person || body.device !== undefined) return undefined
    return kind === 'auth.appoint' ? 'admin' : 'collaborator'
  }

  /** The person's demotions and removals. A bot's include its maker's, who has seen its key. */
  cutsOf(person: PersonId): ActOf<'auth.cut'>[] {
    const { cuts = [], bots } = this.charter ?? {}
    return cuts.filter(({ body }) => body.person === person || body.person === bots?.get(person))
  }

  isBot(person: PersonId | undefined): boolean {
    return this.charter?.bots.has(person as PersonId) ?? false
  }

  /**
   * The demotions and removals that end this claim. A cut beats every grant that had not seen it. But two demotions to
   * one role that were made apart agree, and would otherwise add up to a removal.
   */
  endings({ person, basis }: Claim): ActOf<'auth.cut'>[] {
    const act = this.history.act(basis)
    const demotion = act?.kind === 'auth.cut' && act.body.role !== null ? act.body : undefined
    const agrees = ({ entry, body }: ActOf<'auth.cut'>): boolean =>
      body.person === demotion?.person && body.role === demotion.role && !this.descends(entry.id, basis)
    return this.cutsOf(person).filter(cut => !this.descends(basis, cut.entry.id) && !agrees(cut))
  }

  /** The entry by which the claim never counted: its basis is void, or is a link that was ended without keeping it. */
  disowned({ person, basis }: Claim): Entry | undefined {
    const { voided, links } = this.charter ?? {}
    const { revoked, removals } = links?.get(basis) ?? {}
    if (revoked && !revoked.keep.has(person)) return revoked.entry
    return voided?.get(basis)?.by ?? removals?.find(({ keep }) => !keep.has(person))?.entry
  }

  /** Whether the claim gives the person its role now. */
  holds(claim: Claim): boolean {
    if (this.roleOf(claim) === undefined || this.disowned(claim)) return false
    return this.endings(claim).length + this.#dismissals(claim).length === 0
  }

  /** The entry that removed the device, if one stands. An admin's counts only for the person that it names. */
  cutOf(person: PersonId | undefined, device: DeviceId): Entry | undefined {
    return this.#deviceCuts(person, device)[0]?.entry
  }

  /** Every cut that bounds what a device wrote under a claim. An entry stands only if it is within all of them. */
  cutsOn(claim: Claim, device: DeviceId, afterClose = false): Ref[][] {
    if (!this.charter || this.disowned(claim)) return [[]]
    const closes = afterClose ? [] : this.charter.closes
    return tipsIn([...this.endings(claim), ...this.#deviceCuts(claim.person, device), ...closes], device)
  }

  /** The same for an admin's powers. What she wrote beyond them is a collaborator's, so a dismissal costs her no work. */
  cutsOnPowers(claim: Claim, device: DeviceId): Ref[][] {
    return tipsIn(
      [...this.#dismissals(claim), ...this.endings(claim), ...this.#deviceCuts(claim.person, device)],
      device,
    )
  }

  #appointmentOf({ cites: [cited] }: Entry): ActOf<'auth.appoint'> | undefined {
    const act = cited && this.history.act(cited.id)
    return act?.kind === 'auth.appoint' && !isAdminsAct(act.entry) ? act : undefined
  }

  #dismissals({ basis }: Claim): ActOf<'auth.dismiss'>[] {
    const { offices, dismissals = [] } = this.charter ?? {}
    const ends = offices?.all.get(basis)?.ends
    return ends ? dismissals.filter(({ entry }) => ends.includes(entry)) : []
  }

  #deviceCuts(person: PersonId | undefined, device: DeviceId): ActOf<'auth.cut_device'>[] {
    const cuts = this.charter?.deviceCuts ?? []
    return cuts.filter(({ body, entry }) => body.device === device && (!isAdminsAct(entry) || body.person === person))
  }
}

const tipsIn = (acts: readonly { body: { cut: Ref[] } }[], device: DeviceId): Ref[][] =>
  acts.map(({ body }) => body.cut.filter(({ log }) => log === device))

import { compareRoles, isForAdmins } from '../authority/acts.ts'
import { isClosed } from '../authority/charter.ts'
import type { Seat } from '../authority/seat.ts'
import { compiled } from '../base/compiled.ts'
import { RoomdError } from '../base/errors.ts'
import type { EntryId, LogId } from '../base/ids.ts'
import { either, words } from '../base/wording.ts'
import { SIGNATURE_BYTES, type SigningKey } from '../identity/crypto.ts'
import { buildEntry, type Draft, type Entry, MAX_PREDECESSORS, type Ref, SALT_BYTES } from '../log/entry.ts'
import { isAuthorityKind, keyOf, MAX_RUN_BYTES, MAX_RUN_ENTRIES, type Run, signRun, sizeOfEntry } from '../log/run.ts'
import { isControl, seatKind } from './core-kinds.ts'
import { roomClosed, roomNotFound, viewerReadOnly } from './errors.ts'
import type { AnyKind } from './kind.ts'
import type { Ledger } from './ledger.ts'
import type { RoomParts } from './parts.ts'
import { overQuota } from './quota.ts'

/** The authority entry that a seat stands on, with the link's proof if it is a link. */
export interface Basis {
  basis: EntryId
  proof?: Uint8Array
}

export function seatDraft({ identity }: RoomParts, ledger: Ledger, { basis, proof }: Basis): Draft {
  const { person, name, deviceName: device_name, certificate } = identity
  const cited = ledger.authority.act(basis)
  if (!cited) throw roomNotFound()
  return seatKind.draft({ person, name, device_name, certificate, proof }, { cites: [cited.entry] })
}

/** Turns this daemon's drafts into signed runs, for one flush. It refuses what every replica would find void. */
export class RunSigner {
  readonly #entries: Entry[] = []

  constructor(
    private readonly parts: RoomParts,
    private readonly ledger: Ledger,
  ) {}

  /** All of the drafts or none. A seat goes in front of them when the device needs a new one. */
  add(drafts: readonly Draft[]): Entry[] {
    const before = this.#entries.length
    try {
      return drafts.map(draft => (isAuthorityKind(draft.kind) ? this.#addAct(draft) : this.#addEntry(draft)))
    } catch (error) {
      this.#entries.length = before
      throw error
    }
  }

  runs(): Run[] {
    const { personKey, device } = this.parts.identity
    const groups: Entry[][] = []
    let bytes = 0
    for (const entry of this.#entries) {
      const group = groups.at(-1) ?? []
      const last = group.at(-1)
      bytes += sizeOfEntry(entry)
      // A seat is signed alone, so that it can be shown to a peer without what follows it.
      const alone = [entry, last].some(one => !one || one.log !== device.id || one.kind === seatKind.name)
      if (alone || group.length === MAX_RUN_ENTRIES || bytes > MAX_RUN_BYTES) {
        groups.push([entry])
        bytes = SIGNATURE_BYTES + sizeOfEntry(entry)
      } else group.push(entry)
    }
    return groups.map(group =>
      signRun(group, keyOf(group[0] as Entry) === device.id ? device : (personKey as SigningKey)),
    )
  }

  #addAct(draft: Draft): Entry {
    const { person, personKey, device, certificate } = this.parts.identity
    const { owner, charter } = this.ledger.authority
    const act = { ...draft, subject: device.id }
    this.#checkBody(draft)
    if (owner === person && personKey) return this.#append(act, person)
    const appointment = isForAdmins(draft.kind) && charter?.offices.mandate(person, device.id)
    if (!appointment) {
      throw new RoomdError(
        'owner_only',
        owner === person
          ? words`This device does not hold the owner's key. ${either('Run this on the device', 'Do this on the device')} that created the room, or on one restored from its backup.`
          : `Only the room's owner${isForAdmins(draft.kind) ? ' or an admin' : ''} can do that. Ask them.`,
      )
    }
    const body = { ...(draft.body as object), certificate }
    return this.#append({ ...act, body, cites: [appointment] }, appointment.log)
  }

  #addEntry(draft: Draft): Entry {
    const { person, device } = this.parts.identity
    const { roster, authority } = this.ledger
    const kind = this.#checkBody(draft)
    if (draft.kind === seatKind.name) return this.#append(draft, device.id)
    const member = roster.members.get(person)
    if (!member || !authority.charter || authority.charter.deleted || authority.cutOf(person, device.id))
      throw roomNotFound()
    if (isClosed(authority.charter) && !kind.afterClose) throw roomClosed()
    if (member.role === 'viewer' && !kind.viewers) throw viewerReadOnly()
    // Whoever has filled their share can still leave, and purge.
    if (this.ledger.quota.isSpent(person, 'own') && !isControl(kind.name) && !kind.afterClose) throw overQuota()
    if (!this.#last(device.id) && !this.#isSeated(member.role)) {
      this.#append(seatDraft(this.parts, this.ledger, member), device.id)
    }
    return this.#append(draft, device.id)
  }

  #checkBody({ kind: name, body }: Draft): AnyKind {
    const { unreadable } = this.ledger.authority
    if (unreadable)
      throw new RoomdError('invalid_state', "This room's owner runs a newer roomd. Upgrade roomd to use the room.")
    const kind = this.parts.catalogue.kind(name)
    const parsed = kind && compiled(kind.body).safeParse(body)
    if (kind && parsed?.success) return kind
    const issue = parsed?.error?.issues[0]
    throw new RoomdError(
      'invalid_input',
      `That cannot be written as "${name}": ${issue?.path.join('.')} ${issue?.message}.`,
    )
  }

  #isSeated(role: Seat['role']): boolean {
    const { name, deviceName, device } = this.parts.identity
    const [tip] = this.#tips(device.id)
    const seat = tip && this.#seatAt(tip)
    if (!seat || !this.ledger.authority.holds(seat)) return false
    return compareRoles(seat.role, role) >= 0 && seat.name === name && seat.deviceName === deviceName
  }

  #seatAt(tip: Ref): Seat | undefined {
    const position = this.ledger.logs.recall(tip)
    return position && this.ledger.seatAt(position)
  }

  /** An entry is written under its first predecessor's seat, so a tip whose seat still holds goes first. */
  #tips(log: LogId): Ref[] {
    const tips = this.ledger.logs.strands.tips([log])
    const rank = (tip: Ref): number => {
      const seat = this.#seatAt(tip)
      return Number(seat !== undefined && this.ledger.authority.holds(seat))
    }
    return tips.length < 2 ? tips : tips.sort((a, b) => rank(b) - rank(a)).slice(0, MAX_PREDECESSORS)
  }

  #last(log: LogId): Entry | undefined {
    return this.#entries.findLast(entry => entry.log === log)
  }

  #append(draft: Draft, log: LogId): Entry {
    const { clock, random } = this.parts.env
    const last = this.#last(log)
    const prev = last ? [last] : isAuthorityKind(draft.kind) ? this.ledger.authority.frontier() : this.#tips(log)
    const cites = draft.follows && last ? [last, ...(draft.cites ?? [])] : draft.cites
    const entry = buildEntry(
      { ...draft, cites },
      { room: this.ledger.room, log, prev, at: clock.now(), salt: random(SALT_BYTES) },
    )
    this.#entries.push(entry)
    return entry
  }
}

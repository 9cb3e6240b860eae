import { z } from 'zod'
import { compareText, type DeviceId, hexId, type PersonId } from '../base/ids.ts'
import { isRevocation } from '../identity/identity.ts'
import { type Entry, readBody } from '../log/entry.ts'
import { isAdminsAct } from '../log/run.ts'
import { type ActOf, compareRoles, type Role, signatureSchema } from './acts.ts'
import type { Authority, Claim } from './authority.ts'
import type { Seat } from './seat.ts'

export const revocationBody = z.object({ device: hexId<DeviceId>(), signature: signatureSchema })

export interface Member extends Claim {
  name: string
  role: Role
  /** The link's proof, when the best claim is a join. */
  proof?: Uint8Array
  /** The latest seat of each device in service. */
  devices: Map<DeviceId, Seat>
  /** The person has said that they leave, and nobody has cut them yet. */
  left: boolean
}

const inLogOrder = ({ entry: a }: Seat, { entry: b }: Seat): number => a.seq - b.seq || compareText(a.id, b.id)

/** Who is in the room: the authority log, plus what members' own logs say about themselves. */
export class Roster {
  readonly seats: Seat[] = []
  readonly #leaves: Seat[] = []
  readonly #revoked = new Set<string>()
  #cache?: { charter: unknown; members: Map<PersonId, Member> }

  constructor(private readonly authority: Authority) {}

  addSeat(seat: Seat): void {
    this.seats.push(seat)
    this.#cache = undefined
  }

  addLeave(under: Seat): void {
    this.#leaves.push(under)
    this.#cache = undefined
  }

  addRevocation(entry: Entry, { person }: Seat): void {
    const body = readBody(entry, revocationBody)
    if (body && isRevocation(person, body.device, body.signature)) this.#revoked.add(person + body.device)
    this.#cache = undefined
  }

  /** Whether the device's own person has revoked it. */
  isRevoked(person: PersonId, device: DeviceId): boolean {
    return this.#revoked.size > 0 && this.#revoked.has(person + device)
  }

  /** The devices that the person has revoked, seated here or not. */
  revokedBy(person: PersonId): DeviceId[] {
    return [...this.#revoked].flatMap(both => (both.startsWith(person) ? (both.slice(person.length) as DeviceId) : []))
  }

  /** Names each leave and each revocation of a device. The list only grows. */
  get withdrawals(): string[] {
    return [...this.#leaves.map(({ entry }) => entry.id), ...this.#revoked]
  }

  /** The entry that removed the device, if one stands. */
  cutOf(device: DeviceId): Entry | undefined {
    return this.authority.cutOf(this.seatOf(device)?.person, device)
  }

  inService(person: PersonId, device: DeviceId): boolean {
    return !this.isRevoked(person, device) && !this.authority.cutOf(person, device)
  }

  isBot(device: DeviceId): boolean {
    return this.authority.isBot(this.seatOf(device)?.person)
  }

  /** Whether the removal is the one that its person asked for by leaving. */
  answersLeave(removal: ActOf<'auth.cut'>): boolean {
    return this.#leaves.some(leave => this.authority.endings(leave).find(({ body }) => body.role === null) === removal)
  }

  /** The devices in service that can sign acts: those that have signed with the owner's key, and then the admins'. */
  administrators(): DeviceId[] {
    const { charter } = this.authority
    if (!charter) return []
    const seats = [...this.members.values()].flatMap(({ devices, left }) => (left ? [] : [...devices.values()]))
    const keyed = new Set(charter.acts.flatMap(({ entry }) => (isAdminsAct(entry) ? [] : entry.subject)))
    const idsOf = (picks: (seat: Seat) => unknown): DeviceId[] =>
      seats.flatMap(seat => (picks(seat) ? seat.device : [])).sort()
    const appointed = idsOf(({ person, device }) => charter.offices.mandate(person, device))
    return [...new Set([...idsOf(({ device }) => keyed.has(device)), ...appointed])]
  }

  /** The device's latest seat, whether or not its person is still a member. */
  seatOf(device: DeviceId): Seat | undefined {
    return this.seats
      .filter(seat => seat.device === device)
      .sort(inLogOrder)
      .at(-1)
  }

  /** Everyone with a claim that holds, those who are leaving included. */
  get members(): ReadonlyMap<PersonId, Member> {
    const { charter } = this.authority
    if (!this.#cache || this.#cache.charter !== charter) this.#cache = { charter, members: this.#gather() }
    return this.#cache.members
  }

  /** Whether the room has as many guests as its owner allows. It is a refusal at the door, and voids no entry. */
  get full(): boolean {
    const guests = [...this.members.values()].filter(({ role, left }) => role !== 'owner' && !left)
    return guests.length >= (this.authority.charter?.limits.guests ?? Number.POSITIVE_INFINITY)
  }

  /** The names that people last gave, for former members too. */
  names(): Map<PersonId, string> {
    const { charter } = this.authority
    if (!charter) return new Map()
    return new Map([
      [charter.owner, charter.ownerName],
      ...[...charter.grants, ...charter.offices.appointments].map(({ body }): [PersonId, string] => [
        body.person,
        body.name,
      ]),
      ...this.seats.toSorted(inLogOrder).map(({ person, name }): [PersonId, string] => [person, name]),
    ])
  }

  #gather(): Map<PersonId, Member> {
    const members = new Map<PersonId, Member>()
    const { charter } = this.authority
    if (!charter) return members
    const seats = this.seats.toSorted(inLogOrder)
    const names = this.names()
    const claims: (Claim & { proof?: Uint8Array })[] = [
      { person: charter.owner, basis: charter.founded.id },
      ...[...charter.grants, ...charter.cuts, ...charter.offices.appointments, ...charter.dismissals].map(
        ({ body, entry }) => ({ person: body.person, basis: entry.id }),
      ),
      ...seats,
    ]
    for (const { person, basis, proof } of claims) {
      const role = this.authority.roleOf({ person, basis })
      const known = members.get(person)
      if (!role || (known && compareRoles(role, known.role) <= 0) || !this.authority.holds({ person, basis })) continue
      const left = role !== 'owner' && this.#leaves.some(leave => leave.person === person && this.#awaitsCut(leave))
      members.set(person, { person, basis, proof, role, left, name: names.get(person) ?? '', devices: new Map() })
    }
    for (const seat of seats) {
      if (this.inService(seat.person, seat.device)) members.get(seat.person)?.devices.set(seat.device, seat)
    }
    return members
  }

  #awaitsCut(leave: Seat): boolean {
    const removed = this.authority.endings(leave).some(({ body }) => body.role === null)
    return !removed && !this.authority.disowned(leave) && this.inService(leave.person, leave.device)
  }
}

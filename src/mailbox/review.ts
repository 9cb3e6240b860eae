import { isAdmitted } from '../authority/door.ts'
import type { DeviceId, LogId } from '../base/ids.ts'
import { isSealable } from '../identity/boxes.ts'
import type { Stretch } from '../room/cuts.ts'
import type { Room } from '../room/room.ts'
import { type Audience, devicesOf, mayPassKey, type Visitor } from './audience.ts'
import { type Index, keyTagOf, type Packed, partsOf, type Segment } from './head.ts'
import type { Head } from './survey.ts'

/** A file that the room's standing entries cite. */
export interface CitedFile {
  name: string
  isHeld: boolean
  /** This device's person shared it. */
  isOwn: boolean
}

/** What the mailbox holds, as of one look at it and at the room. */
export interface Stock {
  /** How many entries that bear on membership the room had when the look began. */
  controlEntries: number
  /** The heads whose contents count as delivered: this device's own, and those of members. */
  heads: Visitor[]
  own?: Head
  /** Those of absent members that hold a purged body or an expired file. What else they hold is pushed again, and then they are deleted. */
  superseded: Head[]
  visitors: Visitor[]
  audience: Audience
  covered: Stretch[]
  damaged: ReadonlySet<string>
  /** What must be packed again, of this device's own head. */
  outdated: (Segment | Packed)[]
  /** Damaged parts that this device has yet to report. */
  complaints: string[]
  /** Some reader cannot open some head, and this device can put that right. */
  lacksKeys: boolean
}

/**
 * How soon a push is owed: `now` for this device's authority entries and its first seat, `keys` for a reader who is shut
 * out, `soon` for what nobody else will push, and `later` for what its own author probably will.
 */
export type Due = 'now' | 'keys' | 'soon' | 'later'

export const countsAsMember = ({ access, index }: Visitor): boolean => isAdmitted(access.verdict) && !index.card.joining

export function lacksKeys(room: Room, own: DeviceId, heads: readonly Visitor[], audience: Audience): boolean {
  const passed = new Map(heads.map(head => [head, new Set(head.index.keys.map(key => keyTagOf(room.id, key)))]))
  const mendable = heads.filter(head => mayPassKey(room, head, audience))
  const devices = new Set<string>(devicesOf(room))
  return audience.readers.some(reader => {
    const open = heads.filter(({ envelope }) => envelope.isFor(reader))
    const opens = (head: Visitor): boolean =>
      open.some(other => other === head || passed.get(other)?.has(head.envelope.keyTag))
    // A newcomer's own word does not show that it came while its link was live.
    const isUnvouched = reader !== own && devices.has(reader) && open.every(({ index }) => index.device === reader)
    return (isUnvouched || !mendable.every(opens)) && isSealable(reader)
  })
}

type File = Index['files'][number]

const isSound = ({ parts }: File, damaged: ReadonlySet<string>): boolean => !parts.some(({ id }) => damaged.has(id))

export function filesIn(heads: readonly Head[], damaged: ReadonlySet<string>): Map<string, { head: Head; file: File }> {
  const sound = heads.flatMap(head => head.index.files.flatMap(file => (isSound(file, damaged) ? { head, file } : [])))
  return new Map(sound.map(found => [found.file.name, found]))
}

/** The files to push, those that stay in this device's head, and whether any leaves it. */
export function planFiles(
  { heads, own, damaged }: Stock,
  cited: readonly CitedFile[],
): { add: CitedFile[]; keep: File[]; drops: boolean } {
  const stored = filesIn(heads, damaged)
  const names = new Set(cited.map(({ name }) => name))
  const had = own?.index.files ?? []
  const keep = had.filter(file => names.has(file.name) && isSound(file, damaged))
  return { add: cited.filter(({ name, isHeld }) => isHeld && !stored.has(name)), keep, drops: keep.length < had.length }
}

/** The superseded heads whose files are in other heads too. */
export function spentHeads({ superseded, heads, damaged, outdated }: Stock, files: { cited(): CitedFile[] }): Head[] {
  // Two devices that come back together must not each count on a head that the other deletes.
  if (superseded.length === 0 || outdated.length > 0) return []
  const stored = filesIn(heads, damaged)
  const needed = new Set(files.cited().flatMap(({ name }) => (stored.has(name) ? [] : name)))
  return superseded.filter(({ index }) => !index.files.some(({ name }) => needed.has(name)))
}

export function dueOf(
  room: Room,
  own: DeviceId,
  stock: Stock,
  gaps: readonly Stretch[],
  cited: readonly CitedFile[],
): Due | undefined {
  const logs = new Set(gaps.map(({ strand }) => room.strands.at(strand).log))
  const isOwnAct = ({ strand, to }: Stretch): boolean => {
    const { log, end, to: last } = room.strands.at(strand)
    return log === room.charter.owner && to === last && room.authority.act(end)?.entry.subject === own
  }
  if (gaps.some(isOwnAct) || (logs.has(own) && !stock.heads.some(head => head === stock.own))) return 'now'
  if (stock.lacksKeys) return 'keys'
  const pushesItself = (log: LogId): boolean => log !== own && stock.heads.some(({ index }) => index.device === log)
  const { add, drops } = planFiles(stock, cited)
  const hasDamage = stock.own && partsOf(stock.own.index).some(({ id }) => stock.damaged.has(id))
  const needsMending = drops || hasDamage || stock.outdated.length + stock.complaints.length > 0
  if (needsMending || ![...logs].every(pushesItself) || add.some(({ isOwn }) => isOwn)) return 'soon'
  return logs.size + add.length > 0 ? 'later' : undefined
}

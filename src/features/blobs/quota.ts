import type { PersonId } from '../../base/ids.ts'
import { KIB } from '../../host/fields.ts'
import type { Blob, Claim } from './blob.ts'
import { MIB } from './sizes.ts'

/** A small file still costs a block and an inode. */
const LEAST_COST = 16 * KIB
/** Whoever holds a link can join as any number of people, so the room has a quota too. */
const MEMBERS_WORTH = 4

const costOf = ({ size }: Blob): number => Math.max(size, LEAST_COST)

export interface Quota {
  /** For one member in one room. */
  mib: number
  /** This machine's person, whose files are not counted. */
  own: PersonId
  /** The claims on each blob that takes up space here. */
  stored: Iterable<readonly Claim[]>
}

/** Why a blob with these claims may not be fetched, if it may not. */
export function overQuota(claims: readonly Claim[], { mib, own, stored }: Quota): string | undefined {
  if (!claims[0] || claims.some(({ person }) => person === own)) return undefined
  const cost = costOf(claims[0].blob)
  const used = new Map<PersonId, number>()
  let total = 0
  for (const others of stored) {
    const people = new Set(others.map(({ person }) => person))
    if (!others[0] || people.has(own)) continue
    total += costOf(others[0].blob)
    for (const person of people) used.set(person, (used.get(person) ?? 0) + costOf(others[0].blob))
  }
  const remedy = 'Remove some documents, or raise the setting file_quota_mib.'
  if (claims.every(({ person }) => (used.get(person) ?? 0) + cost > mib * MIB))
    return `Its author's files have reached their ${mib} MiB on this machine. ${remedy}`
  if (total + cost > MEMBERS_WORTH * mib * MIB)
    return `This room's files have reached their ${MEMBERS_WORTH * mib} MiB on this machine. ${remedy}`
  return undefined
}

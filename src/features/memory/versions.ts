import { z } from 'zod'
import { LAST_MOMENT } from '../../base/clock.ts'
import { compareText, type EntryId } from '../../base/ids.ts'
import { storedJson } from '../../host/fields.ts'
import { type Draft, MAX_CITATIONS, type Ref } from '../../log/entry.ts'
import { type Author, authors } from '../../room/author.ts'
import { recordEvent } from '../../room/feed.ts'
import { type Admitted, defineKind } from '../../room/kind.ts'
import type { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import { type Address, addressOf, isSubject, subjectOf } from './address.ts'

const memoryBody = z.object({
  /** Null retracts the key. */
  value: storedJson.nullable(),
  confidence: z.number().min(0).max(1).optional(),
  type: z.string().max(64).optional(),
  /** Who first wrote it and when, by the word of the author who copied it here. */
  origin: z
    .object({ name: z.string().max(256), at: z.int().min(0).max(LAST_MOMENT), from: z.string().max(256) })
    .optional(),
})
export type MemoryBody = z.infer<typeof memoryBody>

/** One write of a key. A purged one has no `value`. */
export interface Version extends Partial<MemoryBody> {
  id: EntryId
  seq: number
  author: string
  at: number
  /** One more than its deepest parent. Each replica computes it, so nobody can claim a high one. */
  depth: number
  /** The versions that it replaces, looking through void ones. */
  parents?: EntryId[]
}

export interface MemoryRow {
  /** The versions that nothing replaces, best first. The first is the value and the rest are its conflicts. */
  heads: Version[]
  /** How many versions stand. It is the key's `version`, and so moves with a concurrent write too. */
  count: number
}

export const memoryRows = new Table<MemoryRow>('memory', { shards: 128 })
const replaced = new Table<Version>('memory-history', { shards: 128 })
/** A standing version may build on a void one, and then replaces what that one would have. */
const voided = new Table<Pick<Version, 'depth' | 'parents'>>('memory-void', { shards: 8, local: true })

const byRank = (a: Version, b: Version): number => b.depth - a.depth || compareText(b.id, a.id)

export const versionOf = (state: State, subject: string, id: EntryId): Version | undefined =>
  memoryRows.get(state, subject)?.heads.find(head => head.id === id) ?? replaced.get(state, subject + id)

function lineage(state: State, { entry }: Admitted): Pick<Version, 'depth' | 'parents'> {
  const parents = new Set<EntryId>()
  let depth = 0
  for (const { id } of entry.cites) {
    const standing = versionOf(state, entry.subject, id)
    const cited = standing ?? voided.get(state, entry.subject + id)
    depth = Math.max(depth, cited?.depth ?? 0)
    for (const parent of standing ? [id] : (cited?.parents ?? [])) parents.add(parent)
  }
  return parents.size > 0 ? { depth: depth + 1, parents: [...parents].sort() } : { depth: depth + 1 }
}

function fileVersion(state: State, admitted: Admitted, body?: MemoryBody): void {
  const { id, seq, at, subject } = admitted.entry
  const version: Version = { id, seq, author: admitted.author.id, at, ...lineage(state, admitted), ...body }
  const row = memoryRows.get(state, subject)
  const heads = [version]
  for (const head of row?.heads ?? []) {
    if (version.parents?.includes(head.id)) replaced.set(state, subject + head.id, head)
    else heads.push(head)
  }
  memoryRows.set(state, subject, { heads: heads.sort(byRank), count: (row?.count ?? 0) + 1 })
}

/** A version of one key. Its subject is the key's address, and it cites the versions that it replaces. */
export const memoryKind = defineKind({
  name: 'memory',
  body: memoryBody,
  purgeable: true,
  file(state, filed) {
    if (!isSubject(filed.entry.subject)) return
    fileVersion(state, filed, filed.body)
    const { path, key } = addressOf(filed.entry.subject)
    // Yjs would store a lone surrogate as another character.
    recordEvent(state, filed, filed.body.value === null ? 'memory_retract' : 'memory_write', {
      entity_path: path,
      key: key.toWellFormed(),
    })
  },
  fileHidden(state, hidden) {
    const { subject, id } = hidden.entry
    if (!isSubject(subject)) return
    if (hidden.why === 'purged') fileVersion(state, hidden)
    else voided.set(state, subject + id, lineage(state, hidden))
  },
})

export const refOfVersion = (state: State, { author, seq, id }: Version): Ref => ({
  log: (authors.get(state, author) as Author).device,
  seq,
  id,
})

/** The next version of a key, which replaces all that this replica holds. Make it inside a write's plan. */
export function versionDraft(state: State, address: Address, body: MemoryBody): Draft {
  const subject = subjectOf(address)
  const heads = memoryRows.get(state, subject)?.heads.slice(0, MAX_CITATIONS - 1) ?? []
  return memoryKind.draft(body, { subject, cites: heads.map(head => refOfVersion(state, head)) })
}

export const hasValue = (version: Version | undefined): version is Version & { value: string } =>
  typeof version?.value === 'string'

/** Every standing version of a key, the current one included, each before those that it replaces. */
export function* historyOf(state: State, subject: string): Generator<Version> {
  const next = [...(memoryRows.get(state, subject)?.heads ?? [])]
  const seen = new Set<EntryId>()
  for (let version = next.shift(); version; version = next.sort(byRank).shift()) {
    yield version
    for (const id of version.parents ?? []) {
      const parent = seen.has(id) ? undefined : replaced.get(state, subject + id)
      if (parent) next.push(parent)
      seen.add(id)
    }
  }
}

import type { Stewardship } from '../../authority/acts.ts'
import type { LogId } from '../../base/ids.ts'
import { type Ref, refOf } from '../../log/entry.ts'
import { Series } from '../../state/series.ts'
import type { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import { ordinal } from '../../store/store.ts'
import type { Fence } from './fence.ts'
import { spaceOf } from './resource.ts'

/** A request for a lock or its renewal. Times are in milliseconds. */
export interface Claim {
  ref: Ref
  term: Ref
  author: string
  /** Its author's name, by which machines that share a device's key tell their claims apart. */
  agent: string
  at: number
  resource: string
  files?: string[]
  ttl: number
  /** How long it may queue. With null it asks for nothing, and only warns others: it is `pending`. */
  wait: number | null
  reason?: string
  /** Its author's own locks stand in its way too. */
  solo?: boolean
  /** Its daemon has released a gone agent's lock to make way for it, so it goes to the front of the queue. */
  heir?: boolean
  withdrawn?: boolean
  /** It was purged. A lock that it got stands, but it asks for nothing more: a steward grants only what it can read. */
  erased?: true
  /** The lock that it got, or the lock or claim that was in its way. */
  answer?: { ref: Ref; lock?: Ref; obstacle?: Ref }
}

export interface Lease {
  /** The grant or the latest renewal, with the `seq` of its term. */
  ref: Ref
  term: number
  ttl: number
  /** By the holder's clock, and by the steward's. */
  asked: number
  granted: number
}

export const OUTCOMES = ['committed', 'lapsed', 'broken', 'superseded'] as const
export type Outcome = (typeof OUTCOMES)[number]

/** Why a daemon released a lock for its agent: the agent is gone, or its task was assigned to another. */
export const GONE = ['taken_over', 'dropped', 'handed_over'] as const
export type Gone = (typeof GONE)[number]

export interface Lock {
  ref: Ref
  claim: Ref
  fence: Fence
  holder: string
  agent: string
  resource: string
  files?: string[]
  reason?: string
  solo?: boolean
  lease: Lease
  /** For a memory lock: how much of each log its grant had seen. */
  seen?: [LogId, number][]
  release?: { ref: Ref; note?: string; gone?: Gone }
  broken?: { ref: Ref; by: string; reason?: string }
  /** The steward's last word on it. */
  close?: { ref: Ref; outcome: Outcome }
}

export const hasEnded = ({ release, broken, close }: Lock): boolean => Boolean(release ?? broken ?? close)

/** A grant, or one of a lock's ends: what a memory version may cite. */
export interface Mark {
  ref: Ref
  fence: Fence
  /** Absent for a grant of a claim that is void. It still takes a number. */
  lock?: Ref
}

/** One move of the lock ref, which then showed `tag`. */
export interface Swap {
  ref: Ref
  number: number
  tag: string
}

export interface TermRow extends Stewardship {
  ref: Ref
  /** More grants than the last one's number shows that two had one predecessor. */
  grants: number
  last?: Mark
  /** With the mailbox as steward: the latest swap, whether two had one number, and whether any is void. */
  swap?: Swap
  swappedTwice?: true
  voidSwaps?: true
  handover?: Stewardship & { ref: Ref }
  /** With the number of the last grant before it, and in a room with admins the one successor that it names. */
  resignation?: Partial<Stewardship> & { ref: Ref; number: number }
}

/** Each grant builds on the one before it, so all lock entries are filed as one subject. */
export const LOCKS = 'locks'

/** What users see for a claim or a lock. It holds enough of the entry's place to find its row. */
export const lockIdOf = ({ log, seq, id }: Ref): string => `${log.slice(0, 6)}-${seq}-${id.slice(0, 8)}`

const placeOf = (log: string, seq: number): string => log.slice(0, 6) + ordinal(seq)

/** Rows in the order of their entries' logs, so that new rows share a page and old ones are never read. */
class ByEntry<Row extends { ref: Ref }> {
  constructor(private readonly table: Table<Row>) {}

  get(state: State, ref: Ref | undefined): Row | undefined {
    return ref && this.table.get(state, placeOf(ref.log, ref.seq) + ref.id)
  }

  set(state: State, row: Row): void {
    this.table.set(state, placeOf(row.ref.log, row.ref.seq) + row.ref.id, row)
  }

  find(state: State, lockId: string): Row | undefined {
    const [, log, seq, id] = /^([0-9a-f]{6})-(\d{1,10})-([0-9a-f]{8})$/.exec(lockId) ?? []
    return log ? this.table.first(state, { prefix: placeOf(log, Number(seq)) + id }) : undefined
  }
}

class RefSet extends Table<Ref> {
  put(state: State, ref: Ref, present: boolean): void {
    if (this.has(state, ref.id) !== present) this.set(state, ref.id, present ? refOf(ref) : undefined)
  }
}

export const claimRows = new ByEntry(new Table<Claim>('lock-claims'))
export const lockRows = new ByEntry(new Table<Lock>('locks'))
export const markRows = new ByEntry(new Table<Mark>('lock-marks'))
export const termRows = new Table<TermRow>('lock-terms')
/** By term and number. */
export const swapNumbers = new Table<true>('lock-swaps')
/** Neither answered nor withdrawn. */
export const openClaims = new RefSet('lock-claims-open')
/** Those that the steward has yet to close. */
export const openLocks = new RefSet('locks-open')
/** By `holderKey`, one holder's highest grant of a resource. */
export const holderRows = new Table<Mark>('locks-by-holder')
/** The locks that were released with a note. */
export const notedLocks = new Series<Ref>('lock-notes')

/** The claims that are held without their body or its remains. */
export const bodilessClaims = new Table<true>('lock-claims-bodiless', { local: true })
/** By grant: the unclosed locks that were granted or renewed on such a claim, and so cannot be told in full here. */
export const obscureLocks = new Table<Fence>('locks-obscure', { local: true })

export const holderKey = (holder: string, resource: string): string => `${holder} ${resource}`

type Latest = Table<{ grant?: Mark; end?: Mark }>
/** Apart, so that locks on files and notes cost a memory write nothing. */
const latestOnMemory: Latest = new Table('locks-latest-memory')
const latestElsewhere: Latest = new Table('locks-latest')

/** By resource, its highest grant and its highest end. */
export const latestRows = (resource: string): Latest =>
  spaceOf(resource) === 'memory' ? latestOnMemory : latestElsewhere

export const latestOn = (state: State, resource: string): { grant?: Mark; end?: Mark } | undefined =>
  latestRows(resource).get(state, resource)

export const memoryWasLocked = (state: State): boolean => state.hasTable(latestOnMemory.name)

/** The participant's latest lock on exactly this resource, ended or not. */
export const lastLockOf = (state: State, holder: string, resource: string): Lock | undefined =>
  latestOn(state, resource) && lockRows.get(state, holderRows.get(state, holderKey(holder, resource))?.lock)

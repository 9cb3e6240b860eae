import { z } from 'zod'
import type { EntryId } from '../../base/ids.ts'
import { KIB, text } from '../../host/fields.ts'
import { oneLine } from '../../host/text.ts'
import { recordEvent } from '../../room/feed.ts'
import { defineKind } from '../../room/kind.ts'
import { Series } from '../../state/series.ts'
import type { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import { citedSubjects, citedVersions, type Lead, leadTo, showAddress } from './cited.ts'
import type { Version } from './versions.ts'

/** For a version whose author gave none. */
export const DEFAULT_CONFIDENCE = 0.7
/** The author's own figure weighs as much as this many outcomes. */
const AUTHOR_WEIGHT = 3

export const outcomeNote = text(2 * KIB)

export interface Failure {
  id: EntryId
  author: string
  at: number
  note: string
}

export interface Tally {
  successes: number
  failures: number
  /** The latest by its author's clock, and one with a note before any without. */
  failure?: Failure
}

/** By version id: a new value starts with a clean record. */
export const tallies = new Table<Tally>('outcomes', { shards: 16 })

type Judged = [subject: string, version: EntryId][]
export const successes = new Series<Lead[]>('successes')
export const failures = new Series<Failure & { versions: Judged }>('failures')

const outranks = (a: Failure, b: Failure | undefined): boolean =>
  !b || (Number(a.note !== '') - Number(b.note !== '') || a.at - b.at || (a.id > b.id ? 1 : -1)) > 0

/** Acting on the versions that it cites worked, or failed. */
export const outcomeKind = defineKind({
  name: 'outcome',
  body: z.object({ subjects: citedSubjects, success: z.boolean(), note: outcomeNote.optional() }),
  purgeable: true,
  file(state, filed) {
    const { entry, author, arrival } = filed
    const { subjects, success, note = '' } = filed.body
    const cited = citedVersions(state, entry, subjects)
    if (cited.length === 0) return
    const failure = { id: entry.id, author: author.id, at: entry.at, note }
    for (const { version } of cited) {
      const tally = { successes: 0, failures: 0, ...tallies.get(state, version.id) }
      tally[success ? 'successes' : 'failures']++
      if (!success && outranks(failure, tally.failure)) tally.failure = failure
      tallies.set(state, version.id, tally)
    }
    const versions: Judged = cited.map(({ subject, version }) => [subject, version.id])
    if (success) successes.append(state, arrival, cited.map(leadTo))
    else failures.append(state, arrival, { ...failure, versions })
    const about = {
      outcome: success ? 'success' : 'failure',
      entries: cited.map(showAddress),
      note: oneLine(note) || null,
    }
    recordEvent(
      state,
      filed,
      'memory_outcome',
      about,
      cited.map(({ version }) => version.author),
    )
  },
})

/** It depends on two counts, and so not on the order in which outcomes arrive. */
export function confidenceOf(
  state: State,
  { id, confidence = DEFAULT_CONFIDENCE }: Pick<Version, 'id' | 'confidence'>,
): number {
  const tally = tallies.get(state, id)
  if (!tally) return confidence
  const share = (AUTHOR_WEIGHT * confidence + tally.successes) / (AUTHOR_WEIGHT + tally.successes + tally.failures)
  return Math.round(share * 1e4) / 1e4
}

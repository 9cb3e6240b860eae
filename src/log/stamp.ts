import type { EntryId } from '../base/ids.ts'

/** Orders the entries of one log alike on every replica, also where it has branched. */
export interface Stamp {
  seq: number
  id: EntryId
}

export const stampOf = ({ seq, id }: Stamp): Stamp => ({ seq, id })

/** For a row that a log's latest entry decides. */
export const isLater = (a: Stamp, b: Stamp | undefined): boolean =>
  !b || a.seq > b.seq || (a.seq === b.seq && a.id > b.id)

import { z } from 'zod'
import { RoomdError } from '../base/errors.ts'
import { jsonBytes } from '../base/json-size.ts'
import { either } from '../base/wording.ts'
import type { Numbered, Readable } from '../state/series.ts'
import type { State } from '../state/state.ts'

export const DEFAULT_LIMIT = 50
/** The most JSON in one MCP result. Clients cut a longer one, or hand their model a file in its place. */
export const AGENT_RESULT_BYTES = 30_000
/** It leaves room for the cursor, and for what any result may carry. */
export const AGENT_PAGE_BYTES = AGENT_RESULT_BYTES - 2000

/** How a cursor begins that leads to the next part of one result, and not to the next page of a list. */
export const PART_CURSOR = 'part-'

export const pageInput = {
  limit: z.int().min(1).max(1000).optional(),
  cursor: z
    .string()
    .max(32 * 1024)
    .optional(),
}
export const feedInput = { ...pageInput, since: z.string().max(64).optional().describe('An earlier cursor.') }
export const pageOutput = { cursor: z.string(), has_more: z.boolean() }

/** A call, as far as paging needs it. */
type Budgeted = { readonly budget: number }

export interface PageRequest {
  limit?: number
  cursor?: string
}

export const badCursor = (): RoomdError =>
  new RoomdError(
    'invalid_input',
    either(
      'That cursor is not from this list. Pass the one that the last result gave, or none.',
      'This list has changed. Open it again.',
    ),
  )

export function numericCursor(cursor: string | undefined): number | undefined {
  if (cursor === undefined || cursor === '') return undefined
  if (cursor.startsWith(PART_CURSOR))
    throw new RoomdError('invalid_input', 'That cursor leads to the rest of a result. Pass it as cursor, and read on.')
  if (!/^\d{1,14}$/.test(cursor)) throw badCursor()
  return Number(cursor)
}

/** As many items as the limit and the caller's budget allow, and always at least one. */
export function take<Item>(
  call: Budgeted,
  items: Iterable<Item>,
  limit: number = DEFAULT_LIMIT,
  sizeOf: (item: Item) => number = jsonBytes,
): { items: Item[]; has_more: boolean } {
  const taken: Item[] = []
  let size = 0
  for (const item of items) {
    size += sizeOf(item) + 1
    if (taken.length === limit || (taken.length > 0 && size > call.budget)) return { items: taken, has_more: true }
    taken.push(item)
  }
  return { items: taken, has_more: false }
}

/** For an error's details: the first few of a list that is given as a hint, and how many more there are. */
export const sample = (name: string, all: readonly unknown[], most = 20): Record<string, unknown> => ({
  [name]: all.slice(0, most),
  ...(all.length > most && { [`more_${name}`]: all.length - most }),
})

/** A page of a list that is already in order. The cursor is an offset. */
export function pageOf<Item>(
  call: Budgeted,
  all: readonly Item[],
  { limit, cursor }: PageRequest,
): { items: Item[]; cursor: string; has_more: boolean } {
  const offset = numericCursor(cursor) ?? 0
  const page = take(call, all.slice(offset), limit)
  return { ...page, cursor: String(offset + page.items.length) }
}

export interface Feed<Item, Shown> {
  series: Readable<Item>
  state: State
  /** Undefined leaves the item out. */
  show(item: Item): Shown | undefined
}

/**
 * A page of a feed, oldest first: what arrived after the cursor, or without one the most recent. `has_more` says that
 * more follows the returned cursor. To read from the start, pass the cursor "0".
 */
export function feedPage<Item, Shown>(
  call: Budgeted,
  { series, state, show }: Feed<Item, Shown>,
  { limit, cursor, since = cursor }: PageRequest & { since?: string },
): { items: Shown[]; cursor: string; has_more: boolean } {
  const after = numericCursor(since)
  function* visible(numbered: Iterable<Numbered<Item>>): Generator<Numbered<Shown>> {
    for (const [arrival, item] of numbered) {
      const shown = show(item)
      if (shown !== undefined) yield [arrival, shown]
    }
  }
  const page = take(call, visible(after === undefined ? series.before(state) : series.after(state, after)), limit)
  const has_more = after !== undefined && page.has_more
  if (after === undefined) page.items.reverse()
  const [newest] = series.before(state)
  const reached = has_more ? page.items.at(-1)?.[0] : newest?.[0]
  return { items: page.items.map(([, shown]) => shown), cursor: String(Math.max(reached ?? 0, after ?? 0)), has_more }
}

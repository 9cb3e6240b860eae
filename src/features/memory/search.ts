import { z } from 'zod'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import {
  badCursor,
  DEFAULT_LIMIT,
  numericCursor,
  type PageRequest,
  pageInput,
  pageOutput,
  take,
} from '../../host/paging.ts'
import { moreHint, paragraphs, shortId, shownName, showValue, table } from '../../host/text.ts'
import { find } from '../../search/find.ts'
import { meaningOutput } from '../../search/meaning.ts'
import { noteHits, searchNotes, showNoteHits } from '../notes/index.ts'
import { addressOf, entityPath, isSubject, roomsCovering, subjectOf } from '../paths/index.ts'
import { judge, showJudged } from './anchoring.ts'
import { type Extent, type Findings, type Found, foundBy, listed, openMemory } from './finding.ts'
import { searchHint } from './hints.ts'
import { showRoomId, showVersion, versionOutput } from './shown.ts'
import type { Version } from './versions.ts'
import { scopePath, View } from './view.ts'

const entryOutput = versionOutput.extend({
  entity_path: z.string(),
  key: z.string(),
  version: z.number(),
  conflicts: z.number().optional().describe('How many other values were written at the same time.'),
  room_id: z.string().nullable(),
})
const searchOutput = z.object({
  entries: z.array(entryOutput),
  total: z.number(),
  hint: z.string().optional(),
  ...noteHits,
  ...meaningOutput,
  ...pageOutput,
})
type SearchResult = z.infer<typeof searchOutput>

async function pageOfFindings(
  call: Call,
  view: View,
  { found, total }: Findings,
  limit?: number,
): Promise<Omit<SearchResult, 'cursor'>> {
  const sizeOf = ({ subject, row }: Found): number =>
    350 +
    Buffer.byteLength(subject) +
    Buffer.byteLength(row.head?.value ?? '') +
    (row.head?.anchors ?? []).reduce((sum, { path }) => sum + 40 + Buffer.byteLength(path), 0)
  const { items, has_more } = take(call, found, limit, sizeOf)
  const entries = items.map(({ path, key, room, row }) => ({
    entity_path: path,
    key,
    ...showVersion(call, room, row.head as Version),
    version: row.count,
    ...(row.conflicts > 0 && { conflicts: row.conflicts }),
    room_id: showRoomId(room),
  }))
  const hint = searchHint(call, view, total > 0)
  for (const [index, { room, row }] of items.entries())
    if (row.head?.anchors) Object.assign(entries[index] as object, showJudged(await judge(call, room, row.head)))
  return { entries, total, has_more, ...(hint && { hint }) }
}

/** By path and key. The cursor is the last place given, so a write between two pages repeats and skips nothing. */
async function list(call: Call, { within, named }: Extent, { limit, cursor }: PageRequest): Promise<SearchResult> {
  const [address, room] = cursor?.split('.') ?? []
  const subject = address ? Buffer.from(address, 'base64url').toString() : undefined
  if (subject !== undefined && !isSubject(subject)) throw badCursor()
  await new View(call, within, named).prepare()
  const view = new View(call, within, named)
  const after = subject === undefined ? undefined : { ...addressOf(subject), room }
  const page = await pageOfFindings(call, view, { found: listed(view, after), total: view.total() }, limit)
  const last = page.entries.at(-1)
  const next = last && Buffer.from(subjectOf({ path: last.entity_path, key: last.key })).toString('base64url')
  const inRoom = last?.room_id && roomsCovering(call.host, last.entity_path).length > 1 ? `.${last.room_id}` : ''
  return { ...page, cursor: next ? next + inRoom : (cursor ?? '') }
}

async function rank(
  call: Call,
  query: string,
  extent: Extent,
  { limit = DEFAULT_LIMIT, cursor }: PageRequest,
): Promise<SearchResult> {
  const offset = numericCursor(cursor) ?? 0
  const { within, named } = extent
  const notes = within === undefined && offset === 0 && (await searchNotes(call, query, named))
  const { hits, total, said } = await find(call, query, [await openMemory(call, extent)], { count: offset + limit + 1 })
  const page = await pageOfFindings(
    call,
    new View(call, within, named),
    { found: foundBy(hits.slice(offset)), total },
    limit,
  )
  return { ...page, ...notes, ...said, cursor: String(offset + page.entries.length) }
}

export const memorySearch = defineTool({
  name: 'memory_search',
  description: 'Search memory for whole entries. Without a query, list keys.',
  effect: 'read',
  input: z.object({
    query: z.string().trim().max(1024).optional(),
    entity_path: entityPath.optional().describe('It and those beneath it.'),
    room_id: roomId.optional(),
    ...pageInput,
  }),
  output: searchOutput,
  cli: {
    commands: ['memory search', 'memory list'],
    summary: 'Search memory, or list it',
    args: ['query'],
    flags: { entity_path: 'path' },
    examples: ['memory search "retry policy"', 'memory list --path shop/checkout'],
  },
  run(call, { query, entity_path, room_id, ...page }) {
    const within = scopePath(call.host, entity_path)
    const scope = { within, named: room_id === undefined ? undefined : call.room(room_id) }
    return query ? rank(call, query, scope, page) : list(call, scope, page)
  },
  show: result =>
    paragraphs(
      table(
        ['path', 'key', 'value', 'author', 'room'],
        result.entries.map(({ entity_path, key, value, author, room_id, freshness }) => [
          entity_path,
          key,
          `${freshness === 'changed' || freshness === 'gone' ? `(${freshness}) ` : ''}${showValue(value)}`,
          shownName(author),
          room_id ? shortId(room_id) : 'private',
        ]),
        result.notes ? '' : 'Nothing found.',
      ),
      showNoteHits(result.notes),
      result.warning,
      result.hint,
      moreHint(result),
    ),
})

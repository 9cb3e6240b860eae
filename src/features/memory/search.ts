import { z } from 'zod'
import { compareText } from '../../base/ids.ts'
import type { Call } from '../../host/call.ts'
import { defineTool } from '../../host/operation.ts'
import { badCursor, numericCursor, type PageRequest, pageInput, pageOutput, take } from '../../host/paging.ts'
import { moreHint, paragraphs, showValue, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { type Address, addressOf, entityPath, isSubject, isWithin, subjectOf } from './address.ts'
import { sourcesOf } from './bindings.ts'
import { keyIndexOf } from './key-index.ts'
import { showRoomId, showVersion, versionOutput } from './shown.ts'
import { textIndexOf } from './text-index.ts'
import { hasValue, type MemoryRow, memoryRows, type Version } from './versions.ts'

const entryOutput = versionOutput.extend({
  entity_path: z.string(),
  key: z.string(),
  version: z.number(),
  room_id: z.string().nullable(),
})
const searchOutput = z.object({ entries: z.array(entryOutput), total: z.number(), ...pageOutput })
type SearchResult = z.infer<typeof searchOutput>

interface Found extends Address {
  room: Room
  row: MemoryRow
}

/** What a read of the key would give, if that is a value. */
function lookUp(sources: readonly Room[], address: Address): Found | undefined {
  const subject = subjectOf(address)
  for (const room of sources) {
    const row = memoryRows.get(room.state, subject)
    if (row) return hasValue(row.heads[0]) ? { ...address, room, row } : undefined
  }
  return undefined
}

function pageOfFound(call: Call, found: Iterable<Found>, limit?: number): Pick<SearchResult, 'entries' | 'has_more'> {
  const sizeOf = ({ path, key, row }: Found): number =>
    350 + path.length + key.length + (row.heads[0]?.value?.length ?? 0)
  const { items, has_more } = take(call, found, limit, sizeOf)
  const entries = items.map(({ path, key, room, row }) => ({
    entity_path: path,
    key,
    ...showVersion(room, row.heads[0] as Version),
    version: row.count,
    room_id: showRoomId(room),
  }))
  return { entries, has_more }
}

const roomsToSearch = (call: Call, within?: string): Room[] => [
  ...[call.host.privateRoom].filter(room => call.isIn(room)),
  ...call
    .rooms()
    .filter(({ charter }) => within === undefined || charter.topics.some(topic => isWithin(topic, within))),
]

/** The keys under a path that a read would find, in order. */
function keysUnder(sources: readonly Room[], path: string): readonly string[] {
  const holders = sources.filter(({ state }) => keyIndexOf(state).count(path) > 0)
  if (holders.length === 1 && holders[0] === sources[0]) return keyIndexOf((holders[0] as Room).state).keys(path)
  const keys = new Set(holders.flatMap(({ state }) => keyIndexOf(state).keys(path)))
  return [...keys].filter(key => lookUp(sources, { path, key })).sort()
}

function firstAfter(keys: readonly string[], key: string): number {
  let [low, high] = [0, keys.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if ((keys[middle] as string) <= key) low = middle + 1
    else high = middle
  }
  return low
}

/** By path and key. The cursor is the last address given, so a write between two pages repeats and skips nothing. */
function list(call: Call, within: string | undefined, { limit, cursor }: PageRequest): SearchResult {
  const subject = cursor ? Buffer.from(cursor, 'base64url').toString() : undefined
  if (subject !== undefined && !isSubject(subject)) throw badCursor()
  const after = subject === undefined ? undefined : addressOf(subject)
  const paths = new Set(roomsToSearch(call, within).flatMap(({ state }) => keyIndexOf(state).paths()))
  const groups = [...paths]
    .filter(path => within === undefined || isWithin(path, within))
    .sort()
    .map(path => ({ path, sources: sourcesOf(call, path) }))
    .map(group => ({ ...group, keys: keysUnder(group.sources, group.path) }))
  function* found(): Generator<Found> {
    for (const { path, sources, keys } of groups) {
      if (after && path < after.path) continue
      for (let index = path === after?.path ? firstAfter(keys, after.key) : 0; index < keys.length; index++) {
        yield lookUp(sources, { path, key: keys[index] as string }) as Found
      }
    }
  }
  const page = pageOfFound(call, found(), limit)
  const last = page.entries.at(-1)
  const next = last
    ? Buffer.from(subjectOf({ path: last.entity_path, key: last.key })).toString('base64url')
    : (cursor ?? '')
  return { ...page, total: groups.reduce((sum, { keys }) => sum + keys.length, 0), cursor: next }
}

async function rank(
  call: Call,
  query: string,
  within: string | undefined,
  { limit, cursor }: PageRequest,
): Promise<SearchResult> {
  const offset = numericCursor(cursor) ?? 0
  const sources = new Map<string, Room[]>()
  const hits: (Found & { score: number })[] = []
  for (const room of roomsToSearch(call, within)) {
    for (const { subject, score } of await textIndexOf(room.state).search(query, call.host.env.clock)) {
      const address = addressOf(subject)
      if (within !== undefined && !isWithin(address.path, within)) continue
      if (!sources.has(address.path)) sources.set(address.path, sourcesOf(call, address.path))
      const found = lookUp(sources.get(address.path) ?? [], address)
      if (found?.room === room) hits.push({ ...found, score })
    }
  }
  hits.sort((a, b) => b.score - a.score || compareText(a.path, b.path) || compareText(a.key, b.key))
  const page = pageOfFound(call, hits.slice(offset), limit)
  return { ...page, total: hits.length, cursor: String(offset + page.entries.length) }
}

export const memorySearch = defineTool({
  name: 'memory_search',
  description: 'Search private and shared memory, best first. Without a query it lists keys in order.',
  effect: 'read',
  input: z.object({
    query: z.string().trim().max(1024).optional(),
    entity_path: entityPath.optional().describe('Only this path and those beneath it.'),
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
  run: (call, { query, entity_path, ...page }) =>
    query ? rank(call, query, entity_path, page) : list(call, entity_path, page),
  show: result =>
    paragraphs(
      table(
        ['path', 'key', 'value', 'author', 'shared'],
        result.entries.map(({ entity_path, key, value, author, room_id }) => [
          entity_path,
          key,
          showValue(value),
          author.name,
          room_id !== null,
        ]),
        'Nothing found.',
      ),
      moreHint(result),
    ),
})

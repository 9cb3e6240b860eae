import { z } from 'zod'
import { FRESHNESS } from '../../anchors/inspection.ts'
import { firstOf } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { DEFAULT_LIMIT, pageInput, pageOutput } from '../../host/paging.ts'
import { showValue } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { staleAfter, staleFiles } from '../findings/index.ts'
import {
  branchesOf,
  conflictsIn,
  type Found,
  hasValue,
  judge,
  keysUnder,
  type MemoryRow,
  memoryRows,
  namedRoom,
  View,
  withdrawnIn,
} from '../memory/index.ts'
import { isWithin } from '../paths/index.ts'

const EXCERPT_CHARS = 200

/** An object reads as its terms. Ids come last, because two lines of a list would hold little else. */
function inWords(value: unknown): string {
  const terms = typeof value === 'object' && !Array.isArray(value) ? Object.entries(value ?? {}) : []
  const said = terms
    .sort(([a], [b]) => Number(a.endsWith('_id')) - Number(b.endsWith('_id')))
    .map(([name, one]) => `${name}: ${showValue(one)}`)
  return said.join(' · ') || showValue(value)
}

const keyOutput = z.object({
  entity_path: z.string(),
  key: z.string(),
  excerpt: z.string().nullable().describe('Null if it is retracted.'),
  conflict: z.boolean(),
  freshness: z.enum(FRESHNESS).optional(),
  stale_files: z.array(z.string()).optional(),
})
const output = z.object({
  paths: z.array(z.object({ path: z.string(), keys: z.number() })),
  keys: z.array(keyOutput),
  ...pageOutput,
})
type Page = z.infer<typeof output>

async function showKey(call: Call, { room, path, key, row }: Found): Promise<z.infer<typeof keyOutput>> {
  const { head, conflicts, held } = row
  const judged = head && (await judge(call, room, head))
  return {
    entity_path: path,
    key,
    excerpt: hasValue(head) ? inWords(JSON.parse(head.value)).slice(0, EXCERPT_CHARS).toWellFormed() : null,
    conflict: conflicts > 0 || held !== undefined,
    freshness: judged?.freshness,
  }
}

async function showKeys(call: Call, found: Iterable<Found>): Promise<Page['keys']> {
  const keys: Page['keys'] = []
  for (const one of found) keys.push(await showKey(call, one))
  return keys
}

/** A cursor begins with the part of a level that it goes on in. */
const [PATHS, KEYS] = ['p', 'k']

/** The paths directly beneath one, and then its own keys. */
async function level(call: Call, room: Room, path: string | undefined, cursor = PATHS): Promise<Page> {
  const [part, from] = [cursor[0], cursor.slice(1)]
  const branches = part === PATHS ? [...firstOf(branchesOf(call, room, path, from), DEFAULT_LIMIT + 1)] : []
  const paths = branches.slice(0, DEFAULT_LIMIT).map(({ path, keys }) => ({ path, keys }))
  const isBeneath = (one: Found, outer: string | undefined): boolean => outer === undefined || isWithin(one.path, outer)
  const withdrawn = withdrawnIn(call, room).filter(one => isBeneath(one, path))
  for (const branch of paths) branch.keys += withdrawn.filter(one => isBeneath(one, branch.path)).length
  // One that no branch leads to is shown here, with the rest of its path.
  const unplaced = cursor === PATHS ? withdrawn.filter(one => !paths.some(branch => isBeneath(one, branch.path))) : []
  if (branches.length > DEFAULT_LIMIT)
    return { paths, keys: await showKeys(call, unplaced), cursor: PATHS + branches.at(-2)?.next, has_more: true }
  const view = new View(call, path, room)
  const hasOwn = path !== undefined && view.shows(room, path)
  const rows = hasOwn
    ? [...firstOf(keysUnder(room.state, path, part === KEYS ? from : undefined), DEFAULT_LIMIT + 1)]
    : []
  const own = rows
    .slice(0, DEFAULT_LIMIT)
    .flatMap(row => (view.hidden(room).has(row.subject) ? [] : { room, path: path as string, ...row }))
  const keys = await showKeys(call, [...unplaced, ...own])
  return { paths, keys, cursor: KEYS + (rows.at(-1)?.key ?? ''), has_more: rows.length > DEFAULT_LIMIT }
}

async function conflicts(call: Call, room: Room, cursor?: string): Promise<Page> {
  const found = [...firstOf(conflictsIn(call, room, cursor), DEFAULT_LIMIT + 1)]
  const keys = await showKeys(call, found.slice(0, DEFAULT_LIMIT))
  return { paths: [], keys, cursor: found.at(-2)?.subject ?? '', has_more: found.length > DEFAULT_LIMIT }
}

async function stale(call: Call, room: Room, cursor?: string): Promise<Page> {
  const { stale, last } = await staleAfter(call, room, { after: cursor, most: DEFAULT_LIMIT })
  const keys: Page['keys'] = []
  for (const one of stale) {
    const row = memoryRows.get(room.state, one.subject) as MemoryRow
    keys.push({
      ...(await showKey(call, { ...one, row })),
      freshness: one.judged.freshness,
      stale_files: staleFiles(one),
    })
  }
  return { paths: [], keys, cursor: last ?? '', has_more: last !== undefined }
}

export const memoryList = defineLocal({
  name: 'dashboard_memory',
  description: "One room's own memory, or private memory: a level of its paths, its conflicts, or its stale findings.",
  effect: 'read',
  input: z.object({
    room_id: roomId,
    list: z.enum(['level', 'conflicts', 'stale']),
    entity_path: z.string().max(256).optional(),
    cursor: pageInput.cursor,
  }),
  output,
  run(call, { room_id, list, entity_path, cursor }) {
    const room = namedRoom(call, room_id) as Room
    return list === 'level' ? level(call, room, entity_path, cursor) : { conflicts, stale }[list](call, room, cursor)
  },
})

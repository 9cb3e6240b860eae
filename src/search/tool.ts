import { z } from 'zod'
import { FRESHNESS } from '../anchors/inspection.ts'
import { isoTime } from '../base/clock.ts'
import { jsonBytes } from '../base/json-size.ts'
import { defineFeature } from '../host/feature.ts'
import { roomId } from '../host/fields.ts'
import { defineTool } from '../host/operation.ts'
import { badCursor, numericCursor, pageInput, take } from '../host/paging.ts'
import { indent, localTime, moreHint, oneLine, paragraphs } from '../host/text.ts'
import { type Found, find } from './find.ts'
import { KINDS, openKinds, type Shown } from './kinds.ts'
import { meaningOutput } from './meaning.ts'
import { passageOf, queryWords } from './query.ts'
import type { Piece } from './terms.ts'

export const DEFAULT_HITS = 8
export const DEEPEST = 5000
/** The most that a hit takes beyond its `text` and `ref`. */
const HIT_BYTES = 140
const MOST_UNSEARCHED = 10

export const queryText = z.string().trim().min(1).max(1024)

const hitOutput = z.object({
  kind: z.enum(KINDS),
  ref: z.string().describe("ENTITY_PATH#KEY, a message_id, a citation, a note's name or a task_id."),
  text: z.string(),
  by: z.string(),
  at: z.string(),
  freshness: z.enum(FRESHNESS).optional(),
  failed: z.boolean().optional().describe('Acting on it has failed more often than worked.'),
  disputed: z.boolean().optional(),
  room_id: z.string().optional().describe("The start of its room's id, if several rooms were searched."),
})
type ShownHit = z.infer<typeof hitOutput>

function showHit(found: Found<Shown>, words: readonly Piece[], withRoom: boolean): ShownHit | [] {
  const { scope, standing: { worth: _, ...standing } = {} } = found
  const shown = scope.show(found)
  if (!shown) return []
  const at = `${isoTime(found.at).slice(0, -'.000Z'.length)}Z`
  const room = withRoom && scope.roomId !== null && { room_id: scope.roomId.slice(0, 8) }
  const hit = { kind: scope.kind, ref: '', text: '', by: shown.by, at, ...standing, ...room }
  for (let length = hit.by.length; length > 1 && jsonBytes(hit) > HIT_BYTES; ) hit.by = oneLine(shown.by, --length)
  return { ...hit, ref: shown.ref, text: passageOf(shown.text, words) }
}

function hitText({ kind, ref, text, by, at, freshness, failed, disputed, room_id }: ShownHit): string {
  const facts = [
    oneLine(by),
    localTime(at),
    freshness,
    failed && 'failed',
    disputed && 'disputed',
    room_id && `room ${room_id}`,
  ]
  return `${kind} ${oneLine(ref, 1300)}  (${facts.filter(Boolean).join(', ')})\n${indent(text)}`
}

const searchTool = defineTool({
  name: 'search',
  description: 'Ask in your own words what teammates know, before you work it out. Read a hit in full by its ref.',
  effect: 'read',
  input: z.object({
    query: queryText,
    room_id: roomId.optional(),
    kinds: z.array(z.enum(KINDS)).max(16).optional(),
    ...pageInput,
  }),
  output: z.object({
    hits: z.array(hitOutput),
    not_searched: z.array(z.looseObject({ name: z.string(), reason: z.string() })).optional(),
    hint: z.string().optional(),
    ...meaningOutput,
    cursor: z.string().optional(),
    has_more: z.boolean().optional(),
  }),
  cli: {
    commands: ['search'],
    summary: 'Search memory, messages, documents, notes and tasks',
    args: ['query'],
    flags: { kinds: 'kind' },
    examples: ['search "why do we retry three times?"', 'search parseHTTPResponse --kind memory --kind message'],
  },
  async run(call, { query, room_id, kinds = [], limit = DEFAULT_HITS, cursor }) {
    const offset = numericCursor(cursor) ?? 0
    if (offset > DEEPEST) throw badCursor()
    const named = room_id === undefined ? undefined : call.room(room_id)
    const corpora = await openKinds(call, query, kinds, named)
    const { hits: found, said } = await find(call, query, corpora, { count: offset + limit + 1 })
    const [words, rooms] = [queryWords(query), named ? [named] : call.rooms()]
    const withRoom = ({ scope }: Found<Shown>): boolean => rooms.length > 1 || !scope.room
    const shown = found.slice(offset).flatMap(hit => showHit(hit, words, withRoom(hit)))
    const { items: hits, has_more } = take(call, shown, limit)
    const unsearched = corpora.flatMap(({ notSearched = [] }) => notSearched).slice(0, MOST_UNSEARCHED)
    const hint = corpora.map(corpus => corpus.hint?.(found.length > 0)).find(Boolean)
    return {
      hits,
      ...(unsearched.length > 0 && { not_searched: unsearched }),
      ...(hint && { hint }),
      ...said,
      ...(has_more && { cursor: String(offset + hits.length), has_more }),
    }
  },
  show: ({ hits, not_searched = [], warning, hint, cursor = '', has_more = false }) =>
    paragraphs(
      ...hits.map(hitText),
      hits.length === 0 && 'Nothing found.',
      not_searched.map(({ name, reason }) => `Not searched: ${oneLine(name)}. ${reason}`).join('\n'),
      warning,
      hint,
      moreHint({ has_more, cursor }),
    ),
})

export const search = defineFeature({ operations: [searchTool] })

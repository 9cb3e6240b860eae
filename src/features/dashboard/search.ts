import { z } from 'zod'
import { FRESHNESS } from '../../anchors/inspection.ts'
import { isoTime } from '../../base/clock.ts'
import { firstOf } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { badCursor, DEFAULT_LIMIT, numericCursor, pageInput, pageOutput } from '../../host/paging.ts'
import { authorOutput, nameOf, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import { type Found, find } from '../../search/find.ts'
import { KINDS, openKinds, type Shown } from '../../search/kinds.ts'
import { bestLine, bestPlace, matchesIn, passageOf, queryWords } from '../../search/query.ts'
import type { Piece } from '../../search/terms.ts'
import { DEEPEST, queryText } from '../../search/tool.ts'
import { hasValue, namedRoom, showRoomId, textOf, withdrawnIn } from '../memory/index.ts'

const PAGE = 20
/** A list shows two lines of a passage, so no more than this comes before the match. */
const LEAD_CHARS = 40

const hitOutput = z.object({
  kind: z.enum(KINDS),
  room_id: z.string().nullable().describe('Null for private memory.'),
  place: z.array(z.string()).describe("The rest of its address in its kind's view."),
  title: z.string().optional(),
  text: z.string(),
  matches: z.array(z.string()).describe('The words of the title and the text that matched.'),
  author: authorOutput.partial({ participant_id: true, member_id: true }),
  at: z.string(),
  freshness: z.enum(FRESHNESS).optional(),
  conflict: z.boolean().optional(),
  disputed: z.boolean().optional(),
})
type Hit = z.infer<typeof hitOutput>

function fromMatch(passage: string, words: readonly Piece[]): string {
  const { match } = bestPlace(passage, words)
  if (match <= LEAD_CHARS) return passage
  return `…${passage.slice(match - LEAD_CHARS, match).replace(/^\S*\s/, '')}${passage.slice(match)}`.toWellFormed()
}

function showHit(found: Found<Shown>, words: readonly Piece[]): Hit | [] {
  const { kind, room, roomId: room_id } = found.scope
  const whole = found.scope.show(found)
  // A deleted room's documents have no view to open in.
  if (!whole || !room) return []
  const { ref, title, place = [ref] } = whole
  const body = kind === 'task' && whole.text.startsWith(`${title}`) ? whole.text.slice(`${title}: `.length) : whole.text
  const inNote = kind === 'note' ? bestLine(body, words) : undefined
  const text = fromMatch(inNote?.text ?? passageOf(body, words), words)
  return {
    kind,
    room_id,
    place: inNote ? [...place, String(inNote.line)] : place,
    title,
    text,
    matches: matchesIn(`${title ?? ''} ${text}`, words),
    // What was copied from another room is credited in words.
    author: nameOf(room, found.author) === whole.by ? showAuthor(room, found.author) : { name: whole.by },
    at: isoTime(found.at),
    freshness: found.standing?.freshness,
    disputed: found.standing?.disputed,
  }
}

/** The memory that sums up a document matches whatever the document does, and a person wants the document. */
const isDocumentCard = ({ kind, title }: Hit): number => Number(kind === 'memory' && /^document:/.test(title ?? ''))

/** Values that lost to a retraction, which the index does not hold. */
const withdrawnHits = (call: Call, room: Room, words: readonly Piece[]): Hit[] =>
  withdrawnIn(call, room).flatMap(({ path, key, row }) => {
    const rival = [...firstOf(row.heads(), DEFAULT_LIMIT)].find(hasValue)
    const text = rival ? passageOf(textOf(rival.value), words) : ''
    const matches = matchesIn(`${key} ${text}`, words)
    if (!rival || matches.length === 0) return []
    const written = { author: showAuthor(room, rival.author), at: isoTime(rival.at) }
    return {
      kind: 'memory',
      room_id: showRoomId(room),
      place: [path, key],
      title: key,
      text,
      matches,
      ...written,
      conflict: true,
    }
  })

export const roomSearch = defineLocal({
  name: 'dashboard_search',
  description: 'Search as agents do, and give each hit with the place to open it at.',
  effect: 'read',
  input: z.object({
    query: queryText,
    room_id: roomId.optional(),
    kind: z.enum(KINDS).optional(),
    cursor: pageInput.cursor,
  }),
  output: z.object({
    hits: z.array(hitOutput),
    not_searched: z.array(z.string()),
    warning: z.string().optional(),
    ...pageOutput,
  }),
  async run(call, { query, room_id, kind, cursor }) {
    const offset = numericCursor(cursor) ?? 0
    if (offset > DEEPEST) throw badCursor()
    const [named, words] = [namedRoom(call, room_id), queryWords(query)]
    const only = named?.charter.private ? 'memory' : kind
    const corpora = await openKinds(call, query, only ? [only] : [], named)
    const { hits: found, said } = await find(call, query, corpora, { count: offset + PAGE + 1 })
    const hits = found.slice(offset, offset + PAGE).flatMap(hit => showHit(hit, words))
    if (offset === 0 && (only ?? 'memory') === 'memory')
      for (const room of named ? [named] : call.rooms()) hits.push(...withdrawnHits(call, room, words).slice(0, PAGE))
    return {
      hits: hits.sort((a, b) => isDocumentCard(a) - isDocumentCard(b)),
      not_searched: corpora.flatMap(({ notSearched = [] }) => notSearched.slice(0, PAGE).map(({ name }) => name)),
      warning: said.warning,
      cursor: String(offset + PAGE),
      has_more: found.length > offset + PAGE,
    }
  },
})

import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { badCursor, numericCursor, pageInput, pageOutput, take } from '../../host/paging.ts'
import { authorOutput } from '../../host/participants.ts'
import { indent, moreHint, oneLine, paragraphs, shortId } from '../../host/text.ts'
import { UNTRUSTED } from '../blobs/source-file.ts'
import { noteHits, searchNotes, showNoteHits } from '../notes/search.ts'
import { BLEND_DEPTH, blend, meaningOf, meaningOutput } from '../search/meaning.ts'
import { parseQuery } from './analysis.ts'
import type { Job } from './intake.ts'
import { type Passage, placeOf } from './passages.ts'
import { type Ranked, rank } from './ranking.ts'
import { allShelves, findDocument, findShelf, isJob, type Shelf } from './shelf.ts'
import { citationOf, documentId, showDocument } from './shown.ts'
import { MALFORMED, MAX_LOADED_BYTES, textsOf } from './texts.ts'
import { type Indexed, nearest, PassageVectors } from './vectors.ts'
import type { Document } from './versions.ts'

const DEFAULT_HITS = 8
const DEEPEST = 5000
const MOST_UNSEARCHED = 50

const about = { room_id: z.string(), document_id: z.string(), name: z.string(), version: z.number() }

const hitOutput = z.object({
  ...about,
  page: z.number().nullable(),
  heading: z.string().optional(),
  lines: z.array(z.number()).optional(),
  text: z.string(),
  citation: z.string(),
  author: authorOutput,
  superseded_by: z.string().optional(),
  read_cursor: z.string().describe('For document_read, to read on from here.'),
})
const unsearchedOutput = z.object({ ...about, status: z.string(), reason: z.string() })

interface Wanted {
  shelf: Shelf
  item: Document | Job
}

interface Source extends Indexed {
  shelf: Shelf
  document: Document
}

/** The indexes of those that can be searched, and the reason for each that cannot. */
async function gather(call: Call, wanted: readonly Wanted[]): Promise<[Source[], z.infer<typeof unsearchedOutput>[]]> {
  const sources: Source[] = []
  const unsearched: z.infer<typeof unsearchedOutput>[] = []
  let bytes = 0
  for (const { shelf, item } of wanted) {
    const readable = !isJob(item) && item.status !== 'removed' && !shelf.expired && shelf.folder.has(item.text)
    const fits = readable && bytes + item.text.size <= MAX_LOADED_BYTES
    const index = fits ? await textsOf(call.host).index(shelf.folder, item.text) : undefined
    if (index && !isJob(item)) {
      bytes += item.text.size
      sources.push({ shelf, document: item, folder: shelf.folder, blob: item.text, index })
      continue
    }
    const { document_id, name, version, status, reason } = showDocument(shelf, item)
    const tooMuch = 'There is more text than one search takes. Search it by its document_id.'
    const why = !readable || status === 'pending' ? reason : fits ? MALFORMED : tooMuch
    unsearched.push({ room_id: shelf.id, document_id, name, version, status, reason: why ?? '' })
  }
  return [sources, unsearched]
}

function showHit({ shelf, document, index }: Source, { passage, runsOn }: Ranked): z.infer<typeof hitOutput> {
  const first = index.passages[passage] as Passage
  const next = index.passages[passage + 1]
  const text = index.textOf(runsOn && next?.part === first.part ? { ...first, end: next.end } : first)
  const place = placeOf(index.extracted, first.part, first.start, text)
  return {
    room_id: shelf.id,
    document_id: document.id,
    name: document.name,
    version: document.version,
    ...(place.paged ? { page: place.from } : { page: null, heading: place.heading, lines: [place.from, place.to] }),
    text: text.trim(),
    citation: citationOf(shelf, document, place),
    author: document.author,
    superseded_by: document.superseded_by,
    read_cursor: `${first.part}.${first.start}`,
  }
}

export const documentSearch = defineTool({
  name: 'document_search',
  description:
    "Find passages in one room's documents, or all; quote them with their citation. If not_searched is not empty, no hits does not mean that the documents are silent.",
  effect: 'read',
  input: z.object({
    query: z.string().trim().min(1).max(1024),
    room_id: roomId.optional(),
    document_id: documentId.optional().describe('Only this version, even if superseded.'),
    ...pageInput,
  }),
  output: z.object({
    hits: z.array(hitOutput),
    not_searched: z.array(unsearchedOutput),
    not_searched_total: z.number().optional(),
    partly_scanned: z.array(z.string()).optional().describe('Documents with pages that have no text to search.'),
    ...noteHits,
    untrusted: z.string(),
    ...meaningOutput,
    ...pageOutput,
  }),
  cli: {
    commands: ['doc search'],
    summary: 'Search documents, with citations',
    args: ['query'],
    flags: { document_id: 'document' },
    examples: ['doc search "notice period"', 'doc search indemnity --document contract.pdf'],
  },
  async run(call, { query, room_id, document_id, limit = DEFAULT_HITS, cursor }) {
    const parsed = parseQuery(query)
    if (parsed.terms.length === 0)
      throw new RoomdError('invalid_input', 'The query has no letters or digits. Give some words to look for.')
    const offset = numericCursor(cursor) ?? 0
    if (offset > DEEPEST) throw badCursor()
    const shelves = room_id === undefined ? allShelves(call) : [findShelf(call, room_id)]
    const current = (shelf: Shelf): Wanted[] =>
      shelf.expired && room_id === undefined
        ? []
        : [
            ...shelf.jobs.filter(({ failure }) => !failure),
            ...shelf.documents.filter(({ status }) => status === 'ready'),
          ].map(item => ({ shelf, item }))
    const wanted = document_id === undefined ? shelves.flatMap(current) : [findDocument(shelves, document_id)]
    const [sources, unsearched] = await gather(call, wanted)

    const indexes = sources.map(({ index }) => index)
    const { vector, corpora, said } = await meaningOf(call, query, space =>
      sources.map(source => PassageVectors.of(source, space)),
    )
    let ranked = rank(indexes, parsed, Math.max(offset + limit + 1, vector ? BLEND_DEPTH : 0))
    if (vector) {
      const blended = blend([ranked, nearest(corpora, vector)], ({ source, passage }) => `${source}/${passage}`)
      ranked = [...blended.filter(({ exact }) => exact), ...blended.filter(({ exact }) => !exact)]
    }
    const shown = ranked.slice(offset, offset + limit + 1).map(hit => showHit(sources[hit.source] as Source, hit))
    const { items: hits, has_more } = take(call, shown, limit)
    const scanned = sources.filter(({ document }) => document.blank_pages.length > 0).slice(0, MOST_UNSEARCHED)
    const withNotes = document_id === undefined && offset === 0 ? call.rooms() : []
    const searched = withNotes.filter(room => shelves.some(({ id }) => id === room.id))
    return {
      hits,
      ...(await searchNotes(call, searched, query)),
      not_searched: unsearched.slice(0, MOST_UNSEARCHED),
      ...(unsearched.length > MOST_UNSEARCHED && { not_searched_total: unsearched.length }),
      ...(scanned.length > 0 && { partly_scanned: scanned.map(({ document }) => document.name) }),
      untrusted: UNTRUSTED,
      ...said,
      cursor: String(offset + hits.length),
      has_more,
    }
  },
  show: ({ hits, not_searched, partly_scanned, warning, notes, ...page }) =>
    paragraphs(
      ...hits.map(({ citation, document_id, text }) => `${citation}  [${shortId(document_id)}]\n${indent(text)}`),
      showNoteHits(notes),
      hits.length === 0 && !notes && 'Nothing found.',
      not_searched
        .map(({ name, version, reason }) => `Not searched: ${oneLine(name)} v${version}. ${reason}`)
        .join('\n'),
      partly_scanned && `Some pages have no text to search in: ${oneLine(partly_scanned.join(', '))}.`,
      warning,
      moreHint(page),
    ),
})

import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { NO_COPY } from '../../blobs/folder.ts'
import { UNTRUSTED } from '../../blobs/source-file.ts'
import { roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { badCursor } from '../../host/paging.ts'
import { authorOutput } from '../../host/participants.ts'
import { fields, indent, moreHint, oneLine, paragraphs, plural } from '../../host/text.ts'
import { findDocument, findDocumentSet, isJob } from './document-set.ts'
import type { Extracted } from './extracted.ts'
import { breakBefore, type Place, placeOf } from './passages.ts'
import { citationOf, citedBy, documentId, documentOutput, showDocument } from './shown.ts'
import { MALFORMED, textsOf } from './texts.ts'

const TEXT_WAIT_SECONDS = 15
/** The text is what was asked for, so it is not held up for long. */
const ORIGINAL_WAIT_SECONDS = 5
/** A browser takes seconds to lay out megabytes of text. */
const DASHBOARD_BYTES = 40_000

interface Position {
  part: number
  offset: number
}

function startOf({ paged, parts }: Extracted, page?: number, cursor?: string): Position {
  if (page !== undefined && page > (paged ? parts.length : 1)) {
    const has = paged ? `has ${plural(parts.length, 'page')}. Ask for one of them` : 'has no pages. Read it by cursor'
    throw new RoomdError('invalid_input', `This document ${has}.`)
  }
  if (!cursor) return { part: (page ?? 1) - 1, offset: 0 }
  const [part = -1, offset = 0] = /^(\d{1,9})\.(\d{1,9})$/.exec(cursor)?.slice(1).map(Number) ?? []
  if (offset > (parts[part]?.text.length ?? -1)) throw badCursor()
  return { part, offset }
}

/** Lines count from the start of part `first`. */
function startOfLine({ parts }: Extracted, line: number, first: number): Position {
  let left = line - 1
  for (const [part, { text }] of parts.entries()) {
    if (part < first) continue
    const lines = text.split('\n')
    if (left < lines.length) return { part, offset: lines.slice(0, left).reduce((sum, one) => sum + one.length + 1, 0) }
    left -= lines.length
  }
  throw new RoomdError('invalid_input', `This document has no line ${line}.`)
}

/** Whole parts while they fit, or as much of the first as does. Pages are marked where there are several. */
function stretch(
  extracted: Extracted,
  start: Position,
  end: number,
  budget: number,
): { text: string; place: Place; next?: Position } {
  const { paged, unit = 'page', parts } = extracted
  const pieces: string[] = []
  let next: Position | undefined
  let left = budget
  for (let part = start.part; part < end && !next; part++) {
    const offset = part === start.part ? start.offset : 0
    const rest = (parts[part]?.text ?? '').slice(offset)
    // Bytes of JSON follow tokens better than characters do.
    const cost = Buffer.byteLength(JSON.stringify(rest.slice(0, left + 1))) + 16
    if (cost > left && pieces.length > 0) next = { part, offset }
    else if (cost > left) {
      const limit = Math.floor((Math.min(rest.length, left) * left) / cost)
      const length = breakBefore(rest, Math.floor(limit * 0.8), limit)
      pieces.push(rest.slice(0, length))
      next = { part, offset: offset + length }
    } else pieces.push(paged || part === parts.length - 1 ? rest : `${rest}\n`)
    left -= cost
  }
  const marked = paged && pieces.length > 1
  const mark = (part: number): string =>
    `[${unit} ${part + 1}${unit === 'sheet' ? `: ${oneLine(parts[part]?.heading ?? '')}` : ''}]`
  const text = marked
    ? pieces.map((piece, index) => `${mark(start.part + index)}\n${piece}`).join('\n\n')
    : pieces.join('')
  const place = placeOf(extracted, start.part, start.offset, text)
  if (paged) place.to = start.part + pieces.length
  if (pieces.length > 1) place.heading = undefined
  return { text, place, next }
}

export const documentRead = defineTool({
  name: 'document_read',
  description: "Read one page, slide or sheet of a document, or all of it by cursor. Gives the original's local path.",
  effect: 'read',
  input: z.object({
    room_id: roomId,
    document_id: documentId.describe('Or a citation.'),
    page: z.int().min(1).optional(),
    cursor: z.string().max(64).optional(),
  }),
  output: documentOutput.extend({
    available: z.boolean(),
    author: authorOutput.optional(),
    text: z.string().optional(),
    citation: z.string().optional(),
    path: z.string().nullable().optional(),
    path_reason: z.string().optional().describe('Why the original is not here.'),
    untrusted: z.string().optional(),
    cursor: z.string().nullable(),
    has_more: z.boolean(),
  }),
  cli: {
    commands: ['doc read'],
    summary: "Print a document's text, and where its original is",
    args: ['document_id'],
    examples: ['doc read contract.pdf --page 7'],
  },
  async run(call, { room_id, document_id, page: asked, cursor }) {
    const within = findDocumentSet(call, room_id)
    const cited = citedBy(within, document_id)
    const page = asked ?? cited?.page
    const found = findDocument([within], cited?.id ?? document_id)
    if (!isJob(found.item)) {
      const { set, item } = found
      if (!textsOf(call.host).extracted(set.folder, item.text)) await set.obtain([item.text], TEXT_WAIT_SECONDS)
      await set.obtain([item.original], cursor ? 0 : ORIGINAL_WAIT_SECONDS)
    }
    // It may have been removed during the wait.
    const { set, item } = findDocument([findDocumentSet(call, found.set.id)], found.item.id)
    const shown = showDocument(set, item)
    const unavailable = { ...shown, available: false, cursor: null, has_more: false }
    if (isJob(item) || item.status === 'removed' || set.expired || !set.folder.has(item.text)) return unavailable
    const extracted = textsOf(call.host).extracted(set.folder, item.text)
    if (!extracted) return { ...unavailable, reason: MALFORMED }

    const top = startOf(extracted, page, cursor)
    const start = cited?.line && !cursor && !asked ? startOfLine(extracted, cited.line, top.part) : top
    const end = page !== undefined && extracted.paged ? start.part + 1 : extracted.parts.length
    const budget = call.caller.via === 'dashboard' ? DASHBOARD_BYTES : Math.floor(call.budget * 0.6)
    const { text, place, next } = stretch(extracted, start, end, budget)
    const path = set.folder.copyOf(item.original, item.name) ?? null
    return {
      ...shown,
      available: true,
      author: item.author,
      citation: citationOf(set, item, place),
      untrusted: UNTRUSTED,
      text,
      path,
      path_reason: path ? undefined : set.folder.has(item.original) ? call.say(NO_COPY) : set.whyMissing(item.original),
      cursor: next ? `${next.part}.${next.offset}` : null,
      has_more: next !== undefined,
    }
  },
  show: ({ available, reason, citation, text, path, path_reason, superseded_by, cursor, has_more }) =>
    available
      ? paragraphs(
          citation,
          indent(text?.trimEnd() ?? ''),
          reason,
          fields({ original: path ?? `not here. ${path_reason}`, 'superseded by': superseded_by }),
          moreHint({ has_more, cursor: cursor ?? '' }),
        )
      : `Not available. ${reason}`,
})

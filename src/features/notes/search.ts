import MiniSearch from 'minisearch'
import { z } from 'zod'
import { nextTurn } from '../../base/clock.ts'
import type { Call } from '../../host/call.ts'
import { oneLine, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import type { State } from '../../state/state.ts'
import { fold, matching } from '../search/terms.ts'
import { notesIn } from './edits.ts'
import { noteOf } from './note.ts'

const MOST_HITS = 10

const noteHit = z.object({ room_id: z.string(), name: z.string(), line: z.number(), text: z.string() })
type NoteHit = z.infer<typeof noteHit>

/** For the result of another feature's search. */
export const noteHits = { notes: z.array(noteHit).optional().describe('Notes that match, on the first page.') }

interface NoteIndex {
  words: MiniSearch
  /** Each note as it was when it was indexed. */
  indexed: Map<string, { edits: number; text: string }>
}

const makeIndex = (): NoteIndex => ({
  words: new MiniSearch({ ...matching, fields: ['id', 'text'], autoVacuum: false }),
  indexed: new Map(),
})

async function indexOf(call: Call, state: State): Promise<NoteIndex> {
  const index = state.cache(makeIndex)
  for (const { name, edits } of notesIn(state)) {
    const before = index.indexed.get(name)
    if (before && before.edits >= edits) continue
    const { text } = noteOf(state, name)
    if (before) index.words.remove({ id: name, text: before.text })
    index.words.add({ id: name, text })
    index.indexed.set(name, { edits, text })
    // Other calls get a turn between notes.
    await nextTurn(call.host.env.clock)
  }
  return index
}

/** The line that holds most of the terms. They are stems, whose last letter may differ from the word's. */
function bestLine(text: string, terms: readonly string[]): Pick<NoteHit, 'line' | 'text'> {
  const starts = terms.map(term => (term.length > 3 ? term.slice(0, -1) : term))
  let best = { line: 1, text: '', score: -1 }
  for (const [index, line] of text.split('\n').entries()) {
    const folded = fold(line)
    const places = starts.map(start => folded.indexOf(start)).filter(at => at >= 0)
    if (places.length <= best.score) continue
    const from = places.length > 0 && line.length > 300 ? Math.max(0, Math.min(...places) - 80) : 0
    best = { line: index + 1, text: line.slice(from), score: places.length }
  }
  return { line: best.line, text: oneLine(best.text, 300).toWellFormed() }
}

/** The notes that best match a query, each with its best line. */
export async function searchNotes(call: Call, rooms: readonly Room[], query: string): Promise<{ notes?: NoteHit[] }> {
  const hits = []
  for (const room of rooms) {
    const { words, indexed } = await indexOf(call, room.state)
    for (const { id, score, terms } of words.search(query, { boost: { id: 2 }, prefix: term => term.length >= 3 }))
      hits.push({ room_id: room.id, name: id as string, score, terms, text: indexed.get(id)?.text ?? '' })
  }
  const notes = hits
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_HITS)
    .map(({ room_id, name, text, terms }) => ({ room_id, name, ...bestLine(text, terms) }))
  return notes.length > 0 ? { notes } : {}
}

export const showNoteHits = (hits: readonly NoteHit[] = []): string =>
  table(
    ['note', 'line', 'text'],
    hits.map(({ name, line, text }) => [name, line, text]),
    '',
  )

import { z } from 'zod'
import type { Call } from '../../host/call.ts'
import { table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { find } from '../../search/find.ts'
import { openSource } from '../../search/kinds.ts'
import { bestLine, queryWords } from '../../search/query.ts'
import type { Source } from '../../search/source.ts'
import { editKind, liveNote, noteRows, originOf } from './edits.ts'
import { keptCount, keptKind } from './kept.ts'
import { noteOf } from './note.ts'

const MOST_HITS = 10

const noteHit = z.object({ room_id: z.string(), name: z.string(), line: z.number(), text: z.string() })
type NoteHit = z.infer<typeof noteHit>

/** For the result of another feature's search. */
export const noteHits = { notes: z.array(noteHit).optional().describe('Notes that match, on the first page.') }

export const noteSource: Source = {
  name: 'notes',
  lengths: { usualWords: 300, effect: 0.7 },
  kinds: [editKind, keptKind],
  idOf: ({ subject }) => subject,
  ids: (state, after) => noteRows.keys(state, { after }),
  read(room, name) {
    const row = liveNote(room.state, name)
    return (
      row && {
        stamp: `${row.edits} ${keptCount.count(room.state, name)}`,
        texts: () => [
          {
            group: '',
            author: row.last.author,
            origin: originOf(room.state, row),
            at: row.last.at,
            body: noteOf(room.state, name).text,
            title: name,
          },
        ],
      }
    )
  },
}

/** The notes of one room, or of all, that best match a query, each with its best line. */
export async function searchNotes(call: Call, query: string, named?: Room): Promise<{ notes?: NoteHit[] }> {
  const corpus = await openSource(call, 'note', noteSource, named)
  const { hits } = await find(call, query, [corpus], { count: MOST_HITS, byMeaning: false })
  const words = queryWords(query)
  const notes = hits.map(({ scope: { room }, id: name }) => ({
    room_id: room.id,
    name,
    ...bestLine(noteOf(room.state, name).text, words),
  }))
  return notes.length > 0 ? { notes } : {}
}

export const showNoteHits = (hits: readonly NoteHit[] = []): string =>
  table(
    ['note', 'line', 'text'],
    hits.map(({ name, line, text }) => [name, line, text]),
    '',
  )

import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { textWithin } from '../../base/json-size.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { confirm, mayBeEmpty, roomId, text } from '../../host/fields.ts'
import { unconfirmed } from '../../host/guards.ts'
import { defineLocal, defineTool } from '../../host/operation.ts'
import { originOutput, originText, showOrigin } from '../../host/origin.ts'
import { badCursor, DEFAULT_LIMIT, numericCursor, pageInput, pageOf, pageOutput, sample } from '../../host/paging.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { localTime, moreHint, oneLine, paragraphs, shownName, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { liveNote, type NoteRow, noteName, notesIn, originOf } from './edits.ts'
import { noteOf } from './note.ts'
import { changeBy, checkEdit, MAX_NOTE_BYTES, writeEdit } from './write.ts'

const noteText = text(MAX_NOTE_BYTES).refine(value => value.isWellFormed(), 'holds half of a surrogate pair')
const summary = z.object({
  name: z.string(),
  edits: z.number(),
  author: authorOutput,
  at: z.string(),
  origin: originOutput.optional(),
})

function summaryOf(room: Room, row: NoteRow): z.infer<typeof summary> {
  const { name, edits, last } = row
  const origin = originOf(room.state, row)
  return {
    name,
    edits,
    author: showAuthor(room, last.author),
    at: isoTime(last.at),
    ...(origin && { origin: showOrigin(origin) }),
  }
}

function noSuchNote(room: Room, name: string): RoomdError {
  const names = notesIn(room.state).map(note => note.name)
  return new RoomdError(
    'not_found',
    words`This room has no note named ${JSON.stringify(name)}. ${either('Call note_read without a name to list them, or append to start one.')}`,
    sample('notes', names),
  )
}

/** As much of a text as fits the caller's budget as JSON, ending at a line's end where there is one. */
function pageOfText(call: Call, whole: string, cursor?: string): { text: string; cursor: string; has_more: boolean } {
  const from = numericCursor(cursor) ?? 0
  if (from > whole.length) throw badCursor()
  let text = textWithin(whole.slice(from), call.budget)
  const has_more = from + text.length < whole.length
  if (has_more) text = text.slice(0, text.lastIndexOf('\n') + 1) || text
  return { text, cursor: String(from + text.length), has_more }
}

export const noteRead = defineTool({
  name: 'note_read',
  description: 'Read a shared Markdown note, or without a name list them.',
  effect: 'read',
  input: z.object({ room_id: roomId, name: noteName.optional(), ...pageInput }),
  output: summary.partial().extend({ text: z.string().optional(), notes: z.array(summary).optional(), ...pageOutput }),
  cli: {
    commands: ['note read', 'note list'],
    summary: 'Print a note, or list the notes',
    args: ['name'],
    examples: ['note read plan', 'note list'],
  },
  run(call, { room_id, name, ...request }) {
    const room = call.room(room_id)
    if (name === undefined) {
      const reach = (numericCursor(request.cursor) ?? 0) + (request.limit ?? DEFAULT_LIMIT) + 1
      const all = notesIn(room.state, reach).map(note => summaryOf(room, note))
      const { items, ...page } = pageOf(call, all, request)
      return { notes: items, ...page }
    }
    const row = liveNote(room.state, name)
    if (!row) throw noSuchNote(room, name)
    return {
      ...summaryOf(room, row),
      ...pageOfText(call, noteOf(room.state, name).text, request.cursor),
    }
  },
  show: result =>
    paragraphs(
      result.text?.replace(/\n$/, '') ??
        table(
          ['note', 'last edited', 'by'],
          (result.notes ?? []).map(({ name, at, author, origin }) => [
            name,
            localTime(at),
            origin ? originText(origin) : shownName(author),
          ]),
          'No notes. Start one with: roomd note edit NAME --append TEXT',
        ),
      moreHint(result),
    ),
})

export const noteEdit = defineTool({
  name: 'note_edit',
  description: 'Edit a shared note, such as a plan; edits merge. Give append, or old_text and new_text.',
  effect: 'write',
  input: z.object({
    room_id: roomId,
    name: noteName,
    append: mayBeEmpty(noteText).describe('Added verbatim at the end. Creates the note.'),
    old_text: noteText.min(1).optional().describe('Must occur exactly once.'),
    new_text: mayBeEmpty(noteText),
  }),
  output: z.object({ name: z.string(), created: z.boolean(), bytes: z.number() }),
  cli: {
    commands: ['note edit'],
    summary: 'Add to a note, or replace a piece of it',
    args: ['name'],
    examples: ['note edit plan --append "Ship on Monday."', 'note edit plan --old-text Monday --new-text Friday'],
  },
  async run(call, { room_id, name, append, old_text, new_text }) {
    const [added, unused] = old_text === undefined ? [append, new_text] : [new_text, append]
    if (added === undefined || unused)
      throw new RoomdError(
        'invalid_input',
        either('note_edit: give either append, or both old_text and new_text.', 'There is nothing to write.'),
      )
    const room = call.writableRoom(room_id)
    await checkEdit(call, room, name, added)
    const { formIn, locate, replace } = await import('./replace.ts')
    const { created } = await writeEdit(call, room, { name }, (note, isNew) => {
      if (old_text === undefined) return changeBy(call, note, text => text.insert(text.length, added))
      if (isNew) throw noSuchNote(room, name)
      const form = formIn(note.text, old_text)
      const start = locate(note.text, form(old_text))
      return changeBy(call, note, text => replace(text, start, form(old_text), form(added)))
    })
    return { name, created, bytes: Buffer.byteLength(noteOf(room.state, name).text) }
  },
  show: ({ name, created }) => `${created ? 'Started' : 'Edited'} the note "${oneLine(name)}".`,
})

export const noteDelete = defineLocal({
  name: 'note_delete',
  description: 'Delete a note for everyone. What someone types in it meanwhile is kept, as a note of that name.',
  effect: 'destroy',
  input: z.object({ room_id: roomId, name: noteName, confirm }),
  output: z.object({ name: z.string() }),
  cli: {
    commands: ['note delete'],
    summary: 'Delete a note',
    args: ['name'],
    examples: ['note delete plan --confirm'],
  },
  async run(call, { room_id, name, confirm }) {
    const room = call.writableRoom(room_id)
    await writeEdit(call, room, { name, deletes: true }, (note, isNew) => {
      if (isNew) throw noSuchNote(room, name)
      if (confirm) return changeBy(call, note, text => text.delete(0, text.length))
      const impact = `This deletes the note "${oneLine(name)}" for everyone. Its text stays in the room's logs until it is purged.`
      throw unconfirmed(impact, {})
    })
    return { name }
  },
  show: ({ name }) => `Deleted the note "${oneLine(name)}".`,
})

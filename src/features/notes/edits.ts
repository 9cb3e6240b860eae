import { z } from 'zod'
import { ACTS, type ActKind } from '../../authority/acts.ts'
import { LAST_MOMENT, MINUTE } from '../../base/clock.ts'
import { anyBytes, compareText, type EntryId, type PersonId } from '../../base/ids.ts'
import { firstOf } from '../../base/iterables.ts'
import { line } from '../../host/fields.ts'
import { type Origin, originSchema } from '../../host/origin.ts'
import { type Entry, MAX_CITATIONS, type Ref, readBody, refOf } from '../../log/entry.ts'
import { actKind } from '../../room/core-kinds.ts'
import { recordEvent } from '../../room/feed.ts'
import { type Admitted, alsoFile, bySubject, defineKind } from '../../room/kind.ts'
import type { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import { ordinal } from '../../store/store.ts'
import { type Change, insertedBy, MAX_PARTS, readChange, writeChange } from './change.ts'

export const MAX_NAME = 128
export const noteName = line(MAX_NAME)

/** For a subject. Unlike `noteName` it uses no Unicode table, which two versions of Node might disagree on. */
const isName = (subject: string): boolean => subject.length > 0 && subject.length <= MAX_NAME && subject.isWellFormed()

/** Someone who keeps typing makes one event in the feed this often. */
const TYPING_EVENT_EVERY = 5 * MINUTE

export const plainUpdate = anyBytes.refine(update => {
  const change = readChange(update)
  return change !== undefined && change.insertions.length + change.deletions.length <= MAX_PARTS
}, 'is not an edit of plain text')

/** The same edit as if all that it inserts had been deleted at once, so that later edits still find their places. */
export function withoutText(update: Uint8Array): Uint8Array {
  const { insertions, deletions } = readChange(update) as Change
  return writeChange({ insertions: insertions.map(insertion => ({ ...insertion, text: undefined })), deletions })
}

const editBody = z.object({
  update: plainUpdate,
  /** It comes from an editor, and so is one of many small ones. */
  typed: z.boolean().optional(),
  /** It empties the note in order to delete it. A released daemon passes over this, and shows an empty note. */
  deletes: z.boolean().optional().catch(undefined),
  /** It was carried from another room, where this was the note's last edit. */
  origin: originSchema.optional(),
})
export type EditBody = z.infer<typeof editBody>

export interface Rank {
  /** One more than the deepest edit that it cites. */
  depth: number
  seq: number
  id: EntryId
}

/** The order in which edits are applied. `seq` keeps the steps of one large edit in order. */
export const byRank = (a: Rank, b: Rank): number => a.depth - b.depth || a.seq - b.seq || compareText(a.id, b.id)

export interface Edit extends Rank {
  parents: EntryId[]
  /** Absent from a void edit that is malformed. */
  update?: Uint8Array
  /** Its author's person, once it has been purged. */
  erased?: PersonId
}

interface VoidEdit extends Edit {
  /** Its number in this replica's order of arrival. Absent if it cannot ever have stood. */
  arrival?: number
}

export interface NoteRow {
  name: string
  edits: number
  /** The standing edit that is last in order. */
  last: Rank & { author: string; at: number }
  /** Every edit that no other cites deletes it. So one that the deleter had not seen keeps the note. */
  deleted?: true
}

export const noteRows = new Table<NoteRow>('notes')

export function liveNote(state: State, name: string): NoteRow | undefined {
  const row = noteRows.get(state, name)
  return row?.deleted ? undefined : row
}

/** The names of the notes that are not deleted, by `recencyOf`. */
const recent = new Table<string>('notes-recent')
const recencyOf = ({ name, last }: NoteRow): string => ordinal(LAST_MOMENT - last.at) + name
/** For each note, the standing edits that no standing edit cites, by `rankOf`. */
const heads = new Table<Ref>('note-heads')
const rankOf = ({ depth, seq, id }: Rank): string => ordinal(depth) + ordinal(seq) + id
const standing = new Table<Edit>('note-edits', { binary: true })
const voided = new Table<VoidEdit>('note-void', { local: true, binary: true })
/** By the id of an edit that was carried here. */
const origins = new Table<Origin>('note-origins')
/** By the id of an edit that deletes its note. */
const deletions = new Table<true>('note-deletions')
const lastEvents = new Table<number>('note-events', { local: true })
/** When the latest authority entry arrived, under the empty key. */
const lastAct = new Table<number>('note-last-act', { kept: true })

export const editsOf = (name: string): { standing: Table<Edit>; voided: Table<VoidEdit> } => ({
  standing: standing.of(name),
  voided: voided.of(name),
})

export const actFilers = (Object.keys(ACTS) as ActKind[]).map(name =>
  alsoFile(actKind(name), (state, { arrival }) =>
    lastAct.set(state, '', Math.max(arrival, lastAct.get(state, '') ?? 0)),
  ),
)

/**
 * The void edits that this replica may once have shown: only an authority entry that comes later takes one back. One
 * that was void as it arrived is left out, or anyone without the right to write could interrupt every editor.
 */
export function withdrawnEdits(state: State, name: string): EntryId[] {
  const before = lastAct.get(state, '') ?? 0
  return editsOf(name)
    .voided.rows(state)
    .flatMap(({ id, arrival = before }) => (arrival < before ? id : []))
}

/** Where the note came from, until it is edited here. */
export const originOf = (state: State, { last }: NoteRow): Origin | undefined => origins.get(state, last.id)

/** What a note's next edit cites. */
export const headsOf = (state: State, name: string): Ref[] =>
  Array.from(firstOf(heads.of(name).entries(state, { reverse: true }), MAX_CITATIONS), ([, ref]) => ref)

function citedBy(state: State, { subject, cites }: Entry): Edit[] {
  const tables = editsOf(subject)
  return cites.flatMap(({ id }) => tables.standing.get(state, id) ?? tables.voided.get(state, id) ?? [])
}

const editOf = ({ entry, author, erased }: Admitted, cited: readonly Edit[], update?: Uint8Array): Edit => ({
  id: entry.id,
  seq: entry.seq,
  depth: 1 + Math.max(0, ...cited.map(({ depth }) => depth)),
  parents: cited.map(({ id }) => id),
  ...(erased && { erased: author.person }),
  update,
})

/** One Yjs update to a note. Its subject is the note's name, and it cites the edits that it was made on. */
export const editKind = defineKind({
  name: 'note',
  searched: true,
  subject: bySubject,
  body: editBody,
  remains: { of: ({ origin: _, ...body }) => ({ ...body, update: withoutText(body.update) }) },
  file(state, filed) {
    const { entry, author, body } = filed
    const name = entry.subject
    if (!isName(name)) return
    const cited = citedBy(state, entry)
    const edit = editOf(filed, cited, body.update)
    editsOf(name).standing.set(state, entry.id, edit)
    if (body.origin) origins.set(state, entry.id, body.origin)
    for (const parent of cited) heads.of(name).set(state, rankOf(parent), undefined)
    heads.of(name).set(state, rankOf(edit), refOf(entry))
    if (body.deletes) deletions.set(state, entry.id, true)
    const deleted =
      body.deletes &&
      heads
        .of(name)
        .rows(state)
        .every(({ id }) => deletions.has(state, id))
    const before = noteRows.get(state, name)
    const own = { depth: edit.depth, seq: entry.seq, id: entry.id, author: author.id, at: entry.at }
    const row = {
      name,
      edits: (before?.edits ?? 0) + 1,
      last: before && byRank(before.last, own) > 0 ? before.last : own,
      ...(deleted && { deleted }),
    }
    noteRows.set(state, name, row)
    if (before) recent.set(state, recencyOf(before), undefined)
    if (!deleted) recent.set(state, recencyOf(row), name)
    if (body.deletes) return recordEvent(state, filed, 'note_delete', { name })
    const last = lastEvents.get(state, author.id + name)
    if (body.typed && last !== undefined && Math.abs(entry.at - last) < TYPING_EVENT_EVERY) return
    lastEvents.set(state, author.id + name, entry.at)
    recordEvent(state, filed, 'note_edit', { name })
  },
  fileHidden(state, hidden) {
    const { subject, id } = hidden.entry
    if (!isName(subject)) return
    const edit = editOf(hidden, citedBy(state, hidden.entry), hidden.body?.update)
    const mayHaveStood = hidden.body !== undefined && hidden.role !== 'viewer'
    editsOf(subject).voided.set(state, id, mayHaveStood ? { ...edit, arrival: hidden.arrival } : edit)
  },
})

/** What an edit added, for its author to read once it is void. */
export function readableEdit(entry: Entry): { note: string; added: string } {
  const update = readBody(entry, editBody)?.update
  const change = update && readChange(update)
  return { note: entry.subject, added: change ? insertedBy(change) : '' }
}

/** The notes of a room, the one edited last first. */
export const notesIn = (state: State, most = Number.POSITIVE_INFINITY): NoteRow[] =>
  Array.from(firstOf(recent.entries(state), most), ([, name]) => noteRows.get(state, name) as NoteRow)

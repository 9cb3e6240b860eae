import * as Y from 'yjs'
import { RoomdError } from '../../base/errors.ts'
import type { Call } from '../../host/call.ts'
import { KIB } from '../../host/fields.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import type { State } from '../../state/state.ts'
import { assertUnlocked } from '../locks/index.ts'
import { type Change, inSteps, insertedBy, placeable, readChange, TEXT, undeleted, writeChange } from './change.ts'
import { type EditBody, editKind, headsOf, liveNote } from './edits.ts'
import { type Note, noteOf } from './note.ts'

export const MAX_NOTE_BYTES = 2 * KIB * KIB

const isEmpty = ({ insertions, deletions }: Change): boolean => insertions.length + deletions.length === 0

/** What an editor's update would add to a note, or undefined if nothing. It throws for one that cannot be applied. */
export function newsIn({ doc }: Note, update: Uint8Array): Change | undefined {
  const change = readChange(update)
  if (!change) {
    throw new RoomdError('invalid_input', `A note holds only plain text, in the Y.Text named "${TEXT}". Edit that.`)
  }
  const insertions = placeable(doc, change)
  if (!insertions) {
    throw new RoomdError('invalid_state', 'The edit builds on text that this note does not hold. Open the note afresh.')
  }
  const news = { insertions, deletions: change.deletions.flatMap(range => undeleted(doc, range)) }
  return isEmpty(news) ? undefined : news
}

function copyOf({ doc }: Note): Y.Doc {
  const copy = new Y.Doc()
  Y.applyUpdate(copy, Y.encodeStateAsUpdate(doc))
  return copy
}

/** The change that `edit` makes. It works on a copy, because the note itself changes only once the edit is on disk. */
export function changeBy(call: Pick<Call, 'host'>, note: Note, edit: (text: Y.Text) => void): Change {
  const copy = copyOf(note)
  note.client ??= Buffer.from(call.host.env.random(4)).readUInt32BE()
  copy.clientID = note.client
  let change: Change = { insertions: [], deletions: [] }
  copy.on('update', update => {
    change = newsIn(note, update) ?? change
  })
  copy.transact(() => edit(copy.getText(TEXT)))
  return change
}

/** Edits made apart may together pass the limit. Such a note can still be shortened. */
function checkSize(note: Note, change: Change): void {
  const before = Buffer.byteLength(note.text)
  if (before + Buffer.byteLength(insertedBy(change)) <= MAX_NOTE_BYTES) return
  const copy = copyOf(note)
  Y.applyUpdate(copy, writeChange(change))
  if (Buffer.byteLength(copy.getText(TEXT).toString()) <= Math.max(before, MAX_NOTE_BYTES)) return
  throw new RoomdError('too_large', 'A note holds at most 2 MiB. Shorten it, or go on in another note.')
}

/** What must hold before any edit is signed. */
export async function checkEdit(call: Call, room: Room, name: string, inserted: string): Promise<void> {
  assertUnlocked(call, room, `note:${name}`)
  await call.screen({ what: 'note', text: `${name}\n${inserted}` })
}

export function editDrafts(state: State, name: string, change: Change, about: Omit<EditBody, 'update'>): Draft[] {
  const header = { subject: name, cites: headsOf(state, name) }
  const steps = isEmpty(change) ? [change] : inSteps(change)
  return steps.map(step => editKind.draft({ update: writeChange(step), ...about }, header))
}

/** Signs the change that `make` gives for the note as it is when the write's turn comes. All of it lands, or none. */
export async function writeEdit(
  call: Call,
  room: Room,
  { name, ...about }: { name: string; typed?: true; deletes?: true },
  make: (note: Note, isNew: boolean) => Change | undefined,
): Promise<{ created: boolean }> {
  const plan = (): { drafts: Draft[]; created: boolean } => {
    const note = noteOf(room.state, name)
    const created = !liveNote(room.state, name)
    const change = make(note, created)
    if (!change || (!created && !about.deletes && isEmpty(change))) return { drafts: [], created }
    assertUnlocked(call, room, `note:${name}`)
    checkSize(note, change)
    return { drafts: editDrafts(room.state, name, change, about), created }
  }
  return call.decide(room, plan, `note:${name}`)
}

import { RoomdError } from '../../base/errors.ts'
import { either, type Words, words } from '../../base/wording.ts'
import { keyOf } from '../../blobs/blob.ts'
import type { Call } from '../../host/call.ts'
import { readBody } from '../../log/entry.ts'
import { type Author, authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import type { Judged } from '../../room/verdict.ts'
import type { State } from '../../state/state.ts'
import type { AnyFlow } from '../../workflow/flow.ts'
import { type Attachment, attachmentKind, attachmentRows } from '../attachments/index.ts'
import { messageKind, messageRows } from '../discussion/index.ts'
import { documentSetOf, findDocument, isJob } from '../documents/index.ts'
import { historyOf, memoryKind, refOfVersion, type Version } from '../memory/index.ts'
import { memoryKeyOf } from '../negotiation/index.ts'
import { noteRows } from '../notes/index.ts'
import { type Address, addressOf, isSubject, subjectOf } from '../paths/index.ts'
import { findTask, stepRows, TASK_KINDS } from '../tasks/index.ts'
import { isOfNote, noteTargets } from './by-text.ts'
import { entriesWhere, type Target, targetOf } from './targets.ts'

const notFound = (what: string, hint: Words): RoomdError =>
  new RoomdError('not_found', words`There is no such ${what} in this room. ${hint}`)

const personOf = (state: State, author: string): Author['person'] => (authors.get(state, author) as Author).person

const ofVersions = (state: State, versions: readonly Version[]): Target[] =>
  versions
    .filter(({ value }) => value !== undefined)
    .map(version => ({
      ref: refOfVersion(state, version),
      kind: memoryKind.name,
      author: version.author,
      person: personOf(state, version.author),
    }))

async function where(room: Room, picks: (judged: Judged) => boolean): Promise<Target[]> {
  return (await entriesWhere(room, judged => judged.body !== undefined && picks(judged))).flatMap(judged =>
    targetOf(room, judged),
  )
}

export function message({ state }: Room, id: string): Target[] {
  const found = messageRows.get(state, id)
  if (!found) throw notFound('message', either('Take a message_id from room_discussions.'))
  const { ref, author, body } = found
  if (!body) return []
  // A summary's copy in memory is the entry after it, whatever else `filed_as` may point at.
  const copies = [...(body.filed_as ? historyOf(state, subjectOf(body.filed_as)) : [])].filter(
    version => version.author === author && version.seq === ref.seq + 1,
  )
  return [{ ref, kind: messageKind.name, author, person: personOf(state, author) }, ...ofVersions(state, copies)]
}

/** Versions count from 1, oldest first. */
export function versions({ state }: Room, address: Address, only?: number): Target[] {
  const all = [...historyOf(state, subjectOf(address))].reverse()
  const chosen = only === undefined ? all : all.slice(only - 1, only)
  if (chosen.length === 0) throw notFound('key or version', either('Check it with memory_read and history.'))
  return ofVersions(state, chosen)
}

/** With every other attachment of the same bytes, since any one of them keeps the file on disk. */
export function attachment(room: Room, id: string): Promise<Target[]> {
  const found = attachmentRows.get(room.state, id)
  if (!found) throw notFound('attachment', 'It may have been purged already.')
  const isSame = ({ entry, body }: Judged): boolean =>
    entry.kind === attachmentKind.name && keyOf((body as Attachment).blob) === keyOf(found.blob)
  return where(room, isSame)
}

/** Its summaries are purged by the documents feature, as for a removal. */
export async function document(call: Call, room: Room, id: string): Promise<Target[]> {
  const { item } = findDocument([documentSetOf(call, room)], id)
  if (isJob(item))
    throw notFound(
      'shared document',
      words`It is only on this machine: ${either('use remove_document', 'remove it under Documents')}.`,
    )
  return where(room, ({ entry }) => entry.id === item.ref.id)
}

export async function note(room: Room, name: string): Promise<Target[]> {
  if (!noteRows.get(room.state, name)) throw notFound('note', either('Call note_read without a name to list them.'))
  return noteTargets(room, await entriesWhere(room, judged => isOfNote(judged) && judged.entry.subject === name))
}

/** Its fields, notes and results, void ones included. */
export async function task(room: Room, id: string): Promise<Target[]> {
  const targets: Target[] = []
  await room.flush()
  for (const step of stepRows.of(findTask(room.state, id).id).rows(room.state)) {
    const [entry, author] = [await room.read(step.ref), authors.get(room.state, step.author)]
    const kind = TASK_KINDS.find(({ name }) => name === entry?.kind)
    if (entry && author && kind)
      targets.push(...targetOf(room, { entry, author, body: readBody<unknown>(entry, kind.body) }))
  }
  return targets
}

/** Every step, and the memory that records a consensus. */
export function workflow(room: Room, { cases, predecessors }: AnyFlow, { id }: { id: string }): Promise<Target[]> {
  const ids = [id, ...(predecessors?.(room, id) ?? [])]
  const kinds = Object.values(cases.kinds).map(({ name }) => name)
  return where(room, judged => {
    const { kind, subject } = judged.entry
    if (kind === memoryKind.name) return isSubject(subject) && ids.map(memoryKeyOf).includes(addressOf(subject).key)
    return kinds.includes(kind) && ids.includes(cases.idOf(judged))
  })
}

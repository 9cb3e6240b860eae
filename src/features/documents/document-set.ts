import { isoTime } from '../../base/clock.ts'
import { codeOf, RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Blob } from '../../blobs/blob.ts'
import type { BlobFolder } from '../../blobs/folder.ts'
import { blobsOf } from '../../blobs/index.ts'
import type { Call } from '../../host/call.ts'
import { oneLine } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import type { Collection } from '../../search/collection.ts'
import { expiryOf } from '../memory/index.ts'
import { type DeletedRoom, deletedRoomsOf } from './deleted-rooms.ts'
import { intakeOf, type Job } from './intake.ts'
import { coverDeletedRoom, coverRoom } from './source.ts'
import { type Document, documentsOf } from './versions.ts'

/** A room's documents as a reader finds them, whether the room is still here or has been deleted. */
export interface DocumentSet {
  id: RoomId
  documents: Document[]
  /** Added on this machine, and still being read or failed. */
  jobs: Job[]
  folder: BlobFolder
  expires?: number
  /** Set once the time is up. It is the reason to give. */
  expired?: string
  obtain(blobs: readonly Blob[], seconds: number): Promise<void>
  whyMissing(blob: Blob): string
  /** Their index, once it covers at least these versions. */
  cover(versions: readonly Document[]): Promise<Collection>
}

const expiry = ({ host }: Call, expires?: number): Pick<DocumentSet, 'expires' | 'expired'> => ({
  expires,
  expired:
    expires !== undefined && expires <= host.env.clock.now()
      ? `It expired at ${isoTime(expires)}, 30 days after its room ended.`
      : undefined,
})

export function documentSetOf(call: Call, room: Room): DocumentSet {
  const blobs = blobsOf(call.host).of(room)
  const documents = documentsOf(room)
  return {
    id: room.id,
    documents,
    jobs: intakeOf(call.host)
      .jobsIn(room.id)
      .filter(job => !documents.some(({ id }) => id === job.id)),
    folder: blobs.folder,
    ...expiry(call, expiryOf(room.charter)),
    obtain: (wanted, seconds) => blobs.obtain(call, wanted, seconds),
    whyMissing: blob => blobs.whyMissing(blob),
    cover: () => coverRoom(call.host, room),
  }
}

const setOfDeletedRoom = (call: Call, [id, { documents, expires }]: [RoomId, DeletedRoom]): DocumentSet => ({
  id,
  documents,
  jobs: [],
  folder: blobsOf(call.host).folderOf(id),
  ...expiry(call, expires),
  obtain: async () => {},
  whyMissing: () => 'It had not reached this machine when its room was deleted.',
  cover: versions => coverDeletedRoom(call.host, id, versions),
})

/** The deleted rooms that the caller may read. A resident agent's own room is never one of them. */
const deletedRoomsFor = ({ host, confinedTo }: Call): [RoomId, DeletedRoom][] =>
  confinedTo === undefined ? [...deletedRoomsOf(host).byId] : []

/** By a room's id, a unique prefix or its title. */
export function findDocumentSet(call: Call, name: string): DocumentSet {
  try {
    return documentSetOf(call, call.room(name))
  } catch (error) {
    const wanted = name.trim().normalize().toLowerCase()
    const [deleted, other] = deletedRoomsFor(call).filter(
      ([id, { name }]) => wanted && (id.startsWith(wanted) || name.normalize().toLowerCase() === wanted),
    )
    if (codeOf(error) !== 'room_not_found' || !deleted || other) throw error
    return setOfDeletedRoom(call, deleted)
  }
}

export const allDocumentSets = (call: Call): DocumentSet[] => [
  ...call.rooms().map(room => documentSetOf(call, room)),
  ...deletedRoomsFor(call).map(deleted => setOfDeletedRoom(call, deleted)),
]

export const isJob = (item: Document | Job): item is Job => !('ref' in item)

/** By its id or the first 8 or more digits of that, or the current version by its name. */
export function findDocument(sets: readonly DocumentSet[], given: string): { set: DocumentSet; item: Document | Job } {
  const all = sets.flatMap(set => [...set.documents, ...set.jobs].map(item => ({ set, item })))
  const byId = all.filter(({ item }) => given.length >= 8 && item.id.startsWith(given))
  const named = all.filter(({ item }) => item.name === given.normalize())
  const current = named.filter(({ item }) => !isJob(item) && item.status === 'ready')
  const found = byId.length > 0 ? byId : current.length > 0 ? current : named.slice(-1)
  if (found[0] && found.length === 1) return found[0]
  throw found[0]
    ? new RoomdError(
        'invalid_input',
        words`That could be any of several documents. ${either('Give one of their ids.', 'Open the one that you mean from the list.')}`,
        {
          document_ids: found.map(({ item }) => item.id),
        },
      )
    : new RoomdError(
        'not_found',
        either(
          `There is no document "${oneLine(given, 64)}" here. Take a document_id from document_list; one that was just added elsewhere may still be on its way.`,
          'That document is not here. If it was just added elsewhere, it may still be on its way.',
        ),
      )
}

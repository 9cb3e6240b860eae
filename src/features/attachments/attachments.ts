import { z } from 'zod'
import { DAY, LAST_MOMENT } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { type PersonId, toHex } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import { type Blob, blobSchema, type Claim, keyOf } from '../../blobs/blob.ts'
import { MAX_FILE_BYTES } from '../../blobs/sizes.ts'
import { fileName } from '../../blobs/source-file.ts'
import type { Call } from '../../host/call.ts'
import { KIB } from '../../host/fields.ts'
import { oneLine } from '../../host/text.ts'
import { hashText } from '../../identity/crypto.ts'
import { type Ref, refOf } from '../../log/entry.ts'
import { recordEvent } from '../../room/feed.ts'
import { defineKind } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { Table } from '../../state/table.ts'
import { ordinal } from '../../store/store.ts'

const DEFAULT_LIMIT = 768 * KIB
const KEPT_FOR = 7 * DAY

export interface Attachment {
  ref: Ref
  author: string
  person: PersonId
  at: number
  name: string
  blob: Blob
}

export const attachmentRows = new Table<Attachment>('attachments')
/** Their ids, by each time that one was attached. */
const byTime = new Table<string>('attachments-by-time')

/** The same file from the same participant has the same id, so a repeat only renews it. */
export const attachmentIdOf = (author: string, { name, blob }: Pick<Attachment, 'name' | 'blob'>): string =>
  toHex(hashText(`roomd/1/attachment/${author}/${keyOf(blob)}/${name}`).subarray(0, 16))

export const attachmentKind = defineKind({
  name: 'attachment',
  body: z.object({ name: fileName, blob: blobSchema(MAX_FILE_BYTES) }),
  subject: ({ author, body }) => (body ? attachmentIdOf(author.id, body) : ''),
  purgeable: true,
  file(state, filed) {
    const { entry, author, body } = filed
    const id = attachmentIdOf(author.id, body)
    const known = attachmentRows.get(state, id)
    if (!known || entry.at > known.at || (entry.at === known.at && entry.id > known.ref.id))
      attachmentRows.set(state, id, {
        ref: refOf(entry),
        author: author.id,
        person: author.person,
        at: entry.at,
        ...body,
      })
    byTime.set(state, ordinal(entry.at) + id, id)
    recordEvent(state, filed, 'attachment', { attachment_id: id, name: body.name })
  },
})

export const expiryOf = ({ at }: Attachment): number => Math.min(at + KEPT_FOR, LAST_MOMENT)

export const attachmentLimit = ({ charter }: Room): number =>
  Math.min(charter.limits.attachment_bytes ?? DEFAULT_LIMIT, MAX_FILE_BYTES)

/** Small ones are fetched at once, so that they can be read after their author has gone. */
export function attachmentClaims(room: Room, now: number): Claim[] {
  const unexpired = new Set(byTime.rows(room.state, { after: ordinal(Math.max(0, Math.floor(now) - KEPT_FOR)) }))
  return Array.from(unexpired, id => {
    const attachment = attachmentRows.get(room.state, id) as Attachment
    const { blob, person } = attachment
    const fetch = blob.size > attachmentLimit(room) ? 'never' : blob.size > DEFAULT_LIMIT ? 'on_demand' : 'at_once'
    return { blob, person, fetch, until: expiryOf(attachment) }
  })
}

/** The entries for whatever carries these attachments to cite, so that it never arrives before them. */
export function checkAttachments(call: Call, room: Room, ids: readonly string[] = []): Ref[] {
  return [...new Set(ids)].map(id => {
    const attachment = attachmentRows.get(room.state, id)
    if (attachment && expiryOf(attachment) > call.host.env.clock.now()) return attachment.ref
    const problem = attachment ? 'has expired' : 'is not in this room'
    throw new RoomdError(
      'not_found',
      words`The attachment "${oneLine(id, 64)}" ${problem}. ${either("Call attach with the file's path, and pass the attachment_id that it gives.", 'Remove it, and attach the file again.')}`,
    )
  })
}

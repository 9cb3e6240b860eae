import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import { either, words } from '../../base/wording.ts'
import { NO_COPY } from '../../blobs/folder.ts'
import { blobsOf } from '../../blobs/index.ts'
import { showSize } from '../../blobs/sizes.ts'
import { readSourceFile, sourcePath, UNTRUSTED } from '../../blobs/source-file.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { fields, indent, localTime, oneLine, paragraphs, shownName } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import {
  type Attachment,
  attachmentIdOf,
  attachmentKind,
  attachmentLimit,
  attachmentRows,
  expiryOf,
} from './attachments.ts'
import { inlineOf, mayBeInline } from './inline.ts'

/** Throws if the file may not be attached. It shares nothing. */
export async function readAttachable(call: Call, room: Room, path: string): ReturnType<typeof readSourceFile> {
  const file = await readSourceFile(call, path, {
    what: 'attachment',
    maxBytes: attachmentLimit(room),
    remedy: "Shorten it, add it as a document, or ask the room's owner to raise the limit (to 25 MiB at most).",
  })
  await call.screen({ what: 'attachment', text: legacyHookDecode(file.bytes) })
  return file
}

export const attach = defineTool({
  name: 'attach',
  description: 'Share a file for 7 days. Pass the attachment_id in a message, request or result.',
  effect: 'write',
  input: z.object({ room_id: roomId, path: sourcePath }),
  output: z.object({ attachment_id: z.string(), name: z.string(), size: z.number(), expires_at: z.string() }),
  cli: {
    commands: ['attach'],
    summary: 'Share a file for 7 days, to send with a message or a request',
    flags: { path: 'file' },
    examples: ['attach --file test-run.log'],
  },
  async run(call, { room_id, path }) {
    const room = call.writableRoom(room_id)
    const { name, bytes } = await readAttachable(call, room, path)
    return blobsOf(call.host)
      .of(room)
      .add(bytes, async blob => {
        await call.write(room, attachmentKind.draft({ name, blob }))
        const attachment_id = attachmentIdOf(call.author.id, { name, blob })
        const expires = expiryOf(attachmentRows.get(room.state, attachment_id) as Attachment)
        return { attachment_id, name, size: blob.size, expires_at: isoTime(expires) }
      })
  },
  show: ({ attachment_id, name, size, expires_at }) =>
    `Attached ${oneLine(name)} (${showSize(size)}) until ${localTime(expires_at)}.\nSend it with: --attach ${attachment_id}`,
})

export const readAttachment = defineTool({
  name: 'read_attachment',
  description: "A local copy's path, and its text or image when small.",
  effect: 'read',
  input: z.object({ room_id: roomId, attachment_id: z.string().max(64) }),
  output: z.object({
    available: z.boolean(),
    reason: z.string().nullable(),
    name: z.string().optional(),
    size: z.number().optional(),
    author: authorOutput.optional(),
    expires_at: z.string().optional(),
    path: z.string().optional(),
    text: z.string().optional(),
    image: z.object({ mime_type: z.string(), data: z.string() }).optional(),
    untrusted: z.string().optional(),
  }),
  cli: {
    commands: ['attachment'],
    summary: 'Fetch an attachment, and print where its copy is',
    args: ['attachment_id'],
    examples: ['attachment 5f0c1a9e7b3d4c62a8e1f09b2d7c6e34'],
  },
  async run(call, { room_id, attachment_id }) {
    const room = call.room(room_id)
    const attachment = attachmentRows.get(room.state, attachment_id)
    if (!attachment)
      return {
        available: false,
        reason: call.say(
          words`This room has no such attachment here. ${either('Check the id, or wait for it to sync.', 'It may still be on its way.')}`,
        ),
      }
    const { name, blob } = attachment
    const expires_at = isoTime(expiryOf(attachment))
    const about = { name, size: blob.size, author: showAuthor(room, attachment.author), expires_at }
    if (expiryOf(attachment) <= call.host.env.clock.now())
      return { available: false, reason: `It expired at ${expires_at}. Ask its author to attach it again.`, ...about }

    const blobs = blobsOf(call.host).of(room)
    let path = blobs.folder.copyOf(blob, name)
    if (!path) await blobs.obtain(call, [blob])
    path ??= blobs.folder.copyOf(blob, name)
    if (!blobs.folder.has(blob)) {
      const tooLarge = blob.size > attachmentLimit(room)
      const reason = tooLarge ? "It is over the room's limit. Ask the owner to raise that." : blobs.whyMissing(blob)
      return { available: false, reason, ...about }
    }
    const bytes = mayBeInline(blob.size) ? blobs.folder.read(blob) : undefined
    const inline = bytes && inlineOf(bytes)
    const available = (path ?? inline?.text ?? inline?.image) !== undefined
    return { available, reason: path ? null : call.say(NO_COPY), ...about, path, ...inline, untrusted: UNTRUSTED }
  },
  show: ({ available, reason, name, size, author, path, text }) =>
    paragraphs(
      available ? reason : `Not available. ${reason}`,
      fields({ name, size: size === undefined ? undefined : showSize(size), from: author && shownName(author), path }),
      text && indent(text.trimEnd()),
    ),
})

import { z } from 'zod'
import { LAST_MOMENT } from '../../base/clock.ts'
import { firstOf } from '../../base/iterables.ts'
import { sourcePath } from '../../blobs/source-file.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import { ordinal } from '../../store/store.ts'
import { readAttachable } from '../attachments/index.ts'
import { messageRows, messagesByTime, readTimeKey, sendText } from '../discussion/index.ts'

/** A first try that landed is among so many messages after it began. */
const MOST_SINCE = 2000

export const checkFile = defineLocal({
  name: 'dashboard_check_file',
  description: 'Refuse a file as attaching it would. It shares nothing.',
  effect: 'read',
  input: z.object({ room_id: roomId, path: sourcePath }),
  output: z.object({}),
  async run(call, { room_id, path }) {
    await readAttachable(call, call.writableRoom(room_id), path)
    return {}
  },
})

export const checkText = defineLocal({
  name: 'dashboard_check_text',
  description: "Refuse a message's text as sending it would, before its files are shared.",
  effect: 'read',
  input: sendText.input.pick({ text: true }),
  output: z.object({}),
  async run(call, { text }) {
    await call.screen({ what: 'message', text })
    return {}
  },
})

/** By the log itself, so that it holds across a restart, and a crash straight after the write. */
function sentSince({ author }: Call, { state }: Room, since: number, text: string): string | undefined {
  for (const [key, row] of firstOf(messagesByTime.entries(state, { after: ordinal(since) }), MOST_SINCE)) {
    const { id } = readTimeKey(key)
    if (row.author === author.id && messageRows.get(state, id)?.body?.text === text) return id
  }
  return undefined
}

/** A repeat may come while the first try is still being written. */
const sends = (): Turns => new Turns()

export const sendOnce = defineLocal({
  name: 'dashboard_send',
  description: 'Post a message, unless an earlier try at it has landed.',
  effect: 'write',
  input: sendText.input.extend({
    first_tried: z
      .int()
      .min(0)
      .max(LAST_MOMENT)
      .optional()
      .describe("For a repeat: when the first try began, by this machine's clock."),
  }),
  output: sendText.output.pick({ message_id: true }),
  run: (call, { first_tried, ...message }) =>
    call.host.service(sends).take(async () => {
      const sent = first_tried && sentSince(call, call.room(message.room_id), first_tried, message.text)
      return { message_id: sent || (await sendText.run(call, message)).message_id }
    }),
})

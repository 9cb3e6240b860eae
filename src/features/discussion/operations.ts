import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { participantName, roomId, text } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { feedInput, feedPage, pageOutput } from '../../host/paging.ts'
import { findParticipant, showTarget, targetOutput } from '../../host/participants.ts'
import { indent, localTime, moreHint, oneLine, paragraphs } from '../../host/text.ts'
import type { Entry } from '../../log/entry.ts'
import {
  discussion,
  MAX_ADDRESSEES,
  MAX_ATTACHMENTS,
  MESSAGE_TYPES,
  messageIdOf,
  messageKind,
  messageOutput,
  messageRows,
  type ShownMessage,
  showMessage,
} from './messages.ts'

export const sendText = defineTool({
  name: 'send_text',
  description:
    "Post Markdown to a room's discussion. Everyone can read it, but only addressed_to get it in their inbox; a name in the text reaches nobody.",
  effect: 'write',
  input: z.object({
    room_id: roomId,
    text: text().min(1),
    message_type: z.enum(MESSAGE_TYPES).optional(),
    addressed_to: z.array(participantName).max(MAX_ADDRESSEES).optional().describe('Participant ids or names.'),
    reply_to: z.string().max(64).optional().describe('A message_id.'),
    attachments: z.array(z.string().max(64)).max(MAX_ATTACHMENTS).optional(),
  }),
  output: z.object({ message_id: z.string(), targets: z.array(targetOutput) }),
  cli: {
    commands: ['send'],
    summary: "Post to a room's discussion",
    args: ['text'],
    flags: { message_type: 'type', addressed_to: 'to', attachments: 'attach' },
    examples: ['send "The migration is done."', 'send "Why three retries?" --to Codex --type question'],
  },
  async run(call, { room_id, text, message_type: type = 'message', addressed_to = [], reply_to, attachments }) {
    const room = call.writableRoom(room_id)
    if (!room.charter.discussions) {
      throw new RoomdError(
        'discussions_disabled',
        'Discussions are off in this room. Its owner can turn them on with room_manage, action "update".',
      )
    }
    const targets = new Map(addressed_to.map(name => findParticipant(room, name)).map(target => [target.id, target]))
    const parent = reply_to === undefined ? undefined : messageRows.get(room.state, reply_to)
    if (reply_to !== undefined && !parent) {
      throw new RoomdError(
        'not_found',
        'reply_to names no message in this room. Take a message_id from room_discussions.',
      )
    }
    await call.screen({ what: 'message', text })
    const body = { text, type, to: [...targets.keys()], reply_to, attachments }
    const [entry] = await call.write(room, messageKind.draft(body, { cites: parent ? [parent.ref] : [] }))
    return {
      message_id: messageIdOf(entry as Entry),
      targets: Array.from(targets.values(), target => showTarget(call.host, room, target)),
    }
  },
  show: ({ message_id, targets }) =>
    [
      `Sent ${message_id}.`,
      ...targets.map(
        ({ name, online, wake }) =>
          `${oneLine(name)} is ${online ? `online (wake: ${wake})` : 'offline, and gets it on return'}.`,
      ),
    ].join('\n'),
})

export const messageText = ({ at, author, message_type, message_id, text, purged }: ShownMessage): string =>
  `${localTime(at)}  ${oneLine(author.name)}  ${oneLine(message_type)} ${message_id}\n${indent(purged ? '(purged)' : text)}`

export const roomDiscussions = defineTool({
  name: 'room_discussions',
  description: "Read a room's messages: the latest, or those after since.",
  effect: 'read',
  input: z.object({
    room_id: roomId,
    mentions_only: z.boolean().optional().describe('Only those addressed to you.'),
    ...feedInput,
  }),
  output: z.object({ messages: z.array(messageOutput), ...pageOutput }),
  cli: {
    commands: ['messages'],
    summary: "Read a room's discussion",
    examples: ['messages', 'messages --mentions-only --name Codex'],
  },
  run(call, { room_id, mentions_only, ...request }) {
    const room = call.room(room_id)
    const { state } = room
    const show = (id: string): ShownMessage | undefined => {
      const message = messageRows.get(state, id)
      return message && (!mentions_only || message.body?.to.includes(call.author.id))
        ? showMessage(room, message)
        : undefined
    }
    const { items, ...page } = feedPage(call, { series: discussion, state, show }, request)
    return { messages: items, ...page }
  },
  show: result => paragraphs(...result.messages.map(messageText), moreHint(result)) || 'No messages.',
})

import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import { findRecipients } from '../../host/addressing.ts'
import { participantName, roomId, text } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { feedInput, feedPage, pageOutput } from '../../host/paging.ts'
import { showTarget, targetOutput, targetText } from '../../host/presence.ts'
import { indent, localTime, moreHint, oneLine, paragraphs, shownName } from '../../host/text.ts'
import type { Entry } from '../../log/entry.ts'
import { checkAttachments } from '../attachments/index.ts'
import {
  discussion,
  filedOutput,
  MAX_ADDRESSEES,
  MAX_ATTACHMENTS,
  MESSAGE_TYPES,
  mentions,
  messageIdOf,
  messageKind,
  messageOutput,
  messageRows,
  type ShownMessage,
  showMessage,
} from './messages.ts'
import { summaryAddress, summaryDraft } from './summaries.ts'

export const sendText = defineTool({
  name: 'send_text',
  description: 'Post Markdown for all to read. Only addressed_to get it in their inbox, not names in the text.',
  effect: 'write',
  input: z.object({
    room_id: roomId,
    text: text().min(1),
    message_type: z.enum(MESSAGE_TYPES).optional().describe('A summary is also saved as memory.'),
    addressed_to: z.array(participantName).max(MAX_ADDRESSEES).optional().describe('Ids, names or people.'),
    reply_to: z.string().max(64).optional().describe('A message_id.'),
    attachments: z.array(z.string().max(64)).max(MAX_ATTACHMENTS).optional(),
  }),
  output: z.object({ message_id: z.string(), targets: z.array(targetOutput), filed_as: filedOutput.optional() }),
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
        words`Discussions are off in this room. Its owner can turn them on ${either('with room_manage, action "update"', 'under Manage')}.`,
      )
    }
    const targets = new Map(
      addressed_to.flatMap(name => findRecipients(call, room, name)).map(target => [target.id, target]),
    )
    if (targets.size > MAX_ADDRESSEES) {
      throw new RoomdError(
        'too_large',
        `Those names reach ${targets.size} participants, and the limit is ${MAX_ADDRESSEES}. Name fewer.`,
      )
    }
    const parent = reply_to === undefined ? undefined : messageRows.get(room.state, reply_to)
    if (reply_to !== undefined && !parent) {
      throw new RoomdError(
        'not_found',
        either(
          'reply_to names no message in this room. Take a message_id from room_discussions.',
          'The message that you are replying to is no longer in this room.',
        ),
      )
    }
    const cites = [...(parent ? [parent.ref] : []), ...checkAttachments(call, room, attachments)]
    await call.screen({ what: 'message', text })
    const filed_as = type === 'summary' ? summaryAddress(call, room) : undefined
    const body = {
      text,
      type,
      to: [...targets.keys()],
      reply_to,
      attachments: attachments && [...new Set(attachments)],
      filed_as,
    }
    const [entry] = await call.write(room, () => [
      messageKind.draft(body, { cites }),
      ...(filed_as ? [summaryDraft(call, room, filed_as, text)] : []),
    ])
    return {
      message_id: messageIdOf(entry as Entry),
      ...(filed_as && { filed_as: { entity_path: filed_as.path, key: filed_as.key } }),
      targets: Array.from(targets.values(), target => showTarget(call.host, room, target)),
    }
  },
  show: ({ message_id, targets, filed_as }) =>
    [
      `Sent ${message_id}.`,
      ...(filed_as ? [`Saved as ${filed_as.key} under ${oneLine(filed_as.entity_path)}.`] : []),
      ...targets.map(targetText),
    ].join('\n'),
})

function messageText(message: ShownMessage): string {
  const { at, author, message_type, message_id, text, purged, reply_to, attachments } = message
  const heading = [
    `${localTime(at)}  ${shownName(author)}  ${oneLine(message_type)} ${message_id}`,
    reply_to && `in reply to ${oneLine(reply_to)}`,
    attachments.length > 0 && `with ${oneLine(attachments.join(', '), 1200)}`,
  ]
  return `${heading.filter(Boolean).join(', ')}\n${indent(purged ? '(purged)' : text)}`
}

export const roomDiscussions = defineTool({
  name: 'room_discussions',
  description: "Read a room's messages: the latest, those after since, or one.",
  effect: 'read',
  input: z.object({
    room_id: roomId,
    mentions_only: z.boolean().optional().describe('Only those addressed to you.'),
    message_id: z.string().max(64).optional(),
    ...feedInput,
  }),
  output: z.object({ messages: z.array(messageOutput), ...pageOutput }),
  cli: {
    commands: ['messages'],
    summary: "Read a room's discussion",
    examples: ['messages', 'messages --mentions-only --name Codex'],
  },
  run(call, { room_id, mentions_only, message_id, ...request }) {
    const room = call.room(room_id)
    const { state } = room
    const show = (id: string): ShownMessage | undefined => {
      const message = messageRows.get(state, id)
      return message && showMessage(room, message)
    }
    if (message_id !== undefined) {
      const message = show(message_id)
      if (message) return { messages: [message], cursor: '', has_more: false }
      throw new RoomdError(
        'not_found',
        either(
          'message_id names no message in this room. Take one from search.',
          'That message is not in this room. It may have been purged.',
        ),
      )
    }
    const series = mentions_only ? mentions.of(call.author.id) : discussion
    const { items, ...page } = feedPage(call, { series, state, show }, request)
    return { messages: items, ...page }
  },
  show: result => paragraphs(...result.messages.map(messageText), moreHint(result)) || 'No messages.',
})

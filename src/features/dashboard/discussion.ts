import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { firstOf } from '../../base/iterables.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { take } from '../../host/paging.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import type { Numbered } from '../../state/series.ts'
import { attachmentRows } from '../attachments/index.ts'
import { discussion, messageOutput, messageRows, showMessage } from '../discussion/index.ts'
import { negotiationAnnounced } from './events.ts'
import { seenIn } from './visits.ts'

const PAGE = 60
/** So many earlier messages come with the one that the person is taken to. */
const CONTEXT = 10
const MOST_MENTIONS = 100
const EXCERPT_CHARS = 400

const position = z.int().min(0)
const shownMessage = messageOutput.extend({
  position: z.number(),
  to: z.array(authorOutput),
  parent: z.object({ author: authorOutput, text: z.string() }).optional(),
  negotiation: z.object({ id: z.string(), title: z.string() }).optional().describe('The one that it announces.'),
})

function excerptOf(room: Room, id: string | undefined): z.infer<typeof shownMessage>['parent'] {
  const message = id === undefined ? undefined : messageRows.get(room.state, id)
  return message?.body && { author: showAuthor(room, message.author), text: message.body.text.slice(0, EXCERPT_CHARS) }
}

function* shown(room: Room, ids: Iterable<Numbered<string>>): Generator<z.infer<typeof shownMessage>> {
  for (const [position, id] of ids) {
    const message = messageRows.get(room.state, id)
    if (!message) continue
    const to = message.body?.to.map(id => showAuthor(room, id)) ?? []
    const parent = excerptOf(room, message.body?.reply_to)
    yield { ...showMessage(room, message), position, to, parent, negotiation: negotiationAnnounced(room, id) }
  }
}

async function positionOf(room: Room, id: string): Promise<number> {
  const message = messageRows.get(room.state, id)
  const arrival = message && (await room.arrivalOf(message.ref))
  if (arrival) return arrival
  throw new RoomdError('not_found', 'That message is not in this room. It may not have synced yet.')
}

/** Where a page starts that has the message at this position near its top. */
const leadingTo = ({ state }: Room, position: number): number =>
  [...firstOf(discussion.before(state, position), CONTEXT + 1)][CONTEXT]?.[0] ?? 0

export const discussionHistory = defineLocal({
  name: 'dashboard_discussion',
  description: "A stretch of a room's messages, newest first, with how far the person has read.",
  effect: 'read',
  input: z.object({
    room_id: roomId,
    before: position.optional(),
    after: position.optional(),
    around: z
      .string()
      .max(64)
      .optional()
      .describe('A message_id, or "unread" for the first that the person has not seen.'),
  }),
  output: z.object({
    items: z.array(shownMessage),
    has_more: z.boolean().describe('Earlier messages exist.'),
    has_later: z.boolean(),
    seen: z.number(),
  }),
  async run(call, { room_id, before, after, around }) {
    const room = call.room(room_id)
    const seen = seenIn(room, 'discussion')
    const [unread] = around === 'unread' && seen > 0 ? discussion.after(room.state, seen) : []
    const target = around && around !== 'unread' ? await positionOf(room, around) : unread?.[0]
    const from = target === undefined ? after : leadingTo(room, target)
    const { state } = room
    const ids = from === undefined ? discussion.before(state, before) : discussion.after(state, from)
    const { items } = take(call, shown(room, ids), PAGE)
    if (from !== undefined) items.reverse()
    // With few messages after the target, the page is filled from before it.
    if (target !== undefined)
      items.push(...firstOf(shown(room, discussion.before(state, items.at(-1)?.position)), PAGE - items.length))
    const [newest, oldest] = [items[0]?.position, items.at(-1)?.position]
    return {
      items,
      has_more: oldest !== undefined && !discussion.before(state, oldest).next().done,
      has_later: newest !== undefined && !discussion.after(state, newest).next().done,
      seen,
    }
  },
})

export const unseenMentions = defineLocal({
  name: 'dashboard_mentions',
  description: "The messages of a room that are still in the person's inbox, oldest first.",
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({ message_ids: z.array(z.string()) }),
  run(call, { room_id }) {
    const message_ids: string[] = []
    for (const { kind, message_id } of call.host.inbox.shown(call.agent, { room: call.room(room_id).id }))
      if (kind === 'message' && message_ids.push(message_id as string) === MOST_MENTIONS) break
    return { message_ids }
  },
})

export const attachmentName = defineLocal({
  name: 'dashboard_attachment',
  description: "An attachment's name, without fetching it.",
  effect: 'read',
  input: z.object({ room_id: roomId, attachment_id: z.string().max(64) }),
  output: z.object({ name: z.string().nullable() }),
  run: (call, { room_id, attachment_id }) => ({
    name: attachmentRows.get(call.room(room_id).state, attachment_id)?.name ?? null,
  }),
})

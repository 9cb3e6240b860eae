import { z } from 'zod'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { take } from '../../host/paging.ts'
import { type authorOutput, showAuthor } from '../../host/participants.ts'
import { feed } from '../../room/feed.ts'
import type { Room } from '../../room/room.ts'
import type { Series } from '../../state/series.ts'
import { eventOutput, showEvent } from '../activity/index.ts'
import { attachmentRows } from '../attachments/index.ts'
import { messageRows } from '../discussion/index.ts'
import { type List, seenIn } from './visits.ts'

const PAGE = 60
const EXCERPT_CHARS = 400

const input = z.object({ room_id: roomId, before: z.int().min(0).optional(), after: z.int().min(0).optional() })
const position = z.number()
const page = { has_more: z.boolean(), seen: z.number() }

/** The last items between two positions, newest first. The tools page forwards, and a person scrolls back. */
function latest<Item, Shown>(
  call: Call,
  { room_id, before, after = -1 }: z.infer<typeof input>,
  { list, series, show }: { list: List; series: Series<Item>; show(room: Room, item: Item): Shown | undefined },
): { items: (Shown & { position: number })[]; has_more: boolean; seen: number } {
  const room = call.room(room_id)
  function* shown(): Generator<Shown & { position: number }> {
    for (const [position, item] of series.before(room.state, before)) {
      if (position <= after) return
      const one = show(room, item)
      if (one) yield { ...one, position }
    }
  }
  return { ...take(call, shown(), PAGE), seen: seenIn(room, list) }
}

export function excerptOf(room: Room, id: unknown): { author: z.infer<typeof authorOutput>; text: string } | undefined {
  const message = typeof id === 'string' ? messageRows.get(room.state, id) : undefined
  return message?.body && { author: showAuthor(room, message.author), text: message.body.text.slice(0, EXCERPT_CHARS) }
}

export const activityHistory = defineLocal({
  name: 'dashboard_activity',
  description: "A room's activity, newest first, with how far the person has read.",
  effect: 'read',
  input,
  output: z.object({ items: z.array(eventOutput.extend({ position, excerpt: z.string().optional() })), ...page }),
  run: (call, request) =>
    latest(call, request, {
      list: 'activity',
      series: feed,
      show: (room, event) => ({ ...showEvent(room, event), excerpt: excerptOf(room, event.about.message_id)?.text }),
    }),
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

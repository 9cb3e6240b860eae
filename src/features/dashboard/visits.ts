import { z } from 'zod'
import { Signal } from '../../base/signal.ts'
import { roomId } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { defineLocal } from '../../host/operation.ts'
import { authors } from '../../room/author.ts'
import { feed } from '../../room/feed.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { discussion, messageRows } from '../discussion/index.ts'
import { isEcho } from './events.ts'

const LISTS = ['activity', 'discussion'] as const
export type List = (typeof LISTS)[number]

/** Counting stops here, so that a long absence costs nothing. */
const MOST_UNREAD = 100

const visits = (room: Room): Records<number> => room.records('visits')

/** The position of the last item that the person has seen. */
export const seenIn = (room: Room, list: List): number => visits(room).get(list) ?? 0

/** The messages and the events since the person last looked, without their own. */
export function unreadIn({ identity }: Host, room: Room): Record<List, number> {
  const { state } = room
  const count = <Item>(items: Iterable<[number, Item]>, authorOf: (item: Item) => string | undefined): number => {
    let [unread, looked] = [0, 0]
    for (const [, item] of items) {
      const author = authors.get(state, authorOf(item) ?? '')
      if (author && (author.person !== identity.person || (author.agent !== identity.name && author.agent !== '')))
        unread++
      if (unread === MOST_UNREAD || ++looked === 10 * MOST_UNREAD) break
    }
    return unread
  }
  return {
    activity: count(feed.after(state, seenIn(room, 'activity')), event =>
      isEcho(room, event) ? undefined : event.author,
    ),
    discussion: count(discussion.after(state, seenIn(room, 'discussion')), id => messageRows.get(state, id)?.author),
  }
}

export const markSeen = defineLocal({
  name: 'dashboard_seen',
  description: 'Remember how far the person has read. The messages that they have seen leave their inbox.',
  effect: 'write',
  input: z.object({
    room_id: roomId,
    list: z.enum(LISTS),
    position: z.int().min(0),
    message_ids: z.array(z.string().max(64)).max(1000).optional(),
  }),
  output: z.object({}),
  async run(call, { room_id, list, position, message_ids = [] }) {
    const { host } = call
    const room = call.room(room_id)
    if (position > seenIn(room, list)) await visits(room).set(list, position)
    if (message_ids.length > 0) {
      await host.inbox.acknowledge(
        call.agent,
        host.inbox.last,
        ({ kind, room: id, data }) =>
          kind === 'message' && id === room.id && message_ids.includes((data as { message_id: string }).message_id),
      )
    }
    host.service(readMarks).emit()
    return {}
  },
})

/** The person has read or dismissed something. */
export const readMarks = (): Signal => new Signal()

import { z } from 'zod'
import type { RoomId } from '../../base/ids.ts'
import { firstOf } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import type { ShownItem } from '../../host/inbox.ts'
import { defineLocal } from '../../host/operation.ts'
import { aboutTask, taskLocked } from './events.ts'
import { readMarks } from './visits.ts'

const MOST_ITEMS = 1000

/** A resident's permission request is listed with the residents, for as long as it waits. */
function* withoutApprovals(items: Iterable<ShownItem>): Generator<ShownItem> {
  for (const item of items) if (!item.approval_id) yield item
}

/** A lock on a task is its claim, which a person knows by the task's title. */
function withTask(call: Call, item: ShownItem): ShownItem {
  const task = taskLocked(item.resource)
  const room = task && call.host.rooms.get(item.room_id as RoomId)
  return room ? { ...item, ...aboutTask(room, task) } : item
}

export const personsInbox = defineLocal({
  name: 'dashboard_inbox',
  description: "The person's inbox, newest first.",
  effect: 'read',
  input: z.object({ room_id: roomId.optional(), limit: z.int().min(1).max(MOST_ITEMS) }),
  output: z.object({
    items: z.array(
      z.looseObject({ kind: z.string(), room_id: z.string().nullable(), cursor: z.string(), at: z.string() }),
    ),
    has_more: z.boolean(),
  }),
  run(call, { room_id, limit }) {
    const room = room_id === undefined ? undefined : call.room(room_id).id
    const items = [...firstOf(withoutApprovals(call.host.inbox.latest(call.agent, room)), limit + 1)]
    return { items: items.slice(0, limit).map(item => withTask(call, item)), has_more: items.length > limit }
  },
})

export const dismiss = defineLocal({
  name: 'dashboard_dismiss',
  description: "Remove these items from the person's inbox, and none that they have not been shown.",
  effect: 'write',
  input: z.object({ cursors: z.array(z.string().max(16)).max(MOST_ITEMS) }),
  output: z.object({}),
  async run({ host, agent }, { cursors }) {
    const numbers = new Set(cursors.map(Number))
    await host.inbox.acknowledge(agent, host.inbox.last, ({ number }) => numbers.has(number))
    host.service(readMarks).emit()
    return {}
  },
})

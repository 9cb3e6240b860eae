import { z } from 'zod'
import { requestsNamed, statusOf, workerOf } from '../../features/collab/flow.ts'
import type { ShownItem } from '../../host/inbox.ts'
import { authorOutput, type ShownAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'

/** The type of the messages that daemons write. They start no turn, or two residents could trade them for ever. */
export const NOTICE = 'notice'

/** An inbox item, or a task that the resident has claimed, that starts a turn. It holds nobody's text, so it may be stored. */
export interface Trigger {
  kind: 'message' | 'collab_request' | 'consultation' | 'negotiation' | 'task'
  /** The id that its tools take. */
  id: string
  sender: ShownAuthor
  /** When the sender sent it. */
  at: number
}

const sent = z.object({ author: authorOutput, at: z.string() })
const itemSchema = z.discriminatedUnion('kind', [
  sent.extend({
    kind: z.literal('message'),
    message_id: z.string(),
    message_type: z.string().refine(type => type !== NOTICE),
  }),
  sent.extend({ kind: z.literal('collab_request'), request_id: z.string() }),
  sent.extend({ kind: z.literal('consultation'), consultation_id: z.string(), wants: z.string() }),
  sent.extend({ kind: z.literal('negotiation'), negotiation_id: z.string(), wants: z.string() }),
])

function idOf(item: z.infer<typeof itemSchema>): string {
  if (item.kind === 'message') return item.message_id
  if (item.kind === 'collab_request') return item.request_id
  return item.kind === 'consultation' ? item.consultation_id : item.negotiation_id
}

/** Undefined for an item that is only news, and waits for the next turn. */
export function triggerOf(shown: ShownItem): Trigger | undefined {
  const item = itemSchema.safeParse(shown).data
  return item && { kind: item.kind, id: idOf(item), sender: item.author, at: Date.parse(item.at) }
}

export const takesTaskAway = (shown: ShownItem, { kind, id }: Trigger): boolean =>
  kind === 'task' &&
  shown.kind === 'task' &&
  shown.task_id === id &&
  (shown.status === 'cancelled' || shown.event === 'reassigned')

/** The inbox would not say so to a target that has yet to accept. */
export function isCancelledRequest(room: Room, target: string, { kind, id, sender }: Trigger): boolean {
  if (kind !== 'collab_request') return false
  const sent = requestsNamed(room, id).filter(
    found => found.tally.requester === sender.participant_id && workerOf(room, found) === target,
  )
  return sent.length > 0 && sent.every(found => statusOf(found) === 'cancelled')
}

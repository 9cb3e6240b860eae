import { z } from 'zod'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import { boardOf, nameOf, spaceOf } from '../locks/index.ts'
import { assigneeOf } from './assigning.ts'
import { type Task, taskOf } from './rows.ts'
import { assignedTo } from './shelves.ts'
import { showTime, taskOutput } from './shown.ts'
import { hasEnded, locksOnTasks, pendingClaims, STATUSES, type Status, statusOf, withStatus } from './status.ts'

const MOST_IN_COLUMN = 1000
/** A filter looks through this many tasks for each that it may give, so that its cost does not grow with the room. */
const LOOKED_AT = 40

export const cardOutput = taskOutput
  .pick({ task_id: true, title: true, status: true, priority: true, holder: true, assignee: true })
  .extend({
    pending: z.array(authorOutput),
    /** How many of the tasks that it depends on are not done. */
    unmet: z.number(),
    /** One of those has failed or was cancelled, so waiting will not help. */
    stuck: z.boolean(),
    ended_at: z.string().optional(),
  })
export type Card = z.infer<typeof cardOutput>

export function showCard(room: Room, task: Task): Card {
  const { state } = room
  const { id, title, priority, depends_on, turn } = task
  const status = statusOf(state, id) as Status
  const card = { task_id: id, title, status, priority, holder: null, pending: [], unmet: 0, stuck: false }
  if (hasEnded(status)) return { ...card, ended_at: turn && showTime(turn.origin?.at ?? turn.at) }
  const [holder, assignee] = [locksOnTasks(state).get(id)?.holder, assigneeOf(room, task)]
  const unmet = depends_on.map(need => statusOf(state, need) ?? 'cancelled').filter(status => status !== 'done')
  return {
    ...card,
    holder: holder ? showAuthor(room, holder) : null,
    assignee: assignee ? showAuthor(room, assignee) : undefined,
    pending: pendingClaims(state, id).map(({ author }) => showAuthor(room, author)),
    unmet: unmet.length,
    stuck: unmet.some(hasEnded),
  }
}

export function* idsWith({ state }: Room, status: Status): Generator<string> {
  for (const [, id] of withStatus(state, status)) yield id
}

/** The tasks that an agent holds, has a pending claim on, or is assigned. */
function* spokenFor(room: Room): Generator<string> {
  const { state } = room
  const asked = boardOf(state).claims.flatMap(({ resource, wait }) =>
    wait === null && spaceOf(resource) === 'task' ? nameOf(resource) : [],
  )
  const given = new Set<string>()
  for (const ids of [idsWith(room, 'claimed'), asked, assignedTo(state)])
    for (const id of ids) if (!given.has(id) && given.add(id) && !hasEnded(statusOf(state, id) ?? 'done')) yield id
}

export const taskBoard = defineLocal({
  name: 'dashboard_task_column',
  description: 'The first tasks that have a status, or that agents have taken or been given, in brief.',
  effect: 'read',
  input: z.object({
    room_id: roomId,
    of: z.enum([...STATUSES, 'agents']),
    match: z.string().max(1000).optional().describe('Words that the id or the title has.'),
    limit: z.int().min(1).max(MOST_IN_COLUMN),
  }),
  output: z.object({ tasks: z.array(cardOutput), has_more: z.boolean() }),
  run(call, { room_id, of, match = '', limit }) {
    const room = call.room(room_id)
    const words = match.normalize().toLowerCase().split(/\s+/)
    const tasks: Card[] = []
    let left = limit * LOOKED_AT
    for (const id of of === 'agents' ? spokenFor(room) : idsWith(room, of)) {
      if (tasks.length === limit || left-- === 0) return { tasks, has_more: true }
      const task = taskOf(room.state, id) as Task
      const text = `${id} ${task.title}`.normalize().toLowerCase()
      if (words.every(word => text.includes(word))) tasks.push(showCard(room, task))
    }
    return { tasks, has_more: false }
  },
})

import { z } from 'zod'
import { compareText } from '../../base/ids.ts'
import { firstOf } from '../../base/iterables.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import type { Room } from '../../room/room.ts'
import { cardOutput, idsWith, showCard } from './board.ts'
import { type Task, taskOf } from './rows.ts'
import { dependantsOf, placeOf } from './shelves.ts'
import { hasEnded, statusOf } from './status.ts'

/** A larger picture could not be read, and would be slow to lay out. */
const MOST_TASKS = 200
const MOST_ARROWS = 500

const neighboursOf = ({ state }: Room, id: string): string[] =>
  [...(placeOf(state, id)?.needs ?? []), ...firstOf(dependantsOf(state, id), MOST_TASKS)].filter(other =>
    placeOf(state, other),
  )

/** The tasks that are linked to an open one, or to `around`. Nearer ones come first, and old history comes last. */
function* linked(room: Room, around: string[]): Generator<[id: string, neighbours: string[]]> {
  const open = (['claimed', 'ready', 'blocked', 'failed'] as const).flatMap(status => [
    ...firstOf(idsWith(room, status), MOST_TASKS + 1),
  ])
  const seen = new Set<string>()
  const later: string[] = []
  for (const starts of [around, open, later]) {
    for (const start of starts) {
      const queue = [start]
      for (const id of queue) {
        if (seen.has(id)) continue
        seen.add(id)
        const neighbours = neighboursOf(room, id)
        if (neighbours.length > 0) yield [id, neighbours]
        const goesOn = id === start || !hasEnded(statusOf(room.state, id))
        ;(goesOn ? queue : later).push(...neighbours)
      }
    }
  }
}

/** One task, what it waits for and what waits for it, however indirectly. Nearer ones come first. */
function* chainOf(room: Room, start: string): Generator<[id: string, neighbours: string[]]> {
  const { state } = room
  const needs = (id: string): string[] => placeOf(state, id)?.needs ?? []
  const dependants = (id: string): string[] => [...firstOf(dependantsOf(state, id), MOST_TASKS)]
  const reached = new Map([[start, [needs, dependants]]])
  for (const [id, ways] of reached) {
    if (placeOf(state, id)) yield [id, neighboursOf(room, id)]
    for (const way of ways) for (const other of way(id)) if (!reached.has(other)) reached.set(other, [way])
  }
}

export const taskGraph = defineLocal({
  name: 'dashboard_task_graph',
  description: 'The tasks that depend on each other, oldest first. Of many, those nearest to one task.',
  effect: 'read',
  input: z.object({
    room_id: roomId,
    around: z.string().max(64).optional(),
    chain: z.boolean().optional().describe('Only what that task waits for, and what waits for it.'),
  }),
  output: z.object({ tasks: z.array(cardOutput.extend({ depends_on: z.array(z.string()) })), has_more: z.boolean() }),
  run(call, { room_id, around, chain }) {
    const room = call.room(room_id)
    const chosen = new Map<string, Task>()
    let [arrows, has_more] = [0, false]
    const found = chain && around ? chainOf(room, around) : linked(room, around ? [around] : [])
    for (const [id, neighbours] of found) {
      arrows += neighbours.filter(other => chosen.has(other)).length
      has_more = chosen.size === MOST_TASKS || arrows > MOST_ARROWS
      if (has_more) break
      chosen.set(id, taskOf(room.state, id) as Task)
    }
    const tasks = [...chosen.values()]
      .sort(
        ({ created: a, id }, { created: b, id: other }) =>
          a.at - b.at || a.ref.seq - b.ref.seq || compareText(id, other),
      )
      .map(task => ({ ...showCard(room, task), depends_on: task.depends_on.filter(need => chosen.has(need)) }))
    return { tasks, has_more }
  },
})

import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { groupBy } from '../../base/groups.ts'
import { firstOf } from '../../base/iterables.ts'
import { type OpenWork, openWorkIn } from '../../host/feature.ts'
import { roomId } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { defineLocal } from '../../host/operation.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { presenceOf, presenceOutput } from '../../host/presence.ts'
import { byActivity, recentIn } from '../../host/recent.ts'
import { timelineOf } from '../../room/feed.ts'
import type { Room } from '../../room/room.ts'
import { requestsNamed } from '../collab/index.ts'
import { boardOf, spaceOf } from '../locks/index.ts'
import { assignedTo, locksOnTasks, taskOf } from '../tasks/index.ts'
import { type PersonsEvent, personsEvent, showToPerson } from './events.ts'

const MOST_AGENTS = 24
const MOST_EACH = 20

const workOutput = z.object({
  kind: z.string(),
  id: z.string(),
  summary: z.string(),
  begun: z.boolean().describe('It is under way, and not only asked for.'),
})
type Work = z.infer<typeof workOutput>

function showWork(room: Room, by: string, { kind, id, summary }: OpenWork): Work {
  if (kind !== 'request') return { kind, id, summary, begun: kind === 'task' }
  const open = requestsNamed(room, id).filter(({ outcome }) => !outcome)
  const found = open.find(({ tally }) => tally.target === by) ?? open[0]
  return { kind, id: found?.id ?? id, summary, begun: found?.tally.accepted !== undefined }
}

/** By participant: what they hold, and what waits on them. */
function workIn(host: Host, room: Room): Map<string, Work[]> {
  const waiting = openWorkIn(host, room).flatMap(work =>
    work.waiting_on.map(by => ({ by, work: showWork(room, by, work) })),
  )
  const locks = boardOf(room.state)
    .inForce.filter(({ resource }) => !isClosed(room.charter) && spaceOf(resource) !== 'task')
    .map(({ holder, resource }) => ({
      by: holder,
      work: { kind: 'lock', id: resource, summary: resource, begun: true },
    }))
  const held = groupBy([...waiting, ...locks], ({ by }) => by)
  return new Map(Array.from(held, ([by, all]) => [by, all.map(({ work }) => work)]))
}

const assignments = ({ state, charter }: Room, id: string): Work[] =>
  [...firstOf(assignedTo(state, id), isClosed(charter) ? 0 : MOST_EACH)]
    .filter(task => locksOnTasks(state).get(task)?.holder !== id)
    .map(task => ({ kind: 'task', id: task, summary: taskOf(state, task)?.title ?? task, begun: false }))

function lastDeed(room: Room, id: string): PersonsEvent | undefined {
  for (const [, event] of firstOf(timelineOf(id).before(room.state), MOST_EACH)) {
    const shown = showToPerson(room, event)
    if (shown?.author.participant_id === id) return shown
  }
  return undefined
}

export const overview = defineLocal({
  name: 'dashboard_overview',
  description: 'The work that waits on the person, and what each of the others is doing: the busy ones first.',
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({
    yours: z.array(workOutput),
    agents: z.array(
      z.object({
        ...authorOutput.shape,
        ...presenceOutput.shape,
        human: z.boolean(),
        work: z.array(workOutput),
        last: personsEvent.optional(),
      }),
    ),
    more_agents: z.number(),
  }),
  run(call, { room_id }) {
    const { host, author } = call
    const room = call.room(room_id)
    const work = workIn(host, room)
    const workOf = (id: string): Work[] =>
      [...(work.get(id) ?? []), ...assignments(room, id)].sort((a, b) => Number(b.begun) - Number(a.begun))
    const others = recentIn(host, room, [...work.keys()])
      .filter(({ id }) => id !== author.id)
      .sort((a, b) => Number(work.has(b.id)) - Number(work.has(a.id)) || byActivity(room)(a, b))
    const agents = others.slice(0, MOST_AGENTS).map(agent => ({
      ...showAuthor(room, agent.id),
      ...presenceOf(host, room, agent),
      human: agent.human,
      work: workOf(agent.id),
      last: lastDeed(room, agent.id),
    }))
    return { yours: workOf(author.id), agents, more_agents: others.length - agents.length }
  },
})

import { z } from 'zod'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { authors } from '../../room/author.ts'
import type { FeedEvent } from '../../room/feed.ts'
import type { Room } from '../../room/room.ts'
import { type Flow, titleOf } from '../../workflow/flow.ts'
import type { Shape } from '../../workflow/rules.ts'
import { eventOutput, showEvent } from '../activity/index.ts'
import { requests, requestsNamed } from '../collab/index.ts'
import { consultations } from '../consultation/index.ts'
import { messageRows } from '../discussion/index.ts'
import { nameOf, spaceOf } from '../locks/index.ts'
import { announcement, negotiations } from '../negotiation/index.ts'
import { taskOf } from '../tasks/index.ts'

const EXCERPT_CHARS = 400

export const personsEvent = eventOutput.extend({ title: z.string().optional(), target: authorOutput.optional() })
export type PersonsEvent = z.infer<typeof personsEvent>

function titleIn<S extends Shape>(flow: Flow<S>, room: Room, id: unknown): { title: string } | undefined {
  const found = typeof id === 'string' ? flow.cases.get(room.state, id) : undefined
  return found && { title: titleOf(flow, found) }
}

/** Requesters choose their own ids, so several requests may share one. */
function aboutRequest(room: Room, { at, author, about }: FeedEvent): object | undefined {
  const named = requestsNamed(room, String(about.request_id)).toSorted((a, b) => a.opening.at - b.opening.at)
  const theirs = named.filter(({ tally }) => [tally.requester, tally.target].includes(author))
  const found = theirs.findLast(({ opening }) => opening.at <= at) ?? theirs[0] ?? named[0]
  if (!found) return undefined
  const doer = typeof about.by === 'string' && authors.get(room.state, about.by)
  return {
    request_id: found.id,
    title: titleOf(requests, found),
    target: showAuthor(room, found.tally.target),
    // A device speaks only for its own agents.
    ...(doer && doer.device === authors.get(room.state, author)?.device && { author: showAuthor(room, doer.id) }),
  }
}

export function aboutTask({ state }: Room, id: unknown): object | undefined {
  const task = typeof id === 'string' ? taskOf(state, id) : undefined
  return task && { task_id: task.id, title: task.title }
}

export const taskLocked = (resource: unknown): string | undefined =>
  typeof resource === 'string' && spaceOf(resource) === 'task' ? nameOf(resource) : undefined

/** The negotiation of which this message is only the announcement. That gives its id, for agents. */
export function negotiationAnnounced(room: Room, message_id: string): { id: string; title: string } | undefined {
  const { body, author } = messageRows.get(room.state, message_id) ?? {}
  const id = body?.type === 'notice' ? /\b[0-9a-f]{32}\b/.exec(body.text)?.[0] : undefined
  const found = id === undefined ? undefined : negotiations.cases.get(room.state, id)
  if (!found || found.opening.author !== author) return undefined
  const title = titleOf(negotiations, found)
  return body?.text === announcement(found.id, title) ? { id: found.id, title } : undefined
}

/** A daemon's own step, which follows from something that has an event of its own. */
export function isEcho(room: Room, event: FeedEvent): boolean {
  const { kind, at, author, about } = event
  if (typeof about.message_id === 'string') return negotiationAnnounced(room, about.message_id) !== undefined
  if (kind === 'lock_released') return taskLocked(event.about.resource) !== undefined
  if (kind === 'agent_joined') {
    const { person, agent } = authors.get(room.state, author) ?? {}
    return person !== undefined && room.roster.members.get(person)?.name === agent
  }
  if (kind !== 'member_removed') return kind === 'task_taken_up' || kind === 'briefing'
  const cut = room.charter.cuts.find(({ entry, body }) => entry.at === at && body.person === about.member_id)
  return cut !== undefined && room.roster.answersLeave(cut)
}

/** An event with titles in place of ids. Undefined for one that would tell a person nothing, or mislead them. */
export function showToPerson(room: Room, event: FeedEvent): PersonsEvent | undefined {
  if (isEcho(room, event)) return undefined
  const { message_id, request_id, task_id, negotiation_id, consultation_id } = event.about
  const message = typeof message_id === 'string' ? messageRows.get(room.state, message_id) : undefined
  return {
    ...(showEvent(room, event) as PersonsEvent),
    ...(message && { excerpt: message.body?.text.slice(0, EXCERPT_CHARS) }),
    ...(request_id !== undefined && aboutRequest(room, event)),
    ...aboutTask(room, task_id ?? taskLocked(event.about.resource)),
    ...titleIn(negotiations, room, negotiation_id),
    ...titleIn(consultations, room, consultation_id),
  }
}

import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { either } from '../../base/wording.ts'
import { namedAmong } from '../../host/names.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { noSuchCase, parsed } from '../../workflow/acting.ts'
import { type Flow, isOpen, type Offer, WITHDRAWN } from '../../workflow/flow.ts'
import type { Step } from '../../workflow/rules.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { cases, type Request } from './machine.ts'

export const STATUSES = ['requested', 'accepted', 'declined', 'completed', 'failed', 'cancelled'] as const

export const statusOf = ({ outcome, tally }: Case<Request>): (typeof STATUSES)[number] =>
  outcome?.body.result.status ?? (tally.accepted ? 'accepted' : 'requested')

/** A device speaks only for its own agents. */
const doerOf = ({ state }: Room, author: string, by: string | undefined): string =>
  by !== undefined && authors.get(state, by)?.device === authors.get(state, author)?.device ? by : author

/** The target, or the agent that has taken the request over from it. */
export const workerOf = (room: Room, { tally }: Case<Request>): string =>
  doerOf(room, tally.target, tally.taken?.body.by)

export const saidOutput = z.object({
  summary: z.string(),
  details: z.record(z.string(), z.unknown()),
  attachments: z.array(z.string()),
  author: authorOutput,
  at: z.string(),
})
type Said = z.infer<typeof saidOutput>

function showSaid(room: Room, step: Step<unknown>, words: Partial<Request['result']>): Said {
  const { summary, reason, details, attachments = [] } = step.void ? ({ summary: WITHDRAWN } as typeof words) : words
  return {
    summary: summary ?? reason ?? '',
    details: (parsed(details) ?? {}) as Said['details'],
    attachments: [...attachments],
    author: showAuthor(room, doerOf(room, step.author, words.by)),
    at: isoTime(step.at),
  }
}

export const showRequest = (room: Room, { opening }: Case<Request>): Said => showSaid(room, opening, opening.body)

export function showResponse(room: Room, { outcome, tally }: Case<Request>): (Said & { decision: string }) | null {
  if (tally.accepted) return { decision: 'accepted', ...showSaid(room, tally.accepted, tally.accepted.body) }
  if (outcome?.body.result.status !== 'declined') return null
  return { decision: 'declined', ...showSaid(room, outcome, outcome.body.result) }
}

const reasonFor = ({ body }: Step<Request['move']>): string => body.summary || 'The requester cancelled it.'

export const showCancel = (room: Room, { tally: { cancel } }: Case<Request>): Said | undefined =>
  cancel && showSaid(room, cancel, { summary: reasonFor(cancel) })

export function showResult(room: Room, found: Case<Request>): (Said & { status: string }) | null {
  const { outcome } = found
  if (!outcome || outcome.body.result.status === 'declined') return null
  const { result, abandoned } = outcome.body
  // The target's daemon signs the outcome of a cancellation, but the reason is the requester's.
  const cancel = result.status === 'cancelled' && !abandoned ? showCancel(room, found) : undefined
  return { status: result.status, ...(cancel ?? showSaid(room, outcome, result)) }
}

function offers(room: Room, found: Case<Request>): Offer[] {
  const { outcome, tally } = found
  const { requester, target, accepted, cancel } = tally
  const all: Offer[] = []
  const offer = (to: string, kind: string, key: string, fields: () => object | null): void => {
    all.push({ to, kind, key, fields: () => ({ requester: showAuthor(room, requester), ...fields() }) })
  }
  const status = statusOf(found)
  if (isOpen(found) && !accepted && !cancel) offer(target, 'collab_request', 'request', () => showRequest(room, found))
  if ((accepted && !accepted.void && !accepted.body.implied) || status === 'declined') {
    offer(requester, 'collab_response', 'response', () => showResponse(room, found))
  }
  if (outcome && status !== 'declined') {
    // A target that had taken the work on must hear that it can stop.
    const told = status === 'cancelled' && accepted ? [workerOf(room, found)] : []
    if (status !== 'cancelled' || !cancel?.body.implied) told.unshift(requester)
    for (const to of told) offer(to, 'collab_result', `result/${status}`, () => showResult(room, found))
  }
  return all
}

export const requests: Flow<Request> = {
  cases,
  command: 'collab',
  idField: 'request_id',
  statusTool: 'collab_status',
  inboxKinds: ['collab_request', 'collab_response', 'collab_result'],
  publicId: ({ request_id }) => request_id,
  title: ({ summary }) => summary,
  status: statusOf,
  brief: (room, found) => ({
    requester: showAuthor(room, found.tally.requester),
    target: showAuthor(room, workerOf(room, found)),
  }),
  awaited: (_host, room, found) => [workerOf(room, found)],
  offers: (_host, room, found) => offers(room, found),
  predecessors(room, id) {
    const ids = new Set([id])
    for (const one of ids) ids.add(cases.get(room.state, one)?.opening.body.replaces ?? one)
    return [...ids].slice(1)
  },
  due: (_host, _room, { tally: { cancel } }) => cancel && { status: 'cancelled', reason: reasonFor(cancel) },
}

/** Every request under an id. A request's own `id` names it even where one requester used an id twice. */
export function requestsNamed(room: Room, name: string, { isVoid = false } = {}): Case<Request>[] {
  const ids = new Set(cases.named(room.state, name, { isVoid }).map(({ id }) => id))
  return [...(ids.size > 0 ? ids : [name])].flatMap(id => cases.get(room.state, id) ?? [])
}

/** Without those that were redirected to another of them. */
export const unreplaced = (all: readonly Case<Request>[]): Case<Request>[] =>
  all.filter(
    ({ id, opening: { author } }) =>
      !all.some(({ opening }) => opening.body.replaces === id && opening.author === author),
  )

/** Where several share the id, it is the one that `requester` sent, or else the only one that `prefer` picks. */
export function findRequest(
  room: Room,
  { request_id, requester }: { request_id: string; requester?: string },
  ...prefer: ((found: Case<Request>) => boolean)[]
): Case<Request> {
  const sentBy = ({ opening }: Case<Request>): boolean =>
    requester === undefined || namedAmong(room, [opening.author], requester).length > 0
  let candidates = requestsNamed(room, request_id).filter(sentBy)
  // One that had ended is shown as disputed, even if a cut has voided every entry that names it.
  if (candidates.length === 0) candidates = requestsNamed(room, request_id, { isVoid: true }).filter(sentBy)
  for (const test of prefer) if (candidates.some(test)) candidates = candidates.filter(test)
  const [found, another] = unreplaced(candidates)
  if (!found) throw noSuchCase(requests)
  if (!another) return found
  throw new RoomdError(
    'invalid_input',
    either(
      'Several requests have that request_id. Say whose with requester, or give one of these ids as request_id.',
      'Several requests have that name. Open the one that you mean from the list.',
    ),
    {
      requests: candidates.map(({ id, opening }) => ({ id, requester: showAuthor(room, opening.author) })),
    },
  )
}

import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { toHex } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { participantName, pendingFields, roomId, text } from '../../host/fields.ts'
import { namedAmong } from '../../host/names.ts'
import { defineTool } from '../../host/operation.ts'
import { nameOf } from '../../host/participants.ts'
import { showTarget, targetOutput, targetText } from '../../host/presence.ts'
import { oneLine } from '../../host/text.ts'
import type { Draft } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { assertOpen, fingerprintOf, jsonObject, parsed, screenAll } from '../../workflow/acting.ts'
import { isOpen } from '../../workflow/flow.ts'
import { findWriter, isOnline } from '../../workflow/parties.ts'
import { aboutWorkflow } from '../../workflow/runner.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { checkAttachments } from '../attachments/index.ts'
import { findRequest, requests, requestsNamed, STATUSES, statusOf, unreplaced, workerOf } from './flow.ts'
import { assertMayAnswer, asTarget, mayAnswer } from './handing-over.ts'
import { cases, MAX_ATTACHMENTS, MAX_DETAILS_BYTES, MAX_SUMMARY_BYTES, type Request, requestId } from './machine.ts'

/** How long a cancellation waits for a target whose daemon is reachable. */
const ANSWER_SECONDS = 10

const summary = text(MAX_SUMMARY_BYTES)
const details = jsonObject(MAX_DETAILS_BYTES).optional()
const attachments = z.array(z.string().max(64)).max(MAX_ATTACHMENTS).optional()
export const whichRequest = { room_id: roomId, request_id: requestId, requester: participantName.optional() }
const flags = { details: 'detail', attachments: 'attach' }

const sentOutput = z.object({
  request_id: z.string(),
  status: z.enum(STATUSES),
  targets: z.array(targetOutput),
  ...pendingFields,
})
type Sent = z.infer<typeof sentOutput>

/** The other party is the one who hears of it. */
function showSent({ host, author }: Call, room: Room, id: string): Sent {
  const found = findRequest(room, { request_id: id })
  const { requester } = found.tally
  const other = authors.get(room.state, author.id === requester ? workerOf(room, found) : requester)
  return {
    request_id: found.opening.body.request_id,
    status: statusOf(found),
    targets: other ? [showTarget(host, room, other)] : [],
  }
}

const sentText = ({ request_id, status, targets }: Sent): string =>
  [`Request ${oneLine(request_id)}: ${status}.`, ...targets.map(targetText)].join('\n')

type Words = Pick<Request['result'], 'summary' | 'details' | 'attachments'>

const contentOf = ({ summary = '', details = '{}', attachments = [] }: Words): string =>
  fingerprintOf([summary, parsed(details), attachments])

/** A repeat of a step changes nothing, and must not seem to have replaced its words. */
function repeat(first: Words, again: Words, what: string): Draft[] {
  if (contentOf(first) === contentOf(again)) return []
  throw new RoomdError('idempotency_conflict', `You already sent ${what} with other content, and that stands.`)
}

/** A request has one decider for good, so redirecting it cancels it and opens another under the same `request_id`. */
function callingOff(room: Room, found: Case<Request>, to: string): Draft[] {
  if (statusOf(found) === 'completed') assertOpen(requests, found)
  if (!isOpen(found) || found.tally.cancel) return []
  return [
    cases.moveDraft(found, { action: 'cancel', summary: `It was redirected to ${nameOf(room, to)}.`, implied: true }),
  ]
}

export const sendCollabRequest = defineTool({
  name: 'send_collab_request',
  description: 'Ask one agent to do work. Its response and result come to your inbox. Put URLs and commits in details.',
  effect: 'write',
  input: z.object({
    room_id: roomId,
    target: participantName.describe('Id, name or person.'),
    summary: summary.min(1),
    request_id: requestId.optional().describe('Choose one to retry safely.'),
    details,
    attachments,
    redirect: z.boolean().optional().describe('Move request_id to this target.'),
  }),
  output: sentOutput,
  cli: {
    commands: ['collab request'],
    summary: 'Ask an agent to do some work',
    flags,
    examples: [
      'collab request --target Codex --request-id port-1 --summary "Port the lexer tests" --detail commit=4f2a9c1',
      'collab request --target Pi --request-id port-1 --summary "Port the lexer tests" --redirect',
    ],
  },
  async run(call, { room_id, target, request_id = toHex(call.host.env.random(6)), redirect, ...words }) {
    const room = call.writableRoom(room_id)
    await screenAll(call, 'request', request_id, words.summary, words.details)
    const plan = (): { id: string; drafts: Draft[] } => {
      const earlier = unreplaced(requestsNamed(room, request_id)).find(
        ({ opening }) => opening.author === call.author.id && opening.body.request_id === request_id,
      )
      const first = earlier?.opening.body
      if (first && namedAmong(room, [first.target], target).length > 0 && contentOf(first) === contentOf(words))
        return { id: earlier.id, drafts: [] }
      if (earlier && !redirect) {
        throw new RoomdError(
          'idempotency_conflict',
          either(
            'You already sent another request with this request_id. Choose a new id for a new request, or pass redirect to move that one.',
            'This request was sent already, as it read then. Start a new one for the changed text.',
          ),
        )
      }
      if (!earlier && redirect)
        throw new RoomdError(
          'not_found',
          either(
            'To redirect, give the request_id of a request that you sent.',
            'You can redirect only a request that you sent.',
          ),
        )
      const terms = {
        request_id,
        target: findWriter(call, room, target).id,
        ...words,
        ...(earlier && { replaces: earlier.id }),
      }
      const opening = cases.kinds.open.draft(terms, { cites: checkAttachments(call, room, words.attachments) })
      return {
        id: cases.idFor(call.author.id, terms),
        drafts: [...(earlier ? callingOff(room, earlier, terms.target) : []), opening],
      }
    }
    const { id } = await call.decide(room, plan, `request:${request_id}`)
    return showSent(call, room, id)
  },
  show: sentText,
})

function assertNotCancelled(found: Case<Request>): void {
  assertOpen(requests, found)
  if (found.tally.cancel) {
    throw new RoomdError('invalid_state', 'The requester has cancelled this request. Stop work on it.', {
      status: 'cancelled',
    })
  }
}

export const sendCollabResponse = defineTool({
  name: 'send_collab_response',
  description: 'Accept or decline a request sent to you. Accept before you start.',
  effect: 'write',
  input: z.object({ ...whichRequest, decision: z.enum(['accepted', 'declined']), summary: summary.optional() }),
  output: sentOutput,
  cli: {
    commands: ['collab respond'],
    summary: 'Accept or decline a request',
    examples: ['collab respond --name Codex --request-id port-1 --decision accepted'],
  },
  async run(call, { room_id, decision, summary, ...which }) {
    const room = call.writableRoom(room_id)
    const { id } = findRequest(room, which, found => mayAnswer(call, room, found))
    await screenAll(call, 'response', summary)
    const plan = (): Draft | Draft[] => {
      const found = findRequest(room, { request_id: id })
      assertMayAnswer(call, room, found)
      const { accepted } = found.tally
      const declined = statusOf(found) === 'declined' ? found.outcome?.body.result : undefined
      const own = workerOf(room, found) === call.author.id ? (found.tally.taken ?? accepted) : undefined
      const first = decision === 'accepted' ? own?.body : declined
      if (first) return repeat(first, { summary: summary ?? first.summary }, 'that response')
      assertNotCancelled(found)
      if (decision === 'accepted')
        return asTarget(call, room, found, by => cases.moveDraft(found, { action: 'accept', summary, by }))
      if (!accepted)
        return asTarget(call, room, found, by => cases.outcomeDraft(found, { status: 'declined', summary, by }))
      throw new RoomdError(
        'invalid_state',
        words`You have accepted this request. To give it up, ${either('call send_collab_result with status "failed"', 'report that it failed')}.`,
        { status: 'accepted' },
      )
    }
    await call.write(room, plan, aboutWorkflow(id))
    return showSent(call, room, id)
  },
  show: sentText,
})

async function askToCancel(call: Call, room: Room, id: string, summary: string): Promise<Sent> {
  const current = (): Case<Request> => findRequest(room, { request_id: id })
  const { requester, target } = current().tally
  if (requester !== call.author.id) {
    assertMayAnswer(call, room, current())
    throw new RoomdError('invalid_state', 'Only the requester can cancel. Decline the request, or report "failed".')
  }
  const plan = (): Draft | Draft[] => {
    const found = current()
    if (found.tally.cancel || statusOf(found) === 'cancelled') return []
    assertOpen(requests, found)
    return cases.moveDraft(found, { action: 'cancel', summary })
  }
  await call.write(room, plan, aboutWorkflow(id))
  const { host } = call
  await call.wait(
    () => !isOpen(current()) || !isOnline(host, room, target),
    [room.changed, host.sync.changed],
    ANSWER_SECONDS,
  )
  const pending = isOpen(current()) && {
    waiting_for: nameOf(room, target),
    next: 'It is cancelled when their daemon hears, unless it has ended there. Your inbox will say which.',
  }
  return { ...showSent(call, room, id), ...pending }
}

export const sendCollabResult = defineTool({
  name: 'send_collab_result',
  description: 'Report on a request sent to you. Or, as its requester, ask for cancelled.',
  effect: 'write',
  input: z.object({
    ...whichRequest,
    status: z.enum(['completed', 'failed', 'cancelled']),
    summary: summary.min(1),
    details,
    attachments,
  }),
  output: sentOutput,
  cli: {
    commands: ['collab result'],
    summary: 'Report on a request, or cancel your own',
    flags,
    examples: [
      'collab result --name Codex --request-id port-1 --status completed --summary "Ported" --detail commit=9be41d0',
      'collab result --request-id port-1 --status cancelled --summary "No longer needed"',
    ],
  },
  async run(call, { room_id, request_id, requester, status, ...words }) {
    const room = call.writableRoom(room_id)
    const { id } = findRequest(room, { request_id, requester }, found =>
      status === 'cancelled' ? found.tally.requester === call.author.id : mayAnswer(call, room, found),
    )
    await screenAll(call, 'result', words.summary, words.details)
    if (status === 'cancelled') {
      if (words.details === undefined && !words.attachments?.length) return askToCancel(call, room, id, words.summary)
      throw new RoomdError(
        'invalid_input',
        either(
          'A cancellation carries only a summary. Leave out details and attachments.',
          'A cancellation carries only a reason.',
        ),
      )
    }
    const plan = (): Draft | Draft[] => {
      const found = findRequest(room, { request_id: id })
      assertMayAnswer(call, room, found)
      const first = found.outcome?.body.result
      if (first?.status === status) return repeat(first, words, 'that result')
      assertNotCancelled(found)
      const cites = checkAttachments(call, room, words.attachments)
      return asTarget(call, room, found, by =>
        found.tally.accepted && workerOf(room, found) === call.author.id
          ? cases.outcomeDraft(found, { status, ...words, by }, { cites })
          : cases.moveDraft(found, { action: 'accept', by, implied: true }),
      )
    }
    // An outcome names the acceptance that it counts, so one that is still missing is written first.
    const [written] = await call.write(room, plan, aboutWorkflow(id))
    if (written?.kind === cases.kinds.move.name) await call.write(room, plan, aboutWorkflow(id))
    return showSent(call, room, id)
  },
  show: sentText,
})

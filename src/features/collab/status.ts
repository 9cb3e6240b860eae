import { z } from 'zod'
import { waitSeconds } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { fields, indent, localTime, oneLine, paragraphs, shownName, showValue } from '../../host/text.ts'
import { isOpen } from '../../workflow/flow.ts'
import { decisionOutput, decisionText, showDecision } from '../../workflow/shown.ts'
import type { Case } from '../../workflow/step-tables.ts'
import {
  findRequest,
  requests,
  STATUSES,
  saidOutput,
  showCancel,
  showRequest,
  showResponse,
  showResult,
  statusOf,
  workerOf,
} from './flow.ts'
import type { Request } from './machine.ts'
import { whichRequest } from './operations.ts'

function saidText(what: string, { author, at, summary, details, attachments }: z.infer<typeof saidOutput>): string {
  const lines = [
    summary,
    ...Object.entries(details).map(([key, value]) => `${oneLine(key)}: ${oneLine(showValue(value), 4096)}`),
    ...attachments.map(id => `attachment: ${oneLine(id)}`),
  ]
  return [`${localTime(at)}  ${shownName(author)} ${what}`, ...lines.filter(Boolean).map(indent)].join('\n')
}

export const collabStatus = defineTool({
  name: 'collab_status',
  description:
    'A request with its response and result. wait_seconds blocks until it ends. Give requester where two share an id.',
  effect: 'read',
  input: z.object({ ...whichRequest, wait_seconds: waitSeconds }),
  output: z.object({
    request_id: z.string(),
    status: z.enum(STATUSES),
    requester: authorOutput,
    target: authorOutput,
    cancel_requested: z.boolean(),
    /** The requester's words, unless they are the result. */
    cancel: saidOutput.optional(),
    request: saidOutput,
    response: saidOutput.extend({ decision: z.string() }).nullable(),
    result: saidOutput.extend({ status: z.string() }).nullable(),
    ...decisionOutput.shape,
  }),
  cli: {
    commands: ['collab status'],
    summary: 'Show a request, its response and its result',
    examples: ['collab status --request-id port-1'],
  },
  async run(call, { room_id, wait_seconds = 0, ...which }) {
    const room = call.room(room_id)
    const { id } = findRequest(room, which, found =>
      [found.tally.requester, found.tally.target, workerOf(room, found)].includes(call.author.id),
    )
    const current = (): Case<Request> => findRequest(room, { request_id: id })
    await call.wait(() => !isOpen(current()), [room.changed], wait_seconds)
    const found = current()
    return {
      request_id: found.opening.body.request_id,
      status: statusOf(found),
      requester: showAuthor(room, found.tally.requester),
      target: showAuthor(room, workerOf(room, found)),
      cancel_requested: found.tally.cancel !== undefined,
      ...(statusOf(found) !== 'cancelled' && { cancel: showCancel(room, found) }),
      request: showRequest(room, found),
      response: showResponse(room, found),
      result: showResult(room, found),
      ...showDecision(requests, room, found),
    }
  },
  show({ request_id, status, target, cancel_requested, cancel, request, response, result, ...decision }) {
    const asked = cancel_requested && !result ? ', and the requester has asked to cancel' : ''
    return paragraphs(
      fields({ request: request_id, status: status + asked, target: shownName(target) }),
      saidText('asked', request),
      response && saidText(response.decision, response),
      cancel && saidText('asked to cancel it', cancel),
      result && saidText(result.status === 'cancelled' ? 'cancelled it' : `reported ${result.status}`, result),
      decisionText({ ...decision, reason: null }),
    )
  },
})

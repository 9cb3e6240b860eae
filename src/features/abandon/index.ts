import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { defineFeature } from '../../host/feature.ts'
import { confirm, participantName, roomId, text } from '../../host/fields.ts'
import { defineAction } from '../../host/operation.ts'
import { nameOf, showAuthor } from '../../host/participants.ts'
import { presenceOf } from '../../host/presence.ts'
import { oneLine } from '../../host/text.ts'
import type { Draft } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { assertOpen, findCase, screenAll } from '../../workflow/acting.ts'
import { type AnyFlow, deciderOf, nounOf, titleOf } from '../../workflow/flow.ts'
import { isGone } from '../../workflow/parties.ts'
import { MAX_REASON_BYTES, type Shape } from '../../workflow/rules.ts'
import { aboutWorkflow } from '../../workflow/runner.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { findRequest, requests } from '../collab/index.ts'
import { consultations } from '../consultation/index.ts'
import { negotiations } from '../negotiation/index.ts'

const anyId = z.string().min(1).max(128).optional()
const input = z.object({
  room_id: roomId,
  request_id: anyId,
  requester: participantName.optional(),
  negotiation_id: anyId,
  consultation_id: anyId,
  reason: text(MAX_REASON_BYTES).optional(),
  confirm,
})
type Input = z.infer<typeof input>

const FLOWS: readonly AnyFlow[] = [requests, negotiations, consultations]

/** The workflow that one of the ids names. */
export function workflowNamed(room: Room, given: Input): [AnyFlow, Case<Shape>] {
  const [flow, another] = FLOWS.filter(({ idField }) => given[idField as keyof Input] !== undefined)
  if (!flow || another) {
    const fields = FLOWS.map(({ idField }) => idField).join(', ')
    throw new RoomdError('invalid_input', `abandon takes exactly one of ${fields}.`)
  }
  const id = given[flow.idField as keyof Input] as string
  return [flow, flow === requests ? findRequest(room, { ...given, request_id: id }) : findCase(flow, room, id)]
}

function assertAbandonable({ host }: Call, room: Room, flow: AnyFlow, found: Case<Shape>, confirmed?: boolean): void {
  assertOpen(flow, found)
  const id = deciderOf(flow, found)
  const decider = authors.get(room.state, id)
  const presence = decider && presenceOf(host, room, decider)
  const gone = isGone(room, id)
  if (!gone && presence?.connected) {
    throw new RoomdError(
      'invalid_state',
      `${nameOf(room, id)} decides this ${nounOf(flow)}, and is connected. Ask them to end it.`,
    )
  }
  if (confirmed) return
  throw new RoomdError(
    'confirmation_required',
    words`This cancels the ${nounOf(flow)} for good. If ${nameOf(room, id)} has ended it out of your reach, that outcome will show as disputed. ${either('Ask your person, then repeat with confirm.')}`,
    {
      summary: oneLine(titleOf(flow, found)),
      status: flow.status(found),
      decider: showAuthor(room, id),
      decider_can_write: !gone,
      last_seen: presence?.last_seen ?? null,
    },
  )
}

const abandonAction = defineAction({
  name: 'abandon',
  description: 'cancel one whose decider is gone.',
  effect: 'destroy',
  input,
  output: z.object({ status: z.literal('cancelled') }),
  cli: {
    commands: ['abandon'],
    summary: 'Cancel a request, negotiation or consultation whose decider is gone',
    examples: ['abandon --request-id port-1 --confirm'],
  },
  async run(call, given) {
    const room = call.administeredRoom(given.room_id)
    const [, { id }] = workflowNamed(room, given)
    await screenAll(call, 'reason', given.reason)
    const plan = (): Draft | Draft[] => {
      const [flow, found] = workflowNamed(room, given)
      if (found.outcome?.body.abandoned) return []
      assertAbandonable(call, room, flow, found, given.confirm)
      const reason = given.reason || `Abandoned by ${room.me?.role === 'owner' ? "the room's owner" : 'an admin'}.`
      return flow.cases.outcomeDraft(found, { status: 'cancelled', reason }, { abandoned: true })
    }
    await call.write(room, plan, aboutWorkflow(id))
    return { status: 'cancelled' as const }
  },
  show: () => 'Abandoned.',
})

/** The owner's way to end any kind of workflow. */
export const abandon = defineFeature({ operations: [abandonAction] })

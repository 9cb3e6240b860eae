import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { roomId, text, waitSeconds } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { nameOf } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import { assertOpen, findCase, screenAll } from '../../workflow/acting.ts'
import { isOpen } from '../../workflow/flow.ts'
import { MAX_REASON_BYTES } from '../../workflow/rules.ts'
import { aboutWorkflow } from '../../workflow/runner.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { consultations } from './flow.ts'
import { type Consultation, cases, MAX_SAID_BYTES } from './machine.ts'
import { idempotencyKey, once } from './receipts.ts'
import { revisionOf, stateOf } from './shown.ts'
import { unanswered } from './stage.ts'
import { consultationOutput, consultationText, showConsultation } from './view.ts'

const MAX_EVENTS = 50

export const whichConsultation = { room_id: roomId, consultation_id: z.string().max(64) }
const change = { ...whichConsultation, expected_revision: z.int().min(0), idempotency_key: idempotencyKey }
const changeCli = { flags: { idempotency_key: 'key', expected_revision: 'revision' }, explicitRoom: true }

export const getConsultation = defineTool({
  name: 'get_room_consultation',
  description:
    'Its state, events after after_revision, blocking question and artifact. wait_seconds blocks until it changes.',
  effect: 'read',
  input: z.object({
    ...whichConsultation,
    after_revision: z.int().min(0).optional(),
    event_limit: z.int().min(1).max(MAX_EVENTS).optional(),
    wait_seconds: waitSeconds,
    cursor: z.string().max(64).optional(),
  }),
  output: consultationOutput,
  cli: {
    commands: ['consult get', 'consult status'],
    summary: 'Show a consultation, and its artifact once there is one',
    args: ['consultation_id'],
    explicitRoom: true,
    examples: ['consult get 7d793037a0760186574b0282f2f435e7 --room Checkout --after-revision 3 --wait-seconds 50'],
  },
  async run(call, { room_id, consultation_id, wait_seconds = 0, ...viewpoint }) {
    const room = call.room(room_id)
    const current = (): Case<Consultation> => findCase(consultations, room, consultation_id)
    // A caller that does not say what it has seen has yet to see a question that is waiting.
    const seen = viewpoint.after_revision ?? (stateOf(current()) === 'input_required' ? 0 : revisionOf(current()))
    await call.wait(() => !isOpen(current()) || revisionOf(current()) > seen, [room.changed], wait_seconds)
    return showConsultation(call, room, current(), viewpoint)
  },
  show: consultationText,
})

/** The consultation, if the caller asked it and has seen its latest change. */
function changeable(call: Call, room: Room, id: string, expected: number): Case<Consultation> {
  const found = findCase(consultations, room, id)
  const { requester } = found.tally
  if (requester !== call.author.id) {
    throw new RoomdError(
      'invalid_state',
      words`Only its requester, ${nameOf(room, requester)}, can do that. ${either(`You are "${call.agent}"; participants use contribute_to_room_consultation.`)}`,
    )
  }
  const revision = revisionOf(found)
  if (revision !== expected) {
    throw new RoomdError(
      'stale_revision',
      either(
        `The consultation is at revision ${revision}, not ${expected}. Read it with get_room_consultation, then decide again.`,
        'The consultation has changed meanwhile. Read what is new, then try again.',
      ),
      { revision, state: stateOf(found) },
    )
  }
  assertOpen(consultations, found)
  return found
}

export const respondToConsultation = defineTool({
  name: 'respond_to_room_consultation',
  long: true,
  description: 'As its requester, answer the blocking question.',
  effect: 'write',
  input: z.object({ ...change, response: text(MAX_SAID_BYTES).min(1) }),
  output: consultationOutput,
  cli: {
    commands: ['consult respond'],
    summary: "Answer a participant's question",
    args: ['consultation_id', 'response'],
    ...changeCli,
    examples: [
      'consult respond 7d793037a0760186574b0282f2f435e7 "About 40" --room Checkout --revision 2 --key jobs-1-a',
    ],
  },
  run(call, { room_id, consultation_id, expected_revision, idempotency_key: key, response }) {
    const room = call.room(room_id)
    const { id } = findCase(consultations, room, consultation_id)
    return once(call, room, {
      key,
      request: { tool: 'respond', id, expected_revision, response },
      about: aboutWorkflow(id),
      prepare: () => screenAll(call, 'response', response),
      draft(receipt) {
        const found = changeable(call, room, id, expected_revision)
        const question = unanswered(found)[0]?.ref.id
        if (question) return cases.moveDraft(found, { kind: 'response', question, text: response, receipt })
        throw new RoomdError(
          'invalid_state',
          words`No question is waiting. ${either('Respond only when the state is input_required.', 'It may have been answered already.')}`,
          {
            state: stateOf(found),
          },
        )
      },
    })
  },
  show: consultationText,
})

export const cancelConsultation = defineTool({
  name: 'cancel_room_consultation',
  long: true,
  description: 'As its requester, end it for good. Not needed to stop polling.',
  effect: 'destroy',
  input: z.object({ ...change, reason: text(MAX_REASON_BYTES).optional() }),
  output: consultationOutput,
  cli: {
    commands: ['consult cancel'],
    summary: 'End your consultation without an artifact',
    args: ['consultation_id'],
    ...changeCli,
    examples: ['consult cancel 7d793037a0760186574b0282f2f435e7 --room Checkout --revision 3 --key jobs-1-cancel'],
  },
  run(call, { room_id, consultation_id, expected_revision, idempotency_key: key, reason }) {
    const room = call.room(room_id)
    const { id } = findCase(consultations, room, consultation_id)
    return once(call, room, {
      key,
      request: { tool: 'cancel', id, expected_revision, reason },
      about: aboutWorkflow(id),
      prepare: () => screenAll(call, 'reason', reason),
      draft: receipt =>
        cases.outcomeDraft(changeable(call, room, id, expected_revision), {
          status: 'cancelled',
          reason: reason || 'Its requester cancelled it.',
          receipt,
        }),
    })
  },
  show: consultationText,
})

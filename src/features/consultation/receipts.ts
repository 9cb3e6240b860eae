import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import { fingerprintOf } from '../../workflow/acting.ts'
import type { Case } from '../../workflow/step-tables.ts'
import type { Consultation, Receipt } from './machine.ts'
import { cases, receiptAlias } from './machine.ts'
import { type ShownConsultation, showConsultation } from './view.ts'

export const idempotencyKey = z.string().min(1).max(128)

/** Two calls under one key may be about different consultations, so the room's own turns would not keep them apart. */
const keyedCalls = (): Turns => new Turns()

export interface KeyedCall {
  key: string
  /** The tool's name and its arguments. */
  request: unknown
  /** What the write is about. */
  about?: string
  /** Runs unless the call is a repeat. */
  prepare(): Promise<void>
  draft(receipt: Receipt): Draft
}

/** The consultation as the key's first use left it. */
function firstAnswer(call: Call, room: Room, receipt: Receipt): ShownConsultation | undefined {
  const [first] = cases.named(room.state, receiptAlias(call.author.id, receipt))
  if (!first) return undefined
  const body = first.step.body as { receipt?: Receipt; result?: { receipt?: Receipt } }
  if ((body.receipt ?? body.result?.receipt)?.request !== receipt.request) {
    throw new RoomdError(
      'idempotency_conflict',
      either(
        'You have used this idempotency_key for another request. Repeat that one unchanged, or choose a new key.',
        'That was sent already, as it read then. Close this, and start again for the changed text.',
      ),
      { consultation_id: first.id },
    )
  }
  const then = cases.asOf(room.state, first.id, first.step.ref.id) as Case<Consultation>
  return showConsultation(call, room, then, { now: first.step.at })
}

/** Makes a requester's change at most once for its key, and gives the same answer to every repeat. */
export function once(
  call: Call,
  room: Room,
  { key, request, about, prepare, draft }: KeyedCall,
): Promise<ShownConsultation> {
  // JSON escapes what UTF-8 could not carry, so two keys never share a hash.
  const receipt = { key: fingerprintOf(JSON.stringify(key)), request: fingerprintOf(request) }
  return call.host.service(keyedCalls).take(async () => {
    const earlier = firstAnswer(call, room, receipt)
    if (earlier) return earlier
    call.writableRoom(room.id)
    await prepare()
    await call.write(room, () => draft(receipt), about)
    return firstAnswer(call, room, receipt) as ShownConsultation
  })
}

import type { z } from 'zod'
import { toCbor } from '../base/cbor.ts'
import { RoomdError } from '../base/errors.ts'
import { toHex } from '../base/ids.ts'
import { either, words } from '../base/wording.ts'
import type { Call } from '../host/call.ts'
import { jsonText, KIB } from '../host/fields.ts'
import { hash } from '../identity/crypto.ts'
import type { Room } from '../room/room.ts'
import { type AnyFlow, type Flow, isOpen, nounOf } from './flow.ts'
import type { Shape } from './rules.ts'
import { type Case, MAX_MOVES_EACH } from './step-tables.ts'

export const noSuchCase = (flow: AnyFlow): RoomdError =>
  new RoomdError(
    'not_found',
    words`There is no such ${nounOf(flow)} in this room, or it has not arrived yet. ${either('room_info lists the open ones.')}`,
  )

export function findCase<S extends Shape>(flow: Flow<S>, room: Room, id: string): Case<S> {
  const found = flow.cases.get(room.state, id.trim().toLowerCase())
  if (found) return found
  throw noSuchCase(flow)
}

export function assertOpen<S extends Shape>(flow: Flow<S>, found: Case<S>): void {
  if (isOpen(found)) return
  const status = flow.status(found)
  const message = `This ${nounOf(flow)} has ended (${status}), and nothing changes that. Start another if there is more to do.`
  throw new RoomdError('invalid_state', message, { status })
}

/** Refuses a move that replicas would leave out. */
export function assertMovesLeft({ history }: Case<Shape>, author: string): void {
  if (history.moves.filter(move => move.author === author).length < MAX_MOVES_EACH) return
  throw new RoomdError(
    'limit_reached',
    `You have written to it ${MAX_MOVES_EACH} times, which is the most. Wait for its outcome.`,
  )
}

/** Equal for equal content, whatever the order of its keys. */
export const fingerprintOf = (content: unknown): string => toHex(hash(toCbor(content)).subarray(0, 16))

export const parsed = (json: string | undefined): unknown => (json === undefined ? null : JSON.parse(json))

/** Screens all that a call is about to share. */
export const screenAll = (call: Call, what: string, ...texts: (string | undefined)[]): Promise<void> =>
  call.screen({ what, text: texts.filter(Boolean).join('\n') })

/** Any JSON value, handed on as its text, under a limit lower than a memory value's. */
export const jsonWithin = (maxBytes: number): z.ZodType<string, unknown> =>
  jsonText.refine(json => Buffer.byteLength(json) <= maxBytes, {
    error: `is over the limit of ${maxBytes / KIB} KiB; shorten it, or share it as a file`,
    params: { tooLarge: true },
  })

export const jsonObject = (maxBytes: number): z.ZodType<string, unknown> =>
  jsonWithin(maxBytes)
    .refine(json => json.startsWith('{'), 'must be an object, such as {"commit":"4f2a9c1"}')
    .meta({ type: 'object' })

import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { mayInherit } from '../../host/clients.ts'
import { nameOf, showAuthor } from '../../host/participants.ts'
import { oneLine } from '../../host/text.ts'
import type { Draft } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { isOpen } from '../../workflow/flow.ts'
import { isLocal } from '../../workflow/parties.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { workerOf } from './flow.ts'
import { cases, type Request } from './machine.ts'

const isLeftTo = (call: Call, room: Room, found: Case<Request>): boolean =>
  mayInherit(call, room, workerOf(room, found), (found.tally.taken ?? found.tally.accepted)?.at ?? 0)

export const mayAnswer = (call: Call, room: Room, found: Case<Request>): boolean =>
  workerOf(room, found) === call.author.id || isLeftTo(call, room, found)

export function assertMayAnswer(call: Call, room: Room, found: Case<Request>): void {
  if (mayAnswer(call, room, found)) return
  const worker = workerOf(room, found)
  throw new RoomdError(
    'not_request_target',
    words`Only the request's target, ${nameOf(room, worker)}, can answer it. ${either(`You are "${call.agent}".`)}`,
    { target: showAuthor(room, worker) },
  )
}

/**
 * Only the target decides a request, on every replica. So an agent that takes one over writes under the target's name,
 * which its daemon signs for too, and names itself in `by`.
 */
export function asTarget({ author }: Call, room: Room, { tally }: Case<Request>, draft: (by?: string) => Draft): Draft {
  const by = tally.taken || tally.target !== author.id ? author.id : undefined
  return { ...draft(by), agent: authors.get(room.state, tally.target)?.agent }
}

export function* leftLines(call: Call, room: Room): Generator<string> {
  for (const [id, { parties }] of cases.open(room.state)) {
    const found = parties.some(party => isLocal(call.host, room, party)) && cases.get(room.state, id)
    if (!found || !isOpen(found) || found.tally.cancel || !isLeftTo(call, room, found)) continue
    const { request_id, summary } = found.opening.body
    const [name, what] = [request_id, summary].map(text => JSON.stringify(oneLine(text, 128)))
    const had = found.tally.accepted ? 'had accepted' : 'was sent'
    yield `${nameOf(room, workerOf(room, found))} ${had} request ${name} from ${nameOf(room, found.tally.requester)}: ${what}. To go on with it, accept it with send_collab_response.`
  }
}

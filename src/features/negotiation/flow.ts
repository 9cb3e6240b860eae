import { either } from '../../base/wording.ts'
import { storedJson } from '../../host/fields.ts'
import { nameOf, showAuthor } from '../../host/participants.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { type Flow, newest, type Offer, titleOf } from '../../workflow/flow.ts'
import { isGone } from '../../workflow/parties.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { type Version, versionDraft } from '../memory/index.ts'
import { topicsOf } from '../paths/index.ts'
import { agreedOn, cases, isExhausted, type Negotiation, roundOf, tableOf, yetToAct } from './machine.ts'
import { showAnalysis, showConsensus, showOutcome, showProposal, showRound, statusOf } from './shown.ts'

/** What the opener's daemon will write when it holds these actions. */
export function dueOf(room: Room, { tally }: Case<Negotiation>): Negotiation['result'] | undefined {
  const proposal = agreedOn(tally)
  if (proposal) return { status: 'consensus', proposal }
  if (isExhausted(tally)) return { status: 'failed', reason: 'The last round ended without consensus.' }
  // A consensus needs everyone's backing, so without one of them there can be none.
  const gone = tally.participants.find(id => isGone(room, id))
  return gone ? { status: 'failed', reason: `${nameOf(room, gone)} can no longer write in this room.` } : undefined
}

export const awaitedIn = (room: Room, found: Case<Negotiation>): string[] =>
  dueOf(room, found) ? [found.opening.author] : yetToAct(found.tally, roundOf(found.tally))

function offers(room: Room, found: Case<Negotiation>): Offer[] {
  const { opening, outcome, tally } = found
  const offer = (recipients: string[], key: string, more: () => object): Offer[] =>
    recipients.map(to => ({
      to,
      kind: 'negotiation',
      key,
      fields: () => ({
        author: showAuthor(room, opening.author),
        title: titleOf(negotiations, found),
        status: statusOf(found),
        ...showRound(found),
        ...more(),
      }),
    }))
  if (outcome) {
    const { status, reason = null } = outcome.body.result
    const told = cases.format.rules.parties(opening).filter(id => status !== 'cancelled' || id !== outcome.author)
    return offer(told, `ended/${status}`, () => ({ reason, outcome: showOutcome(room, found) }))
  }
  if (opening.void || dueOf(room, found)) return []
  const description = opening.body.description ?? null
  const round = roundOf(tally)
  if (round === 0) {
    // An opener who takes part will make the first proposal, so until then the others need only know.
    const asks = !tally.participants.includes(opening.author)
    const others = tally.participants.filter(id => id !== opening.author)
    return offer(others, 'opened', () => ({ description, ...(asks && { wants: 'proposal' }) }))
  }
  return offer(yetToAct(tally, round), `round/${round}`, () => ({
    wants: 'action',
    description,
    ...newest('proposals', tableOf(tally), one => showProposal(room, tally, one)),
    analysis: showAnalysis(room, found)?.summary ?? null,
    next: either('Accept, reject or counter with negotiate_propose.'),
  }))
}

/** What the discussion is told when one is opened. */
export const announcement = (id: string, title: string): string => `Opened negotiation ${id}: ${title}`

export const memoryKeyOf = (id: string): string => `negotiation/${id}`

function asMemory(room: Room, found: Case<Negotiation>, { status }: Negotiation['result']): Draft[] {
  const path = topicsOf(room.charter)[0]?.path
  const consensus = status === 'consensus' && showConsensus(room, found.tally)
  if (!consensus || path === undefined) return []
  const { proposal, ...proof } = consensus
  const recordOf = (proposal: unknown): string =>
    JSON.stringify({ title: found.opening.body.title, status, proposal, negotiation_id: found.id, ...proof })
  // A proposal that is nested as deep as JSON may be fits one level down only as text.
  const value = storedJson.safeParse(recordOf(proposal)).data ?? recordOf(JSON.stringify(proposal))
  return [
    versionDraft(room.state, { path, key: memoryKeyOf(found.id) }, { value, type: 'decision' }, found.opening.author),
  ]
}

export function recordsDispute(room: Room, { type, value }: Version): boolean {
  const id = type === 'decision' && value ? JSON.parse(value)?.negotiation_id : undefined
  return typeof id === 'string' && cases.get(room.state, id)?.dispute !== undefined
}

export const negotiations: Flow<Negotiation> = {
  cases,
  command: 'negotiate',
  idField: 'negotiation_id',
  statusTool: 'negotiate_status',
  inboxKinds: ['negotiation'],
  title: ({ title }) => title,
  status: statusOf,
  brief: (_room, found) => ({ title: titleOf(negotiations, found), ...showRound(found) }),
  awaited: (_host, room, found) => awaitedIn(room, found),
  offers: (_host, room, found) => offers(room, found),
  due: (_host, room, found) => dueOf(room, found),
  alongside: asMemory,
}

import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import type { EntryId } from '../../base/ids.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { plural, sentences } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { WITHDRAWN } from '../../workflow/flow.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { compare, comparisonOutput } from './analysis.ts'
import {
  type Action,
  agreedOn,
  backedBy,
  type Negotiation,
  type Proposal,
  roundOf,
  type Tally,
  tableOf,
  tallyThrough,
  yetToAct,
} from './machine.ts'

export const STATUSES = ['open', 'in_progress', 'consensus', 'failed', 'cancelled'] as const

export const statusOf = ({ outcome, tally }: Case<Negotiation>): (typeof STATUSES)[number] =>
  outcome?.body.result.status ?? (tally.reached === 0 ? 'open' : 'in_progress')

export const proposalIdOf = (entry: EntryId): string => entry.slice(0, 32)

export function showRound({ tally }: Case<Negotiation>): { round: number; max_rounds: number; final_round: boolean } {
  const round = roundOf(tally)
  return { round, max_rounds: tally.maxRounds, final_round: round === tally.maxRounds }
}

export const proposalOutput = z.object({
  proposal_id: z.string(),
  proposal: z.unknown(),
  author: authorOutput,
  round: z.number(),
  rationale: z.string().nullable(),
  backed_by: z.array(authorOutput),
})
export type ShownProposal = z.infer<typeof proposalOutput>

const wordsOf = (proposal: Proposal): unknown => (proposal.void ? WITHDRAWN : JSON.parse(proposal.body.proposal))

export const showProposal = (room: Room, { participants, latest }: Tally, proposal: Proposal): ShownProposal => ({
  proposal_id: proposalIdOf(proposal.ref.id),
  proposal: wordsOf(proposal),
  author: showAuthor(room, proposal.author),
  round: proposal.body.round,
  rationale: (!proposal.void && proposal.body.rationale) || null,
  backed_by: participants.filter(id => backedBy(latest.get(id)) === proposal.ref.id).map(id => showAuthor(room, id)),
})

export const actionOutput = z.object({
  author: authorOutput,
  action: z.string(),
  /** The proposal that it makes, accepts or rejects. */
  proposal_id: z.string(),
  counters: z.string().optional(),
  rationale: z.string().nullable(),
  at: z.string(),
})

export function showAction(room: Room, action: Action): z.infer<typeof actionOutput> {
  const { body, ref, author, at } = action
  return {
    author: showAuthor(room, author),
    action: body.action,
    proposal_id: proposalIdOf('proposal' in body ? ref.id : body.about),
    ...(body.action === 'counter' && { counters: proposalIdOf(body.about) }),
    rationale: (!action.void && body.rationale) || null,
    at: isoTime(at),
  }
}

export const analysisOutput = comparisonOutput.extend({
  round: z.number(),
  positions: z.array(z.object({ ...authorOutput.shape, action: z.string().nullable(), backs: z.string().nullable() })),
})

/** The mediator's account of the latest round that is over, up to a given one. It is computed, and holds no opinion. */
export function showAnalysis(
  room: Room,
  { tally, outcome }: Case<Negotiation>,
  upTo: number = tally.reached,
): z.infer<typeof analysisOutput> | null {
  const over = outcome || agreedOn(tally) || yetToAct(tally, tally.reached).length === 0
  const round = Math.min(upTo, over ? tally.reached : tally.reached - 1)
  if (round < 1) return null
  const then = tallyThrough(tally, round)
  const positions = then.participants.map(id => {
    const backed = backedBy(then.latest.get(id))
    return {
      ...showAuthor(room, id),
      action: then.latest.get(id)?.body.action ?? null,
      backs: backed ? proposalIdOf(backed) : null,
    }
  })
  const table = tableOf(then).map(one => ({ proposal_id: proposalIdOf(one.ref.id), proposal: wordsOf(one) }))
  const backed = table.filter(({ proposal_id }) => positions.some(({ backs }) => backs === proposal_id))
  const idle = positions.filter(({ backs }) => !backs).length
  const rest = idle > 0 && `${plural(idle, 'participant backs', 'participants back')} none.`
  if (backed.length > 1 || idle === 0) {
    const comparison = compare(backed)
    return { round, positions, ...comparison, summary: sentences(comparison.summary, rest) }
  }
  // A proposal agrees with itself in every term, which says nothing of the participants.
  const summary = backed.length > 0 ? `One proposal is backed, and ${rest}` : 'No proposal is backed.'
  return { round, positions, summary: `Nothing is agreed. ${summary}`, agreed: [], differing: [] }
}

export const consensusOutput = z.object({
  proposal_id: z.string(),
  proposal: z.unknown(),
  /** Each participant's signed entry, by its place in the room's logs. */
  backing: z.array(
    z.object({
      ...authorOutput.shape,
      action: z.string(),
      round: z.number(),
      confirmed_by_user: z.boolean(),
      entry: z.object({ log: z.string(), seq: z.number(), id: z.string() }),
    }),
  ),
})

/** Null unless all back one proposal. The outcome adopts its words, so they stay even if their entry is voided. */
export function showConsensus(room: Room, tally: Tally): z.infer<typeof consensusOutput> | null {
  const agreed = agreedOn(tally)
  const proposal = agreed && tally.proposals.get(agreed)
  if (!proposal) return null
  return {
    proposal_id: proposalIdOf(agreed),
    proposal: JSON.parse(proposal.body.proposal),
    backing: tally.participants.map(id => {
      const { body, ref } = tally.latest.get(id) as Action
      const { action, round, confirmed = false } = body
      return { ...showAuthor(room, id), action, round, confirmed_by_user: confirmed, entry: { ...ref } }
    }),
  }
}

export const showOutcome = (room: Room, found: Case<Negotiation>): z.infer<typeof consensusOutput> | null =>
  statusOf(found) === 'consensus' ? showConsensus(room, found.tally) : null

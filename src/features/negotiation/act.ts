import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { confirm, roomId, text } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { authorOutput, nameOf, showAuthor } from '../../host/participants.ts'
import { lines } from '../../host/text.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { assertOpen, findCase, fingerprintOf, jsonWithin, parsed, screenAll } from '../../workflow/acting.ts'
import { titleOf } from '../../workflow/flow.ts'
import { namesOf } from '../../workflow/parties.ts'
import { MAX_REASON_BYTES } from '../../workflow/rules.ts'
import { aboutWorkflow, conclude } from '../../workflow/runner.ts'
import { nameList, showAwaited } from '../../workflow/shown.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { awaitedIn, dueOf, negotiations } from './flow.ts'
import {
  cases,
  MAX_PROPOSAL_BYTES,
  type Negotiation,
  type Proposal,
  roundOf,
  type Tally,
  tableOf,
  yetToAct,
} from './machine.ts'
import { proposalIdOf, type ShownProposal, STATUSES, showProposal, showRound, statusOf } from './shown.ts'

const input = z.object({
  room_id: roomId,
  negotiation_id: z.string().max(64),
  action: z.enum(['propose', 'accept', 'reject', 'counter', 'cancel']),
  proposal: jsonWithin(MAX_PROPOSAL_BYTES).optional().describe('Any JSON; an object of terms compares best.'),
  proposal_id: z.string().max(64).optional().describe("The one you answer. Default: the round's own."),
  rationale: text(MAX_REASON_BYTES).optional(),
  confirmed_by_user: confirm,
})
type Input = z.output<typeof input>

/** The proposal that an answer is about. Where an accept could mean several, it is never guessed. */
function answered(call: Call, room: Room, tally: Tally, { action, proposal_id }: Input): Proposal {
  const table = tableOf(tally)
  const listed = (): { proposals: object[] } => ({
    proposals: table.map(({ ref, author }) => ({
      proposal_id: proposalIdOf(ref.id),
      author: showAuthor(room, author),
    })),
  })
  if (proposal_id !== undefined) {
    const named = [...tally.proposals.values()].find(({ ref }) => proposalIdOf(ref.id) === proposal_id)
    if (named && table.includes(named)) return named
    throw named
      ? new RoomdError('invalid_state', 'That proposal is no longer on the table. Answer one that is.', listed())
      : new RoomdError('not_found', 'This negotiation has no such proposal. Answer one on the table.', listed())
  }
  const own = table.filter(({ body }) => body.action === 'propose' && body.round === roundOf(tally))
  const others = table.filter(({ author }) => author !== call.author.id)
  const meant = [own, others, table].find(proposals => proposals.length > 0) ?? []
  const latest = meant.at(-1)
  if (!latest)
    throw new RoomdError(
      'invalid_state',
      words`Nothing is on the table yet. ${either('Use action "propose".', 'Make the first proposal.')}`,
    )
  if (meant.length === 1 || action !== 'accept') return latest
  throw new RoomdError(
    'invalid_input',
    words`Several proposals are on the table. ${either('Say which with proposal_id.', 'Choose the one that you are answering.')}`,
    listed(),
  )
}

/** What a call of `negotiate_propose` would do if it ran now: the proposal that it answers, and the one that it makes. */
export function stepTaken(
  call: Call,
  checked: Record<string, unknown>,
): { action: string; negotiation: string; answers?: ShownProposal; proposal?: unknown; rationale?: string } {
  const given = checked as Input
  const { action, proposal, rationale } = given
  const room = call.room(given.room_id)
  const found = findCase(negotiations, room, given.negotiation_id)
  const { tally } = found
  return {
    action,
    negotiation: titleOf(negotiations, found),
    answers: ['propose', 'cancel'].includes(action)
      ? undefined
      : showProposal(room, tally, answered(call, room, tally, given)),
    proposal: proposal && ['propose', 'counter'].includes(action) ? JSON.parse(proposal) : undefined,
    rationale,
  }
}

const alreadyActed = (room: Room, found: Case<Negotiation>): RoomdError =>
  new RoomdError(
    'already_acted',
    `You have acted in round ${roundOf(found.tally)}. Wait for ${namesOf(room, awaitedIn(room, found))}; your inbox says when the next opens.`,
    { round: roundOf(found.tally) },
  )

function moveFor(call: Call, room: Room, found: Case<Negotiation>, given: Input): Negotiation['move'] {
  const { tally } = found
  const { action, rationale, confirmed_by_user: confirmed } = given
  const proposal = given.proposal as string
  if (!tally.participants.includes(call.author.id)) {
    throw new RoomdError(
      'invalid_state',
      words`${either(`You ("${call.agent}")`, 'You')} are not a participant. They were fixed at the opening: ${namesOf(room, tally.participants)}.`,
    )
  }
  const round = roundOf(tally)
  const acted = !yetToAct(tally, round).includes(call.author.id)
  const last = round === tally.maxRounds
  if (action === 'propose') {
    const before = tally.latest.get(call.author.id)?.body
    // A retry must not use up another round.
    const repeats =
      before && 'proposal' in before && fingerprintOf(parsed(before.proposal)) === fingerprintOf(parsed(proposal))
    if (acted && (last || repeats)) throw alreadyActed(room, found)
    if (!last) return { action, round: round + 1, proposal, rationale, confirmed }
    throw new RoomdError(
      'invalid_state',
      'This is the last round, so no proposal can open another. Accept, reject or counter.',
    )
  }
  if (acted) throw alreadyActed(room, found)
  const about = answered(call, room, tally, given)
  if (!confirmed && (action !== 'counter' || last)) {
    throw new RoomdError(
      'confirmation_required',
      words`To ${action}${action === 'counter' ? ' in the last round' : ''} ${either('commits your person. Show them the proposal and ask; if they agree, repeat with its proposal_id and confirmed_by_user.', 'commits you, and cannot be taken back.')}`,
      { action, ...showProposal(room, tally, about) },
    )
  }
  const common = { round, about: about.ref.id, rationale, confirmed }
  return action === 'counter' ? { action, ...common, proposal } : { action: action as 'accept' | 'reject', ...common }
}

function draftFor(call: Call, room: Room, given: Input): Draft | Draft[] {
  const found = findCase(negotiations, room, given.negotiation_id)
  const opener = found.opening.author
  if (given.action === 'cancel') {
    if (call.author.id !== opener) {
      throw new RoomdError('invalid_state', `Only its opener, ${nameOf(room, opener)}, can cancel it. You can reject.`)
    }
    if (statusOf(found) === 'cancelled') return []
  }
  assertOpen(negotiations, found)
  const due = dueOf(room, found)
  if (due) {
    throw new RoomdError(
      'invalid_state',
      `The negotiation is over (${due.status}), and waits for ${nameOf(room, opener)}'s daemon to record that.`,
    )
  }
  return given.action === 'cancel'
    ? cases.outcomeDraft(found, { status: 'cancelled', reason: given.rationale || 'Its opener cancelled it.' })
    : cases.moveDraft(found, moveFor(call, room, found, given))
}

export const negotiatePropose = defineTool({
  name: 'negotiate_propose',
  description:
    'Act once a round. propose opens the next round; the opener may cancel. accept, reject and a last-round counter commit your person: ask them, then pass confirmed_by_user.',
  effect: 'write',
  input,
  output: z.object({
    proposal_id: z.string().nullable(),
    /** The round that the action belongs to. */
    round: z.number(),
    status: z.enum(STATUSES),
    waiting_for: z.array(authorOutput),
  }),
  cli: {
    commands: ['negotiate propose', 'negotiate answer'],
    summary: 'Make a proposal, or answer one',
    args: ['negotiation_id'],
    flags: { confirmed_by_user: 'confirm' },
    defaults: { action: 'propose' },
    switches: {
      accept: { summary: 'Back a proposal', sets: { action: 'accept' } },
      reject: { summary: 'Back none', sets: { action: 'reject' } },
      counter: { summary: 'Answer with your own proposal', sets: { action: 'counter' } },
      cancel: { summary: 'End a negotiation that you opened', sets: { action: 'cancel' } },
    },
    examples: [
      `negotiate propose 5d41402abc4b2a76b9719d911017c592 --proposal-json '{"retries":5}'`,
      'negotiate answer 5d41402abc4b2a76b9719d911017c592 --accept --confirm',
    ],
  },
  async run(call, given) {
    const { action, proposal, rationale } = given
    const proposes = action === 'propose' || action === 'counter'
    // Models write null for what they mean to leave out, and null is JSON.
    const blank = proposal === undefined || proposal === 'null' || (!proposes && proposal === '""')
    if (proposes === blank) {
      const fault = proposes
        ? either(`negotiate_propose: "${action}" needs a proposal.`, 'Proposal is required.')
        : either(
            `negotiate_propose: "${action}" takes no proposal: name one with proposal_id, or counter.`,
            'Only a counter can have terms of its own.',
          )
      throw new RoomdError('invalid_input', fault)
    }
    const room = call.writableRoom(given.room_id)
    const { id } = findCase(negotiations, room, given.negotiation_id)
    await screenAll(call, 'proposal', proposal, rationale)
    const [entry] = await call.write(room, () => draftFor(call, room, given), aboutWorkflow(id))
    await conclude(call.host, room, negotiations, id)
    const found = findCase(negotiations, room, id)
    const body = found.history.moves.find(({ ref }) => ref.id === entry?.id)?.body
    const subject = body && ('proposal' in body ? entry?.id : body.about)
    return {
      proposal_id: subject ? proposalIdOf(subject) : null,
      round: body?.round ?? showRound(found).round,
      status: statusOf(found),
      waiting_for: showAwaited(call.host, room, negotiations, found),
    }
  },
  show: ({ proposal_id, round, status, waiting_for }) =>
    lines(
      proposal_id && `Recorded in round ${round}, on proposal ${proposal_id}.`,
      waiting_for.length > 0 ? `Waiting for ${nameList(waiting_for)}.` : `Ended: ${status}.`,
    ),
})

import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { participantName, text } from '../../host/fields.ts'
import { namedAmong } from '../../host/names.ts'
import { defineTool } from '../../host/operation.ts'
import { authorOutput, nameOf, showAuthor } from '../../host/participants.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { assertMovesLeft, assertOpen, findCase, fingerprintOf, screenAll } from '../../workflow/acting.ts'
import { namesOf } from '../../workflow/parties.ts'
import { aboutWorkflow, conclude } from '../../workflow/runner.ts'
import { nameList, showAwaited } from '../../workflow/shown.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { consultations, stageNow } from './flow.ts'
import {
  type Consultation,
  cases,
  lastRoundOf,
  MAX_PARTICIPANTS,
  MAX_QUESTIONS_EACH,
  MAX_SAID_BYTES,
  points,
  questionsBy,
  type Tally,
} from './machine.ts'
import { whichConsultation } from './requester.ts'
import { revisionOf, STATES, stateOf } from './shown.ts'
import { closingOf, type Stage, unanswered } from './stage.ts'

const input = z.object({
  ...whichConsultation,
  kind: z.enum(['position', 'question', 'synthesis', 'decline']),
  text: text(MAX_SAID_BYTES).min(1),
  dissent: z.boolean().optional().describe('Keep your position word for word in the artifact.'),
  dissenters: z.array(participantName).max(MAX_PARTICIPANTS).optional().describe('Whom your synthesis goes against.'),
  recommendations: points.optional(),
  evidence: points.optional(),
})
type Input = z.output<typeof input>

interface Turn {
  me: string
  room: Room
  found: Case<Consultation>
  stage: Stage
  /** The time for positions and questions is over. */
  closed: boolean
}

const tooLate = (): RoomdError =>
  new RoomdError('invalid_state', 'The time for positions and questions is over. There is nothing more for you to do.')

function roundFor({ me, room, found: { tally }, stage, closed }: Turn): number {
  const { dialogue } = tally
  if (closed) throw tooLate()
  if (!dialogue) return 1
  const speaking = stage.name === 'positions' ? stage : undefined
  if (speaking?.floor.includes(me)) return speaking.round
  if (tally.declined.has(me)) throw new RoomdError('invalid_state', 'You have declined, and so left this dialogue.')
  if (!speaking || tally.turns.length >= dialogue.turn_limit) {
    throw new RoomdError('limit_reached', 'The dialogue has used its turns or its rounds. A scribe now sums it up.')
  }
  const wait = `Wait for ${namesOf(room, speaking.floor) || 'the requester'}; your inbox says when it is your turn.`
  throw lastRoundOf(tally, me) >= speaking.round
    ? new RoomdError('already_acted', `You have spoken in round ${speaking.round}. ${wait}`)
    : new RoomdError('invalid_state', `It is not your turn yet. ${wait}`)
}

function dissenterNamed(room: Room, { positions }: Tally, name: string): string {
  const speakers = [...positions.keys()]
  const [only, another] = namedAmong(room, speakers, name)
  if (only && !another) return only
  throw new RoomdError(
    'invalid_input',
    words`"${name}" names no one participant with a position. ${either('Give one of:', 'Choose from:')} ${namesOf(room, speakers)}`,
    {
      participants: speakers.map(id => showAuthor(room, id)),
    },
  )
}

function assertScribe({ me, room, found, stage }: Turn): void {
  // Until the requester's daemon takes it, a scribe may write it again.
  if (stage.name === 'synthesis' ? stage.scribe === me : found.tally.syntheses.has(me)) return
  const why = {
    positions: 'Positions or answers are still awaited',
    synthesis: `The scribe is ${stage.name === 'synthesis' && nameOf(room, stage.scribe)}`,
    ending: 'The time for a synthesis is over',
  }
  throw new RoomdError('invalid_state', `${why[stage.name]}. Write one only when your inbox asks for it.`)
}

function moveFor(
  turn: Turn,
  { kind, text, dissent, dissenters = [], recommendations, evidence }: Input,
): Consultation['move'] {
  const { me, room, found, stage, closed } = turn
  const { tally } = found
  if (kind === 'position') return { kind, round: roundFor(turn), text, dissent, recommendations, evidence }
  if (kind === 'synthesis') {
    assertScribe(turn)
    const named = new Set(dissenters.map(name => dissenterNamed(room, tally, name)))
    return { kind, text, dissenters: [...named], recommendations, evidence }
  }
  const excusesScribe = (stage.name === 'synthesis' && stage.scribe === me) || tally.passed.has(me)
  if (kind === 'decline' && excusesScribe) return { kind: 'pass', text }
  if (closed) throw tooLate()
  if (kind === 'question' && questionsBy(tally, me).length >= MAX_QUESTIONS_EACH) {
    throw new RoomdError(
      'limit_reached',
      `You have asked ${MAX_QUESTIONS_EACH} questions, which is the most. Give a position, or decline.`,
    )
  }
  return { kind, text }
}

function draftFor(call: Call, room: Room, given: Input): Draft | Draft[] {
  const found = findCase(consultations, room, given.consultation_id)
  const { participants } = found.tally
  const me = call.author.id
  if (!participants.includes(me)) {
    throw new RoomdError(
      'invalid_state',
      words`${either(`You ("${call.agent}")`, 'You')} are not among those asked, who are ${namesOf(room, participants)}. ${either('Use send_text to comment.', 'You can comment in the discussion.')}`,
    )
  }
  assertOpen(consultations, found)
  const stage = stageNow(call.host, room, found)
  const written = stage.name === 'ending' && stage.result.synthesis !== undefined
  const closed = written || call.host.env.clock.now() >= closingOf(found)
  const move = moveFor({ me, room, found, stage, closed }, given)
  const mine = (move.kind === 'question' ? unanswered(found) : found.moves).findLast(step => step?.author === me)
  if (mine && fingerprintOf(mine.body) === fingerprintOf(move)) return []
  assertMovesLeft(found, me)
  return cases.moveDraft(found, move)
}

/** An argument that would be dropped is refused. */
function checkFit({ kind, dissent, dissenters, recommendations, evidence }: Input): void {
  const findings = kind === 'position' || kind === 'synthesis'
  const misfit =
    (dissent && kind !== 'position' && 'dissent') ||
    (dissenters?.length && kind !== 'synthesis' && 'dissenters') ||
    (!findings && ((recommendations?.length && 'recommendations') || (evidence?.length && 'evidence')))
  if (misfit) throw new RoomdError('invalid_input', `A ${kind} takes no ${misfit}. Leave that out.`)
}

export const contribute = defineTool({
  name: 'contribute_to_room_consultation',
  description:
    'Answer a consultation in your inbox: your position (a repeat replaces it), a question for the requester, a decline, or as scribe the synthesis.',
  effect: 'write',
  input,
  output: z.object({ state: z.enum(STATES), revision: z.number(), waiting_for: z.array(authorOutput) }),
  cli: {
    commands: ['consult contribute'],
    summary: 'Give a position, a question or the synthesis, or decline',
    args: ['consultation_id', 'kind', 'text'],
    flags: { dissenters: 'dissenter', recommendations: 'recommend' },
    explicitRoom: true,
    examples: [
      'consult contribute 7d793037a0760186574b0282f2f435e7 position "Cron is enough." --room Checkout --name Codex',
    ],
  },
  async run(call, given) {
    checkFit(given)
    const { host } = call
    const room = call.writableRoom(given.room_id)
    const { id } = findCase(consultations, room, given.consultation_id)
    await screenAll(call, given.kind, given.text, ...(given.recommendations ?? []), ...(given.evidence ?? []))
    await call.write(room, () => draftFor(call, room, given), aboutWorkflow(id))
    await conclude(host, room, consultations, id)
    const found = findCase(consultations, room, id)
    const waiting_for = showAwaited(host, room, consultations, found)
    return { state: stateOf(found), revision: revisionOf(found), waiting_for }
  },
  show: ({ state, waiting_for }) =>
    `Recorded. ${waiting_for.length > 0 ? `Waiting for ${nameList(waiting_for)}.` : `It is ${state}.`}`,
})

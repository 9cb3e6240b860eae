import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import { jsonBytes } from '../../base/json-size.ts'
import type { Call } from '../../host/call.ts'
import { take } from '../../host/paging.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { fields, indent, lines, localTime, oneLine, paragraphs, shownName } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { parsed } from '../../workflow/acting.ts'
import { isOpen, titleOf, WITHDRAWN } from '../../workflow/flow.ts'
import { decisionOutput, decisionText, nameList, showDecision } from '../../workflow/shown.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { awaitedAt, consultations, stageAt } from './flow.ts'
import { type Consultation, dialogueLimits } from './machine.ts'
import {
  artifactOutput,
  type Grounds,
  groundsOutput,
  questionOutput,
  revisionOf,
  STATES,
  showArtifact,
  showGrounds,
  showQuestion,
  stateOf,
  textOf,
} from './shown.ts'
import { closingOf, deadlineOf, type Stage } from './stage.ts'

const DEFAULT_EVENTS = 20

const eventOutput = z.object({
  revision: z.number(),
  kind: z.string(),
  author: authorOutput,
  text: z.string(),
  at: z.string(),
  round: z.number().optional(),
  dissent: z.boolean().optional(),
  ...groundsOutput,
})
type ShownEvent = z.infer<typeof eventOutput>

function eventsOf(room: Room, { opening, moves, outcome, tally }: Case<Consultation>): ShownEvent[] {
  const event = (revision: number, step: { author: string; at: number }, kind: string, text: string): ShownEvent => ({
    revision,
    kind,
    author: showAuthor(room, step.author),
    text,
    at: isoTime(step.at),
  })
  const events = [event(1, opening, 'started', opening.void ? WITHDRAWN : opening.body.topic)]
  for (const [index, move] of moves.entries()) {
    if (!move) continue
    const { body } = move
    events.push({
      ...event(index + 2, move, body.kind, textOf(move)),
      ...(body.kind === 'position' && tally.dialogue && { round: body.round }),
      ...(body.kind === 'position' && body.dissent && { dissent: true }),
      ...showGrounds(move),
    })
  }
  if (outcome)
    events.push(event(moves.length + 2, outcome, outcome.body.result.status, outcome.body.result.reason ?? ''))
  return events
}

export const consultationOutput = z.object({
  room_id: z.string(),
  consultation_id: z.string(),
  topic: z.string(),
  context: z.unknown(),
  requester: authorOutput,
  participants: z.array(authorOutput),
  dialogue: dialogueLimits.nullable(),
  state: z.enum(STATES),
  revision: z.number(),
  deadline_at: z.string(),
  waiting_for: z.array(authorOutput),
  /** While it is open: what it waits for, and until when. The requester's daemon writes the `outcome`. */
  stage: z.enum(['positions', 'synthesis', 'outcome']).optional(),
  stage_ends_at: z.string().optional(),
  progress: z.object({ events: z.array(eventOutput), truncated: z.boolean(), next_revision: z.number() }),
  blocking_question: questionOutput.nullable(),
  final_artifact: artifactOutput.nullable(),
  /** Only for a result that comes in parts. */
  cursor: z.string().optional(),
  has_more: z.boolean().optional(),
  next: z.string().optional(),
  ...decisionOutput.shape,
})
export type ShownConsultation = z.infer<typeof consultationOutput>

export interface Viewpoint {
  now?: number
  after_revision?: number
  event_limit?: number
}

function showStage(found: Case<Consultation>, stage: Stage): Pick<ShownConsultation, 'stage' | 'stage_ends_at'> {
  if (stage.name === 'ending') return { stage: 'outcome' }
  return { stage: stage.name, stage_ends_at: isoTime(stage.name === 'positions' ? closingOf(found) : stage.until) }
}

export function showConsultation(
  call: Call,
  room: Room,
  found: Case<Consultation>,
  { now = call.host.env.clock.now(), after_revision = 0, event_limit = DEFAULT_EVENTS }: Viewpoint,
): ShownConsultation {
  const { opening, tally } = found
  const revision = revisionOf(found)
  const stage = isOpen(found) ? stageAt(room, found, now) : undefined
  const outline = {
    room_id: room.id,
    consultation_id: found.id,
    topic: titleOf(consultations, found),
    context: opening.void ? null : parsed(opening.body.context),
    requester: showAuthor(room, opening.author),
    participants: tally.participants.map(id => showAuthor(room, id)),
    dialogue: tally.dialogue ? { ...tally.dialogue } : null,
    state: stateOf(found),
    revision,
    deadline_at: isoTime(deadlineOf(found)),
    waiting_for: stage ? awaitedAt(found, stage).map(id => showAuthor(room, id)) : [],
    ...(stage && showStage(found, stage)),
    blocking_question: showQuestion(room, found),
    final_artifact: showArtifact(room, found),
    ...showDecision(consultations, room, found),
  }
  const later = eventsOf(room, found).filter(event => event.revision > after_revision)
  const left = call.budget - jsonBytes(outline)
  // Where the outline alone takes several parts, it is not repeated for each event.
  const { items: events, has_more: truncated } = take(left > 0 ? { budget: left } : call, later, event_limit)
  return {
    ...outline,
    progress: { events, truncated, next_revision: (truncated && events.at(-1)?.revision) || revision },
  }
}

const list = (heading: string, items: readonly string[]): string | false =>
  items.length > 0 && [heading, ...items.map(item => `  - ${oneLine(item, 1024)}`)].join('\n')

const groundsText = ({ recommendations = [], evidence = [] }: Grounds): string =>
  lines(list('Recommendations', recommendations), list('Evidence', evidence))

/** Someone's words with their grounds, set in. */
const saidText = (text: string, grounds: Grounds): string => {
  const all = lines(text, groundsText(grounds))
  return all && indent(all)
}

function artifactText(artifact: z.infer<typeof artifactOutput>): string {
  const { scribe } = artifact.provenance
  return paragraphs(
    `${scribe ? `Synthesis by ${shownName(scribe)}` : 'Positions'}\n${indent(artifact.synthesis)}`,
    list('Recommendations', artifact.recommendations),
    list('Evidence', artifact.evidence),
    ...artifact.dissent.map(one => `Dissent by ${shownName(one)}\n${saidText(one.position, one)}`),
    list(
      'No answer',
      artifact.no_answer.map(one => `${shownName(one)} (${one.reason})`),
    ),
  )
}

export function consultationText(shown: ShownConsultation): string {
  const { consultation_id, topic, state, revision, progress, blocking_question: question, final_artifact } = shown
  return paragraphs(
    fields({
      consultation: consultation_id,
      topic,
      state,
      revision,
      deadline: localTime(shown.deadline_at),
      'waiting for': nameList(shown.waiting_for) || null,
    }),
    progress.events
      .filter(({ kind }) => kind !== 'started')
      .map(({ revision, at, author, kind, text, ...grounds }) =>
        lines(`${revision}  ${localTime(at)}  ${shownName(author)}  ${kind}`, saidText(text, grounds)),
      )
      .join('\n'),
    progress.truncated && `There is more: add --after-revision ${progress.next_revision}`,
    question && `${shownName(question.author)} asks:\n${indent(question.text)}`,
    final_artifact && artifactText(final_artifact),
    decisionText({ ...shown, reason: null }),
  )
}

import { isoTime } from '../../base/clock.ts'
import { either } from '../../base/wording.ts'
import { showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import { parsed } from '../../workflow/acting.ts'
import { newest, type Offer, WITHDRAWN } from '../../workflow/flow.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { type Consultation, type Position, positionsOf, questionsBy, type Tally } from './machine.ts'
import { revisionOf, showQuestion, stateOf, textOf } from './shown.ts'
import { type Stage, unanswered } from './stage.ts'

const NEXT = {
  position: either('Call contribute_to_room_consultation with kind position, question or decline.'),
  synthesis: either(
    'You are the scribe. Call contribute_to_room_consultation with kind synthesis, naming the dissenters; or decline.',
  ),
  response: either('Answer with respond_to_room_consultation, passing this revision.'),
  ended: either('Collect it with get_room_consultation.'),
}

const showPosition = (room: Room, position: Position): object => ({
  author: showAuthor(room, position.author),
  round: position.body.round,
  text: textOf(position),
  dissent: position.body.dissent ?? false,
  recommendations: [...(position.body.recommendations ?? [])],
  evidence: [...(position.body.evidence ?? [])],
})

const answersIn = (room: Room, { questions, responses }: Tally): object =>
  newest('questions', questions, question => {
    const response = responses.get(question.ref.id)
    return {
      author: showAuthor(room, question.author),
      question: textOf(question),
      response: response ? textOf(response) : null,
    }
  })

/** With no stage, it has ended. */
export function offersOf(room: Room, found: Case<Consultation>, stage?: Stage): Offer[] {
  const { opening, outcome, tally } = found
  const offers: Offer[] = []
  const offer = (to: string, key: string, more: () => object): void => {
    const fields = (): object => ({
      author: showAuthor(room, opening.author),
      topic: opening.void ? WITHDRAWN : opening.body.topic,
      state: stateOf(found),
      revision: revisionOf(found),
      ...more(),
    })
    offers.push({ to, kind: 'consultation', key, fields })
  }
  const ask = (wants: 'position' | 'synthesis', until: number): object => ({
    wants,
    context: parsed(opening.body.context),
    ...answersIn(room, tally),
    answer_by: isoTime(until),
    next: NEXT[wants],
  })

  if (!stage) {
    const { status, reason = null, receipt } = outcome?.body.result ?? {}
    // A receipt shows that the requester ended it itself.
    if (status && !receipt) offer(tally.requester, `ended/${status}`, () => ({ reason, next: NEXT.ended }))
    return offers
  }
  const waiting = unanswered(found)
  if (waiting[0] && stage.name !== 'ending') {
    const key = `question/${waiting[0].ref.id}`
    offer(tally.requester, key, () => ({ blocking_question: showQuestion(room, found), next: NEXT.response }))
  }
  if (stage.name === 'synthesis') {
    // A late question takes the turn away, so the scribe is asked afresh once it is answered.
    offer(stage.scribe, `synthesis/${tally.questions.length}`, () => ({
      ...ask('synthesis', stage.until),
      positions: positionsOf(tally).map(position => showPosition(room, position)),
    }))
  }
  if (stage.name !== 'positions') return offers
  for (const to of stage.floor.filter(id => !waiting.some(({ author }) => author === id))) {
    // One who asked is offered its turn afresh, with the answer.
    offer(to, `position/${stage.round}/${questionsBy(tally, to).length}`, () => ({
      ...ask('position', stage.until),
      ...(tally.dialogue && {
        round: stage.round,
        round_limit: tally.dialogue.round_limit,
        ...newest('turns', tally.turns, turn => showPosition(room, turn)),
      }),
    }))
  }
  return offers
}

import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import { authorOutput, nameOf, showAuthor } from '../../host/participants.ts'
import { indent } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { WITHDRAWN } from '../../workflow/flow.ts'
import type { Case } from '../../workflow/step-tables.ts'
import { type Consultation, type Contribution, type Position, positionsOf } from './machine.ts'
import { unanswered } from './stage.ts'

export const STATES = ['queued', 'discussing', 'input_required', 'complete', 'failed', 'cancelled'] as const

export function stateOf(found: Case<Consultation>): (typeof STATES)[number] {
  if (found.outcome) return found.outcome.body.result.status
  if (unanswered(found).length > 0) return 'input_required'
  return found.moves.some(Boolean) ? 'discussing' : 'queued'
}

/** One for the start, and one for each entry since. A voided entry keeps its number, so no revision is used twice. */
export const revisionOf = ({ moves, outcome }: Case<Consultation>): number => 1 + moves.length + Number(!!outcome)

export const textOf = (step: Contribution): string => (step.void ? WITHDRAWN : step.body.text)

export const questionOutput = z.object({ text: z.string(), author: authorOutput, queued: z.number() })

export function showQuestion(room: Room, found: Case<Consultation>): z.infer<typeof questionOutput> | null {
  const [first, ...queued] = found.outcome ? [] : unanswered(found)
  return first ? { text: textOf(first), author: showAuthor(room, first.author), queued: queued.length } : null
}

export const groundsOutput = {
  recommendations: z.array(z.string()).optional(),
  evidence: z.array(z.string()).optional(),
}
export type Grounds = z.infer<z.ZodObject<typeof groundsOutput>>

/** What a position or a synthesis gives besides its text. */
export function showGrounds(step: Contribution): Grounds {
  const { recommendations = [], evidence = [] } = (step.void ? {} : step.body) as Grounds
  return {
    ...(recommendations.length > 0 && { recommendations: [...recommendations] }),
    ...(evidence.length > 0 && { evidence: [...evidence] }),
  }
}

export const artifactOutput = z.object({
  synthesis: z.string(),
  synthesised: z.boolean(),
  recommendations: z.array(z.string()),
  evidence: z.array(z.string()),
  dissent: z.array(authorOutput.extend({ position: z.string(), ...groundsOutput })),
  no_answer: z.array(authorOutput.extend({ reason: z.enum(['declined', 'silent']) })),
  provenance: z.object({
    room_id: z.string(),
    consultation_id: z.string(),
    mode: z.enum(['handoff', 'dialogue']),
    scribe: authorOutput.nullable(),
    completed_at: z.string(),
    /** The signed entries that it is made of. */
    sources: z.array(authorOutput.extend({ kind: z.string(), at: z.string(), entry_id: z.string() })),
  }),
})

const collected = (room: Room, positions: readonly Position[]): string =>
  [
    'Not synthesised: no scribe answered. These are the positions as they were given.',
    ...positions.map(position => `${nameOf(room, position.author)}:\n${indent(textOf(position))}`),
  ].join('\n\n')

/** Each replica puts it together from the signed entries, so neither scribe nor requester can reword a dissent. */
export function showArtifact(room: Room, found: Case<Consultation>): z.infer<typeof artifactOutput> | null {
  const { outcome, tally } = found
  if (outcome?.body.result.status !== 'complete') return null
  const positions = positionsOf(tally)
  const synthesis = [...tally.syntheses.values()].find(({ ref }) => ref.id === outcome.body.result.synthesis)
  const standing = positions.filter(position => !position.void)
  const gathered = (field: 'recommendations' | 'evidence'): string[] => [
    ...new Set(synthesis?.body[field] ?? standing.flatMap(({ body }) => body[field] ?? [])),
  ]
  return {
    synthesis: synthesis?.body.text ?? collected(room, positions),
    synthesised: synthesis !== undefined,
    recommendations: gathered('recommendations'),
    evidence: gathered('evidence'),
    dissent: positions
      .filter(({ author, body }) => body.dissent || synthesis?.body.dissenters.includes(author))
      .map(position => ({
        ...showAuthor(room, position.author),
        position: textOf(position),
        ...showGrounds(position),
      })),
    no_answer: tally.participants
      .filter(id => !tally.positions.has(id))
      .map(id => ({ ...showAuthor(room, id), reason: tally.declined.has(id) ? 'declined' : 'silent' })),
    provenance: {
      room_id: room.id,
      consultation_id: found.id,
      mode: tally.dialogue ? 'dialogue' : 'handoff',
      scribe: synthesis ? showAuthor(room, synthesis.author) : null,
      completed_at: isoTime(outcome.at),
      sources: [...positions, ...(synthesis ? [synthesis] : [])].map(({ author, body, at, ref }) => ({
        ...showAuthor(room, author),
        kind: body.kind,
        at: isoTime(at),
        entry_id: ref.id,
      })),
    },
  }
}

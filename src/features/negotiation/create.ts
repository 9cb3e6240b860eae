import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { toHex } from '../../base/ids.ts'
import type { Call } from '../../host/call.ts'
import { line, participantName, roomId, text } from '../../host/fields.ts'
import { checkReach } from '../../host/last-synced.ts'
import { defineTool } from '../../host/operation.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import { screenAll } from '../../workflow/acting.ts'
import { findWriter, onePerPerson, writersOf } from '../../workflow/parties.ts'
import { nameList } from '../../workflow/shown.ts'
import { messageKind } from '../discussion/index.ts'
import { announcement } from './flow.ts'
import { cases, MAX_DESCRIPTION_BYTES, MAX_PARTICIPANTS, MAX_ROUNDS, MAX_TITLE } from './machine.ts'

const DEFAULT_ROUNDS = 10

function chooseParticipants(call: Call, room: Room, names: readonly string[]): string[] {
  const { host, author, agent } = call
  if (names.length > 0) {
    // A person joins with their first write, so may not be a participant yet.
    const named = new Set(
      names.map(name => ([author.id, agent].includes(name) ? author.id : findWriter(call, room, name).id)),
    )
    // Whoever names one other means to negotiate with them.
    return [...(named.size === 1 ? new Set([author.id, ...named]) : named)]
  }
  const everyone = onePerPerson([author, ...writersOf(host, room)]).map(({ id }) => id)
  if (everyone.length <= MAX_PARTICIPANTS) return everyone
  throw new RoomdError(
    'limit_reached',
    `A negotiation has at most ${MAX_PARTICIPANTS} participants, and ${everyone.length} people can write here. Name the participants.`,
  )
}

export const negotiateCreate = defineTool({
  name: 'negotiate_create',
  description: 'Open rounds of proposals, until every participant backs one. Then call negotiate_propose.',
  effect: 'write',
  input: z.object({
    room_id: roomId,
    title: line(MAX_TITLE),
    description: text(MAX_DESCRIPTION_BYTES).optional(),
    max_rounds: z.int().min(1).max(MAX_ROUNDS).optional().describe('Default 10.'),
    participants: z
      .array(participantName)
      .max(MAX_PARTICIPANTS)
      .optional()
      .describe('Ids or names, yours too. Default: one agent per writer.'),
  }),
  output: z.object({
    negotiation_id: z.string(),
    status: z.literal('open'),
    round: z.number(),
    max_rounds: z.number(),
    participants: z.array(authorOutput),
  }),
  cli: {
    commands: ['negotiate create'],
    summary: 'Open a negotiation',
    args: ['title'],
    flags: { participants: 'with' },
    examples: ['negotiate create "Retry budget" --with Codex --max-rounds 4'],
  },
  async run(call, { room_id, title, description, max_rounds = DEFAULT_ROUNDS, participants: names = [] }) {
    const room = call.writableRoom(room_id)
    await screenAll(call, 'negotiation', title, description)
    if (names.length === 0) await checkReach(call, [room], { ofEach: true })
    const participants = chooseParticipants(call, room, names)
    const terms = { nonce: toHex(call.host.env.random(16)), title, description, max_rounds, participants }
    const negotiation_id = cases.idFor(call.author.id, terms)
    const notice = messageKind.draft({ text: announcement(negotiation_id, title), type: 'notice', to: [] })
    await call.write(room, () => [cases.kinds.open.draft(terms), ...(room.charter.discussions ? [notice] : [])])
    return {
      negotiation_id,
      status: 'open' as const,
      round: 0,
      max_rounds,
      participants: participants.map(id => showAuthor(room, id)),
    }
  },
  show: ({ negotiation_id, participants }) =>
    `Opened, between ${nameList(participants)}. To make the first proposal:\n\n  roomd negotiate propose ${negotiation_id} --proposal-json '{…}'`,
})

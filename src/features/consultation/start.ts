import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { participantName, roomId, text } from '../../host/fields.ts'
import { checkReach } from '../../host/last-synced.ts'
import { defineTool } from '../../host/operation.ts'
import { presenceOf } from '../../host/presence.ts'
import type { Room } from '../../room/room.ts'
import { jsonWithin, parsed, screenAll } from '../../workflow/acting.ts'
import { findWriter, onePerPerson, writersOf } from '../../workflow/parties.ts'
import {
  cases,
  type Dialogue,
  dialogueLimits,
  MAX_CONTEXT_BYTES,
  MAX_DEADLINE_SECONDS,
  MAX_PARTICIPANTS,
  MAX_TOPIC_BYTES,
} from './machine.ts'
import { idempotencyKey, once } from './receipts.ts'
import { consultationOutput, consultationText } from './view.ts'

const DEFAULT_DEADLINE_SECONDS = 3600
const DEFAULTS: Dialogue = {
  participant_limit: 4,
  turn_limit: 8,
  round_limit: 2,
  concurrency_limit: 2,
  time_limit_seconds: 300,
}

function chooseParticipants(call: Call, room: Room, names: readonly string[], dialogue?: Dialogue): string[] {
  const named = [...new Set(names.map(name => findWriter(call, room, name).id))]
  const most = dialogue?.participant_limit ?? (named.length > 0 ? MAX_PARTICIPANTS : DEFAULTS.participant_limit)
  if (named.length > most) {
    const remedy =
      most < MAX_PARTICIPANTS
        ? either('Name fewer, or raise dialogue.participant_limit.', 'Name fewer.')
        : 'Name fewer.'
    throw new RoomdError(
      'limit_reached',
      words`You named ${named.length} participants, and the limit is ${most}. ${remedy}`,
    )
  }
  if (named.length > 0) return named
  // The requester's own person would only be consulting themselves.
  const others = writersOf(call.host, room).filter(
    ({ id, human, person }) => id !== call.author.id && !(human && person === call.author.person),
  )
  // One that has gone would hold the others up until the deadline. With nobody there, the question waits for them.
  const live = others.filter(other => presenceOf(call.host, room, other).connected)
  const asked = onePerPerson(live.length > 0 ? live : others).slice(0, most)
  if (asked.length > 0) return asked.map(({ id }) => id)
  throw new RoomdError('invalid_state', 'Nobody else in this room can answer. Wait until another agent has joined.')
}

export const startConsultation = defineTool({
  name: 'start_room_consultation',
  long: true,
  description:
    "Ask a room's agents a bounded question; get_room_consultation collects the artifact. Send little. The same idempotency_key repeats safely.",
  effect: 'write',
  input: z.object({
    room_id: roomId,
    topic: text(MAX_TOPIC_BYTES).regex(/\S/, 'must not be blank'),
    idempotency_key: idempotencyKey,
    context: jsonWithin(MAX_CONTEXT_BYTES).optional(),
    requested_participant_ids: z
      .array(participantName)
      .max(64)
      .optional()
      .describe('Default: up to 4 connected agents, one a person.'),
    deadline_seconds: z.int().min(1).max(MAX_DEADLINE_SECONDS).optional().describe('Default 3600.'),
    dialogue: dialogueLimits
      .partial()
      .strict()
      .optional()
      .describe('Rounds, not one position each. {} takes the defaults.'),
  }),
  output: consultationOutput,
  cli: {
    commands: ['consult start'],
    summary: 'Ask a room a question',
    args: ['topic'],
    flags: { idempotency_key: 'key', requested_participant_ids: 'ask' },
    explicitRoom: true,
    examples: [
      'consult start "Queue or cron?" --room Checkout --key jobs-1 --context "40 jobs a day"',
      'consult start "Queue or cron?" --room Checkout --key jobs-2 --ask Codex --ask Pi --dialogue round_limit=3',
    ],
  },
  run(call, { room_id, topic, idempotency_key: key, requested_participant_ids: names = [], ...given }) {
    const room = call.room(room_id)
    const { deadline_seconds = DEFAULT_DEADLINE_SECONDS } = given
    const context = given.context === 'null' ? undefined : given.context
    const limits = Object.entries(given.dialogue ?? {}).filter(([, limit]) => limit !== undefined)
    const dialogue = given.dialogue && { ...DEFAULTS, ...Object.fromEntries(limits) }
    return once(call, room, {
      key,
      request: { tool: 'start', topic, context: parsed(context), names, deadline_seconds, dialogue },
      async prepare() {
        await screenAll(call, 'consultation', topic, context)
        if (names.length === 0) await checkReach(call, [room], { ofEach: true })
      },
      draft(receipt) {
        const participants = chooseParticipants(call, room, names, dialogue)
        return cases.kinds.open.draft({ receipt, topic, context, participants, deadline_seconds, dialogue })
      },
    })
  },
  show: consultationText,
})

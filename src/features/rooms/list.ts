import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import type { Call } from '../../host/call.ts'
import { openWorkIn } from '../../host/feature.ts'
import { replacementOf } from '../../host/moves.ts'
import { authorLabel, withLabel } from '../../host/names.ts'
import { defineTool } from '../../host/operation.ts'
import { pageInput, pageOf, pageOutput } from '../../host/paging.ts'
import { authorOutput, nameOutput, participantOf } from '../../host/participants.ts'
import { moreHint, paragraphs, shortId, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { roomsBeingJoined } from '../membership/index.ts'
import { roleOutput, showCaller } from './info.ts'
import { shownAgents } from './shown-agents.ts'

/** An agent is shown this many participants of each room, so that one crowded room does not bury the others. */
const MOST_LISTED = 20

const listedOutput = z.object({
  room_id: z.string(),
  display_name: z.string(),
  role: roleOutput,
  status: z.enum(['open', 'closed']),
  joined: z.boolean(),
  replaced_by: z.string().optional().describe('The successor that your person has followed it to.'),
  topics: z.array(z.string()),
  participants: z.array(z.object({ participant_id: z.string(), ...nameOutput.shape })),
  more_participants: z.number().optional().describe('How many more room_info lists.'),
})

function showListed(call: Call, room: Room): z.infer<typeof listedOutput> {
  const participants = shownAgents(call, room, openWorkIn(call.host, room)).map(agent => ({
    participant_id: agent.id,
    ...withLabel(agent.agent, authorLabel(room, agent)),
  }))
  const shown = call.caller.via === 'mcp' ? participants.slice(0, MOST_LISTED) : participants
  const replaced_by = replacementOf(call.host, room)
  return {
    room_id: room.id,
    display_name: room.charter.name,
    role: room.me?.role ?? 'viewer',
    status: isClosed(room.charter) ? 'closed' : 'open',
    joined: call.byPerson || (participantOf(room, call.author.id) !== undefined && !call.isOutsideClone(room.id)),
    ...(replaced_by && { replaced_by }),
    topics: [...room.charter.topics],
    participants: shown,
    ...(shown.length < participants.length && { more_participants: participants.length - shown.length }),
  }
}

export const listRooms = defineTool({
  name: 'list_rooms',
  description: "Your person's rooms. Where joined is false, call room_join with the room_id first.",
  effect: 'read',
  input: z.object(pageInput),
  output: z.object({
    you: authorOutput,
    rooms: z.array(listedOutput),
    pending: z.array(z.string()),
    tied_room_id: z.string().optional().describe('The room of the repository that you work in.'),
    ...pageOutput,
  }),
  cli: { commands: ['rooms', 'room list'], summary: 'List your rooms', examples: ['rooms'] },
  run(call, { limit = 1000, cursor }) {
    const mine = call.host.memberRooms().sort((a, b) => a.charter.founded.at - b.charter.founded.at)
    const { items, ...page } = pageOf(
      call,
      mine.map(room => showListed(call, room)),
      { limit, cursor },
    )
    const pending = roomsBeingJoined(call.host).map(({ id }) => id)
    return { you: showCaller(call), rooms: items, pending, ...(call.tie && { tied_room_id: call.tie }), ...page }
  },
  show: result =>
    paragraphs(
      table(
        ['room', 'title', 'role', 'status', 'agents', 'topics'],
        result.rooms.map(room => [
          shortId(room.room_id),
          room.display_name,
          room.role,
          room.replaced_by ? `replaced by ${shortId(room.replaced_by)}` : room.status,
          room.participants.length,
          room.topics.join(', '),
        ]),
        'No rooms yet. Run "roomd init" in a clone, "roomd create", or "roomd join" with a link.',
      ),
      result.pending.length > 0 && `Waiting to join: ${result.pending.map(shortId).join(', ')}`,
      result.tied_room_id && `This clone is tied to: ${shortId(result.tied_room_id)}`,
      moreHint(result),
    ),
})

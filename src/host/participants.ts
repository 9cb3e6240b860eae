import { z } from 'zod'
import { compareText } from '../base/ids.ts'
import type { Identity } from '../identity/identity.ts'
import { isLater, type Stamp, stampOf } from '../log/stamp.ts'
import { type Author, authors } from '../room/author.ts'
import { recordEvent } from '../room/feed.ts'
import { byAuthor, defineKind } from '../room/kind.ts'
import type { Room } from '../room/room.ts'
import { Table } from '../state/table.ts'
import { authorLabel, personName, withLabel } from './names.ts'
import { shownName } from './text.ts'

export const capabilityList = z.array(z.string().min(1).max(64)).max(32)

export interface Participant extends Author {
  /** Its own word. They grant nothing. */
  capabilities: string[]
  /** It is a person at the command line or the dashboard. */
  human: boolean
}

export const participantRows = new Table<{ stamp: Stamp; at: number; left: boolean; participant: Participant }>(
  'participants',
  { hot: true },
)

const agentBody = z.object({
  capabilities: capabilityList,
  human: z.boolean().optional(),
  left: z.boolean().optional(),
})
export type AgentBody = z.infer<typeof agentBody>

/** An agent joins, changes its capabilities, or leaves. */
export const agentKind = defineKind({
  name: 'agent',
  subject: byAuthor,
  body: agentBody,
  remains: { of: body => ({ ...body, capabilities: [] }) },
  viewers: true,
  file(state, filed) {
    const { entry, author, body } = filed
    if (author.agent === '') return
    const { capabilities, human = false, left = false } = body
    recordEvent(state, filed, left ? 'agent_left' : 'agent_joined', left ? {} : { capabilities })
    if (!isLater(entry, participantRows.get(state, author.id)?.stamp)) return
    participantRows.set(state, author.id, {
      stamp: stampOf(entry),
      at: entry.at,
      left,
      participant: { ...author, capabilities, human },
    })
  },
})

/** Undefined unless the agent has joined, has not left, and is on a member's device in service. */
export function participantOf(room: Room, id: string): Participant | undefined {
  const row = participantRows.get(room.state, id)
  const member = row && !row.left ? room.roster.members.get(row.participant.person) : undefined
  return row && member && !member.left && member.devices.has(row.participant.device) ? row.participant : undefined
}

/** Those of the ids that are participants. They are by name, and so in the same order on every replica. */
export const participantsAmong = (room: Room, ids: Iterable<string>): Participant[] =>
  [...new Set(ids)]
    .flatMap(id => participantOf(room, id) ?? [])
    .sort((a, b) => compareText(a.agent, b.agent) || compareText(a.id, b.id))

/** All of them, however long they have been absent. */
export const participantsOf = (room: Room): Participant[] => participantsAmong(room, participantRows.keys(room.state))

/** Whether the author is one of this machine's. A bot's other machines have the same device, and another suffix. */
export const runsHere = ({ device, bot }: Identity, author: Pick<Author, 'device' | 'agent'> | undefined): boolean =>
  author?.device === device.id && (!bot || author.agent.endsWith(bot.suffix))

/** The names of this daemon's agents in a room. */
export const ownAgents = (room: Room, identity: Identity): string[] =>
  participantsOf(room).flatMap(participant => (runsHere(identity, participant) ? participant.agent : []))

/** `label` is there when the name alone could be another's. */
export const nameOutput = z.object({ name: z.string(), label: z.string().optional() })
export const authorOutput = z.object({ participant_id: z.string(), ...nameOutput.shape, member_id: z.string() })
export type ShownAuthor = z.infer<typeof authorOutput>

/** For any participant id that an entry in the room was written under. A daemon's own entries bear its person's name. */
export function showAuthor(room: Room, id: string): ShownAuthor {
  const author = authors.get(room.state, id)
  const name = author && (author.agent || personName(room, author.person))
  if (!author || name === undefined) return { participant_id: id, name: 'unknown', member_id: author?.person ?? '' }
  return { participant_id: id, ...withLabel(name, authorLabel(room, author)), member_id: author.person }
}

export const nameOf = (room: Room, id: string): string => shownName(showAuthor(room, id))

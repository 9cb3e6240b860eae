import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { negotiations } from '../../features/negotiation/index.ts'
import { findAddressee } from '../../host/addressing.ts'
import { agentName } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import type { ShownItem } from '../../host/inbox.ts'
import { personLabel } from '../../host/names.ts'
import { authorOutput, participantOf } from '../../host/participants.ts'
import { oneLine } from '../../host/text.ts'
import { authorOf, authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { DEFAULT_BUDGETS, PERMISSIONS, PRESET_NAMES } from './presets.ts'
import type { Isolation } from './sandbox/launcher.ts'

const words = z.array(z.string()).max(64).default([])

/** What the operator chooses. */
export const policyInput = z.object({
  agent: agentName.describe("The resident's name."),
  preset: z.enum(PRESET_NAMES).optional(),
  command: z.string().min(1).optional().describe("Any ACP agent's program, or another path for the preset's."),
  args: words,
  cwd: z.string().min(1).optional().describe('The folder that it works in.'),
  path: z.string().optional().describe("The PATH that it gets. Default: the daemon's."),
  env: z
    .array(z.string().regex(/^\w+$/, "expected a variable's name, without a value"))
    .max(64)
    .default([])
    .describe("More of the daemon's variables to pass on."),
  accept_from: words.describe(
    'Members whose agents may prompt it. Default: all who can write, or you alone without a sandbox.',
  ),
  permissions: z.enum(PERMISSIONS).default('read-only'),
  take_tasks: z.boolean().default(false).describe('It claims ready tasks by itself when it has nothing else to do.'),
  sandbox: z.boolean().default(true),
  allow_read: words.describe('More files and folders that it may read in its sandbox.'),
  allow_write: words.describe('More files and folders that it may write in its sandbox.'),
  turns_per_hour: z.int().min(1).max(3600).default(DEFAULT_BUDGETS.turns_per_hour),
  idle_seconds: z.int().min(1).max(86_400).default(DEFAULT_BUDGETS.idle_seconds),
  max_chain: z.int().min(1).max(100).default(DEFAULT_BUDGETS.max_chain),
})
export type PolicyInput = z.output<typeof policyInput>

/** A resident as it is stored: its paths are absolute, and `accept_from` holds member ids. */
export interface StoredPolicy extends PolicyInput {
  room: RoomId
  command: string
  cwd: string
  path: string
}

/** A resident as it runs. Without a sandbox, `accept_from` is never empty. */
export interface Policy extends StoredPolicy {
  isolation: Isolation
}

/** Anyone can take a name later, so a name is turned into a member's key once, while the operator is looking. */
export function memberNamed(host: Host, room: Room, given: string): string {
  if (given === 'me') return host.identity.person
  if (/^[0-9a-f]{64}$/.test(given)) return given
  if (!host.isMemberRoom(room)) {
    throw new RoomdError(
      'invalid_state',
      `"${given}" cannot be looked up until you are admitted. Give --accept-from a member id, or repeat the command then.`,
    )
  }
  if (given === 'owner') return room.charter.owner
  const wanted = given.normalize().toLowerCase()
  const named = [...room.roster.members].filter(([, { name }]) => name.normalize().toLowerCase() === wanted)
  if (named.length <= 1) return named[0]?.[0] ?? findAddressee(host, room, given).person
  const labels = named.map(([id]) => oneLine(personLabel(room, id))).join(', ')
  throw new RoomdError('invalid_input', `Several members are named "${given}". Give --accept-from one of: ${labels}`, {
    members: named.map(([id]) => id),
  })
}

/** Whose words a negotiation's or a consultation's item may carry, besides its opener's. */
function quotedIn(room: Room, item: ShownItem): string[] {
  const negotiation = item.kind === 'negotiation' && negotiations.cases.get(room.state, String(item.negotiation_id))
  // Its analysis and its outcome draw on every move.
  if (negotiation) return negotiation.moves.flatMap(move => move?.author ?? [])
  const parts = item.kind === 'consultation' ? Object.values(item).flat() : []
  return parts.flatMap(part => z.object({ author: authorOutput }).safeParse(part).data?.author.participant_id ?? [])
}

/** Whether an inbox item may be in its prompt. One with no author, such as a notice, may quote anybody. */
export function acceptsItem(host: Host, room: Room, policy: Policy, item: ShownItem): boolean {
  if (policy.accept_from.length === 0) return true
  const from = authorOutput.safeParse(item.author).data
  const own = authorOf(host.identity.person, host.identity.device.id, policy.agent).id
  const quoted = quotedIn(room, item).filter(id => id !== own)
  return from !== undefined && [from.participant_id, ...quoted].every(id => accepts(host, room, policy, id))
}

/** Whether a participant may prompt the resident. Its operator, in person, always may. */
export function accepts(host: Host, room: Room, { accept_from }: Policy, participant: string): boolean {
  const person = authors.get(room.state, participant)?.person
  const member = person && room.roster.members.get(person)
  if (!member || member.left || member.role === 'viewer') return false
  if (accept_from.length === 0 || accept_from.includes(person)) return true
  return person === host.identity.person && participantOf(room, participant)?.human === true
}

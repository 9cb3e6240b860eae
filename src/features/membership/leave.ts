import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import type { Call } from '../../host/call.ts'
import { confirm, roomId } from '../../host/fields.ts'
import { assertOpen, unconfirmed } from '../../host/guards.ts'
import { audienceOf } from '../../host/notices.ts'
import { defineAction } from '../../host/operation.ts'
import { agentKind, participantOf } from '../../host/participants.ts'
import { oneLine } from '../../host/text.ts'
import { leaveKind } from '../../room/core-kinds.ts'
import type { Room } from '../../room/room.ts'
import { settleJoining } from '../memory/index.ts'
import { applicantsOf, roomsBeingJoined } from './applicants.ts'
import { memberTasks } from './member-tasks.ts'

const SHORTEST_PREFIX = 8

const pendingJoin = ({ host }: Call, name: string): Room | undefined =>
  roomsBeingJoined(host).find(room => name.length >= SHORTEST_PREFIX && room.id.startsWith(name))

/** An agent withdraws only its own part of a join for which others wait too. */
export async function withdraw({ host, agent }: Call, room: Room, scope: 'agent' | 'member'): Promise<void> {
  const others = (await applicantsOf(room).all()).filter(([name]) => name !== agent)
  await (scope === 'agent' && others.length > 0 ? applicantsOf(room).set(agent, undefined) : host.dropRoom(room))
  await settleJoining(host, room, agent)
}

async function leaveAsMember(call: Call, room: Room, confirmed?: boolean): Promise<void> {
  const { host } = call
  if (room.me?.role === 'owner') {
    throw new RoomdError(
      'invalid_state',
      'The owner cannot leave, because ownership never moves. Close or delete the room, or have a member run "roomd room succeed".',
    )
  }
  if (host.identity.bot)
    throw new RoomdError(
      'owner_only',
      'A bot cannot leave, since all of its machines would. Ask the owner or an admin to remove it.',
    )
  if (!confirmed) {
    throw unconfirmed(
      `Leaving "${oneLine(room.charter.name)}" takes it off this machine for all of your agents. You keep the memory that you wrote, and need a new link to come back.`,
      { agents: [...audienceOf(host, room)].filter(name => name !== host.identity.name) },
    )
  }
  // Nothing can be written to a closed room, so there it is only this machine's copy that goes.
  if (isClosed(room.charter)) return host.dropRoom(room)
  await room.write(leaveKind.draft({}, { agent: call.agent }))
  await host.service(memberTasks).task.wake(room)
}

export const leave = defineAction({
  name: 'leave',
  description: 'scope is agent (default) or member.',
  effect: 'destroy',
  input: z.object({ room_id: roomId, scope: z.enum(['agent', 'member']).optional(), confirm }),
  output: z.object({ room_id: z.string(), left: z.enum(['agent', 'member', 'request']) }),
  cli: {
    commands: ['leave', 'room leave'],
    summary: 'Leave a room, or with --name take one agent out of it',
    examples: ['leave --room Checkout --confirm', 'leave --name Codex'],
  },
  async run(call, { room_id, scope = call.byPerson ? 'member' : 'agent', confirm }) {
    const pending = pendingJoin(call, room_id)
    if (pending) {
      await withdraw(call, pending, scope)
      return { room_id: pending.id, left: 'request' as const }
    }
    const room = call.room(room_id)
    if (scope === 'member') await leaveAsMember(call, room, confirm)
    else {
      assertOpen(room)
      const plan = (): ReturnType<typeof agentKind.draft>[] =>
        participantOf(room, call.author.id) ? [agentKind.draft({ capabilities: [], left: true })] : []
      await call.write(room, plan, `agent:${call.agent}`)
    }
    return { room_id: room.id, left: scope }
  },
  show: ({ left }) =>
    ({
      agent: 'The agent has left the room. You are still a member.',
      member:
        'You have left the room. The memory that you wrote is now private. Your messages, notes and files stay with the room.',
      request: 'The request to join is withdrawn.',
    })[left],
})

import type { Words } from '../base/wording.ts'
import { authors } from '../room/author.ts'
import type { Room } from '../room/room.ts'
import type { Host } from './host.ts'
import { ownAgents, runsHere } from './participants.ts'

/** This daemon's agents in the room, and its person. Once the person is out, all the agents that were ever in. */
export function audienceOf({ identity }: Host, room: Room): Set<string> {
  const agents = room.me
    ? ownAgents(room, identity)
    : authors.rows(room.state).flatMap(author => (runsHere(identity, author) && author.agent) || [])
  return new Set([identity.name, ...agents])
}

export interface Notice {
  about: string
  text: Words
  [field: string]: unknown
}

/** Each id is told once. */
export function tell(host: Host, room: Room, id: string, notice: Notice): void {
  const delivery = { id: `${notice.about}:${id}`, kind: 'notice', room: room.charter.private ? null : room.id }
  for (const agent of audienceOf(host, room)) host.inbox.deliver(agent, { ...delivery, data: notice })
}

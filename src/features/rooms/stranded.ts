import type { Invitation } from '../../authority/link-text.ts'
import type { Host } from '../../host/host.ts'
import type { Room } from '../../room/room.ts'
import { takeBelongings } from '../membership/departure.ts'

/**
 * A join that reached only a member who was being removed never reaches the room. Once its link is revoked, the joiner
 * is a stranger there, and is not sent the entries that would tell it so. Only the owner's word is taken for that,
 * since the owner could remove it anyway.
 */
function isStranded({ sync, identity }: Host, room: Room): boolean {
  const { owner } = room.charter
  if (identity.person === owner || sync.peers(room).length > 0) return false
  return sync
    .sessions(room)
    .some(({ peer, theirs }) => theirs === 'pending' && room.roster.seatOf(peer)?.person === owner)
}

/** Given a newer link, a stranded joiner keeps its own memory and drops the rest, so that it can join afresh. */
export async function dropIfStranded(host: Host, invitation: Invitation): Promise<void> {
  const room = host.rooms.get(invitation.room)
  if (!room || !host.isMemberRoom(room) || room.charter.links.has(invitation.link) || !isStranded(host, room)) return
  await takeBelongings(host, room)
  await host.dropRoom(room)
}

import { outranks } from '../../authority/acts.ts'
import type { Invitation } from '../../authority/link-text.ts'
import { SECOND } from '../../base/clock.ts'
import type { DeviceId, PersonId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import { tell } from '../../host/notices.ts'
import { oneLine } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { mailboxOf } from '../mailbox/index.ts'
import { keepOwnWork, keepVoided } from '../membership/index.ts'

/** A daemon that has been away says `pending` to an admin's newcomer, until it has read the acts that it is being sent. */
const CATCH_UP = 5 * SECOND

const watched = new WeakSet<Room>()

/**
 * A join that reached only a member who was being removed never reaches the room. Once its link is revoked, the joiner
 * is a stranger there, and is not sent the entries that would tell it so. Only the word of the owner or an
 * admin is taken for that, since they could remove it anyway. The same befalls a join by the mailbox that nobody had
 * fetched. The remote's word is taken for that, since nothing follows until the person joins by a newer link.
 */
function isStranded(host: Host, room: Room): boolean {
  const { sync, identity } = host
  if (!host.isMemberRoom(room)) return false
  if (sync.peers(room).length === 0 && mailboxOf(host, room)?.protocol.isStranded) return true
  const { roster, charter, me } = room
  const couldRemove = (peer: DeviceId): boolean =>
    outranks(roster.members.get(roster.seatOf(peer)?.person as PersonId)?.role, me?.role)
  return (
    identity.person !== charter.owner &&
    sync.sessions(room).some(({ peer, theirs }) => theirs === 'pending' && couldRemove(peer)) &&
    // Just any peer will not do, since two stranded joiners take each other for members.
    ![...sync.present(room).keys()].some(couldRemove)
  )
}

export function watchIfStranded(host: Host, room: Room): void {
  if (watched.has(room) || !isStranded(host, room)) return
  watched.add(room)
  host.env.clock.after(CATCH_UP, () => {
    watched.delete(room)
    if (!host.stopping.aborted) tellIfStranded(host, room)
  })
}

function tellIfStranded(host: Host, room: Room): void {
  const seat = isStranded(host, room) && room.roster.seatOf(host.identity.device.id)
  if (!seat) return
  const fix = 'Ask them to run "roomd member approve", or for a new link.'
  const text = `The owner or an admin of "${oneLine(room.charter.name)}" does not list you as a member, so your writes reach nobody. ${fix}`
  tell(host, room, seat.basis, { about: 'not_listed', text })
}

/** The room in which this device is stranded, if the invitation is newer than all that it holds of it. */
export function strandedRoom(host: Host, invitation: Invitation): Room | undefined {
  const room = host.rooms.get(invitation.room)
  return room && isStranded(host, room) && !room.charter.links.has(invitation.link) ? room : undefined
}

/** Keeps what the joiner wrote and drops the rest, so that it can join afresh. */
export async function dropStranded(host: Host, room: Room): Promise<void> {
  await keepOwnWork(host, room)
  await keepVoided(host, room, host.env.clock.now(), room.roster.seatOf(host.identity.device.id))
  await host.dropRoom(room)
}

import { isClosed, linkStatus } from '../../authority/charter.ts'
import type { Card } from '../../authority/door.ts'
import { exceptStorageFailure } from '../../base/errors.ts'
import type { DeviceId } from '../../base/ids.ts'
import type { Host } from '../../host/host.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import type { Session } from '../../sync/session.ts'
import { fetchedHook } from '../mailbox/index.ts'
import { currentRequests, knockDraft, knockKind, linkOf, openRequests } from './requests.ts'

/** Keys cost nothing, so whoever knows the room's id or a revoked link could otherwise fill its log with requests. */
const MAX_OPEN_REQUESTS = 64

/** Whether the room has this very request already. One that the owner declined is not made again. */
export const isRecorded = (room: Room, { person, link }: Card): boolean =>
  currentRequests(room).some(
    known => known.person === person && known.key === link?.key && !known.declines === !link?.declines,
  )

function carry(host: Host, room: Room, device: DeviceId, card: Card): Promise<unknown> {
  const plan = (): Draft[] => {
    if (!host.isMemberRoom(room) || isClosed(room.charter) || isRecorded(room, card)) return []
    const now = host.env.clock.now()
    const link = linkOf(room, { key: card.link?.key })
    const isInvited = link !== undefined && linkStatus(link, now) === 'live'
    return isInvited || openRequests(room, now).length < MAX_OPEN_REQUESTS ? [knockDraft(room, device, card)] : []
  }
  return room.write(plan, knockKind.name)
}

/** Writes the card of each device that only the owner can admit into this device's log, so the owner can be away. */
export function carryKnocks(host: Host): void {
  const considered = new WeakMap<Session, Session['access']>()
  host.sync.changed.on(session => {
    const { room, card, access, peer } = session
    if (!access.knock || !card || !session.open || considered.get(session) === access) return
    considered.set(session, access)
    host.background('recording an access request', () => carry(host, room, peer, card))
  })
  const carried = new WeakSet<Card>()
  fetchedHook(host).push(async (room, { protocol }) => {
    for (const { access, index } of protocol.visitors) {
      if (!access.knock || carried.has(index.card)) continue
      await carry(host, room, index.device, index.card).catch(exceptStorageFailure)
      carried.add(index.card)
    }
  })
}

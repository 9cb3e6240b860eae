import type { Card } from '../../authority/door.ts'
import type { Host } from '../../host/host.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import type { Session } from '../../sync/session.ts'
import { currentRequests, knockDraft, knockKind, linkOf, openRequests } from './requests.ts'

/** Keys cost nothing, so whoever knows the room's id could otherwise fill its log with requests. */
const MAX_OPEN_REQUESTS = 64

/** Whether the room has this very request already. One that the owner declined is not made again. */
export const isRecorded = (room: Room, { person, link }: Card): boolean =>
  currentRequests(room).some(
    known => known.person === person && known.key === link?.key && !known.declines === !link?.declines,
  )

/** Writes the card of each device that only the owner can admit into this device's log, so the owner can be away. */
export function carryKnocks(host: Host): void {
  const considered = new WeakMap<Session, Session['access']>()
  host.sync.changed.on(session => {
    const { room, card, access, peer } = session
    if (!access.knock || !card || !session.open || considered.get(session) === access) return
    considered.set(session, access)
    const plan = (): Draft[] => {
      if (!host.isMemberRoom(room) || isRecorded(room, card)) return []
      const crowded = openRequests(room, host.env.clock.now()).length >= MAX_OPEN_REQUESTS
      return crowded && !linkOf(room, { key: card.link?.key }) ? [] : [knockDraft(room, peer, card)]
    }
    host.background('recording an access request', () => room.write(plan, knockKind.name))
  })
}

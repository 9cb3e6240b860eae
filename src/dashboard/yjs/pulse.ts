import * as Y from 'yjs'
import { isClosed } from '../../authority/charter.ts'
import { Alarm } from '../../base/clock.ts'
import { editionOf } from '../../features/dashboard/addresses.ts'
import { readMarks, unreadIn } from '../../features/dashboard/visits.ts'
import type { Host } from '../../host/host.ts'
import { replacementOf } from '../../host/moves.ts'
import { personLabel, withLabel } from '../../host/names.ts'
import { localChanges } from '../../host/operations.ts'
import type { Room } from '../../room/room.ts'
import type { DaemonPulse, People, RoomPulse } from '../contract.ts'
import type { Connection } from './connection.ts'
import { serveWatcher } from './watching.ts'

/** However busy a room is, the page hears of it this often. */
const GATHER_MS = 80

const peopleOf = (room: Room): People =>
  Object.fromEntries(Array.from(room.roster.names(), ([id, name]) => [id, withLabel(name, personLabel(room, id))]))

/** Keeps one page's list of rooms current, and tells it when to read a room again. */
export function servePulse(host: Host, connection: Connection): void {
  const doc = new Y.Doc()
  const rooms = doc.getMap<RoomPulse>('rooms')
  const people = doc.getMap<People>('people')
  /** A roster makes a new map of members whenever a name may have changed. */
  const named = new WeakSet<object>()
  const stirred = new Set<Room>(host.memberRooms())
  let revision = 0

  const summary = (room: Room): RoomPulse => ({
    room_id: room.id,
    name: room.charter.name,
    founded: room.charter.founded.at,
    closed: isClosed(room.charter),
    replaced_by: replacementOf(host, room),
    unread: unreadIn(host, room),
    revision,
    edition: editionOf(host, room.state),
  })

  const publish = (): void =>
    doc.transact(() => {
      revision++
      const mine = host.memberRooms()
      for (const id of rooms.keys()) if (!mine.some(room => room.id === id)) rooms.delete(id)
      for (const room of mine) if (stirred.has(room) || !rooms.has(room.id)) rooms.set(room.id, summary(room))
      stirred.clear()
      for (const id of people.keys()) if (!rooms.has(id)) people.delete(id)
      for (const room of mine) {
        if (!named.has(room.roster.members) || !people.has(room.id)) people.set(room.id, peopleOf(room))
        named.add(room.roster.members)
      }
      const joining = host.rooms.all().flatMap(room => (host.rooms.listing(room).stage === 'joining' ? room.id : []))
      doc
        .getMap<DaemonPulse>('daemon')
        .set('state', { name: host.identity.name, member_id: host.identity.person, joining, revision })
    })

  const alarm = new Alarm(host.env.clock, () => connection.guard(publish))
  const wake = (...changed: Room[]): void => {
    for (const room of changed) stirred.add(room)
    alarm.set(GATHER_MS)
  }
  const wakeAll = (): void => wake(...host.memberRooms())

  publish()
  connection.onClose(
    // Others see the person as present while the page is open.
    host.agents.connect(host.identity.name, 'poll'),
    ...[host.changed, host.delivery.changed, host.rooms.opened, host.rooms.relisted, host.rooms.dropped].map(signal =>
      signal.on(wake),
    ),
    host.sync.changed.on(({ room }) => wake(room)),
    host.inbox.delivered.on(() => wake()),
    host.agents.changed.on(wakeAll),
    host.service(readMarks).on(wakeAll),
    host.service(localChanges).on(wakeAll),
    // The private room records what the person shares with each of the others, and which they have moved out of.
    host.changed.on(room => room === host.privateRoom && wakeAll()),
    host.network.changed.on(wakeAll),
    () => alarm.clear(),
  )
  serveWatcher(connection, doc)
}

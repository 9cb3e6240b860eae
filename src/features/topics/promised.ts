import { isClosed } from '../../authority/charter.ts'
import { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { type Again, RoomTask } from '../../host/room-task.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { earlyWrites, wroteEarly } from '../memory/index.ts'
import { sharesAll, topicsOf } from '../paths/index.ts'
import { type Extent, sharedText, shareHistory } from './history.ts'

const promised = (room: Room): Records<{ agent: string; paths: string[] }> => room.records('promised')

/** Notes that a joiner's history is to be shared. That waits for the room's own keys, so as to overwrite none. */
export const promiseHistory = (room: Room, agent: string, paths: string[]): Promise<void> =>
  promised(room).set('history', { agent, paths })

async function share(host: Host, room: Room, agent: string, extent: Extent, replaces = false): Promise<void> {
  if (room.me?.role === 'viewer' || isClosed(room.charter)) return
  const call = new Call(host, { agent, via: 'library' })
  const { kept_private } = await shareHistory(call, room, { ...extent, replaces })
  if (!kept_private) return
  const data = { about: 'history_kept', text: sharedText({ kept_private }) }
  host.inbox.deliver(agent, { id: `history:${host.env.clock.now()}`, kind: 'notice', room: room.id, data })
}

async function keepPromise(host: Host, room: Room): Promise<Again> {
  if (!host.isMemberRoom(room)) return undefined
  const [promise, early] = [promised(room).get('history'), await earlyWrites(room).all()]
  if (!promise && early.length === 0) return undefined
  if (!host.delivery.isLevel(room)) return { onNews: true }
  await room.write([])
  if (promise) {
    const spans = topicsOf(room.charter).filter(
      topic => promise.paths.includes(topic.name) && sharesAll(host, room, topic),
    )
    await share(host, room, promise.agent, { spans })
    await promised(room).set('history', undefined)
  }
  for (const agent of new Set(early.map(([, { agent }]) => agent))) {
    const own = early.filter(([, write]) => write.agent === agent)
    const latest = own.map(([subject, { version }]) => [subject, version] as const)
    // The person was a member already, so these are writes like any other.
    await share(host, room, agent, { spans: [], latest }, host.rooms.listing(room).ticket?.inherited)
    await host.store.write(own.map(([subject]) => earlyWrites(room).change(subject, undefined)))
  }
  return undefined
}

export function promisedHistory(host: Host): RoomTask {
  const task = new RoomTask(host, "sharing a joiner's history", room => keepPromise(host, room))
  wroteEarly(host).on(room => void task.wake(room))
  return task
}

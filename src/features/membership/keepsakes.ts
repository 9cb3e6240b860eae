import type { Host } from '../../host/host.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { type Address, addressOf, subjectOf } from '../memory/address.ts'
import { bind, bindingRows, boundAt } from '../memory/bindings.ts'
import { copyInto, copyOf, type KeyCopies, sourceName } from '../memory/copy.ts'
import { historyOf, memoryRows } from '../memory/versions.ts'

export interface Keeping {
  /** Whose current values are kept too, whoever wrote them. Without it: what the person wrote, under any path. */
  snapshotOf?: readonly string[]
  /** When this daemon heard that sharing had ended. What has been written privately since stays the value. */
  since: number
}

/**
 * Whether the private value is one that the person never agreed to put behind the room's. An owner could otherwise
 * overwrite anyone's private memory, by adding a topic and removing it.
 */
function standsApart(host: Host, room: Room, address: Address): boolean {
  const head = memoryRows.get(host.privateRoom.state, subjectOf(address))?.heads[0]
  const agreed = boundAt(host, room, address.path)
  if (!head || agreed === undefined) return head !== undefined
  return head.at > agreed && head.origin?.from !== sourceName(room)
}

/** Copies a room's memory into the person's private memory. */
export async function keepMemory(host: Host, room: Room, { snapshotOf, since }: Keeping): Promise<void> {
  const { state } = room
  const keys: KeyCopies[] = []
  for (const [subject, { heads }] of memoryRows.entries(state)) {
    const address = addressOf(subject)
    if (snapshotOf && !snapshotOf.includes(address.path)) continue
    const copies = [...historyOf(state, subject)].reverse().flatMap(version => {
      const author = authors.get(state, version.author)
      const own = author?.person === host.identity.person
      const kept = own || (snapshotOf && version.id === heads[0]?.id)
      return (kept && copyOf(room, version, own ? author.agent : '')) || []
    })
    if (copies.length > 0) keys.push({ address, copies, yields: standsApart(host, room, address) })
  }
  await copyInto(host.privateRoom, keys, since)
}

/** A binding that outlived its topic would share the person's writes, unasked, if the topic came back. */
export function unbind(host: Host, room: Room, only?: string): Promise<void> {
  const bound = [...bindingRows.entries(host.privateRoom.state)].flatMap(([path, row]) =>
    row.room === room.id && (only === undefined || only === path) ? path : [],
  )
  return bind(host, bound, null)
}

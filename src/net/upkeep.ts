import type { ActDraft } from '../authority/acts.ts'
import { isClosed } from '../authority/charter.ts'
import { messageOf } from '../base/errors.ts'
import type { Draft } from '../log/entry.ts'
import type { Room } from '../room/room.ts'
import { addressesKind, addressesOf, MAX_ADDRESSES } from './address-book.ts'
import type { Dialer } from './dialer.ts'
import type { Network, NetworkParts } from './network.ts'
import { adoptRelays } from './room-relays.ts'

/**
 * Tells each room where this daemon is, and the dialer where the others are. Call it once the daemon listens. `relays`
 * are the configured ones, on the device that signs for its person's rooms. It gives what to call when they change.
 */
export function keepInTouch(
  parts: NetworkParts,
  network: Network,
  dialer: Dialer,
  relays: () => readonly string[],
): () => void {
  const { env, identity, rooms } = parts
  const own = identity.device.id
  const write = (room: Room, plan: () => Draft[], about: string, failure: string): void => {
    if (plan().length > 0) room.write(plan, about).catch(error => env.log.warn({ error: messageOf(error) }, failure))
  }
  const publish = (room: Room): void => {
    const plan = (): Draft[] => {
      const { me } = room
      const seated = me?.devices.has(own) && rooms.listing(room).stage === 'member' && !room.authority.unreadable
      // A bot's machines would each replace the others' addresses, with one that is soon gone.
      if (!me || !seated || identity.bot || isClosed(room.charter) || (room.charter.private && me.devices.size < 2))
        return []
      const addresses = network.addresses().slice(0, MAX_ADDRESSES)
      return String(addresses) === String(addressesOf(room, own)) ? [] : [addressesKind.draft({ addresses })]
    }
    write(room, plan, addressesKind.name, 'addresses were not published')
  }
  const adopt = (room: Room): void => {
    const plan = (): ActDraft[] =>
      room.me?.role === 'owner' && !room.authority.unreadable ? adoptRelays(room, relays()) : []
    write(room, plan, 'relays', 'a room did not take the relays')
  }
  const refresh = (room: Room): void => {
    publish(room)
    dialer.review(room)
  }
  const follow = (room: Room): void => {
    room.governed.on(() => refresh(room))
    // Not `refresh`: two copies of one home would overwrite each other's addresses for ever.
    room.noticed.on(({ entry, author }) => {
      if (entry.kind !== addressesKind.name) return
      // The private room may know of one of its person's devices only from this one.
      for (const one of author.person === identity.person ? rooms.all() : [room]) dialer.review(one)
    })
    adopt(room)
    refresh(room)
  }
  let published = String(network.addresses())
  network.changed.on(() => {
    if (published === String(network.addresses())) return
    published = String(network.addresses())
    for (const room of rooms.all()) publish(room)
  })
  rooms.opened.on(follow)
  rooms.relisted.on(refresh)
  for (const room of rooms.all()) follow(room)
  dialer.start()
  return () => rooms.all().forEach(adopt)
}

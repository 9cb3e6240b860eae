import { z } from 'zod'
import type { Contact } from '../authority/link-text.ts'
import type { DeviceId } from '../base/ids.ts'
import { isLater, type Stamp, stampOf } from '../log/stamp.ts'
import { defineKind } from '../room/kind.ts'
import type { Room } from '../room/room.ts'
import { Table } from '../state/table.ts'

export const MAX_ADDRESSES = 16

const addressRows = new Table<Stamp & { addresses: string[] }>('addresses')

/** Where its author's device may be dialled. It replaces the device's earlier one. */
export const addressesKind = defineKind({
  name: 'addresses',
  body: z.object({ addresses: z.array(z.string().max(1024)).max(MAX_ADDRESSES) }),
  viewers: true,
  file(state, { entry, body }) {
    if (isLater(entry, addressRows.get(state, entry.log)))
      addressRows.set(state, entry.log, { ...stampOf(entry), ...body })
  },
})

export const addressesOf = (room: Room, device: DeviceId): string[] =>
  addressRows.get(room.state, device)?.addresses ?? []

/** Every device in service of every member, with the addresses that it last gave. */
export const memberContacts = (room: Room): Contact[] =>
  [...room.roster.members.values()]
    .filter(({ left }) => !left)
    .flatMap(({ devices }) => Array.from(devices.keys(), device => ({ device, addresses: addressesOf(room, device) })))

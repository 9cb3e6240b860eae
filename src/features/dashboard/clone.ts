import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { checkoutAt } from '../../git/checkout.ts'
import { roomId } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { defineLocal } from '../../host/operation.ts'
import { tiesOf } from '../../host/ties.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'

const choice = (room: Room): Records<string> => room.records('dashboard-clone')

/** The room's tied clones that are still there, the chosen one first. */
function clonesFor(host: Host, room: Room): string[] {
  const [ties, chosen] = [tiesOf(host), choice(room).get('')]
  const isTied = (folder: string): boolean => {
    const checkout = checkoutAt(folder)
    return checkout?.root === folder && ties.roomOf(checkout) === room.id
  }
  return [...new Set(ties.clonesOf(room.id))].filter(isTied).sort((a, b) => Number(b === chosen) - Number(a === chosen))
}

/** The folder whose files the dashboard compares a room's findings with. */
export function cloneOf(host: Host, room_id: unknown): string | undefined {
  const room = host.rooms.get(room_id as RoomId)
  return room && clonesFor(host, room)[0]
}

export const cloneList = defineLocal({
  name: 'dashboard_clones',
  description: "The tied clones that a room's findings can be compared with, the chosen one first.",
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({ clones: z.array(z.string()) }),
  run: (call, { room_id }) => ({ clones: clonesFor(call.host, call.room(room_id)) }),
})

export const chooseClone = defineLocal({
  name: 'dashboard_clone',
  description: "Chooses the tied clone that the dashboard compares a room's findings with.",
  effect: 'write',
  input: z.object({ room_id: roomId, clone: z.string().max(4096) }),
  output: z.object({}),
  async run(call, { room_id, clone }) {
    const room = call.room(room_id)
    if (!clonesFor(call.host, room).includes(clone))
      throw new RoomdError('not_found', 'That clone is no longer tied to this room. Choose another.')
    await choice(room).set('', clone)
    return {}
  },
})

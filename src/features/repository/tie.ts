import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import { type Checkout, checkoutAt } from '../../git/checkout.ts'
import { ROOM_FILE, readRoomFile } from '../../git/room-file.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { roomInUse } from '../../host/moves.ts'
import { defineLocal } from '../../host/operation.ts'
import { tiesOf } from '../../host/ties.ts'
import type { Room } from '../../room/room.ts'
import { mailboxesOf } from '../mailbox/index.ts'
import { bind, isReserved, topicNamed } from '../paths/index.ts'
import { topicTurns } from '../topics/index.ts'

/** The checkout in which the person called. */
export function personsCheckout({ byPerson, caller: { cwd } }: Call): Checkout {
  if (!byPerson)
    throw new RoomdError(
      'owner_only',
      words`Only a person ties or unties a clone.${either(' Run this without --name.')}`,
    )
  const checkout = cwd === undefined ? undefined : checkoutAt(cwd)
  if (checkout) return checkout
  throw new RoomdError('invalid_input', 'This folder is not in a git repository. Run this in a clone.')
}

/** The person agrees to share the repository's topic too, which the room may have gained after they joined it. */
export async function tie({ host }: Call, checkout: Checkout, room: Room, name: string): Promise<void> {
  await tiesOf(host).tie(checkout, room.id)
  await mailboxesOf(host).task.wake(room)
  if (!host.isMemberRoom(room) || !room.charter.topics.includes(name)) return
  const topic = topicNamed(room.charter, name)
  if (!isReserved(topic.path)) await host.service(topicTurns).take(() => bind(host, [topic], room))
}

export const cloneTie = defineLocal({
  name: 'clone_tie',
  description: `Ties the clone that you are in to the room that its ${ROOM_FILE} names, once you have joined it or asked to.`,
  effect: 'write',
  input: z.object({ room_id: roomId }),
  output: z.object({ newly_tied: z.boolean() }),
  async run(call, { room_id }) {
    const checkout = personsCheckout(call)
    const file = readRoomFile(checkout.root)
    if (!file || (file.room !== room_id && roomInUse(call.host, file.room) !== room_id))
      throw new RoomdError('invalid_state', `This clone has no ${ROOM_FILE} for that room, so it was not tied.`)
    const held = call.host.rooms.get(room_id as RoomId)
    const room = held && call.host.rooms.listing(held).stage === 'joining' ? held : call.findRoom(room_id)
    const newly_tied = tiesOf(call.host).roomOf(checkout) !== room.id
    await tie(call, checkout, room, file.topic)
    return { newly_tied }
  },
})

export const cloneUntie = defineLocal({
  name: 'clone_untie',
  description: 'Ends the tie of the clone that you are in. You stay a member of its room.',
  effect: 'write',
  input: z.object({}),
  output: z.object({ room_id: z.string().nullable() }),
  async run(call) {
    const [checkout, ties] = [personsCheckout(call), tiesOf(call.host)]
    const room_id = ties.roomOf(checkout) ?? null
    if (room_id) await ties.untie(checkout)
    else if (call.tie)
      throw new RoomdError('invalid_state', "This submodule has its superproject's tie. Run this in that repository.")
    return { room_id }
  },
})

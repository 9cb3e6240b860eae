import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import type { PersonId, RoomId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import { ROOM_FILE } from '../../git/room-file.ts'
import type { Call } from '../../host/call.ts'
import { confirm, roomId } from '../../host/fields.ts'
import { handle } from '../../host/find.ts'
import { moveRows, roomInUse } from '../../host/moves.ts'
import { defineLocal } from '../../host/operation.ts'
import { fields, paragraphs, shortId } from '../../host/text.ts'
import { viewerReadOnly } from '../../room/errors.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import { mailboxesOf, mailboxOf, waitFor } from '../mailbox/index.ts'
import { renewRoomFile } from '../repository/index.ts'
import { checkPlaceForRoom, keyNotice } from '../rooms/index.ts'
import { found, foundingOf, ownSuccessor } from './founding.ts'
import { keptOffers, namesOf, offerOf, offerOutput, personOutput, showOffer, showPerson } from './offers.ts'
import { contentsOf, contentsOutput, contentsText, findLeftOut, memberOutput, membersText, preview } from './plan.ts'
import { failures, successionTask } from './task.ts'

const MAILBOX_SECONDS = 20

const foundingTurns = (): Turns => new Turns()

/** After the move, a repeat that names no room or gives the title finds the successor. It must not found a third room. */
function roomToSucceed(call: Call, name: string | undefined): Room {
  const room = call.findRoom(name)
  const from = foundingOf(room).get('')?.from
  const isById = name !== undefined && room.id.startsWith(name.trim().toLowerCase())
  if (!from || isById) return call.enter(room)
  const old = call.host.rooms.get(from)
  if (old && call.host.isMemberRoom(old) && ownSuccessor(call.host, from) === room) return call.enter(old)
  throw new RoomdError(
    'invalid_state',
    words`You founded this room as a successor. To found one to it in turn${either(`, name it by its id: --room ${shortId(room.id)}.`, ', open that room.')}`,
  )
}

function checkFounder({ host, confinedTo }: Call, old: Room): void {
  if (confinedTo || host.identity.bot)
    throw new RoomdError('owner_only', 'A resident agent or a bot cannot found a room. Ask a person.')
  if (old.me?.role === 'viewer') throw viewerReadOnly()
  if (!host.identity.personKey)
    throw new RoomdError(
      'owner_only',
      "A room's owner signs with their own key, which only their first device holds. Run this there, or ask another member to.",
    )
}

function checkRepeat(room: Room, without: readonly PersonId[]): void {
  if (!without.some(person => room.roster.members.has(person))) return
  throw new RoomdError(
    'invalid_state',
    `You have founded a successor already (${shortId(room.id)}), and someone whom you name is in it. Remove them with "roomd member remove NAME --room ${shortId(room.id)}".`,
    { room_id: room.id },
  )
}

/** The successor goes first, so that whoever reads the offer finds it there. */
async function push({ host }: Call, rooms: readonly Room[]): Promise<void> {
  for (const room of rooms) {
    await mailboxesOf(host).task.wake(room)
    await mailboxOf(host, room)?.exchange()
  }
}

export const roomSucceed = defineLocal({
  name: 'room_succeed',
  description:
    'Founds a new room that you own, with what stands in this one, and offers it to the members. Without confirm it shows what would be carried. A repeat gives the same room.',
  effect: 'write',
  input: z.object({
    room_id: roomId.optional(),
    without: z.array(handle).optional().describe('A member to leave out, by name or id.'),
    confirm,
  }),
  output: z.object({
    room_id: z.string(),
    succeeds: z.string(),
    status: z.enum(['founded', 'copying']),
    members: z.array(memberOutput),
    left_out: z.array(personOutput),
    carried: contentsOutput,
    warnings: z.array(z.string()),
    room_file: z.enum(['written', 'elsewhere']).optional().describe(`Set if a ${ROOM_FILE} names the old room.`),
    notice: z.string().optional(),
  }),
  cli: {
    commands: ['room succeed'],
    summary: "Carry a room's work into a new one that you own, as when its owner has gone",
    examples: ['room succeed', 'room succeed --room Checkout --without 3fa8c1 --confirm'],
  },
  async run(call, { room_id, without: typed = [], confirm }) {
    const { host } = call
    const old = roomToSucceed(call, room_id)
    checkFounder(call, old)
    await waitFor(call, mailboxOf(host, old)?.fetch(), MAILBOX_SECONDS)
    const room = await host.service(foundingTurns).take(async () => {
      const without = findLeftOut(host, old, typed)
      const known = ownSuccessor(host, old.id)
      if (known) checkRepeat(known, without)
      else checkPlaceForRoom(host)
      if (!known && !confirm) throw preview(host, old, without)
      return known ?? found(call, old, without)
    })
    await waitFor(call, successionTask(host).wake(room))
    const { leftOut = [], warnings } = foundingOf(room).get('') ?? {}
    if (!warnings && failures.has(room)) throw failures.get(room)
    if (warnings) await waitFor(call, push(call, [room, old]), MAILBOX_SECONDS)
    if (warnings) call.wrote.add(old)
    const room_file = renewRoomFile(call) ? ('written' as const) : ('elsewhere' as const)
    return {
      room_id: room.id,
      succeeds: old.id,
      status: warnings ? ('founded' as const) : ('copying' as const),
      members: [...room.roster.members.values()].flatMap(({ person, role }) =>
        role === 'owner' ? [] : { ...showPerson(room, person), role },
      ),
      left_out: leftOut,
      carried: contentsOf(host, room),
      warnings: warnings ?? [],
      ...(room.charter.repository !== undefined && { room_file }),
      ...(await keyNotice(host)),
    }
  },
  show: ({ room_id, status, members, left_out, carried, warnings, room_file, notice }) =>
    paragraphs(
      fields({
        room: room_id,
        members: membersText(members),
        'left out': namesOf(left_out),
        carried: contentsText(carried),
      }),
      status === 'copying'
        ? 'The copy goes on, also after a restart, and the members are told when it is whole. Run this again to see.'
        : `You own the successor, and have moved to it. Each member follows with "roomd join ${room_id}".`,
      ...warnings,
      room_file === 'written' && `Commit the change to ${ROOM_FILE}, and push it.`,
      room_file === 'elsewhere' &&
        `If the repository's ${ROOM_FILE} still names the old room, run "roomd init" in a clone, and commit the change.`,
      notice,
    ),
})

export const successorList = defineLocal({
  name: 'room_successors',
  description: 'The successors that have been founded to your rooms: by whom, and who is left out.',
  effect: 'read',
  input: z.object({}),
  output: z.object({
    successors: z.array(offerOutput.extend({ succeeds: z.string() })),
    in_use: z
      .record(z.string(), z.string())
      .describe('For each room that you have moved out of, the one in its place.'),
  }),
  cli: {
    commands: ['room successors'],
    summary: 'List the successors to your rooms, and how to follow one',
    examples: ['room successors'],
  },
  async run(call) {
    const { host, confinedTo } = call
    const kept = confinedTo ? [] : await keptOffers(host).all()
    const offers = kept.flatMap(([id]) => offerOf(host, id as RoomId) ?? []).sort((a, b) => a.at - b.at)
    const moves = confinedTo ? [] : moveRows.rows(host.privateRoom.state)
    return {
      successors: offers.map(offer => ({ succeeds: offer.from, ...showOffer(host, offer, said => call.say(said)) })),
      in_use: Object.fromEntries(moves.map(({ room }) => [room, roomInUse(host, room)]).filter(([a, b]) => a !== b)),
    }
  },
  show: ({ successors }) => paragraphs(...successors.map(({ text }) => text)) || 'None of your rooms has a successor.',
})

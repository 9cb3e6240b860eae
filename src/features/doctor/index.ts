import { z } from 'zod'
import type { Call } from '../../host/call.ts'
import { defineFeature } from '../../host/feature.ts'
import { roomId } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { checkReach } from '../../host/last-synced.ts'
import { defineLocal } from '../../host/operation.ts'
import type { Room } from '../../room/room.ts'
import { mailboxLine, mailboxOf, mailboxStatus, waitFor } from '../mailbox/index.ts'
import { findingOutput } from './finding.ts'
import { relayFindings, roomFindings } from './findings.ts'
import { isOk, showReport } from './report.ts'

export { findingOutput, roomFindings }

/** A little longer than a dial may take. */
const TRY_FOR_SECONDS = 12

/** Those being joined too, and private memory once it has another device to sync with. */
const examinedRooms = (host: Host): Room[] =>
  host.rooms
    .all()
    .filter(
      room =>
        host.isMemberRoom(room) ||
        host.rooms.listing(room).stage === 'joining' ||
        (room === host.privateRoom && (room.me?.devices.size ?? 0) > 1),
    )

/** Tries everything again, so that what is reported is true now. */
async function retry(call: Call, rooms: readonly Room[]): Promise<void> {
  const { network, sync } = call.host
  for (const room of rooms) network.hurry(room)
  await waitFor(call, Promise.allSettled(rooms.map(room => mailboxOf(call.host, room)?.exchange())))
  const tried = (room: Room): boolean =>
    (mailboxOf(call.host, room) !== undefined || network.attempts(room).every(({ failure }) => failure)) &&
    sync.sessions(room).every(({ theirs }) => theirs)
  await call.wait(() => rooms.every(tried), [network.changed, sync.changed], TRY_FOR_SECONDS)
  await checkReach(call, rooms)
}

const diagnose = defineLocal({
  name: 'doctor',
  description: 'Why a room is not syncing, and the fix.',
  effect: 'read',
  input: z.object({ room_id: roomId.optional() }),
  output: z.object({
    ok: z.boolean(),
    /** About configured relays that no room below uses. */
    findings: z.array(findingOutput),
    rooms: z.array(
      z.object({
        room_id: z.string(),
        display_name: z.string(),
        syncing_with: z.number(),
        mailbox: z.string().optional(),
        findings: z.array(findingOutput),
      }),
    ),
  }),
  cli: {
    commands: ['doctor'],
    summary: 'Find out why a room is not syncing',
    examples: ['doctor', 'doctor --room Checkout'],
  },
  async run(call, { room_id }) {
    const { host } = call
    const named = examinedRooms(host).filter(({ id }) => id === room_id)
    const examined = room_id === undefined ? examinedRooms(host) : [named[0] ?? call.findRoom(room_id)]
    await retry(call, [...examined, host.privateRoom])
    const rooms = examined.map(room => {
      const mailbox = mailboxStatus(host, room)
      return {
        room_id: room.id,
        display_name: room.authority.charter?.name ?? 'A room being joined',
        syncing_with: host.delivery.present(room).size,
        ...(mailbox && { mailbox: mailboxLine(mailbox) }),
        findings: roomFindings(host, room),
      }
    })
    const findings = rooms.length > 0 ? [] : relayFindings(host.network.relays(host.privateRoom))
    return { ok: isOk({ findings, rooms }), findings, rooms }
  },
  show: showReport,
})

export const doctor = defineFeature({ operations: [diagnose] })

import { z } from 'zod'
import type { ActDraft } from '../../authority/acts.ts'
import { isClosed, linkStatus } from '../../authority/charter.ts'
import { isoTime } from '../../base/clock.ts'
import { openWorkIn } from '../../host/feature.ts'
import { confirm, force, roomId } from '../../host/fields.ts'
import { assertOpen, keyedRoom, unconfirmed } from '../../host/guards.ts'
import type { Host } from '../../host/host.ts'
import { defineAction } from '../../host/operation.ts'
import { oneLine, plural } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { fetchBeforeCut, mailboxesOf, waitFor } from '../mailbox/index.ts'
import { endLinks, revokeLinks, tipsOf, unrevokedLinks } from './cuts.ts'
import { memberTasks } from './member-tasks.ts'

/** The devices that may hold writes which this one has not seen. */
function notSynced({ sync, sightings, identity }: Host, room: Room): object[] {
  const seats = [...room.roster.members.values()].flatMap(({ devices, left }) => (left ? [] : [...devices.values()]))
  return seats
    .filter(({ device }) => device !== identity.device.id && !sync.session(room, device)?.stream?.caughtUp)
    .map(({ person, name, device, deviceName }) => {
      const seen = sightings.of(room, device)?.at
      return { member_id: person, name, device: deviceName, last_seen: seen === undefined ? null : isoTime(seen) }
    })
}

const impactOf = (host: Host, room: Room): { not_synced: object[]; open_work: object[]; members: number } => ({
  members: room.roster.members.size,
  not_synced: notSynced(host, room),
  open_work: openWorkIn(host, room).map(({ kind, id, summary }) => ({ kind, id, summary })),
})

export const close = defineAction({
  name: 'close',
  description: 'read-only for good.',
  effect: 'destroy',
  input: z.object({ room_id: roomId, confirm, force }),
  output: z.object({ room_id: z.string(), status: z.literal('closed') }),
  cli: {
    commands: ['close', 'room close'],
    summary: 'Close a room: readable for good, writable by nobody',
    examples: ['close --room Checkout --confirm'],
  },
  async run(call, { room_id, confirm, force }) {
    const room = keyedRoom(call, room_id)
    assertOpen(room)
    await fetchBeforeCut(call, room, force)
    if (!confirm) {
      const impact = impactOf(call.host, room)
      const { not_synced: behind, open_work: open } = impact
      const warnings = [
        behind.length > 0 && ` Not synced: ${plural(behind.length, 'device')}, whose unsent writes would be void.`,
        open.length > 0 && ` Still open: ${plural(open.length, 'piece')} of work.`,
      ]
      throw unconfirmed(
        `Closing "${oneLine(room.charter.name)}" makes it read-only for everyone.${warnings.filter(Boolean).join('')}`,
        impact,
      )
    }
    await call.enact(room, (): ActDraft[] => {
      if (isClosed(room.charter)) return []
      const cut = tipsOf(
        room,
        room.roster.seats.map(({ device }) => device),
      )
      return [{ kind: 'auth.close', body: { cut, links: endLinks(room, unrevokedLinks(room)) } }]
    })
    return { room_id: room.id, status: 'closed' as const }
  },
  show: () => 'The room is closed. Each member keeps a private snapshot of its memory.',
})

/** That is the task of what remains of the room. If it fails, the daemon tries again. */
async function emptyMailbox(host: Host, room: Room): Promise<void> {
  await host.service(memberTasks).task.wake(room)
  const [remains, mailboxes] = [host.rooms.get(room.id) ?? room, mailboxesOf(host)]
  await mailboxes.task.wake(remains)
  await Promise.all(mailboxes.allOf(remains).map(mailbox => mailbox.exchange()))
}

export const remove = defineAction({
  name: 'delete',
  description: 'erase it everywhere.',
  effect: 'destroy',
  input: z.object({ room_id: roomId, confirm }),
  output: z.object({ room_id: z.string(), status: z.literal('deleted') }),
  cli: {
    commands: ['delete', 'room delete'],
    summary: "Delete a room from every member's machine",
    examples: ['delete --room Checkout --confirm'],
  },
  async run(call, { room_id, confirm }) {
    const { host } = call
    const room = keyedRoom(call, room_id)
    if (!confirm) {
      throw unconfirmed(
        `Deleting "${oneLine(room.charter.name)}" erases it from the machine of each member who hears of it, with no snapshot. Everyone keeps only the memory that they wrote. To keep it readable, close it instead.`,
        impactOf(host, room),
      )
    }
    await call.enact(room, (): ActDraft[] => {
      // A deleted room has no seats, so it tells whoever proves a link that still holds. An expired one must not.
      const expired = unrevokedLinks(room).filter(link => linkStatus(link, host.env.clock.now()) === 'expired')
      return [...(expired.length > 0 ? [revokeLinks(room, expired, 'expired')] : []), { kind: 'auth.delete', body: {} }]
    })
    call.wrote.clear()
    if (room.charter.mailbox) await waitFor(call, emptyMailbox(host, room))
    return { room_id: room.id, status: 'deleted' as const }
  },
  show: () => "The room is deleted. Each member's daemon erases it on hearing so.",
})

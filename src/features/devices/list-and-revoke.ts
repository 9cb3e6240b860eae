import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { isoTime } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import type { DeviceId } from '../../base/ids.ts'
import { confirm, force } from '../../host/fields.ts'
import { handle, pick } from '../../host/find.ts'
import { unconfirmed } from '../../host/guards.ts'
import type { Host } from '../../host/host.ts'
import { defineLocal } from '../../host/operation.ts'
import { localTime, oneLine, paragraphs, shortId, table } from '../../host/text.ts'
import { signRevocation } from '../../identity/identity.ts'
import { revocationKind } from '../../room/core-kinds.ts'
import { fetchBeforeCut } from '../mailbox/index.ts'
import { assertByPerson } from './arrival.ts'
import { personKeyOf } from './linking.ts'
import { keepAllInStep } from './own-devices.ts'

const deviceOutput = z.object({
  device_id: z.string(),
  name: z.string(),
  status: z.enum(['this', 'online', 'offline', 'revoked']),
  last_seen: z.string().nullable(),
})

/** A device may have reached a shared room and never the private one, so all are looked at. */
function devicesOf(host: Host): z.infer<typeof deviceOutput>[] {
  const { identity, privateRoom, sync, sightings } = host
  const rooms = [...host.memberRooms(), privateRoom]
  const seats = rooms.flatMap(({ roster }) => roster.seats.filter(({ person }) => person === identity.person))
  return Array.from(new Map(seats.map(({ device, deviceName }) => [device, deviceName])), ([device, name]) => {
    const seen = Math.max(0, ...rooms.map(room => sightings.of(room, device)?.at ?? 0))
    const online = rooms.some(room => sync.present(room).has(device))
    const revoked = !privateRoom.roster.inService(identity.person, device)
    const status = revoked ? 'revoked' : device === identity.device.id ? 'this' : online ? 'online' : 'offline'
    return { device_id: device, name, status, last_seen: seen > 0 ? isoTime(seen) : null } as const
  })
}

export const deviceList = defineLocal({
  name: 'device_list',
  description: 'The machines that act as you.',
  effect: 'read',
  input: z.object({}),
  output: z.object({ devices: z.array(deviceOutput), holds_key: z.boolean() }),
  cli: { commands: ['device list'], summary: 'List the machines that act as you', examples: ['device list'] },
  run: ({ host }) => ({ devices: devicesOf(host), holds_key: host.identity.personKey !== undefined }),
  show: ({ devices, holds_key }) =>
    paragraphs(
      table(
        ['device', 'name', 'status', 'last seen'],
        devices.map(({ device_id, name, status, last_seen }) => [
          shortId(device_id),
          name,
          status === 'this' ? 'this machine' : status,
          last_seen && localTime(last_seen),
        ]),
        '',
      ),
      holds_key
        ? 'This machine holds your key.'
        : "This machine does not hold your key, so it cannot take an owner's actions.",
    ),
})

export const deviceRevoke = defineLocal({
  name: 'device_revoke',
  description: 'Takes one of your machines out of all of your rooms and your private memory, for good.',
  effect: 'destroy',
  input: z.object({ device_id: handle, confirm, force }),
  output: z.object({ device_id: z.string(), name: z.string(), still_reads: z.array(z.string()) }),
  cli: {
    commands: ['device revoke'],
    summary: 'Take one of your machines out of all of your rooms',
    args: ['device_id'],
    examples: ['device revoke 91be07 --confirm'],
  },
  async run(call, { device_id, confirm, force }) {
    const { host } = call
    assertByPerson(call)
    const key = personKeyOf(host)
    const open = host.memberRooms().filter(({ charter }) => !isClosed(charter))
    await Promise.all(open.map(room => fetchBeforeCut(call, room, force)))
    const known = devicesOf(host).map(({ device_id, name }) => ({ id: device_id as DeviceId, name }))
    // A device that was granted and has not been seen yet can be revoked by its whole id.
    const unseen = /^[0-9a-f]{64}$/.test(device_id) ? [{ id: device_id as DeviceId, name: shortId(device_id) }] : []
    const { id: device, name } = pick([...known, ...unseen], device_id, 'device')
    if (device === host.identity.device.id) {
      throw new RoomdError(
        'invalid_input',
        'That is this machine. Restore a backup on another, and revoke it from there.',
      )
    }
    if (!confirm) {
      throw unconfirmed(
        `"${oneLine(name)}" would be served by none of your rooms again, and what it has written but not yet sent would be void. It keeps what it has read.`,
        { device_id: device, name },
      )
    }
    if (!host.privateRoom.roster.isRevoked(key.id, device)) {
      await call.write(host.privateRoom, revocationKind.draft({ device, signature: signRevocation(key, device) }))
    }
    await keepAllInStep(host)
    const closed = host
      .memberRooms()
      .filter(({ charter, roster }) => isClosed(charter) && roster.inService(key.id, device))
    return { device_id: device, name, still_reads: closed.map(({ id }) => id) }
  },
  show: ({ name, still_reads }) =>
    paragraphs(
      `Revoked ${oneLine(name)}. Each member stops serving it on hearing so.`,
      still_reads.length > 0 &&
        `Nothing can be written to a closed room, so ask the owners of these to remove the device: ${still_reads.map(shortId).join(', ')}`,
    ),
})

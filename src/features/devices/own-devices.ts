import type { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import type { revocationBody } from '../../authority/roster.ts'
import { defineService } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { RoomTask } from '../../host/room-task.ts'
import { isRevocation } from '../../identity/identity.ts'
import { revocationKind } from '../../room/core-kinds.ts'
import { alsoFile } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { Table } from '../../state/table.ts'
import { cutDevice } from '../membership/index.ts'
import { followPasses, passOn } from './passes.ts'

const revocationRows = new Table<z.infer<typeof revocationBody>>('revocations', { binary: true })

export const fileRevocations = alsoFile(revocationKind, (state, { entry, body }) =>
  revocationRows.set(state, entry.id, body),
)

/**
 * A certificate never expires, so every room of the person's needs the revocation, also one that is joined later. So does
 * the private room of a home that was put back to before it, which may hear of it from a room that had already removed the device.
 */
async function repeatRevocations(host: Host, from: Room, room: Room): Promise<void> {
  const { person } = host.identity
  const signedIn = ({ state }: Room): z.infer<typeof revocationBody>[] =>
    revocationRows.rows(state).filter(({ device, signature }) => isRevocation(person, device, signature))
  // One that a cut has voided still shuts the device out, but is not filed, and so would reach no other home.
  const filed = new Set(signedIn(room).map(({ device }) => device))
  for (const body of signedIn(from)) {
    if (filed.has(body.device)) continue
    filed.add(body.device)
    if (!isClosed(room.charter)) await room.write(revocationKind.draft(body))
    else if (room.holdsOwnersKey && room.roster.inService(person, body.device))
      await room.write(() => cutDevice(room, person, body.device))
  }
}

async function keepInStep(host: Host, room: Room): Promise<undefined> {
  if (!host.privateRoom.me) return
  if (room === host.privateRoom) await followPasses(host)
  if (!host.isMemberRoom(room)) return
  await repeatRevocations(host, room, host.privateRoom)
  await repeatRevocations(host, host.privateRoom, room)
  await passOn(host, room)
}

/** Keeps a person's devices in the same rooms, and a revoked one out of them all. */
export const devicesTask = defineService(
  host => new RoomTask(host, "keeping a person's devices in step", room => keepInStep(host, room)),
)

export const keepAllInStep = (host: Host): Promise<unknown> =>
  Promise.all(host.memberRooms().map(room => devicesTask(host).wake(room)))

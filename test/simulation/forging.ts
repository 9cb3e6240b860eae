import { SALT_BYTES } from '../../src/log/entry.ts'
import { runsOf } from '../../src/room/reader.ts'
import { runOf } from '../../src/room/stored-run.ts'
import { forge } from '../support/forge.ts'
import { idOf } from './record.ts'

const heldRoom = (run, device, id = run.room_id) => (device.running ? device.room(id) : undefined)

export async function heldRuns(run, device, id) {
  const room = heldRoom(run, device, id)
  const runs = []
  if (room) for await (const stored of runsOf(room.ledger.logs)) runs.push(runOf(stored))
  return runs
}

export const heldEntries = async (run, device, id) =>
  (await heldRuns(run, device, id)).flatMap(({ entries }) => entries)

/** Bytes that are on a disk only if it has the device's last entry of such a kind: its salt. */
export async function markOfLast(run, device, kinds) {
  const entries = await heldEntries(run, device).catch(() => [])
  const last = entries.findLast(({ log, kind }) => log === idOf(device) && kinds.test(kind))
  return last?.sealedBody ? Buffer.from(last.sealedBody.subarray(0, SALT_BYTES)) : 'an entry that is gone already'
}

/** As a modified daemon, to whoever will listen. Says whether anyone did. */
export function send(run, device, forged) {
  const room = heldRoom(run, device)
  const sessions = room ? device.host.sync.sessions(room) : []
  for (const session of sessions) session.send({ t: 'run', run: forged })
  return sessions.length > 0
}

/** It is stored too, so that it also travels later, and by the mailbox. */
export function publish(run, device, forged) {
  send(run, device, forged)
  heldRoom(run, device)
    ?.receive(forged, { reject() {} })
    .catch(() => {})
  run.count('forgery')
}

/** Publishes the drafts as the next entries of the device's log, and says whether it could. */
export function sign(run, device, drafts) {
  if (!heldRoom(run, device)?.roster.seatOf(idOf(device))) return false
  const named = [drafts].flat().map(draft => ({ agent: device.agentName, ...draft }))
  publish(run, device, forge(device, run.room_id, named))
  return true
}

import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import { waitingFor } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { withoutPeerId } from '../../net/listening.ts'
import { DHT_STATUSES, RELAY_STATUSES } from '../../net/network.ts'
import { findingOutput, roomFindings } from '../doctor/index.ts'
import { mailboxOf, roomOrJoin } from '../mailbox/index.ts'

/** Unlike `doctor` it tries nothing again. The page asks after every change, and each try would be one. */
export const syncHealth = defineLocal({
  name: 'dashboard_health',
  description: 'The ways by which a room, or a join that waits, is reached, and what is wrong with them now.',
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({
    findings: z.array(findingOutput),
    relays: z.array(z.object({ address: z.string(), status: z.enum(RELAY_STATUSES) })),
    dht: z.enum(DHT_STATUSES).optional(),
    pushed: z.record(z.string(), z.string()).describe('When each device last wrote to the mailbox, by its own clock.'),
    waiting_for: z.string().optional(),
  }),
  run(call, { room_id }) {
    const { host } = call
    const room = roomOrJoin(call, room_id)
    const heads = mailboxOf(host, room)?.protocol.survey.heads.filter(({ isOwned }) => isOwned) ?? []
    // Another device chose the number, and it may be no date.
    const timeOf = (at: number): string => isoTime(Math.max(0, Math.min(at, host.env.clock.now())))
    return {
      findings: roomFindings(host, room),
      relays: host.network.relays(room).map(({ address, status }) => ({ address: withoutPeerId(address), status })),
      dht: host.network.dht(room)?.status,
      pushed: Object.fromEntries(heads.map(({ index }) => [index.device, timeOf(index.at)])),
      ...(!host.isMemberRoom(room) && { waiting_for: waitingFor(host, room) }),
    }
  },
})

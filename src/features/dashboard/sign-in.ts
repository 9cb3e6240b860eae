import { z } from 'zod'
import { MINUTE } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import { toHex } from '../../base/ids.ts'
import { roomId } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { defineLocal } from '../../host/operation.ts'
import { httpOf } from './addresses.ts'

const TICKET_LIFE = 15 * MINUTE

/** When each ticket runs out. */
const tickets = (): Map<string, number> => new Map()

function liveTickets(host: Host): Map<string, number> {
  const all = host.service(tickets)
  for (const [ticket, until] of all) if (until < host.env.clock.now()) all.delete(ticket)
  return all
}

/** True once for each ticket. */
export const redeem = (host: Host, ticket: string): boolean => liveTickets(host).delete(ticket)

/** A URL ends up in scrollback, the process list and the browser's history, so it holds a ticket and not the token. */
export const dashboardUrl = defineLocal({
  name: 'dashboard_url',
  description: "The dashboard's URL. It signs one browser in, within 15 minutes.",
  effect: 'read',
  input: z.object({ room_id: roomId.optional() }),
  output: z.object({ url: z.string() }),
  run(call, { room_id }) {
    const { host } = call
    // In the dashboard it could approve its own permission requests.
    if (call.confinedTo) throw new RoomdError('owner_only', "Only this machine's operator can open the dashboard.")
    const place = room_id === undefined ? '' : `room/${call.findRoom(room_id).id}`
    const ticket = toHex(host.env.random(16))
    liveTickets(host).set(ticket, host.env.clock.now() + TICKET_LIFE)
    return { url: `${httpOf(host).origin}/#/${place}?ticket=${ticket}` }
  },
})

import type { ActDraft } from '../authority/acts.ts'
import { isClosed } from '../authority/charter.ts'
import type { Room } from '../room/room.ts'
import type { Listing } from '../room/rooms.ts'
import { MAX_RELAYS } from './relay-address.ts'

/** The place in the authority log at which the owner last changed the room's relays, or 0. */
const lastChange = ({ authority }: Room): number =>
  authority.acts().findLast(act => act.kind === 'auth.update' && act.body.relays)?.entry.seq ?? 0

/** A link may name relays that the room does not. They serve until the owner next changes the room's. */
function ticketRelays(room: Room, { stage, ticket }: Listing): string[] {
  if (!ticket?.relays.length) return []
  const link = ticket.entry && room.authority.act(ticket.entry)
  return stage !== 'member' || lastChange(room) <= (link?.entry.seq ?? 0) ? ticket.relays : []
}

/** Where this daemon meets a room's other devices. Each may hold a token. */
export function relaysOf(room: Room, listing: Listing, configured: readonly string[]): string[] {
  const { charter } = room.authority
  if (listing.stage === 'ended' && !listing.ticket?.contacts.length) return []
  // With one device, private memory has nobody to meet at a relay that has since left the configuration.
  const alone = charter?.private && listing.stage === 'member' && (room.me?.devices.size ?? 0) < 2
  const named = alone ? [] : [...(charter?.relays ?? []), ...ticketRelays(room, listing)]
  return [...new Set([...[...new Set(named)].slice(0, MAX_RELAYS), ...configured])]
}

/**
 * The owner's entry that gives a room the configured relays. A shared room takes them only if it has never had any.
 * Private memory has no `update`, so it follows the setting.
 */
export function adoptRelays(room: Room, configured: readonly string[]): ActDraft[] {
  const { charter } = room
  if (configured.length === 0 || isClosed(charter) || String(charter.relays) === String(configured)) return []
  const never = charter.relays.length === 0 && lastChange(room) === 0
  return charter.private || never ? [{ kind: 'auth.update', body: { relays: [...configured] } }] : []
}

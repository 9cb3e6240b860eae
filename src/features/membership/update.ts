import { z } from 'zod'
import type { ActDraft } from '../../authority/acts.ts'
import { openLinkKey } from '../../authority/seat.ts'
import { RoomdError } from '../../base/errors.ts'
import { either } from '../../base/wording.ts'
import { KIB, line, mayBeEmpty, roomId, text } from '../../host/fields.ts'
import { assertOpen, governedOpenRoom } from '../../host/guards.ts'
import type { Host } from '../../host/host.ts'
import { defineAction } from '../../host/operation.ts'
import { checkRelay, MAX_RELAYS, withoutToken } from '../../net/relay-address.ts'
import type { Room } from '../../room/room.ts'
import { revokeLinks, unrevokedLinks } from './cuts.ts'
import { openingAct } from './links.ts'
import { DHT_NOTICE } from './reach.ts'

const MAX_ATTACHMENT_BYTES = 25 * KIB * KIB

/** Null puts a limit back to its default. */
const limit = (min: number, max: number): z.ZodType<number | null | undefined, number | 'none' | null | undefined> =>
  z
    .union(
      [z.int().min(min).max(max), z.literal('none').transform(() => null), z.null()],
      `expected a whole number from ${min} to ${max}, or "none"`,
    )
    .optional()

const openLinks = (room: Room): ReturnType<typeof unrevokedLinks> =>
  unrevokedLinks(room).filter(({ key }) => key === openLinkKey(room.id).id)

export const admitsById = (room: Room): boolean => openLinks(room).length > 0

/** An id holds no address, so an open room may be one that nobody can get into. */
export function unfindable({ settings }: Host, room: Room): string | undefined {
  const { relays, dht } = room.charter
  if (!admitsById(room) || dht || relays.length > 0 || settings.relay.length > 0) return undefined
  return `${settings.lan ? 'Only people on your network' : 'Nobody'} can find this room by its id, because an id holds no address. Send a link, turn on the DHT ("roomd room update --dht"), or use a relay with those who join ("roomd config set relay ADDRESS").`
}

function accessActs(room: Room, open: boolean | undefined): ActDraft[] {
  const links = openLinks(room)
  if (open === undefined || open === links.length > 0) return []
  if (open && room.charter.repository !== undefined)
    throw new RoomdError(
      'invalid_state',
      "This room's id is in a repository's .roomd.json, which anyone may come to read, so it cannot be made open. Give out a link instead.",
    )
  return [open ? openingAct(room) : revokeLinks(room, links, '')]
}

export const update = defineAction({
  name: 'update',
  description: 'open admits by room id.',
  effect: 'write',
  input: z.object({
    room_id: roomId,
    name: line(128).optional(),
    description: mayBeEmpty(text(4 * KIB)),
    discussions: z.boolean().optional(),
    relays: z.array(z.string().trim().min(1).max(1024)).max(MAX_RELAYS).optional(),
    dht: z.boolean().optional(),
    limits: z
      .strictObject({
        guests: limit(0, 1_000_000),
        attachment_bytes: limit(1, MAX_ATTACHMENT_BYTES),
        member_bytes: limit(4 * KIB * KIB, 2 ** 40),
      })
      .optional(),
    open: z.boolean().optional(),
  }),
  output: z.object({
    display_name: z.string(),
    description: z.string(),
    discussions: z.boolean(),
    relays: z.array(z.string()),
    dht: z.boolean(),
    notice: z.string().optional(),
    warning: z.string().optional(),
    limits: z.record(z.string(), z.number().nullable()),
    open: z.boolean(),
  }),
  cli: {
    commands: ['room update'],
    summary: "Change a room's title, description, discussions, relays, DHT, limits or openness",
    flags: { name: 'title', relays: 'use-relay', limits: 'limit' },
    switches: { 'without-relays': { summary: 'Use no relay', sets: { relays: [] } } },
    examples: [
      'room update --title "Checkout 2" --no-discussions',
      'room update --limit guests=10 --limit attachment_bytes=none',
    ],
  },
  async run(call, { room_id, open, limits, ...given }) {
    const room = governedOpenRoom(call, room_id)
    const body = {
      ...given,
      relays: given.relays?.map(checkRelay),
      limits: limits as Record<string, number | null> | undefined,
    }
    const changes = Object.values(body).some(value => value !== undefined)
    if (!changes && open === undefined) {
      throw new RoomdError(
        'invalid_input',
        either(
          'Give something to change: name, description, discussions, relays, dht, limits or open.',
          'Nothing was changed.',
        ),
      )
    }
    await call.screen({ what: 'description', text: `${given.name ?? ''}\n${given.description ?? ''}` })
    await call.enact(room, (): ActDraft[] => {
      assertOpen(room)
      return [...(changes ? [{ kind: 'auth.update' as const, body }] : []), ...accessActs(room, open)]
    })
    const { name, description, discussions, relays } = room.charter
    const warning = unfindable(call.host, room)
    return {
      display_name: name,
      description,
      discussions,
      relays: relays.map(withoutToken),
      dht: room.charter.dht === true,
      ...(given.dht && { notice: DHT_NOTICE }),
      ...(warning && { warning }),
      limits: { ...room.charter.limits },
      open: admitsById(room),
    }
  },
})

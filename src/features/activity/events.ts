import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import type { PersonId } from '../../base/ids.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import { oneLine, shortId, showValue } from '../../host/text.ts'
import type { FeedEvent } from '../../room/feed.ts'
import type { Room } from '../../room/room.ts'

export const eventOutput = z.looseObject({ kind: z.string(), at: z.string(), author: authorOutput })
export type ShownEvent = z.infer<typeof eventOutput>

export function showEvent(room: Room, { kind, at, author, about, concerns }: FeedEvent): ShownEvent {
  const own = { kind, at: isoTime(at), author: showAuthor(room, author) }
  const member = typeof about.member_id === 'string' && room.roster.names().get(about.member_id as PersonId)
  // A caller of the library must not be handed the room's own arrays.
  const copies = Object.entries(about).map(([name, value]) => [
    name,
    typeof value === 'object' ? structuredClone(value) : value,
  ])
  return {
    ...own,
    ...Object.fromEntries(copies),
    ...(member && { member }),
    ...(concerns && { concerns: concerns.map(id => showAuthor(room, id)) }),
    ...own,
  }
}

function wordsFor(value: unknown): string {
  if (Array.isArray(value)) return value.map(wordsFor).join(', ')
  if (typeof value === 'string') return /^[\da-f]{64}$/.test(value) ? shortId(value) : value
  const { name, key } = value as { name?: unknown; key?: unknown }
  return showValue(name ?? key ?? value)
}

/** Who did what, on one line. Any feature's event reads tolerably, because its fields have the names of results. */
export function eventLine({ kind, at: _, author, member_id: __, ...about }: ShownEvent, max: number = 200): string {
  const details = Object.entries(about)
    .filter(([, value]) => value !== null && value !== undefined && value !== false)
    .map(([name, value]) => [name.replace(/_ids?$|^entity_/, '').replaceAll('_', ' '), wordsFor(value)])
    .flatMap(([name, words]) => (words ? `${name} ${oneLine(words, 80)}` : []))
  return oneLine(
    `${author.name}: ${kind.replaceAll('_', ' ')}${details.length > 0 ? ` (${details.join('; ')})` : ''}`,
    max,
  )
}

import { z } from 'zod'
import { SECOND } from '../../base/clock.ts'
import { firstOf } from '../../base/iterables.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { type FeedEvent, feed, feedByTime } from '../../room/feed.ts'
import type { Room } from '../../room/room.ts'
import type { Numbered } from '../../state/series.ts'
import { type PersonsEvent, personsEvent, showToPerson } from './events.ts'
import { seenIn } from './visits.ts'

const PAGE = 60

type Placed = PersonsEvent & { position: number }

function* shown(room: Room, events: Iterable<Numbered<FeedEvent>>): Generator<Placed> {
  for (const [position, event] of events) {
    const one = showToPerson(room, event)
    if (one) yield { ...one, position }
  }
}

const secondOf = ({ at }: Placed): number => Math.floor(Date.parse(at) / SECOND)

/** Puts first what has come since the last visit, even if it is older than the page. More than a page of that stays in its place. */
function withNews(room: Room, page: readonly Placed[], seen: number): Placed[] {
  const news = [...firstOf(feed.after(room.state, seen), PAGE + 1)]
  const all = [...page, ...(news.length > PAGE ? [] : shown(room, news))]
  const isNew = ({ position }: Placed): number => Number(position > seen)
  return [...new Map(all.map(event => [event.position, event])).values()].sort(
    (a, b) => isNew(b) - isNew(a) || secondOf(b) - secondOf(a) || b.position - a.position,
  )
}

export const activityHistory = defineLocal({
  name: 'dashboard_activity',
  description: "A room's activity, latest first by when it happened, with how far the person has read.",
  effect: 'read',
  input: z.object({
    room_id: roomId,
    cursor: z
      .string()
      .regex(/^\d{1,14}\.\d{1,14}$/)
      .optional(),
    seen: z.int().min(0).optional().describe('As an earlier result gave it, so that what was new stays first.'),
  }),
  output: z.object({
    items: z.array(personsEvent.extend({ position: z.number() })),
    has_more: z.boolean(),
    cursor: z.string().optional(),
    seen: z.number(),
    latest: z.number(),
  }),
  run(call, { room_id, cursor, ...given }) {
    const room = call.room(room_id)
    const seen = given.seen ?? seenIn(room, 'activity')
    const before = cursor?.split('.').map(Number) as [number, number] | undefined
    const found = [...firstOf(shown(room, feedByTime(room.state, before)), PAGE + 1)]
    const [page, last] = [found.slice(0, PAGE), found[PAGE - 1]]
    const [[latest] = [0]] = feed.before(room.state)
    return {
      items: cursor ? page : withNews(room, page, seen),
      has_more: found.length > PAGE,
      cursor: last && `${secondOf(last)}.${last.position}`,
      seen,
      latest,
    }
  },
})

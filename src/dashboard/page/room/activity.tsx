import { Fragment, type JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { useLive } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Skip } from '../ui/controls.tsx'
import { focusFirst } from '../ui/focus.ts'
import { Icon } from '../ui/icon.tsx'
import { excerptOf } from '../ui/markdown.tsx'
import { usePager } from '../ui/pager.tsx'
import { Badge, Loaded, Name, Time } from '../ui/parts.tsx'
import { LINKS_REST_MS, useSteady } from '../ui/steady.ts'
import { placeOf, type RoomEvent, sentenceOf } from './events.ts'

/** What happened. Beside its author's name it can go without that. */
export function Happening({ event, unnamed }: { event: RoomEvent; unnamed?: boolean }): JSX.Element {
  const { byAuthor, before, subject, after, state } = sentenceOf(event)
  return (
    <>
      {byAuthor && !unnamed && <Name of={event.author} />} {before} {subject && <bdi class="subject">{subject}</bdi>}{' '}
      {after} {state && <Badge status={state} />}
    </>
  )
}

function Event({ event }: { event: RoomEvent }): JSX.Element {
  const { href } = useRoom()
  const { icon, place } = placeOf(event)
  const excerpt = excerptOf(sentenceOf(event).detail ?? '')
  return (
    <li>
      <a class="event" href={href(...place)}>
        <span class="emblem small" data-icon={icon}>
          <Icon name={icon} />
        </span>
        <div class="grow">
          <p>
            <Happening event={event} />
          </p>
          {excerpt && <p class="clamp muted">{excerpt}</p>}
        </div>
        <Time at={event.at} />
      </a>
    </li>
  )
}

function Events({ page, first }: { page: Result<'dashboard_activity'>; first: boolean }): JSX.Element {
  const { room_id } = useRoom()
  const { shown, zone } = useSteady(page, LINKS_REST_MS)
  const { items, seen, latest } = shown
  useEffect(() => {
    const mark = (): void => {
      // A mark that fails only leaves the events unread.
      if (first && !document.hidden)
        call('dashboard_seen', { room_id, list: 'activity', position: latest }).catch(() => {})
    }
    mark()
    document.addEventListener('visibilitychange', mark)
    return () => document.removeEventListener('visibilitychange', mark)
  }, [room_id, latest, first])
  return (
    <ol aria-label="Activity" {...zone}>
      {items.map((event, index) => (
        <Fragment key={event.position}>
          {first && event.position <= seen && (items[index - 1]?.position ?? 0) > seen && (
            <li class="divider">Your last visit</li>
          )}
          <Event event={event} />
        </Fragment>
      ))}
    </ol>
  )
}

export function Activity(): JSX.Element {
  const { room_id, edition } = useRoom()
  const { cursor, controls } = usePager(edition)
  const seen = useRef<number | undefined>(undefined)
  const query = useLive(`${room_id} ${edition} ${cursor}`, room_id, async () => {
    const page = await call('dashboard_activity', { room_id, cursor, seen: seen.current })
    seen.current = page.seen
    return page
  })
  return (
    <div class="page narrow">
      <Loaded query={query}>
        {page => (
          <>
            {(page.has_more || cursor) && <Skip to="the other pages" onSkip={() => focusFirst(['.pager button'])} />}
            <Events key={cursor} page={page} first={!cursor} />
            {controls(page)}
          </>
        )}
      </Loaded>
    </div>
  )
}

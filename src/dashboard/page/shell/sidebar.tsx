import type { JSX } from 'preact'
import type { RoomPulse } from '../../contract.ts'
import { pulse } from '../data/pulse.ts'
import { hrefOf, route } from '../data/route.ts'
import { useStore } from '../data/store.ts'
import { GROUPS, viewOf } from '../room/views.ts'
import { SearchButton } from '../search/search.tsx'
import { Button } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { Badge, Count } from '../ui/parts.tsx'
import { shortId } from '../ui/words.ts'
import type { Attention } from './attention.ts'
import { createRoom, joinRoom } from './entering.tsx'
import { tell } from './items.ts'

const root = document.documentElement
root.style.colorScheme = localStorage.getItem('theme') ?? ''

/** Switching back to the system's own theme follows the system again. */
function switchTheme(): void {
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark'
  root.style.colorScheme = root.style.colorScheme === other ? '' : other
  localStorage.setItem('theme', root.style.colorScheme)
}

function RoomLinks({ room, attention }: { room: RoomPulse; attention: Attention }): JSX.Element {
  const [, id, name] = useStore(route)
  const { room_id, unread } = room
  const asked = (attention.inbox.data?.items ?? [])
    .filter(item => item.room_id === room_id)
    .map(tell)
    .filter(({ asks }) => asks)
  const askedIn = (view: string): number => asked.filter(({ place }) => place[0] === view).length
  const news: Record<string, number | undefined> = unread
  return (
    <li>
      <a class="room" href={hrefOf('room', room_id)} data-open={id === room_id} data-unread={unread.activity > 0}>
        <span class="mark" aria-hidden="true">
          {room.closed ? <Icon name="lock" /> : [...room.name][0]?.toUpperCase()}
        </span>
        <bdi>{room.name}</bdi>
        {room.replaced_by && <Badge status="old" />}
        {id !== room_id && (
          <Count
            of={asked.length || unread.discussion}
            label={asked.length > 0 ? 'waiting' : 'unread'}
            strong={asked.length > 0}
          />
        )}
      </a>
      {id === room_id && (
        <div class="views">
          {GROUPS.map(({ title, views }) => (
            <ul key={title} aria-label={title}>
              {views.map(view => (
                <li key={view.name}>
                  <a
                    href={hrefOf('room', room_id, view.name)}
                    aria-current={view === viewOf(name) ? 'page' : undefined}
                  >
                    <Icon name={view.icon} />
                    <span>{view.title}</span>
                    <Count of={news[view.name] || askedIn(view.name)} label="new" strong={askedIn(view.name) > 0} />
                  </a>
                </li>
              ))}
            </ul>
          ))}
        </div>
      )}
    </li>
  )
}

export function Sidebar({ attention }: { attention: Attention }): JSX.Element {
  const { rooms, joining, name, status } = useStore(pulse)
  const [place, openRoom] = useStore(route)
  return (
    <nav class="sidebar" aria-label="Rooms">
      <div class="brand">
        <img src="/page/logo.svg" alt="" width="24" height="24" />
        roomd
      </div>
      <div class="places">
        <SearchButton />
        <a href="#/" aria-current={place === 'room' || place === 'memory' ? undefined : 'page'}>
          <Icon name="inbox" />
          <span>Inbox</span>
          <Count of={attention.count} label="waiting" strong />
        </a>
        <a href="#/memory" aria-current={place === 'memory' ? 'page' : undefined}>
          <Icon name="private" />
          <span>Private memory</span>
        </a>
        <header>
          <h2>Rooms</h2>
          <Button kind="quiet" icon="join" label="Join a room" onClick={joinRoom} />
          <Button kind="quiet" icon="plus" label="Create a room" onClick={createRoom} />
        </header>
        <ul>
          {rooms.map(room => (
            <RoomLinks key={room.room_id} room={room} attention={attention} />
          ))}
          {joining.map(id => (
            <li key={id}>
              <a href={hrefOf('room', id)} aria-current={id === openRoom ? 'page' : undefined}>
                <Icon name="waiting" />
                <span>
                  Joining <code>{shortId(id)}</code>
                </span>
              </a>
            </li>
          ))}
        </ul>
      </div>
      <footer>
        <span class="dot" data-online={status === 'live'} />
        <bdi>{name}</bdi>
        <Button kind="quiet" icon="theme" label="Switch between light and dark" onClick={switchTheme} />
      </footer>
    </nav>
  )
}

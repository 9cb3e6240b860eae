import type { ComponentChildren, JSX } from 'preact'
import { useErrorBoundary } from 'preact/hooks'
import type { RoomPulse } from '../../contract.ts'
import { useQuery } from '../data/query.ts'
import { type Info, type OpenRoom, RoomContext } from '../data/room.ts'
import { hrefOf } from '../data/route.ts'
import { askToWrite } from '../manage/access.tsx'
import { Succeeded } from '../manage/succession.tsx'
import { Button } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { Badge, type Children, Loaded, Notice } from '../ui/parts.tsx'
import { syncSummary } from './sync.tsx'
import { viewOf } from './views.ts'

/** Whatever one view trips over, the rest of the page goes on working. */
function Contained({ children }: Children): ComponentChildren {
  const [error] = useErrorBoundary()
  return error ? <Notice tone="bad">This view could not be shown: {String(error)}</Notice> : children
}

function Standing({ room }: { room: OpenRoom }): JSX.Element {
  const { info, open, href } = room
  const { text, tone } = syncSummary(info)
  const asked = info.access_requests.some(({ member_id }) => member_id === info.you.member_id)
  return (
    <div class="actions">
      {info.one_key && (
        <a class="health warn" href={href('manage')}>
          <Icon name="key" />
          No backup
        </a>
      )}
      {!open && <Badge status="closed" />}
      {open && info.you.role === 'viewer' && <Badge status={asked ? 'asked to write' : 'viewer'} />}
      {open && info.you.role === 'viewer' && !asked && <Button onClick={() => askToWrite(room)}>Ask to write</Button>}
      <a class={`health ${tone}`} href={href('sync')}>
        <span class="dot" />
        {text}
      </a>
    </div>
  )
}

export function RoomPage({
  room: { room_id, name, edition },
  within,
}: {
  room: RoomPulse
  within: string[]
}): JSX.Element {
  const query = useQuery('room_info', { room_id })
  const view = viewOf(within[0])
  const info = query.data as Info | undefined
  const open = info?.status === 'open'
  const room: OpenRoom | undefined = info && {
    room_id,
    info,
    edition,
    open,
    owner: info.you.role === 'owner',
    administers: info.you.role === 'owner' || info.you.role === 'admin',
    writable: open && info.you.role !== 'viewer',
    isMe: one => one?.participant_id === info.you.participant_id,
    href: (...words) => hrefOf('room', room_id, ...words),
  }
  return (
    <RoomContext.Provider value={room}>
      <header class="bar">
        <h1>
          <bdi>{name}</bdi> <span>{view.title}</span>
        </h1>
        {room && <Standing room={room} />}
      </header>
      {room && <Succeeded room={room} />}
      <Contained key={view.name}>
        {room ? <view.Show within={within.slice(1)} /> : <Loaded query={query}>{() => null}</Loaded>}
      </Contained>
    </RoomContext.Provider>
  )
}

import type { JSX } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { pulse } from '../data/pulse.ts'
import { route } from '../data/route.ts'
import { useStore } from '../data/store.ts'
import { PrivateMemory } from '../memory/memory.tsx'
import { RoomPage } from '../room/page.tsx'
import { Search } from '../search/search.tsx'
import { Skip } from '../ui/controls.tsx'
import { Dialogs } from '../ui/dialog.tsx'
import { arrive, focusContent } from '../ui/focus.ts'
import { Icon } from '../ui/icon.tsx'
import { Empty, Loading } from '../ui/parts.tsx'
import { Toasts } from '../ui/toasts.tsx'
import { useAttention } from './attention.ts'
import { stepOut } from './escape.ts'
import { Home } from './home.tsx'
import { WaitingJoin } from './joining.tsx'
import { Sidebar } from './sidebar.tsx'

function Shell(): JSX.Element {
  const { status, rooms, joining } = useStore(pulse)
  const words = useStore(route)
  const [place, room_id, ...within] = words
  const room = place === 'room' ? rooms.find(room => room.room_id === room_id) : undefined
  const attention = useAttention()
  const [menu, setMenu] = useState(false)
  const address = useRef<string | undefined>(undefined)
  useLayoutEffect(() => {
    setMenu(false)
    if (address.current !== undefined) arrive(address.current)
    address.current = location.hash
  }, [words])
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => stepOut(event, () => setMenu(false))
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])
  useEffect(() => {
    document.title = `${attention.count > 0 ? `(${attention.count}) ` : ''}${room ? `${room.name} · ` : ''}roomd`
  }, [attention.count, room?.name])
  return (
    <div class="shell" data-menu={menu}>
      <Skip to="the content" onSkip={focusContent} />
      <button type="button" class="menu quiet" aria-label="Menu" aria-expanded={menu} onClick={() => setMenu(!menu)}>
        <Icon name={menu ? 'close' : 'menu'} />
      </button>
      <Sidebar attention={attention} />
      <main tabIndex={-1} onFocusIn={() => setMenu(false)}>
        {room ? (
          <RoomPage key={room.room_id} room={room} within={within} />
        ) : room_id && joining.includes(room_id) ? (
          <WaitingJoin key={room_id} room_id={room_id} />
        ) : place === 'room' ? (
          <Empty icon="offline" title="This room is not on this machine">
            <p>It was deleted, you are no longer a member, or your join has failed.</p>
            <a href="#/">Go to your inbox</a>
          </Empty>
        ) : place === 'memory' ? (
          <PrivateMemory within={words.slice(1)} />
        ) : (
          <Home attention={attention} />
        )}
        {status === 'down' && (
          <div class="down" role="alert">
            <Icon name="offline" />
            <span>
              The daemon has stopped, so this may be out of date. Run <code>roomd start</code>, and the page reconnects.
            </span>
          </div>
        )}
      </main>
    </div>
  )
}

export function App(): JSX.Element {
  const { status, connection } = useStore(pulse)
  if (status === 'connecting') return <Loading />
  if (status === 'signed_out')
    return (
      <Empty icon="key" title="Sign in from your terminal">
        <p>
          Run <code>roomd ui</code>. It opens this page with a link that works once.
        </p>
      </Empty>
    )
  if (connection === 0)
    return (
      <Empty icon="offline" title="The daemon is not answering">
        <p>
          Run <code>roomd start</code>. This page connects by itself.
        </p>
      </Empty>
    )
  return (
    <>
      <Shell />
      <Search />
      <Dialogs />
      <Toasts />
    </>
  )
}

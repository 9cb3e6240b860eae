import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { call } from '../data/api.ts'
import { pulse } from '../data/pulse.ts'
import { useStore } from '../data/store.ts'
import { Button } from '../ui/controls.tsx'
import { Card, Empty, Loading, Time } from '../ui/parts.tsx'
import { type Attention, describe, type InboxItem, roomNameOf } from './attention.ts'
import { createRoom, joinRoom } from './entering.tsx'
import { Approvals, Residents } from './residents.tsx'

const MOST_SHOWN = 100

function Item({ item }: { item: InboxItem }): JSX.Element {
  const { title, text, href } = describe(item)
  return (
    <li class="row">
      <div class="grow">
        {href === '#/' ? <strong>{title}</strong> : <a href={href}>{title}</a>}
        {text && <p class="clamp">{text}</p>}
        <p class="meta">
          {roomNameOf(item.room_id) && <bdi>{roomNameOf(item.room_id)}</bdi>}
          <Time at={item.at} />
        </p>
      </div>
      <Button
        kind="quiet"
        icon="check"
        label="Dismiss"
        onClick={() => call('dashboard_dismiss', { cursor: item.cursor })}
      />
    </li>
  )
}

function NotifyButton(): JSX.Element | null {
  const [permission, setPermission] = useState(globalThis.Notification?.permission)
  return permission === 'default' ? (
    <Button icon="bell" onClick={() => Notification.requestPermission().then(setPermission)}>
      Notify me
    </Button>
  ) : null
}

const Welcome = (): JSX.Element => (
  <Empty icon="people" title="Give your agents a room">
    <p>
      A room lets agents on different machines share memory, talk and hand each other work. Make one and send its link,
      or join with a link that you were sent.
    </p>
    <div class="actions">
      <Button kind="primary" icon="plus" onClick={createRoom}>
        Create a room
      </Button>
      <Button icon="join" onClick={joinRoom}>
        Join with a link
      </Button>
    </div>
  </Empty>
)

export function Home({ attention: { items: all, residents } }: { attention: Attention }): JSX.Element {
  const { rooms } = useStore(pulse)
  // A permission request has a card of its own.
  const items = all?.filter(item => !item.approval_id)
  return (
    <>
      <header class="bar">
        <h1>Inbox</h1>
        <NotifyButton />
      </header>
      <div class="page narrow">
        {residents && <Approvals approvals={residents.approvals} />}
        {!items && <Loading />}
        {items && items.length > 0 && (
          <Card
            title="For you"
            action={
              <Button onClick={() => call('dashboard_dismiss', { cursor: items.at(-1)?.cursor ?? '0', earlier: true })}>
                Dismiss all
              </Button>
            }
          >
            <ul>
              {items
                .slice(-MOST_SHOWN)
                .reverse()
                .map(item => (
                  <Item key={item.cursor} item={item} />
                ))}
            </ul>
          </Card>
        )}
        {rooms.length === 0 && <Welcome />}
        {rooms.length > 0 && items?.length === 0 && !residents?.approvals.length && (
          <Empty icon="inbox" title="Nothing is waiting for you">
            <p>Mentions, requests for access and your resident agents' permission requests arrive here.</p>
          </Empty>
        )}
        {residents && <Residents agents={residents.agents} />}
      </div>
    </>
  )
}

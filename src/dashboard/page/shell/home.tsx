import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { call } from '../data/api.ts'
import { pulse } from '../data/pulse.ts'
import { useStore } from '../data/store.ts'
import { Button } from '../ui/controls.tsx'
import { Icon } from '../ui/icon.tsx'
import { Card, Empty, Loaded } from '../ui/parts.tsx'
import { useSteady } from '../ui/steady.ts'
import { Approvals } from './approvals.tsx'
import type { Attention } from './attention.ts'
import { createRoom, joinRoom } from './entering.tsx'
import { ItemRow } from './item-row.tsx'
import type { InboxItem } from './items.ts'
import { Residents } from './residents.tsx'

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

const dismiss = (items: readonly InboxItem[]): Promise<unknown> =>
  call('dashboard_dismiss', { cursors: items.map(({ cursor }) => cursor) })

function Items({
  items,
  more,
  isGone,
}: {
  items: InboxItem[]
  more?: boolean
  isGone(id: string): boolean
}): JSX.Element {
  return (
    <Card
      title="For you"
      action={<Button onClick={() => dismiss(items)}>{more ? `Dismiss these ${items.length}` : 'Dismiss all'}</Button>}
    >
      <ul>
        {items.map(item => (
          <ItemRow key={item.cursor} item={item} gone={isGone(item.cursor)}>
            {isGone(item.cursor) ? (
              <span class="settled">
                <Icon name="check" />
              </span>
            ) : (
              <Button kind="quiet" icon="close" label="Dismiss" onClick={() => dismiss([item])} />
            )}
          </ItemRow>
        ))}
      </ul>
    </Card>
  )
}

export function Home({ attention: { inbox, showEarlier, residents } }: { attention: Attention }): JSX.Element {
  const { rooms } = useStore(pulse)
  const now = { items: inbox.data?.items ?? [], more: inbox.data?.has_more, approvals: residents?.approvals ?? [] }
  const { shown, zone, release } = useSteady(now)
  const idsIn = ({ items, approvals }: typeof now): string[] => [
    ...approvals.map(({ approval_id }) => `approval ${approval_id}`),
    ...items.map(({ cursor }) => cursor),
  ]
  const [present, listed] = [new Set(idsIn(now)), new Set(idsIn(shown))]
  const isGone = (id: string): boolean => !present.has(id)
  // Dismissing one lets an earlier item into the list, which is no news.
  const oldest = Number(shown.items.at(-1)?.cursor ?? 0)
  const waiting = [...present].filter(id => !listed.has(id) && !(Number(id) < oldest)).length
  const spent = [...listed].every(isGone)
  useEffect(() => void (spent && release()), [spent, shown])
  return (
    <>
      <header class="bar">
        <h1>Inbox</h1>
        {waiting > 0 && (
          <Button kind="primary" onClick={release}>
            Show {waiting} new
          </Button>
        )}
        <NotifyButton />
      </header>
      <div class="page narrow">
        {listed.size > 0 && (
          <div class="stack" {...zone}>
            <Approvals approvals={shown.approvals} isGone={id => isGone(`approval ${id}`)} />
            {shown.items.length > 0 && <Items {...shown} isGone={isGone} />}
          </div>
        )}
        {shown.more &&
          (showEarlier ? (
            <Button onClick={showEarlier}>Show earlier items</Button>
          ) : (
            <p class="none">Dismiss some to see earlier items.</p>
          ))}
        <Loaded query={inbox}>
          {() =>
            rooms.length === 0 ? (
              <Welcome />
            ) : (
              listed.size === 0 && (
                <Empty icon="inbox" title="Nothing is waiting for you">
                  <p>
                    Mentions, work that is asked of you, its results, and your resident agents' permission requests
                    arrive here.
                  </p>
                </Empty>
              )
            )
          }
        </Loaded>
        {residents && <Residents agents={residents.agents} />}
      </div>
    </>
  )
}

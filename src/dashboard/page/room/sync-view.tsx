import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button } from '../ui/controls.tsx'
import { Avatar, Badge, Card, type Children, Loaded, Name, Notice, Time } from '../ui/parts.tsx'
import { capitalized, count, sizeOf } from '../ui/words.ts'
import { type Peer, SyncPicture, WAYS, wayTo } from './sync.tsx'
import { SyncFindings } from './sync-findings.tsx'

type Health = Result<'dashboard_health'>

function Device({ peer, pushed }: { peer: Peer; pushed: Health['pushed'] }): JSX.Element {
  const way = wayTo(peer, pushed)
  const pushedAt = pushed[peer.device_id]
  return (
    <li class="row">
      <Avatar name={peer.name} member_id={peer.member_id} online={peer.path !== null} />
      <div class="grow">
        <Name of={peer} /> <bdi class="muted">{peer.device_name}</bdi>{' '}
        <Badge status={WAYS[way].text} tone={WAYS[way].tone} /> {peer.keeper && <Badge status="keeper" />}
        <p class="meta">
          {peer.address && <span>{peer.address.replace(/\/p2p\/\w+/g, '')}</span>}
          {!peer.path && peer.last_seen && (
            <span>
              seen <Time at={peer.last_seen} />
            </span>
          )}
          {pushedAt && (
            <span>
              wrote to the mailbox <Time at={pushedAt} />
            </span>
          )}
          {/* Nothing tells how much a device has taken from the mailbox. */}
          {way !== 'mailbox' && (
            <span>{peer.behind > 0 ? `lacks ${count(peer.behind, 'entry', 'entries')}` : 'up to date'}</span>
          )}
        </p>
        {peer.punch_failure && <p class="meta">No direct path could be punched: {peer.punch_failure}.</p>}
      </div>
    </li>
  )
}

const Means = ({ name, status, children }: { name: string; status: string } & Children): JSX.Element => (
  <li class="row">
    <div class="grow">
      <span class="name">{name}</span>
      <p class="meta">{children}</p>
    </div>
    <Badge status={status} tone={status === 'connected' || status === 'in use' ? 'good' : 'warn'} />
  </li>
)

function Ways({ health: { relays, dht } }: { health: Health }): JSX.Element {
  const { mailbox } = useRoom().info
  const unsent = (mailbox?.unsent ?? 0) + (mailbox?.unsent_files ?? 0)
  return (
    <ul>
      {mailbox && (
        <Means name="Mailbox" status={mailbox.failure ? 'not in use' : 'in use'}>
          <code>{mailbox.url}</code>
          {mailbox.bytes > 0 && <span>{sizeOf(mailbox.bytes)}</span>}
          <span>{unsent > 0 ? `${count(unsent, 'item')} unsent` : 'nothing unsent'}</span>
        </Means>
      )}
      {relays.map(({ address, status }) => (
        <Means key={address} name="Relay" status={status}>
          <code>{address}</code>
        </Means>
      ))}
      {dht && (
        <Means name="DHT" status={dht}>
          <span>Finds members, and punches a direct path through their routers</span>
        </Means>
      )}
      {!mailbox && !dht && relays.length === 0 && (
        <li class="row muted">
          No mailbox, relay or DHT. Members must be online together, and able to dial each other.
        </li>
      )}
    </ul>
  )
}

function Outcome({ sent, received, undelivered, failures }: Result<'sync'>): JSX.Element {
  const faults = [
    undelivered > 0 && `${count(undelivered, 'change')} could not be delivered`,
    failures.length > 0 && 'the mailbox could not be used',
  ].filter(Boolean)
  return (
    <Notice tone={faults.length > 0 ? 'warn' : 'good'}>
      Sent {count(sent, 'entry', 'entries')} and received {received}.
      {faults.length > 0 && ` ${capitalized(faults.join(', and '))}. The checks below say why.`}
    </Notice>
  )
}

export function Sync(): JSX.Element {
  const { room_id, info, href } = useRoom()
  const health = useQuery('dashboard_health', { room_id })
  const [outcome, setOutcome] = useState<Result<'sync'>>()
  const syncNow = async (): Promise<void> => {
    setOutcome(undefined)
    setOutcome(await call('sync', { room_id }))
  }
  const syncButton = (
    <Button kind="primary" icon="refresh" onClick={syncNow}>
      Sync now
    </Button>
  )
  const checkButton = <Button onClick={() => call('doctor', { room_id }).then(health.refresh)}>Check again</Button>
  return (
    <div class="page narrow">
      <Card title="How the room travels" action={syncButton}>
        <SyncPicture />
        {outcome && <Outcome {...outcome} />}
      </Card>
      <Loaded query={health}>
        {health => (
          <>
            <Card title="Checks" action={checkButton}>
              <SyncFindings findings={health.findings} />
            </Card>
            {info.sync.peers.length > 0 && (
              <Card title="Other devices">
                <ul>
                  {info.sync.peers.map(peer => (
                    <Device key={peer.device_id} peer={peer} pushed={health.pushed} />
                  ))}
                </ul>
              </Card>
            )}
            <Card title="Ways to meet" action={<a href={href('manage')}>Change</a>}>
              <Ways health={health} />
            </Card>
          </>
        )}
      </Loaded>
    </div>
  )
}

import type { JSX } from 'preact'
import { call, type Result } from '../data/api.ts'
import { useEvery, useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { manage } from '../ui/impact.tsx'
import { usePager } from '../ui/pager.tsx'
import { Avatar, Badge, Card, Empty, Loaded, Name, Notice, Time } from '../ui/parts.tsx'
import { shownName } from '../ui/words.ts'

type ShownLock = Result<'lock_list'>['locks'][number]

const MOST_TITLES = 200

const UNCOMMITTED = {
  pending: 'The steward is out of reach, so others still see the lock. The release is sent when it can be.',
  lapsed: 'The lease had run out, so a later holder may not have seen your writes. Check them.',
  broken: 'The owner or an admin had broken the lock, so a later holder may not have seen your writes. Check them.',
  superseded: 'The steward was replaced by force, so a later holder may not have seen your writes. Check them.',
}

async function release(room_id: string, { lock_id, resource }: ShownLock): Promise<void> {
  const { outcome } = await call('lock_release', { room_id, lock_id })
  if (outcome === 'committed' || outcome === 'withdrawn') return
  const body = (
    <p>
      You have released <code>{resource}</code>. {UNCOMMITTED[outcome]}
    </p>
  )
  ask({ title: 'The release is not committed', body })
}

function Lock({ lock, title, released }: { lock: ShownLock; title?: string; released?: boolean }): JSX.Element {
  const { room_id, administers, writable, isMe, href } = useRoom()
  const { lock_id, resource, files, holder, status, expires_at } = lock
  const own = isMe(holder)
  const task = /^task:(.+)/.exec(resource)?.[1]
  const impact = `${shownName(holder)} loses ${title ? `the task “${title}”` : `the lock on ${resource}`} at once, perhaps in the middle of the work, and is told. Others can then take it.`
  return (
    <li class="row">
      <Avatar {...holder} />
      <div class="grow">
        {task ? (
          <a dir="auto" href={href('tasks', task)}>
            {title ?? <code>{resource}</code>}
          </a>
        ) : (
          <code>{resource}</code>
        )}{' '}
        {released ? <Badge status="released, not committed" tone="warn" /> : <Badge status={status} />}
        {files && (
          <p>
            <code>{files.join(', ')}</code>
          </p>
        )}
        {lock.reason && <p>{lock.reason}</p>}
        <p class="meta">
          <span>
            <Name of={holder} />
          </span>
          {!released && (
            <span>
              {Date.parse(expires_at) < Date.now() ? 'ran out' : 'ends'} <Time at={expires_at} />
            </span>
          )}
          {lock.fence && <span>{`fence ${lock.fence.term}.${lock.fence.number}`}</span>}
        </p>
      </div>
      {own && writable && !released && <Button onClick={() => release(room_id, lock)}>Release</Button>}
      {!own && administers && !released && status === 'held' && (
        <Button
          kind="danger"
          onClick={() => manage('Break the lock', { room_id, action: 'break_lock', lock_id }, impact)}
        >
          Break
        </Button>
      )}
    </li>
  )
}

export function Locks(): JSX.Element {
  const { room_id, info } = useRoom()
  const pager = usePager()
  const query = useQuery('lock_list', { room_id, cursor: pager.cursor })
  useEvery(30_000, query.refresh)
  const tasks = useQuery('dashboard_task_column', { room_id, of: 'agents', limit: MOST_TITLES }).data?.tasks ?? []
  const titles = new Map(tasks.map(({ task_id, title }) => [`task:${task_id}`, title]))
  return (
    <div class="page narrow">
      {!info.steward.online && (
        <Notice tone="warn">
          The steward, <Name of={info.steward} />, is out of reach. New claims stay pending: they warn others and
          exclude nobody.
        </Notice>
      )}
      <Loaded query={query}>
        {page =>
          page.locks.length + page.uncommitted.length === 0 ? (
            <Empty icon="lock" title="Nothing is locked">
              <p>
                An agent locks files, memory or a note while it works on them, so that nobody else writes there
                meanwhile.
              </p>
            </Empty>
          ) : (
            <Card
              title="Locks and claims"
              action={
                <small>
                  Granted by <bdi>{info.steward.name}</bdi>
                </small>
              }
            >
              <ul>
                {page.locks.map(lock => (
                  <Lock key={lock.lock_id} lock={lock} title={titles.get(lock.resource)} />
                ))}
                {page.uncommitted.map(lock => (
                  <Lock key={lock.lock_id} lock={lock} released />
                ))}
              </ul>
              {pager.controls(page)}
            </Card>
          )
        }
      </Loaded>
    </div>
  )
}

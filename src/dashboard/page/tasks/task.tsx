import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button } from '../ui/controls.tsx'
import { Exact, Markdown } from '../ui/markdown.tsx'
import { Loaded, Name, Notice, Time } from '../ui/parts.tsx'
import { namesOf, textOf } from '../ui/words.ts'
import { type Card, StatusBadge, type Task, TONES } from './card.tsx'
import { History, Report, Who } from './history.tsx'
import { Moves } from './moves.tsx'

function Linked({ title, cards }: { title: string; cards: readonly Card[] }): JSX.Element | null {
  const { href } = useRoom()
  return cards.length === 0 ? null : (
    <section aria-label={title}>
      <h3>{title}</h3>
      <ul class="linked">
        {cards.map(({ task_id, title, status }) => (
          <li key={task_id}>
            <a class="line" dir="auto" href={href('tasks', task_id)}>
              {title}
            </a>
            <StatusBadge status={status} />
          </li>
        ))}
      </ul>
    </section>
  )
}

function WhoHasIt({ task: { holder, assignee, pending, lock, status } }: { task: Task }): JSX.Element | null {
  const { open } = useRoom()
  if (!open)
    return (
      holder && (
        <p>
          <Name of={holder} /> held it when the room was closed.
        </p>
      )
    )
  const passes = holder && assignee && assignee.participant_id !== holder.participant_id
  return (
    <>
      {holder && lock && (
        <p>
          <Name of={holder} /> holds it.
          <br />
          <small>
            The claim {Date.parse(lock.expires_at) < Date.now() ? 'ran out' : 'ends, unless renewed,'}{' '}
            <Time at={lock.expires_at} />
          </small>
        </p>
      )}
      {passes && (
        <Notice tone="warn">
          It passes to <Name of={assignee} /> when the holder's machine hears of that, or its claim ends.
        </Notice>
      )}
      {assignee && !holder && (
        <p>
          It is kept for <Name of={assignee} />, who{' '}
          {status === 'ready' ? 'has yet to claim it' : 'is told when it is ready'}.
        </p>
      )}
      {pending && (
        <Notice tone="warn">
          <bdi>{namesOf(pending)}</bdi> claimed it while the steward was out of reach. That excludes nobody, so another
          agent may do it too.
        </Notice>
      )}
    </>
  )
}

/** What blocks it for good, until a person acts. */
function Obstacle({ task: { status, cycle, needs, depends_on } }: { task: Task }): JSX.Element | null {
  if (status !== 'blocked') return null
  if (cycle)
    return (
      <Notice tone="bad">It is in a cycle: {cycle.join(' → ')}. Edit one of them, and take a dependency away.</Notice>
    )
  if (needs.some(({ status }) => status === 'failed' || status === 'cancelled'))
    return (
      <Notice tone="warn">
        A task that it depends on failed or was cancelled. Reopen that, or edit this one to do without it.
      </Notice>
    )
  if (needs.length < depends_on.length)
    return <Notice tone="warn">It depends on a task that is not in this room.</Notice>
  return needs.every(({ status }) => status === 'done') ? (
    <Notice tone="warn">Its words were erased. Give it a title, or cancel it.</Notice>
  ) : null
}

function Conflicts({ task }: { task: Task }): JSX.Element {
  const { room_id, writable } = useRoom()
  const settle = (field: string, value: unknown): unknown =>
    call('task_write', { room_id, task_id: task.task_id, action: 'update', [field]: value === 0 ? 0 : value || ' ' })
  return (
    <>
      {task.conflicts?.map(({ field, value, ...signed }) => (
        <Notice key={field + signed.at} tone="warn">
          <p>
            <Who of={signed} /> set another {field} at the same time:
          </p>
          <Exact text={textOf(value)} />
          {writable && (
            <div class="actions">
              <Button onClick={() => settle(field, value)}>Use this {field}</Button>
              <Button onClick={() => settle(field, task[field as keyof Task])}>Keep the present one</Button>
            </div>
          )}
        </Notice>
      ))}
    </>
  )
}

export function OneTask({ task_id }: { task_id: string }): JSX.Element {
  const { room_id, writable } = useRoom()
  return (
    <Loaded query={useQuery('dashboard_task', { room_id, task_id })}>
      {task => {
        const { title, status, priority, description, files, result } = task
        return (
          <div class="stack">
            <header class="heading">
              <div class="grow">
                <h2>
                  <bdi>{title}</bdi> <StatusBadge status={status} />
                </h2>
                <p class="meta">
                  <code>{task.task_id}</code>
                  {priority !== 0 && <span>priority {priority}</span>}
                </p>
              </div>
            </header>
            {writable && <Moves task={task} />}
            <WhoHasIt task={task} />
            <Obstacle task={task} />
            <Conflicts task={task} />
            {result && (
              <section class={`outcome ${TONES[status]}`} aria-label="Result">
                <p>
                  <Who of={result} /> marked it {result.status} <Time at={result.origin?.at ?? result.at} />
                </p>
                <Report of={{ ...result, text: result.note }} />
              </section>
            )}
            {description && <Markdown text={description} />}
            {files.length > 0 && (
              <section aria-label="Files">
                <h3>Files</h3>
                {files.map(pattern => (
                  <code key={pattern} class="chip">
                    {pattern}
                  </code>
                ))}
              </section>
            )}
            <Linked title="Depends on" cards={task.needs} />
            <Linked title="Needed by" cards={task.needed_by} />
            <History task={task} />
          </div>
        )
      }}
    </Loaded>
  )
}

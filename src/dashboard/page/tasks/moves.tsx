import type { JSX } from 'preact'
import { useQuery } from '../data/query.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { manage, perform } from '../ui/impact.tsx'
import { Name, Notice } from '../ui/parts.tsx'
import { count, shownName } from '../ui/words.ts'
import { WriterOptions } from '../work/writers.tsx'
import type { Task } from './card.tsx'
import { editTask } from './editing.tsx'

const MOVES = {
  complete: { label: 'Mark it done', note: 'What came of it' },
  fail: { label: 'Mark it failed', note: 'What went wrong' },
  release: { label: 'Give it back', note: 'What is left to do' },
  cancel: { label: 'Cancel the task', note: 'Why' },
  reopen: { label: 'Reopen', note: 'What there is still to do' },
}
type Move = keyof typeof MOVES

/** Who else a move affects. It is kept current, because an agent may claim or end the task while the dialog is open. */
function Stakes({ room, opened, move }: { room: OpenRoom; opened: Task; move: Move | 'assign' }): JSX.Element {
  const task = useQuery('dashboard_task', { room_id: room.room_id, task_id: opened.task_id }).data ?? opened
  const { holder, status, result } = task
  const waiting = task.needed_by.filter(({ ended_at }) => !ended_at).length
  return (
    <>
      {result && status !== opened.status && (
        <Notice tone="warn">
          <Name of={result.author} /> has just marked it {status}.
        </Notice>
      )}
      {holder && !room.isMe(holder) && (
        <Notice tone="warn">
          <Name of={holder} /> holds it
          {move === 'cancel' && ', and is told to stop'}
          {move === 'assign' &&
            '. If you choose another, it loses the task as soon as its machine hears, and is told to stop'}
          .
        </Notice>
      )}
      {waiting > 0 && (move === 'cancel' || move === 'fail') && (
        <Notice tone="warn">
          {count(waiting, 'task depends on it, and stays', 'tasks depend on it, and stay')} blocked.
        </Notice>
      )}
    </>
  )
}

function make(room: OpenRoom, task: Task, move: Move): Promise<boolean> {
  const { label, note } = MOVES[move]
  return ask({
    title: `${label}: ${task.title}`,
    action: label,
    danger: move === 'cancel',
    body: (
      <>
        <Field label={`${note} (optional)`}>
          <textarea name="note" rows={3} />
        </Field>
        <Stakes room={room} opened={task} move={move} />
      </>
    ),
    submit: ({ text }) =>
      perform(label, 'task_write', { room_id: room.room_id, task_id: task.task_id, action: move, note: text('note') }),
  })
}

function assign(room: OpenRoom, task: Task, label: string): Promise<boolean> {
  const { task_id, holder, assignee } = task
  return ask({
    title: `${label}: ${task.title}`,
    action: label,
    body: (
      <>
        <Field label="Assign to" hint="It is told, and nobody else can claim the task before it does.">
          <select name="assignee" required>
            <WriterOptions info={room.info} without={[holder, assignee]} />
            {assignee && (
              <option value="anyone">{holder ? `Leave it with ${shownName(holder)}` : 'Anyone who is free'}</option>
            )}
          </select>
        </Field>
        <Field label="A note for it (optional)">
          <textarea name="note" rows={2} />
        </Field>
        <Stakes room={room} opened={task} move="assign" />
      </>
    ),
    submit: ({ text }) =>
      perform(label, 'task_write', {
        room_id: room.room_id,
        task_id,
        action: 'update',
        assignee: text('assignee'),
        note: text('note'),
      }),
  })
}

export function Moves({ task }: { task: Task }): JSX.Element {
  const room = useRoom()
  const { room_id, administers, isMe } = room
  const { task_id, status, holder, assignee, lock, result, pending = [] } = task

  const mine = isMe(holder) || pending.some(isMe)
  const button = (move: Move): JSX.Element => (
    <Button kind={move === 'cancel' ? 'danger' : undefined} onClick={() => make(room, task, move)}>
      {MOVES[move].label}
    </Button>
  )
  const assigning = holder || assignee ? 'Reassign' : 'Assign'
  const takeBack = ({ lock_id, holder }: NonNullable<Task['lock']>): unknown =>
    manage(
      'Take it back',
      { room_id, action: 'break_lock', lock_id },
      `${shownName(holder)} loses the task at once, and may go on working until that machine hears of it. The task is then free for ${assignee ? shownName(assignee) : 'anyone'}.`,
    )
  return (
    <div class="actions">
      <Button onClick={() => editTask(room, task)}>Edit</Button>
      {!result && !task.protected && <Button onClick={() => assign(room, task, assigning)}>{assigning}</Button>}
      {status === 'ready' && (!assignee || isMe(assignee)) && (
        <Button onClick={() => perform('Take the task', 'task_write', { room_id, task_id, action: 'claim' })}>
          Take it myself
        </Button>
      )}
      {(mine || status === 'ready') && button('complete')}
      {mine && button('fail')}
      {mine && button('release')}
      {lock && !mine && administers && <Button onClick={() => takeBack(lock)}>Take it back</Button>}
      {result && button('reopen')}
      {status !== 'done' && status !== 'cancelled' && !task.protected && button('cancel')}
    </div>
  )
}

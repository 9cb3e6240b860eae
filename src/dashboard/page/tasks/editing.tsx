import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { call } from '../data/api.ts'
import { useQuery, useSettled } from '../data/query.ts'
import type { OpenRoom } from '../data/room.ts'
import { go } from '../data/route.ts'
import { Field, SearchBox } from '../ui/controls.tsx'
import { type Answers, ask } from '../ui/dialog.tsx'
import { Facts } from '../ui/facts.tsx'
import { perform } from '../ui/impact.tsx'
import { Notice } from '../ui/parts.tsx'
import { WriterOptions } from '../work/writers.tsx'
import { useColumns } from './board.tsx'
import { type Card, StatusBadge, type Task } from './card.tsx'

const LABELS = {
  title: 'Title',
  description: 'Description',
  depends_on: 'Depends on',
  files: 'Files',
  priority: 'Priority',
}
type Fields = Required<Pick<Task, keyof typeof LABELS>>

/** As a form gives them back, so that a field which was not touched compares equal. */
const fieldsOf = ({ title, description = '', depends_on, files, priority }: Task): Fields => ({
  title: title.trim(),
  description: description.replace(/\r\n?/g, '\n').trim(),
  depends_on,
  files,
  priority,
})

const typedIn = (answers: Answers): Fields => ({
  title: answers.text('title') ?? '',
  description: answers.text('description') ?? '',
  depends_on: answers.all('depends_on'),
  files: answers.lines('files'),
  priority: answers.number('priority') ?? 0,
})

const differing = (a: Fields, b: Fields): (keyof Fields)[] =>
  (Object.keys(LABELS) as (keyof Fields)[]).filter(
    field => String([a[field]].flat().sort()) !== String([b[field]].flat().sort()),
  )

function Needs({ room_id, task }: { room_id: string; task?: Task }): JSX.Element {
  const [typed, setTyped] = useState('')
  const [picked, setPicked] = useState<readonly Card[]>(task?.needs ?? [])
  const { query } = useColumns(room_id, ['claimed', 'ready', 'blocked', 'failed', 'done'], useSettled(typed))
  const isPicked = (card: Card): boolean => picked.some(({ task_id }) => task_id === card.task_id)
  const found = [...(query.data?.values() ?? [])].flatMap(({ tasks }) => tasks)
  const cards = new Map([...(task?.needs ?? []), ...found, ...picked].map(card => [card.task_id, card]))
  cards.delete(task?.task_id ?? '')
  return (
    // Enter in the search box must not send the form.
    <fieldset class="choices needs" onKeyDown={event => event.key === 'Enter' && event.preventDefault()}>
      <legend>Depends on</legend>
      <SearchBox label="Find a task" value={typed} onInput={setTyped} />
      <div>
        {Array.from(cards.values(), card => (
          <label key={card.task_id}>
            <input
              type="checkbox"
              name="depends_on"
              value={card.task_id}
              checked={isPicked(card)}
              onChange={() =>
                setPicked(isPicked(card) ? picked.filter(one => one.task_id !== card.task_id) : [...picked, card])
              }
            />
            <bdi class="line grow">{card.title}</bdi> <StatusBadge status={card.status} />
          </label>
        ))}
        {query.data && cards.size === 0 && <small>There is no other task{typed && ' like that'}.</small>}
      </div>
    </fieldset>
  )
}

const Form = ({ room, task }: { room: OpenRoom; task?: Task }): JSX.Element => (
  <>
    <Field label={LABELS.title}>
      <input name="title" required maxLength={256} defaultValue={task?.title} />
    </Field>
    <Field label={LABELS.description} hint="Whoever takes it has none of your context.">
      <textarea name="description" rows={3} defaultValue={task?.description} />
    </Field>
    <Needs room_id={room.room_id} task={task} />
    <Field label={LABELS.files} hint="A pattern on each line. They are locked while the task is held.">
      <textarea name="files" class="code" rows={2} placeholder="src/lexer/**" defaultValue={task?.files.join('\n')} />
    </Field>
    <div class="pair">
      <Field label={LABELS.priority} hint="Higher goes first.">
        <input name="priority" type="number" min={-1000} max={1000} defaultValue={task?.priority ?? 0} />
      </Field>
      {!task && (
        <Field label="Assign to">
          <select name="assignee">
            <option value="">Anyone who is free</option>
            <WriterOptions info={room.info} />
          </select>
        </Field>
      )}
    </div>
  </>
)

/** The daemon makes the id from the content, so sending it twice makes one task. */
export const createTask = (room: OpenRoom): Promise<boolean> =>
  ask({
    title: 'New task',
    action: 'Add the task',
    body: <Form room={room} />,
    async submit(answers) {
      const { room_id, href } = room
      const input = { room_id, action: 'create' as const, ...typedIn(answers), assignee: answers.text('assignee') }
      const made = await perform('Add the task', 'task_write', input)
      if (made?.task_id) go(href('tasks', made.task_id))
      return made !== undefined
    },
  })

function ChangedMeanwhile({ room_id, opened }: { room_id: string; opened: Task }): JSX.Element | null {
  const task = useQuery('dashboard_task', { room_id, task_id: opened.task_id }).data ?? opened
  const now = { ...fieldsOf(task), depends_on: task.needs.map(({ title }) => title) }
  const changed = differing(fieldsOf(opened), fieldsOf(task))
  return changed.length === 0 ? null : (
    <Notice tone="warn">
      <p>The task was changed while you were editing. Saving replaces only what you have changed yourself.</p>
      <Facts of={Object.fromEntries(changed.map(field => [LABELS[field], [now[field]].flat().join(', ') || 'none']))} />
    </Notice>
  )
}

export function editTask(room: OpenRoom, task: Task): Promise<boolean> {
  const which = { room_id: room.room_id, task_id: task.task_id }
  const opened = { ...fieldsOf(task), depends_on: task.needs.map(({ task_id }) => task_id) }
  async function submit(answers: Answers): Promise<boolean> {
    const typed = typedIn(answers)
    const changed = differing(opened, typed)
    if (changed.length === 0) return true
    const now = await call('dashboard_task', which)
    const merged = (list: 'depends_on' | 'files'): string[] => [
      ...now[list].filter(item => typed[list].includes(item) || !opened[list].includes(item)),
      ...typed[list].filter(item => !opened[list].includes(item) && !now[list].includes(item)),
    ]
    // An empty argument counts as left out, so it takes a blank one to clear the description.
    const wanted = {
      ...typed,
      description: typed.description || ' ',
      depends_on: merged('depends_on'),
      files: merged('files'),
    }
    const fields = Object.fromEntries(changed.map(field => [field, wanted[field]]))
    return (await perform('Save the task', 'task_write', { ...which, action: 'update', ...fields })) !== undefined
  }
  const body = (
    <>
      <Form room={room} task={task} />
      <ChangedMeanwhile room_id={room.room_id} opened={task} />
    </>
  )
  return ask({ title: 'Edit the task', action: 'Save', body, submit })
}

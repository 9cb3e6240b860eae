import { fields, indent, localTime, oneLine, paragraphs, shownName, showValue } from '../../host/text.ts'
import { describePosition } from '../locks/index.ts'
import type { ShownResult, ShownTask } from './shown.ts'

export const DOUBTS = { lapsed: 'under a claim that had lapsed', none: 'without a claim' } as const

type Said = Pick<ShownResult, 'author' | 'at' | 'origin' | 'branch' | 'commit'>

function saidText(said: Said, did: string, lines: readonly (string | undefined)[]): string {
  const { author, at, origin } = said
  const where = oneLine(describePosition(said), 300)
  const who = origin ? `${oneLine(origin.by)} (in an earlier room)` : shownName(author)
  const heading = `${localTime(origin?.at ?? at)}  ${who}: ${did}${where && `, on ${where}`}`
  return [heading, ...lines.flatMap(line => (line ? indent(line) : []))].join('\n')
}

function resultText(result: ShownResult, what: string): string {
  const { status, claim, note, details = {}, attachments = [] } = result
  return saidText(result, `${what} ${status}${claim ? ` ${DOUBTS[claim]}` : ''}`, [
    note,
    ...Object.entries(details).map(([key, value]) => `${oneLine(key)}: ${oneLine(showValue(value), 4096)}`),
    ...attachments.map(id => `attachment: ${oneLine(id)}`),
  ])
}

/** One task, for a terminal. */
export function taskText(task: ShownTask): string {
  const { dependencies = [], notes, result, other_results = [], conflicts = [] } = task
  return paragraphs(
    fields({
      task: task.task_id,
      title: task.title,
      status: task.status,
      priority: task.priority || null,
      holder: task.holder && shownName(task.holder),
      'assigned to': task.assignee && shownName(task.assignee),
      pending: task.pending?.map(author => shownName(author)).join(', '),
      files: task.files.join(', ') || null,
      'depends on': task.depends_on.join(', ') || null,
      'blocked by': task.blocked_by,
      'created by': task.created.origin?.by ?? shownName(task.created.author),
    }),
    task.description && indent(task.description),
    ...conflicts.map(lost => saidText(lost, `set another ${lost.field} at the same time`, [showValue(lost.value)])),
    ...dependencies.map(
      ({ task_id, title, result }) => result && resultText(result, `${task_id} (${oneLine(title, 60)})`),
    ),
    task.more_notes && 'Earlier notes are in "roomd export".',
    ...notes.map(note => saidText(note, note.event?.replace('_', ' ') ?? 'noted', [note.text])),
    ...other_results.map(other => resultText(other, 'not counted:')),
    result && resultText(result, 'marked it'),
  )
}

function lineOf({
  task_id,
  status,
  title,
  priority,
  holder,
  assignee,
  pending,
  result,
  other_results,
  cycle,
}: ShownTask): string {
  const remarks = [
    holder && shownName(holder),
    assignee && `for ${shownName(assignee)}`,
    pending && `pending: ${pending.map(author => shownName(author)).join(', ')}`,
    priority !== 0 && `priority ${priority}`,
    cycle && 'in a cycle',
    status !== 'done' && result?.note && JSON.stringify(oneLine(result.note, 60)),
    result?.claim === 'lapsed' && DOUBTS.lapsed,
    other_results && 'has other results',
  ].filter(Boolean)
  return `${task_id} [${status}] ${oneLine(title, 100)}${remarks.length > 0 ? `  (${remarks.join('; ')})` : ''}`
}

/** Each task with those that it depends on beneath it. One that several need is drawn in full once. */
export function treeText(tasks: readonly ShownTask[]): string {
  const byId = new Map(tasks.map(task => [task.task_id, task]))
  const needed = new Set(tasks.flatMap(({ depends_on }) => depends_on))
  const drawn = new Set<string>()
  const lines: string[] = []
  function draw(id: string, lead: string, beneath: string): void {
    const task = byId.get(id)
    if (!task || drawn.has(id)) return void lines.push(`${lead}${id} (${task ? 'above' : 'not in this list'})`)
    drawn.add(id)
    lines.push(lead + lineOf(task))
    for (const [index, need] of task.depends_on.entries()) {
      const last = index === task.depends_on.length - 1
      draw(need, beneath + (last ? '└─ ' : '├─ '), beneath + (last ? '   ' : '│  '))
    }
  }
  for (const { task_id } of tasks) if (!needed.has(task_id)) draw(task_id, '', '')
  // What is left is in a cycle.
  for (const { task_id } of tasks) if (!drawn.has(task_id)) draw(task_id, '', '')
  return lines.join('\n')
}

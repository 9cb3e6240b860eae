import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import { either } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { line, participantName, pendingFields, roomId, waitSeconds } from '../../host/fields.ts'
import { type CliSpec, defineTool } from '../../host/operation.ts'
import { indent, oneLine, paragraphs } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { jsonObject, screenAll } from '../../workflow/acting.ts'
import { showLock } from '../locks/index.ts'
import { mailboxOf, waitFor } from '../mailbox/index.ts'
import { nextTask } from './choosing.ts'
import { claimNamed, claimNext } from './claiming.ts'
import { create, type Done, update } from './editing.ts'
import { cancel, finish, release, reopen } from './ending.ts'
import { attachmentIds, MAX_PATTERN, MAX_TEXT_BYTES, MAX_TITLE, priority, words } from './kinds.ts'
import { FIELDS, MAX_LISTED } from './rows.ts'
import { findingOutput, findingsOn } from './search.ts'
import { showWhole, taskOutput } from './shown.ts'
import { findTask, lookUpTask, STATUSES, statusOf, withStatus } from './status.ts'
import { taskText } from './text.ts'
import { upkeepOf } from './upkeep.ts'

const FETCH_SECONDS = 10
const REPORT = ['note', 'details', 'attachments'] as const

/** What each action takes besides a task's id, and its command. */
const ACTIONS = {
  create: {
    takes: [...FIELDS, 'note'],
    summary: 'Put a task on the board',
    example: `"Port the lexer" --file 'src/lexer/**' --depends-on 3f9a`,
  },
  update: {
    takes: [...FIELDS, 'note'],
    summary: 'Change or reassign a task, or note its progress',
    example: '3f9a --note "Strings are done"',
  },
  claim: {
    takes: ['wait_seconds'],
    summary: 'Take a task, or with no id the best that is ready',
    example: '--wait 50',
  },
  release: {
    takes: ['note'],
    summary: 'Give a task back unfinished',
    example: '3f9a --note "Numbers are still to do"',
  },
  complete: { takes: REPORT, summary: 'Report a task done', example: '3f9a --note "Ported" --detail pr=412' },
  fail: {
    takes: REPORT,
    summary: 'Report that a task cannot be done',
    example: '3f9a --note "The grammar is ambiguous"',
  },
  cancel: { takes: ['note'], summary: 'Call a task off', example: '3f9a --note "No longer needed"' },
  reopen: { takes: ['note'], summary: 'Put a task that has ended back on the board', example: '3f9a' },
} as const
type Action = keyof typeof ACTIONS
const NAMES = Object.keys(ACTIONS) as [Action, ...Action[]]

export const taskId = z.string().trim().toLowerCase().min(1).max(256)

const input = z.object({
  action: z.enum(NAMES),
  room_id: roomId,
  task_id: taskId.optional(),
  title: line(MAX_TITLE).optional(),
  description: words.optional(),
  depends_on: z.array(taskId).max(MAX_LISTED).optional(),
  files: z.array(z.string().min(1).max(MAX_PATTERN)).max(MAX_LISTED).optional().describe('Globs that its claim locks.'),
  priority: priority.optional().describe('Higher first.'),
  assignee: participantName.optional().describe('An agent, or "anyone".'),
  note: words.optional(),
  details: jsonObject(MAX_TEXT_BYTES).optional(),
  attachments: attachmentIds.optional(),
  wait_seconds: waitSeconds,
})
type Input = z.output<typeof input>

const output = z.object({
  task_id: z.string().nullable(),
  status: z.enum(STATUSES).nullable(),
  claim: z.enum(['held', 'pending', 'none']).optional(),
  expires_at: z.string().optional().describe('The daemon renews the claim while you are connected.'),
  task: taskOutput.optional(),
  findings: z.array(findingOutput).optional().describe('What the room knows that matches the task.'),
  repeated: z.boolean().optional().describe('It had been done before, and nothing changed.'),
  warning: z.string().optional(),
  ...pendingFields,
})
type Output = z.infer<typeof output>

/** An argument that the action would ignore is refused, unless it is only a model's way of leaving it out. */
function assertAllUsed({ action, room_id: _room, task_id: _id, wait_seconds: _wait, ...given }: Input): void {
  const takes: readonly string[] = ACTIONS[action].takes
  const isEmpty = (value: unknown): boolean => !value || value === '{}' || (Array.isArray(value) && value.length === 0)
  const unused = Object.entries(given).flatMap(([name, value]) => (takes.includes(name) || isEmpty(value) ? [] : name))
  if (unused.length === 0) return
  throw new RoomdError(
    'invalid_input',
    either(
      `Action "${action}" takes task_id, ${takes.join(', ')}, and not ${unused.join(' or ')}. Nothing was written.`,
      'That cannot be changed in this step. Nothing was written.',
    ),
  )
}

/** What waits in the mailbox is not yet here, and may be just what the call would otherwise be refused for lacking. */
async function fetchIfLacking(call: Call, room: Room, { action, task_id, depends_on = [] }: Input): Promise<void> {
  const mailbox = mailboxOf(call.host, room)
  if (!mailbox || mailbox.failure) return
  const named = action === 'create' || task_id === undefined ? depends_on : [task_id, ...depends_on]
  const found = named.map(id => lookUpTask(room.state, id))
  const isReady = found[0] ? statusOf(room.state, found[0].id) === 'ready' : action === 'claim' && nextTask(call, room)
  if (found.includes(undefined) || (action === 'claim' && !isReady))
    await waitFor(call, mailbox.fetch(), FETCH_SECONDS).catch(() => {})
}

function whyNone({ state }: Room): string {
  const [first] = (['ready', 'blocked', 'claimed'] as const).filter(status => !withStatus(state, status).next().done)
  const why = {
    ready: 'Each task that is ready is assigned to another, or others hold its files.',
    blocked: 'The tasks that are left are blocked or claimed.',
    claimed: 'The tasks that are left are claimed.',
    none: 'No task is open.',
  }[first ?? 'none']
  return `${why} Your inbox will say when there is one to take.`
}

async function claim(call: Call, room: Room, given: string | undefined, seconds = 0): Promise<Output> {
  const named = given === undefined ? undefined : findTask(room.state, given).id
  const claimed = await (named ? claimNamed(call, room, named, seconds) : claimNext(call, room, seconds))
  if (!claimed) return { task_id: null, status: null, claim: 'none', next: whyNone(room) }
  const { id, repeated, holdup } = claimed
  upkeepOf(call.host).forgetWaiter(room, call.author.id, id)
  const findings = await findingsOn(call, room, findTask(room.state, id))
  const task = showWhole(room, findTask(room.state, id))
  const handed = { task_id: id, status: task.status, task, ...(findings.length > 0 && { findings }) }
  if ('lock' in claimed) {
    const again = repeated &&
      !named && {
        warning: call.say(
          either(
            'You hold this task already. End it first, or name the next by its task_id.',
            'You hold this task already.',
          ),
        ),
      }
    const { expires_at } = showLock(call.host, room, claimed.lock)
    return { ...handed, claim: 'held', expires_at, ...(repeated && { repeated }), ...again }
  }
  const silent =
    holdup?.why === 'silent' ? ' A steward whose roomd is too old for tasks never answers, and must be upgraded.' : ''
  const warning = 'The claim is not exclusive, so another agent may take the task too.'
  return {
    ...handed,
    claim: 'pending',
    warning,
    waiting_for: holdup?.waiting_for,
    next: call.say(holdup?.next) + silent,
  }
}

function act(call: Call, room: Room, given: Input): Promise<Done> {
  const { action, task_id, title, description, depends_on, files, priority, assignee, note, details, attachments } =
    given
  const fields = { title, description, depends_on, files, priority, assignee }
  if (action === 'create') return create(call, room, task_id, fields, note)
  if (task_id === undefined)
    throw new RoomdError(
      'invalid_input',
      either(`Action "${action}" needs a task_id. task_list shows them.`, 'Choose a task first.'),
    )
  const { id } = findTask(room.state, task_id)
  if (action === 'update') return update(call, room, id, fields, note)
  if (action === 'complete' || action === 'fail')
    return finish(call, room, id, action === 'fail' ? 'failed' : 'done', { note, details, attachments })
  return (action === 'release' ? release : action === 'cancel' ? cancel : reopen)(call, room, id, note)
}

const commandFor = (action: Action): CliSpec => ({
  commands: [`task ${action}`],
  summary: ACTIONS[action].summary,
  args: [action === 'create' ? 'title' : 'task_id'],
  only: ['room_id', 'task_id', ...ACTIONS[action].takes],
  defaults: { action },
  flags: { task_id: 'id', files: 'file', details: 'detail', attachments: 'attach', wait_seconds: 'wait' },
  examples: [`task ${action} ${ACTIONS[action].example}`],
})

export const taskWrite = defineTool({
  name: 'task_write',
  long: true,
  description:
    'Work that any agent may take. claim (no task_id: the best ready one), work, update with a note, then complete, fail or release. held is exclusive; pending is not.',
  effect: 'write',
  input,
  output,
  cli: { ...commandFor('create'), more: NAMES.slice(1).map(commandFor) },
  async run(call, given) {
    const room = call.writableRoom(given.room_id)
    assertAllUsed(given)
    await fetchIfLacking(call, room, given)
    const { action, task_id, title, description, files = [], note, details } = given
    if (action === 'claim') return claim(call, room, task_id, given.wait_seconds)
    await screenAll(
      call,
      'task',
      action === 'create' ? task_id : undefined,
      title,
      description,
      ...files,
      note,
      details,
    )
    const { id, repeated, warning } = await act(call, room, given)
    return {
      task_id: id,
      status: statusOf(room.state, id) ?? null,
      ...(repeated && { repeated }),
      ...(warning && { warning: call.say(warning) }),
    }
  },
  show: ({ task_id, status, claim, task, findings = [], warning, next }) =>
    paragraphs(
      {
        none: `Nothing to claim. ${next}`,
        held: 'Claimed.',
        pending: 'Not claimed: your claim is pending.',
        other: `Task ${task_id}: ${status}.`,
      }[claim ?? 'other'],
      task && taskText(task),
      ...findings.map(({ ref, by, text }) => `Finding ${oneLine(ref)}, by ${oneLine(by)}\n${indent(text)}`),
      warning,
    ),
})

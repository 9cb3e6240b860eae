import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import { readIfPresent } from '../../base/files.ts'
import type { RoomId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { agentName, roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { runOperation } from '../../host/operations.ts'
import { fields, indent, lines, localTime, oneLine, paragraphs, shortId, table } from '../../host/text.ts'
import { localName } from '../../identity/identity.ts'
import { roomClosed, viewerReadOnly } from '../../room/errors.ts'
import { type Approval, approvalOutput, approvals } from './approvals.ts'
import { logFileOf } from './journal.ts'
import { memberNamed, policyInput } from './policy.ts'
import { PERMISSIONS, type Permissions } from './presets.ts'
import { locateProgram, proxyWarning } from './program.ts'
import { type Resident, STATES } from './resident.ts'
import { residentsOf } from './residents.ts'

const residentOutput = z.object({
  name: z.string(),
  room_id: z.string(),
  participant_id: z.string(),
  program: z.string(),
  state: z.enum(STATES),
  detail: z.string().nullable().describe('Why its program is not running.'),
  cwd: z.string(),
  permissions: z.enum(PERMISSIONS),
  sandboxed: z.boolean(),
  no_sandbox_because: z.string().nullable(),
  accept_from: z.array(z.string()).describe('Member ids. Empty for every member who can write.'),
  takes_tasks: z.boolean(),
  waiting: z.number().describe('Items that will start a turn.'),
  turns_last_hour: z.number(),
  turns_per_hour: z.number(),
  warning: z.string().optional(),
})

function showResident(resident: Resident): z.infer<typeof residentOutput> {
  const { agent, room, preset, command, cwd, permissions, accept_from, turns_per_hour, isolation } = resident.policy
  return {
    name: agent,
    warning: proxyWarning(resident.policy, process.env),
    room_id: room,
    participant_id: resident.id,
    program: preset ?? command,
    state: resident.state,
    detail: resident.supervisor.trouble ?? null,
    cwd,
    permissions,
    sandboxed: isolation.launcher !== undefined,
    no_sandbox_because: isolation.missing ?? null,
    accept_from,
    takes_tasks: resident.policy.take_tasks,
    waiting: [...resident.mail()].length,
    turns_last_hour: resident.recentTurns().length,
    turns_per_hour,
  }
}

/** A resident's shell calls under the resident's name. */
function refuseResidents(call: Call): void {
  if (call.confinedTo) throw new RoomdError('owner_only', "Only this machine's operator can do that, without --name.")
}

function nameFrom(call: Call, given?: string): string {
  const [only, another] = call.host.service(residentsOf).all()
  const name = given ?? call.caller.agent ?? (another ? undefined : only?.policy.agent)
  if (name !== undefined) return localName(call.host.identity, name)
  throw new RoomdError('invalid_input', 'Give the name of a resident. "roomd agent list" shows them.')
}

const ALLOWED: Record<Permissions, string> = {
  'read-only': 'It may read there. When it asks to do more, it waits for you: see "roomd agent list".',
  edit: 'It may read and edit there. When it asks to do more, it waits for you: see "roomd agent list".',
  all: 'It may edit files and run commands without asking.',
}

const noSandbox = ({ name, no_sandbox_because: why }: z.infer<typeof residentOutput>): string | null =>
  why &&
  `${name} has no sandbox, because ${why}. It can read all that you can, so it takes work only from you and the members that you name with --accept-from.`

export const agentStart = defineLocal({
  name: 'agent_start',
  description: 'Run a coding agent as a resident of a room that its name has joined.',
  effect: 'write',
  input: policyInput.extend({ room_id: roomId }),
  output: residentOutput,
  async run(call, { room_id, ...asked }) {
    const { host } = call
    refuseResidents(call)
    const held = host.rooms.get(room_id as RoomId)
    const pending = held && host.rooms.listing(held).stage === 'joining'
    const room = pending ? held : call.findRoom(room_id)
    if (!pending && isClosed(room.charter)) throw roomClosed()
    if (!pending && room.me?.role === 'viewer') throw viewerReadOnly()
    if (asked.agent === host.identity.name)
      throw new RoomdError('invalid_input', 'A resident cannot have your own name. Give it another with --name.')
    const accept_from = asked.accept_from.map(name => memberNamed(host, room, name))
    const located = await locateProgram(asked, call.caller.cwd ?? process.cwd(), host.home)
    if (!pending) await runOperation(host, { via: 'library', agent: asked.agent }, 'room_join', { room: room.id })
    return showResident(
      await host
        .service(residentsOf)
        .add(room, { ...asked, ...located, agent: localName(host.identity, asked.agent), accept_from, room: room.id }),
    )
  },
  show(resident) {
    const { name, cwd, permissions, accept_from } = resident
    const prompters = accept_from.length > 0 ? 'The members that you named' : 'Any member who can write'
    const reach =
      noSandbox(resident) ??
      `${prompters} can prompt it. Its sandbox hides your other files, and those here that are named like secrets.`
    return lines(`${name} is resident, and works in ${cwd}. ${ALLOWED[permissions]} ${reach}`, resident.warning)
  },
})

function approvalText(approval: Approval): string {
  const { approval_id, name, title, kind, paths, input, diff, prompted_by, expires_at } = approval
  return lines(
    `${name} waits for your approval, prompted by ${oneLine(prompted_by)}:`,
    indent(fields({ tool: title, kind, paths: paths.join(', ') || null, lapses: localTime(expires_at) })),
    input !== 'null' && indent(`input: ${input}`),
    diff && indent(diff.replace(/[^\P{Cc}\n\t]/gu, '\ufffd')),
    `Run "roomd agent approve ${approval_id}" or "roomd agent deny ${approval_id}".`,
  )
}

export const agentList = defineLocal({
  name: 'agent_list',
  description: "This daemon's resident agents, and their tool calls that wait for approval.",
  effect: 'read',
  input: z.object({}),
  output: z.object({ agents: z.array(residentOutput), approvals: z.array(approvalOutput) }),
  cli: {
    commands: ['agent list'],
    summary: 'Show the residents, and what waits for approval',
    examples: ['agent list'],
  },
  run: ({ host }) => ({
    agents: host.service(residentsOf).all().map(showResident),
    approvals: host.service(approvals).all(),
  }),
  show: ({ agents, approvals }) =>
    paragraphs(
      table(
        ['name', 'room', 'state', 'waiting', 'turns', 'permissions', 'folder'],
        agents.map(agent => [
          agent.name,
          shortId(agent.room_id),
          agent.state,
          agent.waiting,
          `${agent.turns_last_hour}/${agent.turns_per_hour}`,
          agent.permissions,
          agent.cwd,
        ]),
        'No agent is resident. Add --agent to "roomd join" or "roomd create".',
      ),
      ...agents.map(({ name, detail }) => detail && `${name} will be started again: ${oneLine(detail)}.`),
      ...agents.map(noSandbox),
      ...approvals.map(approvalText),
    ),
})

export const agentStop = defineLocal({
  name: 'agent_stop',
  description: 'End a resident for good. Its name stays in the room, with its inbox.',
  effect: 'write',
  input: z.object({ agent: agentName.optional(), room_id: roomId.optional() }),
  output: z.object({ name: z.string() }),
  cli: { commands: ['agent stop'], summary: 'End a resident', args: ['agent'], examples: ['agent stop Codex'] },
  async run(call, { agent, room_id }) {
    const residents = call.host.service(residentsOf)
    const name = nameFrom(call, agent)
    const room = residents.get(name)?.room
    if (!room || (room_id !== undefined && room_id !== room.id && call.findRoom(room_id) !== room))
      throw new RoomdError(
        'not_found',
        words`"${name}" is not resident here. ${either('"roomd agent list" shows who is.', 'It may have stopped already.')}`,
      )
    await residents.remove(name)
    return { name }
  },
  show: ({ name }) => `${name} has stopped, and will not come back.`,
})

export const agentLogs = defineLocal({
  name: 'agent_logs',
  description: "The end of a resident's log: its turns, tool calls, approvals and standard error.",
  effect: 'read',
  input: z.object({ agent: agentName.optional(), limit: z.int().min(1).max(10_000).optional() }),
  output: z.object({ lines: z.array(z.string()), path: z.string() }),
  cli: { commands: ['agent logs'], summary: "Show a resident's log", args: ['agent'], examples: ['agent logs Codex'] },
  run(call, { agent, limit = 100 }) {
    const name = nameFrom(call, agent)
    const path = logFileOf(call.host.home, name)
    const text = readIfPresent(path)
    if (text === undefined) throw new RoomdError('not_found', `"${name}" has never been resident here. Check the name.`)
    return { lines: `${readIfPresent(`${path}.1`) ?? ''}${text}`.trimEnd().split('\n').slice(-limit), path }
  },
  show: result => result.lines.join('\n'),
})

const answering = <Verb extends 'approve' | 'deny'>(verb: Verb, summary: string) =>
  defineLocal({
    name: `agent_${verb}`,
    description: `${summary}.`,
    effect: 'write',
    input: z.object({ approval_id: z.string().max(64) }),
    output: approvalOutput,
    cli: { commands: [`agent ${verb}`], summary, args: ['approval_id'], examples: [`agent ${verb} 5f0c21ab`] },
    run(call, { approval_id }) {
      refuseResidents(call)
      return call.host.service(approvals).answer(approval_id, verb === 'approve')
    },
    show: ({ name, title }) => `${name} may ${verb === 'approve' ? 'now' : 'not'} use: ${oneLine(title)}`,
  })

export const agentApprove = answering('approve', "Allow a resident's waiting tool call, once")
export const agentDeny = answering('deny', "Refuse a resident's waiting tool call")

import fs from 'node:fs'
import { RoomdError } from '../../base/errors.ts'
import { resolvePath } from '../../base/files.ts'
import type { RoomId } from '../../base/ids.ts'
import { stepTaken } from '../../features/negotiation/act.ts'
import { residentElsewhere } from '../../host/agents.ts'
import type { Call } from '../../host/call.ts'
import { operationOf } from '../../host/operations.ts'
import { WITHHELD_TOOLS } from '../../mcp/tool-sets.ts'
import { isPermitted } from './permissions.ts'
import type { Resident } from './resident.ts'
import { residentsOf } from './residents.ts'

/** One answer for a file that is out of sight and one that is missing, so that neither tells what the machine holds. */
function sharedFile({ policy, supervisor }: Resident, given: string): string {
  const real = fs.existsSync(given) ? fs.realpathSync.native(given) : undefined
  const sandbox = supervisor.session?.parts.environment.sandbox
  if (real && (!policy.isolation.launcher || (sandbox && sandbox.accessTo(real) !== 'none'))) return real
  throw new RoomdError('not_found', 'There is no such file in your folder. Check the path.')
}

/** The limits on a resident's use of roomd's own tools. The daemon keeps them, whether or not the program asks. */
export async function guard(call: Call, name: string, input: Record<string, unknown>): Promise<void> {
  const { host, agent, caller } = call
  const resident = host.service(residentsOf).get(agent)
  if (caller.via === 'mcp' && WITHHELD_TOOLS.includes(name))
    throw new RoomdError('owner_only', `A resident agent may not use ${name}. Its operator can.`)
  if (input.room_id !== call.confinedTo && host.rooms.get(input.room_id as RoomId)) throw residentElsewhere(agent)
  const asked = { toolCallId: name, rawInput: input }
  // An agent's word that it has asked its person is worth nothing when other people wrote its prompt.
  if (input.confirmed_by_user === true) {
    // The operator is shown one proposal, and another may take its place while they read.
    const commits = name === 'negotiate_propose' ? stepTaken(call, input) : undefined
    const answers = commits?.answers
    if (answers) input.proposal_id = answers.proposal_id
    const step = { ...asked, title: `${name}, which commits you`, rawInput: { ...input, answers } }
    if (await resident?.turn?.askOperator(step, commits)) return
    throw new RoomdError('confirmation_required', 'Your operator did not confirm that. Do not repeat it in this turn.')
  }
  if (!resident || typeof input.path !== 'string' || operationOf(host, name)?.surface !== 'tool') return
  // The daemon reads the file, from outside the sandbox. It is given the place that was judged, and follows no link.
  const file = sharedFile(resident, resolvePath(caller.cwd ?? resident.policy.cwd, input.path))
  input.path = file
  const locations = [{ path: file }]
  const read = { ...asked, title: `${name}, which shares a file`, kind: 'read' as const, locations }
  if (
    isPermitted(read, { ...resident.policy, home: host.home }, () => false) ||
    (await resident.turn?.askOperator(read))
  )
    return
  throw new RoomdError('owner_only', 'Your operator did not allow that file to be shared. Do not try it another way.')
}

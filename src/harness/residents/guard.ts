import path from 'node:path'
import { RoomdError } from '../../base/errors.ts'
import type { Call } from '../../host/call.ts'
import { WITHHELD_TOOLS } from '../../mcp/tool-sets.ts'
import { isPermitted } from './permissions.ts'
import { residentsOf } from './residents.ts'

/** The limits on a resident's use of roomd's own tools. The daemon keeps them, whether or not the program asks. */
export async function guard(
  { host, agent, caller }: Call,
  name: string,
  input: Record<string, unknown>,
): Promise<void> {
  const resident = host.service(residentsOf).get(agent)
  if (caller.via === 'mcp' && WITHHELD_TOOLS.includes(name))
    throw new RoomdError('owner_only', `A resident agent may not use ${name}. Its operator can.`)
  const asked = { toolCallId: name, rawInput: input }
  // An agent's word that it has asked its person is worth nothing when other people wrote its prompt.
  if (input.confirmed_by_user === true) {
    if (await resident?.turn?.askOperator({ ...asked, title: `${name}, which commits you` })) return
    throw new RoomdError('confirmation_required', 'Your operator did not confirm that. Do not repeat it in this turn.')
  }
  if (!resident || typeof input.path !== 'string' || host.operations.get(name)?.surface !== 'tool') return
  const locations = [{ path: path.resolve(caller.cwd ?? resident.policy.cwd, input.path) }]
  const read = { ...asked, title: `${name}, which shares a file`, kind: 'read' as const, locations }
  if (isPermitted(read, resident.policy, () => false) || (await resident.turn?.askOperator(read))) return
  throw new RoomdError('owner_only', 'Your operator did not allow that file to be shared. Do not try it another way.')
}

import { RoomdError } from '../../base/errors.ts'
import { defineFeature, onEntry } from '../../host/feature.ts'
import { agentKind, participantOf } from '../../host/participants.ts'
import { WITHHELD_TOOLS } from '../../mcp/tool-sets.ts'
import { cappedKind, turnKind } from './chains.ts'
import { agentApprove, agentDeny, agentList, agentLogs, agentStart, agentStop } from './operations.ts'
import { residentsOf } from './residents.ts'

export const residents = defineFeature({
  kinds: [turnKind, cappedKind],
  operations: [agentStart, agentList, agentStop, agentLogs, agentApprove, agentDeny],
  watchers: [
    onEntry(agentKind, (host, room, { author, body }) => {
      const all = host.service(residentsOf)
      const resident = all.get(author.agent)
      if (resident?.room !== room || resident.id !== author.id) return
      return body.left && !participantOf(room, author.id) ? all.remove(author.agent) : resident.wake()
    }),
  ],
  start: host => host.service(residentsOf).load(),
  async guard({ host, agent, caller }, name, input) {
    if (caller.via === 'mcp' && WITHHELD_TOOLS.includes(name))
      throw new RoomdError('owner_only', `A resident agent may not use ${name}. Its operator can.`)
    // An agent's word that it has asked its person is worth nothing when other people wrote its prompt.
    if (input.confirmed_by_user !== true) return
    const call = { toolCallId: name, title: `${name}, which commits you`, rawInput: input }
    if (await host.service(residentsOf).get(agent)?.turn?.askOperator(call)) return
    throw new RoomdError('confirmation_required', 'Your operator did not confirm that. Do not repeat it in this turn.')
  },
})

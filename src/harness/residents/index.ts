import { defineFeature, onEntry } from '../../host/feature.ts'
import { agentKind, participantOf } from '../../host/participants.ts'
import { approvals } from './approvals.ts'
import { cappedKind, turnKind } from './chains.ts'
import { guard } from './guard.ts'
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
  guard,
  inbox: {
    // A question ends with its daemon, which may have been killed before it could clear the notice.
    approval: (host, _room, data: { approval_id: string }) =>
      host.service(approvals).has(data.approval_id) ? data : undefined,
  },
})

import { defineFeature } from '../../host/feature.ts'
import { workflowParts } from '../../workflow/feature.ts'
import { defineList } from '../../workflow/lists.ts'
import { disputeHook } from '../memory/index.ts'
import { negotiatePropose } from './act.ts'
import { negotiateCreate } from './create.ts'
import { negotiations, recordsDispute } from './flow.ts'
import { negotiateStatus } from './status.ts'

export { announcement, memoryKeyOf, negotiations } from './flow.ts'

const parts = workflowParts(negotiations, { listEnded: false })

export const negotiation = defineFeature({
  ...parts,
  start(host) {
    disputeHook(host).push(recordsDispute)
    return parts.start?.(host)
  },
  operations: [negotiateCreate, negotiatePropose, negotiateStatus, defineList('list_negotiations', negotiations)],
})

import { defineFeature } from '../../host/feature.ts'
import { workflowParts } from '../../workflow/feature.ts'
import { defineList } from '../../workflow/lists.ts'
import { requests } from './flow.ts'
import { leftLines } from './handing-over.ts'
import { sendCollabRequest, sendCollabResponse, sendCollabResult } from './operations.ts'
import { collabStatus } from './status.ts'

export { findRequest, requests, requestsNamed } from './flow.ts'

export const collab = defineFeature({
  ...workflowParts(requests, { listEnded: true }),
  leftWork: leftLines,
  operations: [
    sendCollabRequest,
    sendCollabResponse,
    sendCollabResult,
    collabStatus,
    defineList('list_requests', requests),
  ],
})

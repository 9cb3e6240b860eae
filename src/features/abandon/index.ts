import { defineFeature } from '../../host/feature.ts'
import { findRequest, requests } from '../collab/flow.ts'
import { defineAbandon } from './action.ts'

/** The owner's way to end any kind of workflow. */
export const abandon = defineFeature({
  operations: [
    defineAbandon([[requests, (room, request_id, { requester }) => findRequest(room, { request_id, requester })]]),
  ],
})

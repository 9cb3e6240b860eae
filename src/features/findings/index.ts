import { defineFeature } from '../../host/feature.ts'
import { memoryConfirm, memoryStale } from './stale.ts'
import { noteAnchored, noteConfirmed } from './tables.ts'
import { findingsUnasked } from './unasked.ts'

export { ownStale, type Stale, staleAfter, staleFiles } from './stale.ts'
export { hasAnchors } from './tables.ts'
export { findingsWithin } from './within.ts'

/** Memory as it bears on a checkout: what has gone stale, and what an agent is told without asking. */
export const findings = defineFeature({
  filers: [noteAnchored, noteConfirmed],
  operations: [memoryStale, memoryConfirm, findingsUnasked],
})

import { defineFeature } from '../../host/feature.ts'
import { addKind } from '../../search/kinds.ts'
import { showFailure, tellOfFailures } from './failure-notices.ts'
import { openMemory } from './finding.ts'
import { tellWriters } from './lock-notices.ts'
import { outcomeKind } from './outcomes.ts'
import { memoryRead } from './read.ts'
import { receiptKind } from './receipts.ts'
import { memoryOutcome } from './record-outcome.ts'
import { memorySearch } from './search.ts'
import { memorySource } from './source.ts'
import { memoryKind } from './versions.ts'
import { memoryWrite } from './write.ts'

export { entityRootOf, isStale, type Judged, judge } from './anchoring.ts'
export { carryMemory, countShared } from './carrying.ts'
export { type Lead, leadTo } from './cited.ts'
export { type Copy, copyInto, copyOf, type KeyCopies, keptFrom, type Origin, sourceName } from './copy.ts'
export { doubtAfterEnd, doubtWhileJoining, forgetEnd, settleJoining } from './doubts.ts'
export { earlyWrites, wroteEarly } from './early.ts'
export { coverMemory, type Found, foundBy, listed, openMemory, ranked } from './finding.ts'
export { scopeHint } from './hints.ts'
export { countIn, countKeys, countWithin, keysUnder, pathsIn, subjectsIn } from './keys.ts'
export { tellAllHeldBack } from './lock-notices.ts'
export { findingsFor } from './matching.ts'
export {
  confidenceOf,
  confirmationsIn,
  DEFAULT_CONFIDENCE,
  failures,
  outcomeKind,
  successes,
  tallyOf,
} from './outcomes.ts'
export { memoryRead } from './read.ts'
export { countReaders, reads } from './receipts.ts'
export { memoryOutcome } from './record-outcome.ts'
export {
  canHide,
  destinationOf,
  headIn,
  hiddenByPrivate,
  holdingsOf,
  namedRoom,
  roomLabel,
  roomsMeant,
} from './routing.ts'
export { rivalRows } from './rows.ts'
export { showRoomId } from './shown.ts'
export { textOf } from './source.ts'
export { standingOf } from './standing.ts'
export { EXPIRED, expiryOf, isExpiredSummary, SUMMARY_TYPE } from './summary-expiry.ts'
export { type Branch, branchesOf, conflictsIn, withdrawnIn } from './tree.ts'
export {
  hasValue,
  historyOf,
  type MemoryBody,
  type MemoryRow,
  memoryKind,
  memoryRows,
  refOfVersion,
  type Version,
  versionDraft,
  versionOf,
} from './versions.ts'
export { expiryHook, scopePath, View } from './view.ts'

export const memory = defineFeature({
  kinds: [memoryKind, outcomeKind, receiptKind],
  start(host) {
    addKind(host, 'memory', memorySource, (call, _query, named) => openMemory(call, { named }))
    tellWriters(host)
  },
  watchers: [tellOfFailures],
  inbox: { finding_failed: showFailure },
  operations: [memoryWrite, memoryRead, memorySearch, memoryOutcome],
})
export { disputeHook } from './standing.ts'

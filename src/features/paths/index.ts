import { defineFeature } from '../../host/feature.ts'
import { bindKind } from './bindings.ts'

export {
  type Address,
  addressOf,
  ancestorsOf,
  BRIEFINGS_PATH,
  entityPath,
  isSubject,
  isWithin,
  memoryKey,
  subjectOf,
} from './address.ts'
export {
  bind,
  bindingName,
  bindKind,
  boundAt,
  isBound,
  isSharedWith,
  roomsCovering,
  roomsOnTheirWay,
  sharedSpans,
  sharedTopics,
  sharesAll,
  unbind,
} from './bindings.ts'
export {
  covers,
  coversPath,
  exactly,
  hasTopic,
  isReserved,
  outermost,
  overlaps,
  readTopic,
  type Span,
  spansWithin,
  subtree,
  type Topic,
  topicBody,
  topicNamed,
  topicsAddedBy,
  topicsOf,
} from './topic.ts'

/** How a key is addressed, and with which room a person shares each path. */
export const paths = defineFeature({ kinds: [bindKind] })

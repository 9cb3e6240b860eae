import { defineFeature } from '../../host/feature.ts'
import { keeperKind } from '../../net/keepers.ts'
import { keepRoom, keepWhenAdmitted } from './keep.ts'
import { watchOverlap } from './overlap.ts'

export { isKeeper, keeperKind } from '../../net/keepers.ts'

export const keeper = defineFeature({
  operations: [keepRoom],
  kinds: [keeperKind],
  start(host) {
    keepWhenAdmitted(host)
    watchOverlap(host)
  },
})

import { defineFeature } from '../../host/feature.ts'
import { keeperKind } from '../../net/keepers.ts'

export { isKeeper, keeperKind } from '../../net/keepers.ts'

export const keeper = defineFeature({ kinds: [keeperKind] })

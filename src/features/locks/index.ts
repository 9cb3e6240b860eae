import { defineFeature } from '../../host/feature.ts'
import { lockCheck, lockList } from './check.ts'
import { breakKind, claimKind, handoverKind, releaseKind, withdrawKind } from './holder-kinds.ts'
import { closeKind, grantKind, refuseKind, renewKind, resignKind, termFilers } from './steward-kinds.ts'

export { assertUnlocked } from './guard.ts'

export const locks = defineFeature({
  kinds: [
    claimKind,
    withdrawKind,
    releaseKind,
    breakKind,
    handoverKind,
    grantKind,
    renewKind,
    refuseKind,
    closeKind,
    resignKind,
  ],
  filers: termFilers,
  operations: [lockList, lockCheck],
})

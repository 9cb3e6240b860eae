import { defineFeature } from '../../host/feature.ts'
import { bindKind } from './bindings.ts'
import { memoryRead } from './read.ts'
import { memorySearch } from './search.ts'
import { memoryKind } from './versions.ts'
import { memoryWrite } from './write.ts'

export const memory = defineFeature({
  kinds: [memoryKind, bindKind],
  operations: [memoryWrite, memoryRead, memorySearch],
})

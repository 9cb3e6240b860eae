import { defineFeature } from '../../host/feature.ts'
import { briefedKind } from './marks.ts'
import { roomBriefing } from './operation.ts'
import { noteForBriefing } from './ranking.ts'

export const briefing = defineFeature({ kinds: [briefedKind], filers: [noteForBriefing], operations: [roomBriefing] })

import { defineFeature } from '../../host/feature.ts'
import { yjsAddress } from './addresses.ts'

export const dashboard = defineFeature({ operations: [yjsAddress] })

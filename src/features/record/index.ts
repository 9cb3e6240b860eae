import { defineFeature } from '../../host/feature.ts'
import { exportRoom } from './export.ts'
import { verify } from './verify.ts'

export const record = defineFeature({ operations: [verify, exportRoom] })

import { defineFeature } from '../../host/feature.ts'
import { yjsAddress } from './addresses.ts'
import { activityHistory, attachmentName, discussionHistory } from './history.ts'
import { dashboardUrl } from './sign-in.ts'
import { dismiss, markSeen } from './visits.ts'

export const dashboard = defineFeature({
  operations: [yjsAddress, dashboardUrl, activityHistory, attachmentName, discussionHistory, markSeen, dismiss],
})

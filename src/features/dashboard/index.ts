import { defineFeature } from '../../host/feature.ts'
import { yjsAddress } from './addresses.ts'
import { syncHealth } from './health.ts'
import { activityHistory, attachmentName, discussionHistory } from './history.ts'
import { cancelJoin, chooseMailbox, mailboxChoices, roomSetup } from './managing.ts'
import { dashboardUrl } from './sign-in.ts'
import { dismiss, markSeen } from './visits.ts'

export const dashboard = defineFeature({
  operations: [
    yjsAddress,
    syncHealth,
    roomSetup,
    mailboxChoices,
    chooseMailbox,
    cancelJoin,
    dashboardUrl,
    activityHistory,
    attachmentName,
    discussionHistory,
    markSeen,
    dismiss,
  ],
})

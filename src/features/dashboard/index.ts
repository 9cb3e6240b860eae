import { defineFeature } from '../../host/feature.ts'
import { activityHistory } from './activity.ts'
import { yjsAddress } from './addresses.ts'
import { chooseClone, cloneList } from './clone.ts'
import { attachmentName, discussionHistory, unseenMentions } from './discussion.ts'
import { syncHealth } from './health.ts'
import { dismiss, personsInbox } from './inbox.ts'
import { cancelJoin, chooseMailbox, mailboxChoices, roomSetup } from './managing.ts'
import { memoryList } from './memory.ts'
import { overview } from './overview.ts'
import { roomSearch } from './search.ts'
import { checkFile, checkText, sendOnce } from './sending.ts'
import { dashboardUrl } from './sign-in.ts'
import { markSeen } from './visits.ts'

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
    unseenMentions,
    checkFile,
    checkText,
    sendOnce,
    memoryList,
    cloneList,
    chooseClone,
    roomSearch,
    markSeen,
    dismiss,
    personsInbox,
    overview,
  ],
})

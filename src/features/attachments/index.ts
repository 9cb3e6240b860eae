import { blobsOf, reviewBlobs } from '../../blobs/index.ts'
import { defineFeature, onEntry } from '../../host/feature.ts'
import { attachmentClaims, attachmentKind } from './attachments.ts'
import { attach, readAttachment } from './operations.ts'

export { type Attachment, attachmentKind, attachmentRows, checkAttachments } from './attachments.ts'
export { readAttachable } from './operations.ts'

export const attachments = defineFeature({
  kinds: [attachmentKind],
  operations: [attach, readAttachment],
  watchers: [onEntry(attachmentKind, reviewBlobs)],
  start: host => void blobsOf(host).sources.push(room => attachmentClaims(room, host.env.clock.now())),
})

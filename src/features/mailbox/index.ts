import { defineFeature } from '../../host/feature.ts'
import { mailboxAllow, mailboxSet, mailboxShow } from './commands.ts'
import { fetchFirst } from './fetch-first.ts'
import { mailboxesOf } from './mailboxes.ts'
import { showTrouble, tellOfTrouble } from './notices.ts'
import { mailboxOutput, mailboxStatus } from './status.ts'
import { syncNow } from './sync.ts'

export { knockKeyOf } from '../../mailbox/names.ts'
export { allowedRoute, predecessorSeed, type Route, routeFrom, saveRoute } from './access.ts'
export { roomOrJoin } from './commands.ts'
export { asError, failureOf, shownUrl } from './failures.ts'
export { fetchBeforeCut } from './fetch-first.ts'
export { learnMailbox, prepareJoin } from './joining.ts'
export type { Mailbox } from './mailbox.ts'
export { fetchedHook, mailboxesOf, mailboxOf, waitFor, wayTo } from './mailboxes.ts'
export { assertPerson, leavingHook, mailboxUrl, probe, readRoute, setMailbox } from './set.ts'
export { type MailboxStatus, mailboxLine, mailboxOutput, mailboxStatus, mailboxSummary } from './status.ts'

/** A git remote that holds the room and cannot read it. */
export const mailbox = defineFeature({
  operations: [syncNow, mailboxSet, mailboxShow, mailboxAllow],
  start(host) {
    mailboxesOf(host)
    host.delivery.changed.on(room => tellOfTrouble(host, room))
  },
  inbox: { mailbox: showTrouble },
  beforeCall: fetchFirst,
  roomInfo: {
    shape: { mailbox: mailboxOutput.optional() },
    get({ host }, room) {
      const mailbox = mailboxStatus(host, room)
      return mailbox ? { mailbox } : {}
    },
  },
})

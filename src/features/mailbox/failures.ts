import { z } from 'zod'
import { messageOf, RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { oneLine, shortId } from '../../host/text.ts'
import { CarrierError, type CarrierFault } from '../../mailbox/carrier.ts'
import { repositoryOf, withoutCredentials } from '../../mailbox/url.ts'

export const failureOutput = z.object({ code: z.string(), cause: z.string(), fix: z.string() })
export type Failure = z.infer<typeof failureOutput>

export const shownUrl = (url: string): string => oneLine(withoutCredentials(url), 300)

const FAULTS: Record<CarrierFault, [cause: string, fix: string]> = {
  unreachable: ['cannot be reached', 'Check the network, and that "git ls-remote URL" works. The daemon keeps trying.'],
  credentials: [
    'did not accept your credentials, or git has none that it can use without asking',
    'Make "git ls-remote URL" work with no prompt: set up a credential helper, or add your key to ssh-agent and accept the host\'s key. If the daemon started before that agent, run "roomd stop" and "roomd start".',
  ],
  read_only: [
    'lets you read but not push',
    'Ask for write access to that repository. Until then your writes go out only through a member whom you reach directly.',
  ],
  ref_refused: [
    "refused the room's ref",
    'If the host allows only branches, the room\'s owner or an admin runs "roomd mailbox set URL --branches". Its rules must let members force-push and delete those under roomd/.',
  ],
  rate_limit: ['is limiting the rate of requests', 'Wait. The daemon slows down, and keeps trying.'],
  moved: [
    'is not there, or is hidden from you',
    'If the repository has moved, the room\'s owner or an admin runs "roomd mailbox set NEW-URL", and you can use the new address at once with "roomd mailbox allow NEW-URL". Otherwise ask for access to it.',
  ],
  too_large: [
    'is over a limit',
    'Free space there, delete refs that strangers have pushed, or move the room with "roomd mailbox set".',
  ],
  sha256: [
    'is a SHA-256 repository, which cannot be a mailbox',
    'Make an empty repository with the usual SHA-1 format, and give that to "roomd mailbox set".',
  ],
  no_git: ['needs git, which could not be started', "Install git, and put it on the daemon's PATH."],
}

export function failureOf(error: unknown, url: string): Failure {
  const [code, [cause, fix]] =
    error instanceof CarrierError
      ? [error.fault, FAULTS[error.fault]]
      : ['failed', ['could not be used', "Check the free space on this machine's disk. The daemon's log has more."]]
  return {
    code: `mailbox_${code}`,
    cause: `The mailbox at ${shownUrl(url)} ${cause} (${oneLine(messageOf(error), 400)}).`,
    // An address that a shell would act on is never made part of a command to copy.
    fix: /^[\w@:/.+~-]+$/.test(shownUrl(url)) ? fix.replace(/(?<!-)URL/, () => shownUrl(url)) : fix,
  }
}

export const TRANSPORTS = "an https, ssh or git URL, or a folder's full path"

export const notAllowed = (room: RoomId, url: string): Failure =>
  repositoryOf(url)
    ? {
        code: 'mailbox_not_allowed',
        cause: `The room's mailbox is ${shownUrl(url)}, which is no remote of a clone that is tied to the room, so it is not used.`,
        fix: `To let roomd fetch and push there with your git credentials, run "roomd mailbox allow --room ${shortId(room)}".`,
      }
    : {
        code: 'mailbox_not_allowed',
        cause: `The room's mailbox is ${shownUrl(url)}, which is not ${TRANSPORTS}, so it is never used.`,
        fix: 'Ask the room\'s owner to set another with "roomd mailbox set".',
      }

export const SHUT_OUT: Failure = {
  code: 'mailbox_not_admitted',
  cause:
    'No member has let this device read what is new in the mailbox. Its link may have ended before they saw it join.',
  fix: 'Wait for a member to sync. If this stays, ask the room\'s owner to run "roomd member approve".',
}

export const asError = ({ code, cause, fix }: Failure): RoomdError =>
  new RoomdError('room_unreachable', `${cause} ${fix}`, { cause: code })

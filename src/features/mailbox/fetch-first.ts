import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { operationOf } from '../../host/operations.ts'
import type { Room } from '../../room/room.ts'
import type { Mailbox } from './mailbox.ts'
import { mailboxesOf, waitFor } from './mailboxes.ts'
import { POLL } from './schedule.ts'

/** These say what is new, as the tools that only read do. */
const TELLING = new Set(['inbox', 'room_briefing', 'daemon_status'])
const CUT_WAITS_SECONDS = 20
const READ_WAITS_SECONDS = 3

const STILL_READING = {
  code: 'mailbox_unreachable',
  cause: 'The mailbox has not been read to its end.',
  fix: 'Run "roomd sync", and try again.',
}

const waitedAt = new WeakMap<Mailbox, number>()

/** After a start or a sleep, an agent's first read waits a moment for the news. A remote that is slow is waited for once. */
function isStale(mailbox: Mailbox, now: number): boolean {
  const isFresh = mailbox.hasBeenTried && mailbox.inReach
  return !isFresh && !mailbox.failure && Math.abs(now - (waitedAt.get(mailbox) ?? 0)) > 2 * POLL.idle
}

/** Holds a call back until the mailboxes have been read, if its result would otherwise mislead. */
export function fetchFirst(call: Call, name: string): Promise<unknown> | undefined {
  const { host } = call
  const { current } = mailboxesOf(host)
  if (current.length === 0) return undefined
  const { effect, surface } = operationOf(host, name) ?? {}
  const now = host.env.clock.now()
  const isRead = TELLING.has(name) || (effect === 'read' && surface === 'tool')
  const stale = isRead ? current.filter(mailbox => isStale(mailbox, now)) : []
  for (const mailbox of stale) waitedAt.set(mailbox, now)
  if (stale.length === 0) return undefined
  return waitFor(call, Promise.allSettled(stale.map(mailbox => mailbox.fetch())), READ_WAITS_SECONDS)
}

/**
 * Call it before an act that voids what has not reached this machine. What the mailbox holds was delivered, and so must
 * not be among that. `force` goes ahead unread, or whoever can break the remote could never be removed.
 */
export async function fetchBeforeCut(call: Call, room: Room, force: boolean = false): Promise<void> {
  const mailboxes = mailboxesOf(call.host)
  if (mailboxes.urlOf(room) === undefined) return
  await mailboxes.task.wake(room)
  const mailbox = mailboxes.of(room)
  let isRead = false
  const fetching = mailbox?.fetch().then(() => {
    isRead = !mailbox.protocol.isShutOut
  })
  await waitFor(call, fetching, CUT_WAITS_SECONDS)
  if (isRead || force) return
  const { code, cause, fix } = mailboxes.failureOf(room) ?? STILL_READING
  throw new RoomdError(
    'room_unreachable',
    words`Nothing was changed, because it could void writes that wait in the room's mailbox. ${cause} ${fix} ${either('If it cannot wait, repeat it with force (--force).')}`,
    { cause: code, room_id: room.id, can_force: true },
  )
}

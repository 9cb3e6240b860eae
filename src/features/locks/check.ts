import { z } from 'zod'
import { SECOND } from '../../base/clock.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { checkReach } from '../../host/last-synced.ts'
import { defineLocal } from '../../host/operation.ts'
import { pageInput, pageOf, pageOutput } from '../../host/paging.ts'
import { runsHere } from '../../host/participants.ts'
import { localTime, moreHint, oneLine, paragraphs, plural, shownName, table } from '../../host/text.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { mailboxOf, waitFor } from '../mailbox/index.ts'
import { worktreesBeside } from './folders.ts'
import { globOf, globsMeet, pathGlob } from './glob.ts'
import { nameOf, resourcesOf, spaceOf } from './resource.ts'
import { describeLock, lockOutput, type ShownLock, showBoard, showUncommitted } from './shown.ts'
import { namesMailbox } from './terms.ts'

const CATCH_UP_WITHIN = 2 * SECOND
const FETCH_SECONDS = 5
const MOST_SHOWN = 50

const findingOutput = lockOutput.extend({ path: z.string(), worktree: z.string().optional() })
type Finding = z.infer<typeof findingOutput>

/** The command may have just started the daemon, which then has yet to hear what happened while it was away. */
async function hearFromPeers(call: Call, room: Room): Promise<boolean> {
  const { sync, network } = call.host
  const level = (): boolean => sync.peers(room).some(({ stream }) => stream?.caughtUp)
  const nobody = (): boolean =>
    sync.sessions(room).length === 0 && network.attempts(room).every(({ failure }) => failure !== undefined)
  await call.wait(() => level() || nobody(), [sync.changed, network.changed, room.changed], CATCH_UP_WITHIN / SECOND)
  await checkReach(call, [room])
  return (
    (level() && call.host.delivery.inReach(room)) ||
    [...room.roster.members.values()].flatMap(({ devices }) => [...devices.keys()]).length === 1
  )
}

/** With `quick`, a mailbox that was read a short while ago, or that fails, is not asked again. */
export async function hearFromMailbox(call: Call, room: Room, quick?: boolean): Promise<boolean> {
  const mailbox = mailboxOf(call.host, room)
  if (!mailbox) return false
  if (quick && (mailbox.inReach || mailbox.failure)) return mailbox.inReach
  return (await waitFor(call, mailbox.fetch(), quick ? CATCH_UP_WITHIN / SECOND : FETCH_SECONDS)) && mailbox.inReach
}

/** Says whether this machine has heard from anyone. A mailbox that is the steward has every lock. */
async function catchUp(call: Call, room: Room, quick?: boolean): Promise<boolean> {
  const fetched = hearFromMailbox(call, room, quick)
  if (namesMailbox(room) && (await fetched)) return true
  return (await Promise.all([fetched, hearFromPeers(call, room)])).includes(true)
}

function findingLines(label: string, findings: readonly Finding[]): string[] {
  const where = ({ worktree }: Finding): string => (worktree ? `, in your worktree ${oneLine(worktree)}` : '')
  const lines = findings
    .slice(0, MOST_SHOWN)
    .map(found => `${label}: ${oneLine(found.path)}: ${describeLock(found)}${where(found)}`)
  return findings.length > MOST_SHOWN ? [...lines, `… and ${findings.length - MOST_SHOWN} more`] : lines
}

export const lockCheck = defineLocal({
  name: 'lock_check',
  description:
    'Which of some paths, given from the git root, others hold or claim. The person counts as every agent on this machine but those in another worktree.',
  effect: 'read',
  input: z.object({
    room_id: roomId,
    paths: z.array(z.string().min(1).max(4096)),
    quick: z.boolean().optional().describe('Do not wait for a mailbox that was read in the last two minutes.'),
  }),
  output: z.object({
    room_id: z.string(),
    display_name: z.string(),
    ok: z.boolean(),
    checked: z.number(),
    locked: z.array(findingOutput),
    warnings: z.array(findingOutput),
    connected: z.boolean(),
  }),
  async run(call, { room_id, paths, quick }) {
    const room = call.findRoom(room_id)
    const connected = paths.length === 0 || (await catchUp(call, room, quick))
    const others = showBoard(call.host, room).filter(
      ({ holder, status }) => status !== 'waiting' && holder.participant_id !== call.author.id,
    )
    // Git does not say which of a worktree's agents commits, and a holder must be able to.
    const mayBeCaller = ({ holder }: ShownLock): boolean =>
      call.byPerson && runsHere(call.host.identity, authors.get(room.state, holder.participant_id))
    const blocks = (found: Finding): boolean =>
      found.status === 'held' && (found.worktree !== undefined || !mayBeCaller(found))
    const worktreeOf = worktreesBeside(call, room)
    const found = paths.flatMap(path => {
      const glob = pathGlob(path)
      return others
        .filter(lock => resourcesOf(lock).some(one => spaceOf(one) === 'file' && globsMeet(globOf(nameOf(one)), glob)))
        .map((lock): Finding => {
          const worktree = mayBeCaller(lock) && worktreeOf(lock)
          return { path, ...lock, ...(worktree && { worktree }) }
        })
    })
    const locked = found.filter(blocks)
    const warnings = found.filter(finding => !blocks(finding))
    const about = { room_id: room.id, display_name: room.charter.name }
    return { ...about, ok: locked.length === 0, checked: paths.length, locked, warnings, connected }
  },
  show: ({ ok, checked, locked, warnings, connected }) =>
    [
      ...findingLines('locked', locked),
      ...findingLines('warning', warnings),
      ...(connected
        ? []
        : ['warning: no other member is connected, so there may be locks that this machine has not seen']),
      ok
        ? `${plural(checked, 'path')} checked: none is closed to you.`
        : 'Leave those files alone, or ask their holders.',
      ...(locked.some(({ worktree }) => worktree)
        ? [
            "If you are the holder, and took the lock from that worktree, give your agent's name with --name, or to git as ROOMD_NAME.",
          ]
        : []),
    ].join('\n'),
})

export const lockList = defineLocal({
  name: 'lock_list',
  description: "A room's locks, pending claims and waiters.",
  effect: 'read',
  input: z.object({ room_id: roomId, ...pageInput }),
  output: z.object({
    locks: z.array(lockOutput),
    /** Released by their holders, and not yet committed by the steward. */
    uncommitted: z.array(lockOutput),
    ...pageOutput,
  }),
  cli: { commands: ['lock list'], summary: 'Show the locks, claims and waiters', examples: ['lock list'] },
  async run(call, { room_id, ...page }) {
    const room = call.room(room_id)
    await catchUp(call, room)
    const { items, ...rest } = pageOf(call, showBoard(call.host, room), page)
    return { locks: items, uncommitted: showUncommitted(call.host, room), ...rest }
  },
  show: result =>
    paragraphs(
      table(
        ['resource', 'status', 'holder', 'until', 'id', 'reason'],
        result.locks.map(({ resource, status, holder, expires_at, lock_id, reason }) => [
          resource,
          status,
          shownName(holder),
          localTime(expires_at),
          lock_id,
          reason,
        ]),
        'Nothing is locked.',
      ),
      ...result.uncommitted.map(
        ({ holder, resource }) => `${shownName(holder)} has released ${oneLine(resource)}. That is not committed yet.`,
      ),
      moreHint(result),
    ),
})

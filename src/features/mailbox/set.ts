import path from 'node:path'
import { z } from 'zod'
import type { MailboxSetting } from '../../authority/acts.ts'
import { RoomdError } from '../../base/errors.ts'
import { expandHome } from '../../base/files.ts'
import { either, words } from '../../base/wording.ts'
import { checkoutAt } from '../../git/checkout.ts'
import { remotesOf } from '../../git/remotes.ts'
import type { Call } from '../../host/call.ts'
import { defineHook } from '../../host/feature.ts'
import { repositoryOf, withoutCredentials } from '../../mailbox/url.ts'
import type { Room } from '../../room/room.ts'
import { type Route, routeFrom, saveRoute } from './access.ts'
import { asError, failureOf, shownUrl, TRANSPORTS } from './failures.ts'
import { rescueFiles } from './files.ts'
import { formerOf, mailboxesOf } from './mailboxes.ts'

export const mailboxUrl = z.string().trim().min(1).max(1024)

/** Runs just before the room's setting changes, while the old mailbox is still in use. It may give a warning. */
export const leavingHook =
  defineHook<(call: Call, room: Room, next: MailboxSetting | null) => Promise<string | undefined>>()

export function assertPerson({ byPerson }: Call): void {
  if (!byPerson)
    throw new RoomdError('owner_only', words`Only a person chooses a mailbox.${either(' Run this without --name.')}`)
}

/** What the person typed: a URL, the name of one of their clone's remotes, or a folder. */
export function readRoute(call: Call, given: string): Route {
  assertPerson(call)
  const { cwd } = call.caller
  const clone = cwd === undefined ? undefined : checkoutAt(cwd)?.root
  const named = clone === undefined ? undefined : remotesOf(clone).get(given)
  const isPlace = cwd !== undefined && /^(~|\.\.?)([\\/]|$)/.test(given)
  const url = named ?? (isPlace ? path.resolve(cwd, expandHome(given)) : given)
  if (repositoryOf(url) === undefined)
    throw new RoomdError(
      'invalid_input',
      `${shownUrl(url)} cannot be a mailbox. Give ${TRANSPORTS}, or the name of one of this clone's remotes.`,
    )
  const own = clone === undefined ? undefined : routeFrom(clone, url)
  return own ? { url, clone } : { url }
}

const failing = (url: string) => (error: unknown) =>
  Promise.reject(error instanceof RoomdError ? error : asError(failureOf(error, url)))

/** Throws unless the remote answers. */
export async function probe({ host }: Call, route: Route): Promise<void> {
  const carrier = mailboxesOf(host).carrierFor(route)
  await carrier
    .list(['refs/roomd/probe/'])
    .catch(failing(route.url))
    .finally(() => carrier.close())
}

/**
 * Gives the room a mailbox, another or none. The setting changes only once the new one holds the room, and only after
 * all that the old one held has been taken in. It gives what went wrong with the old one, which stops nothing.
 */
export async function setMailbox(
  call: Call,
  room: Room,
  route: Route | null,
  { branches = false, empty = false } = {},
): Promise<string | undefined> {
  const { host } = call
  const mailboxes = mailboxesOf(host)
  const setting = route && { url: withoutCredentials(route.url), branches }
  const [was, old] = [room.charter.mailbox ?? null, mailboxes.of(room)]
  const leaves = was && (!setting || repositoryOf(was.url) !== repositoryOf(setting.url)) ? was : undefined
  if (setting && was && !leaves) setting.url = was.url
  const isRead = await old?.fetch().then(
    () => true,
    () => false,
  )
  if (old && isRead && leaves) await rescueFiles(host, room, old.protocol, { all: true })
  if (setting && route) {
    await mailboxes
      .visit({ room, url: setting.url, route, setting: () => setting }, trial => trial.exchange())
      .catch(failing(route.url))
    await saveRoute(host, room.id, setting.url, route)
  }
  const warnings: (string | undefined)[] = []
  for (const handler of leavingHook(host)) warnings.push(await handler(call, room, setting))
  if (leaves && isRead) await formerOf(room).set('', { ...leaves, empty })
  if (was?.url !== setting?.url || was?.branches !== setting?.branches)
    await call.enact(room, { kind: 'auth.update', body: { mailbox: setting } })
  await mailboxes.task.wake(room)
  const told = await Promise.allSettled(mailboxes.allOf(room).map(mailbox => mailbox.exchange()))
  if (leaves && !isRead)
    warnings.push(
      'The old mailbox could not be read, so nothing was changed there. Members who have no other way to the room run "roomd mailbox allow NEW-URL".',
    )
  else if (leaves && told.some(({ status }) => status === 'rejected'))
    warnings.push('The old mailbox has not been told of the change yet. The daemon keeps trying.')
  return warnings.filter(Boolean).join(' ') || undefined
}

/** For a member who has not heard that the room is kept there. If it is, the room's own entries then say so. */
export async function lookIn({ host }: Call, room: Room, url: string, route: Route): Promise<void> {
  const mailboxes = mailboxesOf(host)
  await mailboxes
    .visit({ room, url, route, setting: () => undefined }, mailbox => mailbox.fetch())
    .catch(failing(route.url))
  await mailboxes.task.wake(room)
}

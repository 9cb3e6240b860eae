import type { RoomId } from '../../base/ids.ts'
import { remotesOf } from '../../git/remotes.ts'
import type { Host } from '../../host/host.ts'
import { tiesOf } from '../../host/ties.ts'
import { repositoryOf } from '../../mailbox/url.ts'
import { Records } from '../../store/records.ts'

/** How this machine reaches a mailbox: by the person's own spelling of its URL, and signed in as in a clone. */
export interface Route {
  url: string
  clone?: string
}

/** Each is for one room, or a stranger's link could name a remote that was allowed for other work. */
const routes = ({ store }: Host, room: RoomId): Records<Route> => new Records(store, `mailbox/routes/${room}/`)

/** The seeds of the links by which rooms are being joined. Each goes once a member has sealed a key to this device. */
export const linkSeeds = ({ store }: Host): Records<Uint8Array> => new Records(store, 'mailbox/links/')

export function allowedRoute(host: Host, room: RoomId, url: string): Route | undefined {
  const repository = repositoryOf(url)
  return repository === undefined ? undefined : routes(host, room).get(repository)
}

export async function saveRoute(host: Host, room: RoomId, url: string, route: Route): Promise<void> {
  const repository = repositoryOf(url)
  if (repository !== undefined && repositoryOf(route.url) !== undefined) await routes(host, room).set(repository, route)
}

/** By the clone's own remote for that repository, if it has one. */
export function routeFrom(clone: string, url: string): Route | undefined {
  const repository = repositoryOf(url)
  const remotes = repository === undefined ? [] : [...remotesOf(clone).values()]
  const own = remotes.find(remote => repositoryOf(remote) === repository)
  return own === undefined ? undefined : { url: own, clone }
}

/** A URL that others chose is used only if the person has allowed it, or a clone that they tied to the room has it. */
export async function findRoute(host: Host, room: RoomId, url: string): Promise<Route | undefined> {
  for (const clone of allowedRoute(host, room, url) ? [] : tiesOf(host).clonesOf(room)) {
    const route = routeFrom(clone, url)
    if (route) await saveRoute(host, room, url, route)
  }
  return allowedRoute(host, room, url)
}

/** On a restored machine: the seed of the device that made the backup, to which the mailboxes' heads are sealed. */
export const predecessorSeed = ({ store }: Host): Records<Uint8Array> => new Records(store, 'mailbox/predecessor/')

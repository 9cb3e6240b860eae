import { z } from 'zod'
import { currentTerm } from '../../authority/charter.ts'
import { parseLink } from '../../authority/link-text.ts'
import { RoomdError } from '../../base/errors.ts'
import { remotesOf } from '../../git/remotes.ts'
import { ROOM_FILE } from '../../git/room-file.ts'
import { roomId } from '../../host/fields.ts'
import { governedRoom } from '../../host/guards.ts'
import type { Host } from '../../host/host.ts'
import { defineLocal } from '../../host/operation.ts'
import { shortId } from '../../host/text.ts'
import { tiesOf } from '../../host/ties.ts'
import { repositoryOf } from '../../mailbox/url.ts'
import type { Room } from '../../room/room.ts'
import { assertPerson, mailboxUrl, type Route, setMailbox, shownUrl } from '../mailbox/index.ts'
import { roomsBeingJoined, unfindable, withdraw } from '../membership/index.ts'

export const roomSetup = defineLocal({
  name: 'dashboard_setup',
  description: 'What this machine may do in a room, and how the room is set up here.',
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({
    device_id: z.string(),
    signs: z.boolean().describe('This device can administer the room.'),
    has_key: z.boolean().describe("It holds its person's key."),
    admin_devices: z.array(z.string()),
    repository: z.string().optional().describe(`The topic in the ${ROOM_FILE} that names the room.`),
    clones: z.array(z.string()),
    dht: z.boolean(),
    locks_by_mailbox: z.boolean(),
    unfindable: z.string().optional(),
  }),
  run(call, { room_id }) {
    const { host } = call
    assertPerson(call)
    const room = call.room(room_id)
    const { repository, dht = false } = room.charter
    return {
      device_id: host.identity.device.id,
      signs: room.signsActs,
      has_key: host.identity.personKey !== undefined,
      admin_devices: room.roster.seats.flatMap(({ person, device }) =>
        room.charter.offices.mandate(person, device) ? device : [],
      ),
      repository,
      clones: tiesOf(host).clonesOf(room.id),
      dht,
      locks_by_mailbox: Boolean(currentTerm(room.charter).mailbox),
      unfindable: unfindable(host, room),
    }
  },
})

/** Tying a clone to a room has allowed its remotes already. */
const tiedRemotes = (host: Host, room: Room): (Route & { name: string })[] =>
  tiesOf(host)
    .clonesOf(room.id)
    .flatMap(clone => Array.from(remotesOf(clone), ([name, url]) => ({ name, url, clone })))
    .filter(({ url }) => repositoryOf(url) !== undefined)

export const mailboxChoices = defineLocal({
  name: 'dashboard_remotes',
  description: 'The remotes of the clones that are tied to a room.',
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({ urls: z.array(z.string()) }),
  run(call, { room_id }) {
    assertPerson(call)
    return { urls: [...new Set(tiedRemotes(call.host, call.room(room_id)).map(({ url }) => shownUrl(url)))] }
  },
})

/** A page that could name any URL could have git push there with the person's credentials. */
export const chooseMailbox = defineLocal({
  name: 'dashboard_mailbox',
  description: "Makes a remote of a tied clone the room's mailbox, or with null leaves it none.",
  effect: 'write',
  input: z.object({
    room_id: roomId,
    url: mailboxUrl.nullable(),
    branches: z.boolean().optional(),
    delete_old: z.boolean().optional(),
  }),
  output: z.object({ warning: z.string().optional(), notice: z.string().optional() }),
  async run(call, { room_id, url, branches, delete_old: empty }) {
    assertPerson(call)
    const room = governedRoom(call, room_id)
    const remote = url === null ? null : tiedRemotes(call.host, room).find(remote => shownUrl(remote.url) === url)
    if (remote === undefined)
      throw new RoomdError(
        'invalid_input',
        `That is no remote of a clone that is tied to the room. To use it, run "roomd mailbox set URL --room ${shortId(room.id)}".`,
      )
    const warning = await setMailbox(call, room, remote && { url: remote.url, clone: remote.clone }, {
      branches,
      empty,
    })
    const again = `roomd mailbox set ${remote?.name ?? 'off'}${branches ? ' --branches' : ''}`
    const notice = `For newcomers, the repository's ${ROOM_FILE} should say the same. Run "${again}" in a clone, and commit the change.`
    return { warning, ...(room.charter.repository !== undefined && { notice }) }
  },
})

/** The page cannot read a link, so until its join has answered it does not know the room's id. */
export const cancelJoin = defineLocal({
  name: 'dashboard_cancel_join',
  description: 'Withdraws the join by this link or id, if it still waits, and says what it found.',
  effect: 'write',
  input: z.object({ room: z.string() }),
  output: z.object({ room_id: z.string(), was: z.enum(['joining', 'member', 'unknown']) }),
  async run(call, { room: text }) {
    const { room: room_id } = parseLink(text)
    const joining = roomsBeingJoined(call.host).find(({ id }) => id === room_id)
    if (joining) await withdraw(call, joining, 'agent')
    const isMember = call.host.memberRooms().some(({ id }) => id === room_id)
    return { room_id, was: isMember ? ('member' as const) : joining ? ('joining' as const) : ('unknown' as const) }
  },
})

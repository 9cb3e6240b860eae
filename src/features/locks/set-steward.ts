import { z } from 'zod'
import type { MailboxSetting, Stewardship } from '../../authority/acts.ts'
import { currentTerm, isClosed } from '../../authority/charter.ts'
import { SECOND } from '../../base/clock.ts'
import { RoomdError } from '../../base/errors.ts'
import type { DeviceId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { confirm, pendingFields, roomId } from '../../host/fields.ts'
import { handle, namedMembers, pick } from '../../host/find.ts'
import { governedOpenRoom, unconfirmed } from '../../host/guards.ts'
import type { Host } from '../../host/host.ts'
import { defineAction } from '../../host/operation.ts'
import { participantOf } from '../../host/participants.ts'
import { paragraphs } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { boardOf } from './board.ts'
import { handoverKind } from './holder-kinds.ts'
import { showLock } from './shown.ts'
import {
  ANSWER_WITHIN,
  asSteward,
  holdupOf,
  isOnline,
  letSpread,
  mayWrite,
  nameSteward,
  newsOf,
  openingOf,
  rowOf,
  seekSteward,
  silentSteward,
} from './terms.ts'

const CAUSES: Readonly<Record<string, string>> = {
  suspended: 'has granted twice from one predecessor',
  gone: 'is no longer in use in this room',
  stuck: 'has lost entries that its last lock builds on',
}

/** With neither name, this device. */
function chooseDevice({ host }: Call, room: Room, memberName?: string, deviceName?: string): DeviceId {
  if (memberName === undefined && deviceName === undefined) return host.identity.device.id
  const all = namedMembers(room)
  const agent = memberName === undefined ? undefined : participantOf(room, memberName)
  if (agent && deviceName === undefined) return agent.device
  const members = memberName === undefined ? all : [pick(all, agent?.person ?? memberName, 'member')]
  const seats = members.flatMap(({ devices }) => [...devices.values()])
  const choices = seats.map(({ device, deviceName: name }) => ({ id: device, name }))
  if (deviceName !== undefined) return pick(choices, deviceName, 'device').id
  if (choices[0] && choices.length === 1) return choices[0].id
  throw new RoomdError(
    'invalid_input',
    words`That member has ${choices.length} devices here. ${either('Give a device_id.', 'Choose one of them.')}`,
    {
      choices,
    },
  )
}

function chooseMailbox(room: Room, namesDevice: boolean): Stewardship {
  if (namesDevice) throw new RoomdError('invalid_input', 'Name a device or the mailbox, and not both.')
  if (room.charter.mailbox) return asSteward(room.charter.mailbox)
  throw new RoomdError('invalid_state', 'This room has no mailbox. Give it one with "roomd mailbox set URL".')
}

export const UPGRADES =
  'Once the mailbox grants locks, a member whose roomd is too old for that stops syncing until they upgrade it. They lose nothing.'

export const mayStopMembers = ({ delivery }: Host, room: Room): boolean =>
  !room.charter.upgrades.has('swaps') && delivery.others(room).length > 0

type Moved = 'unchanged' | 'handed_over' | 'pending' | 'blocked'

/** Opens a new term if the steward resigns. It is `pending` if the steward was asked and has not, and `blocked` if it cannot. */
export async function moveSteward(call: Call, room: Room, to: Stewardship): Promise<Moved> {
  const { entry, steward } = currentTerm(room.charter)
  const isOpen = (): boolean => currentTerm(room.charter).entry.id === entry.id
  const { why } = (await seekSteward(call, room)) ?? {}
  const { handover, resignation } = rowOf(room) ?? {}
  if (why === 'suspended' || why === 'stuck') return 'blocked'
  if (to.steward === steward && !handover && !resignation) return 'unchanged'
  if (resignation?.steward === to.steward) {
    // Whoever asked for this hand-over is no longer there to finish it.
    await call.enact(room, () => (isOpen() ? openingOf(room, to, resignation.ref) : []))
    return 'handed_over'
  }
  if ((why !== undefined && why !== 'resigned') || resignation?.steward) return 'blocked'
  await call.write(room, handoverKind.draft(to, { cites: [entry] }))
  const done = (): boolean => !isOpen() || holdupOf(call.host, room) !== undefined
  await call.wait(done, newsOf(call.host, room), ANSWER_WITHIN / SECOND)
  return isOpen() ? 'pending' : 'handed_over'
}

/** Before a room leaves the mailbox that is its steward, the locks go to the next one, or to this device. */
export async function followMailbox(call: Call, room: Room, next: MailboxSetting | null): Promise<string | undefined> {
  if (!currentTerm(room.charter).mailbox || isClosed(room.charter)) return undefined
  const moved = await moveSteward(call, room, next ? asSteward(next) : { steward: call.host.identity.device.id })
  if (moved === 'unchanged' || moved === 'handed_over') return undefined
  return `The old mailbox was the steward and could not hand over, so no lock is granted for now. Run "roomd lock steward${next ? ' --mailbox' : ''} --confirm", which ends every lock.`
}

function cannotHandOver({ host }: Call, room: Room): RoomdError {
  const cause =
    CAUSES[holdupOf(host, room)?.why ?? ''] ??
    (rowOf(room)?.resignation?.steward ? 'has resigned in favour of another' : 'is offline')
  return unconfirmed(
    `The steward (${nameSteward(room)}) ${cause}, so it cannot hand over. Forcing the change ends every lock, and the old steward may go on granting until it hears.`,
    { locks: boardOf(room.state).inForce.map(lock => showLock(host, room, lock)) },
  )
}

export const setSteward = defineAction({
  name: 'set_steward',
  description: 'move lock granting to a device or the mailbox; forced if the old one is away.',
  effect: 'destroy',
  input: z.object({
    room_id: roomId,
    member_id: handle.optional(),
    device_id: handle.optional(),
    mailbox: z.boolean().optional(),
    confirm,
  }),
  output: z.object({
    status: z.enum(['unchanged', 'handed_over', 'forced', 'pending']),
    steward: z.object({ device_id: z.string(), name: z.string(), online: z.boolean() }),
    term: z.number(),
    ...pendingFields,
  }),
  cli: {
    commands: ['lock steward'],
    summary: 'Name the member, device or mailbox that grants locks (owner or admin); by default this device',
    args: ['member_id'],
    flags: { device_id: 'device' },
    examples: ['lock steward --mailbox', 'lock steward --device build-server', 'lock steward --confirm'],
  },
  async run(call, { room_id, member_id, device_id, mailbox, confirm }) {
    const { host } = call
    const room = governedOpenRoom(call, room_id)
    const to = mailbox
      ? chooseMailbox(room, (member_id ?? device_id) !== undefined)
      : { steward: chooseDevice(call, room, member_id, device_id) }
    if (!mailbox && room.roster.isBot(to.steward))
      throw new RoomdError(
        'invalid_input',
        'A bot cannot be the steward: each of its machines would grant the same lock.',
      )
    if (!mailbox && !mayWrite(room, to.steward))
      throw new RoomdError(
        'invalid_input',
        'A steward must be able to write. Choose a collaborator, or change the role.',
      )
    const old = currentTerm(room.charter)
    if (mailbox && !confirm && mayStopMembers(host, room)) {
      const forces = (await seekSteward(call, room))
        ? ' The steward cannot hand over now, so every lock would end.'
        : ''
      throw unconfirmed(UPGRADES + forces, { upgrades_room: true })
    }
    const result = async <Status extends string>(status: Status) => {
      if (status !== 'unchanged') await letSpread(call, room)
      const { steward, mailbox, number } = currentTerm(room.charter)
      const online = mailbox ? !holdupOf(host, room) : isOnline(host, room, steward)
      return { status, steward: { device_id: steward, name: nameSteward(room), online }, term: number }
    }
    const moved = await moveSteward(call, room, to)
    if (moved === 'unchanged' || moved === 'handed_over') return result(moved)
    if (moved === 'blocked' && !confirm) throw cannotHandOver(call, room)
    const next = words`The hand-over completes by itself once it resigns. ${either('To force it, repeat the call with confirm.', 'You can also force it.')}`
    if (!confirm)
      return { ...(await result('pending')), waiting_for: silentSteward(room).waiting_for, next: call.say(next) }
    const forced = await call.enact(room, () =>
      currentTerm(room.charter).entry.id === old.entry.id ? openingOf(room, to, null) : [],
    )
    return result(forced.length > 0 ? 'forced' : 'handed_over')
  },
  show: ({ status, steward, term }) =>
    paragraphs(
      `The steward is ${status === 'unchanged' || status === 'pending' ? 'still' : 'now'} ${steward.name}, in term ${term}.`,
      status === 'handed_over' && 'Locks that were held stay held.',
      status === 'forced' && 'The change was forced, so the locks of earlier terms end.',
      !steward.online && 'It is offline, and no lock is granted until it is back.',
    ),
})

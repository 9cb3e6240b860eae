import { z } from 'zod'
import { currentTerm } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import type { DeviceId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { confirm, force, line, roomId } from '../../host/fields.ts'
import { findGuest, handle, pick } from '../../host/find.ts'
import { assertOutranks, governedRoom, unconfirmed } from '../../host/guards.ts'
import { defineAction } from '../../host/operation.ts'
import { participantsOf } from '../../host/participants.ts'
import { oneLine, paragraphs } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { fetchBeforeCut } from '../mailbox/index.ts'
import { memberResult } from './admission.ts'
import { botsOf, cutDevice, cutPerson, revokeLinks } from './cuts.ts'
import { endedLinksOutput, endedLinksText, impactOnLinks, linksToEnd, replaceLinks } from './ending-links.ts'
import { MAX_REASON } from './requests.ts'

const cutResult = memberResult.extend(endedLinksOutput.shape)

/** What is at stake for the given devices' agents. */
function impactOn(call: Call, room: Room, devices: readonly DeviceId[]): Record<string, unknown> {
  const present = call.host.delivery.present(room)
  return {
    agents: participantsOf(room).flatMap(({ device, agent }) => (devices.includes(device) ? agent : [])),
    online: devices.some(device => present.has(device)),
    ...(devices.includes(currentTerm(room.charter).steward) && {
      steward: call.say(
        words`No lock is granted until ${either('set_steward', '"roomd lock steward"')} names another device.`,
      ),
    }),
  }
}

export const removeMember = defineAction({
  name: 'remove_member',
  description: 'also replaces unlimited links.',
  effect: 'destroy',
  input: z.object({ room_id: roomId, member_id: handle, reason: line(MAX_REASON).optional(), confirm, force }),
  output: cutResult,
  cli: {
    commands: ['member remove'],
    summary: 'Remove a member, and replace every link that has no use limit',
    args: ['member_id'],
    examples: ['member remove 3fa8c1 --confirm'],
  },
  async run(call, { room_id, member_id, reason = '', confirm, force }) {
    const room = governedRoom(call, room_id)
    await fetchBeforeCut(call, room, force)
    const { person, name, devices } = findGuest(room, member_id)
    assertOutranks(room, person)
    if (!confirm) {
      const { text, ...onLinks } = impactOnLinks(call, room, linksToEnd(room, person))
      const bots = botsOf(room, person).flatMap(bot => room.roster.members.get(bot)?.name ?? [])
      const onBots = bots.length > 0 ? ` It revokes the bots that they made: ${oneLine(bots.join(', '))}.` : ''
      throw unconfirmed(
        `Removing "${oneLine(name)}" voids whatever of theirs has not reached this machine. They keep what they have read.${onBots}${text}`,
        { member_id: person, name, ...impactOn(call, room, [...devices.keys()]), ...onLinks },
      )
    }
    await call.screen({ what: 'reason', text: reason })
    const { links } = await call.decide(room, () => {
      assertOutranks(room, person)
      const links = linksToEnd(room, person)
      return { drafts: cutPerson(room, person, { role: null, reason, links }), links }
    })
    return { member_id: person, name, role: null, ...(await replaceLinks(call, room, links)) }
  },
  show: result => paragraphs(`Removed ${oneLine(result.name)}.`, endedLinksText(result)),
})

export const removeDevice = defineAction({
  name: 'remove_device',
  description: 'a lost machine.',
  effect: 'destroy',
  input: z.object({ room_id: roomId, device_id: handle, confirm, force }),
  output: z.object({ device_id: z.string(), name: z.string(), member_id: z.string(), ...endedLinksOutput.shape }),
  cli: {
    commands: ['member remove-device'],
    summary: "Remove one of a member's machines from a room",
    args: ['device_id'],
    examples: ['member remove-device 91be07 --confirm'],
  },
  async run(call, { room_id, device_id, confirm, force }) {
    const room = governedRoom(call, room_id)
    await fetchBeforeCut(call, room, force)
    const seats = [...room.roster.members.values()].flatMap(({ devices }) => [...devices.values()])
    const named = seats.map(({ device, deviceName, person }) => ({ id: device, name: deviceName, person }))
    const { id, name, person } = pick(named, device_id, 'device')
    if (id === call.host.identity.device.id) {
      throw new RoomdError('invalid_input', 'That is this machine. Choose another device.')
    }
    assertOutranks(room, person)
    const result = { device_id: id, name, member_id: person }
    if (!confirm) {
      const { text, ...onLinks } = impactOnLinks(call, room, linksToEnd(room, person))
      throw unconfirmed(
        words`The device "${oneLine(name)}" could never enter this room again, and whatever of its writes has not reached this machine would be void. ${either('Its person stays', 'Its owner stays')} a member.${text}`,
        { ...result, ...impactOn(call, room, [id]), ...onLinks },
      )
    }
    const { links } = await call.decide(room, () => {
      assertOutranks(room, person)
      // Whoever has the machine has the links that were typed on it.
      const links = linksToEnd(room, person)
      const revocation = links.length > 0 ? [revokeLinks(room, links, 'device removed')] : []
      return { drafts: [...revocation, cutDevice(room, person, id, { endsLinks: true })], links }
    })
    return { ...result, ...(await replaceLinks(call, room, links)) }
  },
  show: result => paragraphs(`Removed the device ${oneLine(result.name)}.`, endedLinksText(result)),
})

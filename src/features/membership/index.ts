import { z } from 'zod'
import { either } from '../../base/wording.ts'
import { defineFeature, onEntry } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import type { Room } from '../../room/room.ts'
import { fetchedHook } from '../mailbox/index.ts'
import { approve, decline, requestList, requestWrite, waitingRequests } from './admission.ts'
import { watchForBranches } from './branches.ts'
import { keepOwnWork } from './departure.ts'
import { duties } from './duties.ts'
import { close, remove } from './end.ts'
import { carryKnocks } from './knocks.ts'
import { leave } from './leave.ts'
import { invite, linkList, linksOfNote, listedLink, revokeLink } from './link-actions.ts'
import { memberTasks } from './member-tasks.ts'
import { removeDevice, removeMember } from './members.ts'
import { needOf } from './needs.ts'
import { hangsOnOneKey } from './one-key.ts'
import { restoreAgents } from './rejoin.ts'
import { knockKind, openRequests, requestOutput, showRequest, writeRequestKind } from './requests.ts'
import { setRole } from './roles.ts'
import { update } from './update.ts'

export { applicantsOf, roomsBeingJoined } from './applicants.ts'
export { cutDevice, stillLinked } from './cuts.ts'
export { keepOwnWork } from './departure.ts'
export { startHearing } from './heard.ts'
export { isRecorded } from './knocks.ts'
export { withdraw } from './leave.ts'
export {
  createLink,
  exposureOf,
  issueLink,
  linkIdOf,
  linkOutput,
  linkText,
  openingAct,
  type ShownLink,
  waysTo,
} from './links.ts'
export { memberTasks } from './member-tasks.ts'
export { hangsOnOneKey, noteBackup } from './one-key.ts'
export { DHT_NOTICE, isPublic, reachOf, reachOutput } from './reach.ts'
export { knockDraft, knockKind } from './requests.ts'
export { boundedRelays, ticketById, ticketByLink, ticketToReturn } from './tickets.ts'
export { admitsById, unfindable } from './update.ts'
export { keepVoided, placeApart } from './voided.ts'

const wakeDuties = (host: Host, room: Room): unknown => host.service(duties).task.wake(room)

export const membership = defineFeature({
  kinds: [knockKind, writeRequestKind],
  operations: [
    invite,
    revokeLink,
    linkList,
    approve,
    decline,
    requestWrite,
    requestList,
    setRole,
    removeMember,
    removeDevice,
    update,
    close,
    remove,
    leave,
  ],
  watchers: [onEntry(knockKind, wakeDuties), onEntry(writeRequestKind, wakeDuties), restoreAgents],
  start(host) {
    host.service(duties)
    host.service(memberTasks)
    carryKnocks(host)
    fetchedHook(host).push(async room => wakeDuties(host, room))
    watchForBranches(host)
  },
  beforeCall(call, operation, args) {
    const need = needOf(call, operation, args)
    return need && call.host.service(memberTasks).unsettled(need)
  },
  beforeDrop: keepOwnWork,
  roomInfo: {
    shape: {
      access_requests: z.array(requestOutput),
      links: z.array(listedLink),
      limits: z.record(z.string(), z.number().nullable()),
      one_key: z.literal(true).optional().describe('Only this machine can administer the room, and it has no backup.'),
    },
    get: ({ host }, room) => ({
      access_requests: waitingRequests(room, host.env.clock.now()),
      links: linksOfNote(room, host.env.clock.now()),
      limits: { ...room.charter.limits },
      ...(hangsOnOneKey(host, room) && { one_key: true as const }),
    }),
  },
  inbox: {
    access_request(host, room, { request: id }: { request: string }) {
      const request = openRequests(room, host.env.clock.now()).find(request => request.id === id)
      const next = either('Ask your person, then call room_manage with action "approve" or "decline".')
      return request && { ...showRequest(room, request), next }
    },
  },
})

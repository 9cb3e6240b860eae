import { z } from 'zod'
import { defineFeature, onEntry } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { moveKind, roomInUse } from '../../host/moves.ts'
import { agentKind } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import { followingHook, successorsHook } from '../rooms/index.ts'
import { followingBy, moving } from './following.ts'
import { offerKind, offerOutput, offersIn, showOffer } from './offers.ts'
import { roomSucceed, successorList } from './operations.ts'
import { successionTask } from './task.ts'

const offerTexts = (host: Host, room: Room): string[] => offersIn(host, room).map(offer => showOffer(host, offer).text)

/** A new room with what stands in an old one, which each person may follow. */
export const succession = defineFeature({
  kinds: [offerKind, moveKind],
  operations: [roomSucceed, successorList],
  watchers: [
    onEntry(offerKind, (host, room) => successionTask(host).wake(room)),
    onEntry(moveKind, host => Promise.all(host.memberRooms().map(room => successionTask(host).wake(room)))),
    // An agent that joins a room which its person has left for a successor would have its writes refused there.
    onEntry(agentKind, (host, room, { entry }) => {
      const inUse = entry.log === host.identity.device.id && host.rooms.get(roomInUse(host, room.id))
      return inUse && inUse !== room && successionTask(host).wake(inUse)
    }),
  ],
  start(host) {
    const task = successionTask(host)
    followingHook(host).push((call, id, confirm) => followingBy(call, id, confirm, room => task.wake(room)))
    successorsHook(host).push(room => offerTexts(host, room))
  },
  beforeCall: ({ host }) => host.service(moving).underWay,
  roomInfo: {
    shape: { successors: z.array(offerOutput).optional() },
    get(call, room) {
      const { host } = call
      const successors = offersIn(host, room).map(offer => showOffer(host, offer, said => call.say(said)))
      return successors.length > 0 ? { successors } : {}
    },
  },
  briefing: [
    {
      order: 12,
      title: 'Successors',
      lines: ({ host }, room) => offerTexts(host, room),
    },
  ],
})

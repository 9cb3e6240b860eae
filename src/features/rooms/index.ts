import { defineFeature } from '../../host/feature.ts'
import { noteSightings } from '../../host/recent.ts'
import { assertDhtInstalled } from '../../net/dht/installed.ts'
import { createLink } from '../membership/index.ts'
import { whoIsConnected } from './connected.ts'
import { roomCreate } from './create.ts'
import { roomInfo } from './info.ts'
import { roomJoin } from './join.ts'
import { joiner } from './joiner.ts'
import { listRooms } from './list.ts'
import { daemonStatus } from './status.ts'
import { watchIfStranded } from './stranded.ts'

export { checkPlaceForRoom, keyNotice, roomCreate } from './create.ts'
export { type Following, followingHook, successorsHook } from './following.ts'
export { joinAsMember, pendingJoin } from './join.ts'
export { type ShownPeer, showPeers } from './peers.ts'

export const rooms = defineFeature({
  operations: [listRooms, roomCreate, roomJoin, roomInfo, createLink, daemonStatus],
  briefing: [whoIsConnected],
  beforeCall: (_call, _operation, { dht }) => void (dht === true && assertDhtInstalled()),
  start(host) {
    host.service(joiner)
    noteSightings(host)
    host.sync.changed.on(({ room }) => watchIfStranded(host, room))
    host.delivery.changed.on(room => watchIfStranded(host, room))
  },
})

import { z } from 'zod'
import { clientsOf } from '../../host/clients.ts'
import { defineFeature, onEntry } from '../../host/feature.ts'
import { DEFAULT_LIMIT } from '../../host/paging.ts'
import { agentKind } from '../../host/participants.ts'
import { leavingHook } from '../mailbox/index.ts'
import { lockAcquire, lockLease } from './acquire.ts'
import { lockCheck, lockList } from './check.ts'
import { leftLines } from './handing-over.ts'
import { breakKind, claimKind, handoverKind, releaseKind, withdrawKind } from './holder-kinds.ts'
import { endWatchers, showNotice } from './notices.ts'
import { ownLocks } from './own-locks.ts'
import { breakLock, lockRelease } from './release.ts'
import { followMailbox, setSteward } from './set-steward.ts'
import { describeLock, lockOutput, showBoard } from './shown.ts'
import { steward } from './steward.ts'
import { closeKind, grantKind, refuseKind, renewKind, resignKind, swapKind, termFilers } from './steward-kinds.ts'
import { repairWatcher, swapperOf } from './swapper.ts'
import { holdupOf } from './terms.ts'

export { assertRoomForOneMore } from './acquire.ts'
export { LockAttempt, ownLock, type Result as LockResult } from './attempt.ts'
export { type Board, boardOf, onBoardChange } from './board.ts'
export { standsInWay } from './decide.ts'
export { compareFences, compareTerms, type Fence, highest } from './fence.ts'
export { folderOfLock } from './folders.ts'
export { globOf, globsMeet, pathGlob } from './glob.ts'
export { assertUnlocked, guardKey } from './guard.ts'
export { isLeftTo, locksToInherit, releaseFor } from './handing-over.ts'
export { withdrawKind } from './holder-kinds.ts'
export { giveBack, renewFor, verdictOn } from './keeping.ts'
export { fenceEarned, locksOver, markToCite, seenOf } from './marks.ts'
export { heldBackHook, isUnwanted, notify, onLockEnd } from './notices.ts'
export { describePosition, type Position, positionOf } from './position.ts'
export { type Covering, nameOf, readResource, spaceOf, wholeOf } from './resource.ts'
export { type Claim, claimRows, type Lock, lastLockOf, latestOn, lockIdOf, lockRows } from './rows.ts'
export { mayStopMembers, moveSteward, UPGRADES } from './set-steward.ts'
export { isOwn, lockInWords, lockOutput, showLock } from './shown.ts'
export { swapKind } from './steward-kinds.ts'
export { asSteward, holdupOf, newsOf, openingOf } from './terms.ts'

export const locks = defineFeature({
  kinds: [
    claimKind,
    withdrawKind,
    releaseKind,
    breakKind,
    handoverKind,
    grantKind,
    renewKind,
    refuseKind,
    closeKind,
    resignKind,
    swapKind,
  ],
  filers: termFilers,
  operations: [lockAcquire, lockRelease, breakLock, setSteward, lockList, lockCheck, lockLease],
  watchers: [
    ...endWatchers,
    repairWatcher,
    onEntry(agentKind, (host, room, { body }) => body.left && host.service(steward).review(room)),
  ],
  start(host) {
    clientsOf(host)
    host.service(steward)
    host.service(ownLocks)
    swapperOf(host)
    leavingHook(host).push(followMailbox)
  },
  roomInfo: {
    shape: { locks: z.array(lockOutput), more_locks: z.number().optional(), locks_waiting_for: z.string().optional() },
    get(call, room) {
      const all = showBoard(call.host, room)
      // The person has lock_list for the rest. An agent reads on by cursor.
      const items = call.caller.via === 'mcp' ? all : all.slice(0, DEFAULT_LIMIT)
      const holdup = holdupOf(call.host, room)
      return {
        locks: items,
        ...(all.length > items.length && { more_locks: all.length - items.length }),
        ...(holdup && { locks_waiting_for: `${holdup.waiting_for}. ${call.say(holdup.next)}` }),
      }
    },
  },
  briefing: [{ order: 60, title: 'Locks', lines: ({ host }, room) => showBoard(host, room).map(describeLock) }],
  leftWork: leftLines,
  inbox: { lock: showNotice },
})

import { HOUR, isoTime, MINUTE, SECOND } from '../../base/clock.ts'
import type { Host } from '../../host/host.ts'
import { oneLine } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { type Flow, isOpen, titleOf } from '../../workflow/flow.ts'
import { isGone, isLocal } from '../../workflow/parties.ts'
import type { Case } from '../../workflow/step-tables.ts'
import type { Consultation } from './machine.ts'
import { cases } from './machine.ts'
import { offersOf } from './offers.ts'
import { revisionOf, stateOf } from './shown.ts'
import { deadlineOf, type Stage, stageOf, unanswered } from './stage.ts'

/** While the requester's daemon waits to hear from its peers, it looks again this often. */
const LOOK_AGAIN = 5 * SECOND

export const stageAt = (room: Room, found: Case<Consultation>, now: number): Stage =>
  stageOf(found, { now, isGone: id => isGone(room, id) })

export const stageNow = (host: Host, room: Room, found: Case<Consultation>): Stage =>
  stageAt(room, found, host.env.clock.now())

export function awaitedAt(found: Case<Consultation>, stage: Stage): string[] {
  const { requester } = found.tally
  if (stage.name === 'ending') return [requester]
  const askers = unanswered(found).map(({ author }) => author)
  const others = stage.name === 'synthesis' ? [stage.scribe] : stage.floor.filter(id => !askers.includes(id))
  return [...new Set([...(askers.length > 0 ? [requester] : []), ...others])]
}

/** An alarm that rings later than this was slept through. */
const ON_TIME = 2 * SECOND

/** When this daemon first saw that a consultation's time had run out. */
const sightings = (): WeakMap<object, { since: number; at: number }> => new WeakMap()

/**
 * How much longer the requester's daemon waits before it takes silence for an answer. The others go on while it is
 * stopped, asleep or cut off, so what it holds at that moment may be stale, and an outcome is for good.
 */
function patienceLeft(host: Host, room: Room, found: Case<Consultation>, since: number): number {
  const { opening, tally } = found
  if (tally.participants.every(id => isLocal(host, room, id) || isGone(room, id))) return 0
  const now = host.env.clock.now()
  const seen = host.service(sightings)
  const known = seen.get(found)
  const at = known?.since === since ? known.at : now
  seen.set(found, { since, at })

  const span = opening.body.deadline_seconds * SECOND
  const peers = host.sync.peers(room)
  const mailbox = host.delivery.mailboxOf(room)
  // An answer that was given in time may wait for its device's turn to push.
  const hasReadMailbox = mailbox?.isCaughtUp && (mailbox.exchangedAt ?? 0) >= since + 2 * MINUTE
  const inTouch = (peers.length > 0 || hasReadMailbox) && peers.every(({ stream }) => stream?.caughtUp)
  const toReconnect = at - since > ON_TIME ? Math.min(Math.max(span, 5 * SECOND), MINUTE) : 0
  return at + Math.max(toReconnect, inTouch ? 0 : Math.min(span, HOUR)) - now
}

export const consultations: Flow<Consultation> = {
  cases,
  command: 'consult',
  idField: 'consultation_id',
  statusTool: 'get_room_consultation',
  inboxKinds: ['consultation'],
  title: ({ topic }) => topic,
  status: stateOf,
  brief: (_room, found) => ({
    topic: oneLine(titleOf(consultations, found)),
    state: stateOf(found),
    revision: revisionOf(found),
    deadline_at: isoTime(deadlineOf(found)),
  }),
  awaited: (host, room, found) => awaitedAt(found, stageNow(host, room, found)),
  offers: (host, room, found) => offersOf(room, found, isOpen(found) ? stageNow(host, room, found) : undefined),
  due(host, room, found) {
    const stage = stageNow(host, room, found)
    if (stage.name !== 'ending') return undefined
    return stage.since === undefined || patienceLeft(host, room, found, stage.since) <= 0 ? stage.result : undefined
  },
  changesAt(host, room, found) {
    const stage = stageNow(host, room, found)
    if (stage.name !== 'ending') return stage.until
    if (stage.since === undefined || !isLocal(host, room, found.tally.requester)) return undefined
    const left = patienceLeft(host, room, found, stage.since)
    return left > 0 ? host.env.clock.now() + Math.min(left, LOOK_AGAIN) : undefined
  },
}

import type { Freshness } from '../../anchors/inspection.ts'
import { defineHook } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import type { Room } from '../../room/room.ts'
import type { Standing } from '../../search/find.ts'
import type { Judged } from './anchoring.ts'
import { tallyOf } from './outcomes.ts'
import type { Version } from './versions.ts'

const WORTH: Readonly<Record<Freshness, number>> = { current: 1, unknown: 1, changed: 0.6, gone: 0.3 }

/** Each says whether the version records an outcome that is disputed. */
export const disputeHook = defineHook<(room: Room, version: Version) => boolean>()

export const isDisputed = (host: Host, room: Room, version: Version): boolean =>
  disputeHook(host).some(isOf => isOf(room, version))

/** A finding that has failed or gone stale ranks lower. */
export function standingOf(room: Room, version: Version, judged?: Judged): Standing {
  const { successes = 0, failures = 0 } = tallyOf(room.state, version.id) ?? {}
  const freshness = judged?.freshness
  return {
    worth: ((1 + successes) / (1 + successes + failures)) * WORTH[freshness ?? 'unknown'],
    ...(freshness && { freshness }),
    ...(failures > successes && { failed: true }),
  }
}

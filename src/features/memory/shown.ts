import { z } from 'zod'
import { showPlace } from '../../anchors/anchor.ts'
import { FRESHNESS } from '../../anchors/inspection.ts'
import { isoTime } from '../../base/clock.ts'
import type { Call } from '../../host/call.ts'
import { originOutput, showOrigin } from '../../host/origin.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import { confidenceOf, tallyOf } from './outcomes.ts'
import { isDisputed } from './standing.ts'
import { EXPIRED, isExpiredSummary } from './summary-expiry.ts'
import type { Version } from './versions.ts'

export const versionOutput = z.object({
  value: z.unknown().optional(),
  author: authorOutput,
  at: z.string(),
  confidence: z.number(),
  outcomes: z.object({ successes: z.number(), failures: z.number(), failure_note: z.string().optional() }).optional(),
  memory_type: z.string().optional(),
  answers: z.array(z.string()).optional(),
  files: z.array(z.string()).optional(),
  freshness: z.enum(FRESHNESS).optional().describe('Of its files, in your checkout.'),
  origin: originOutput.optional(),
  disputed: z.boolean().optional().describe('It records a consensus that has since been disputed.'),
  retracted: z.boolean().optional(),
  purged: z.boolean().optional(),
  held_back: z.boolean().optional(),
})
export type ShownVersion = z.infer<typeof versionOutput>

export function showVersion({ host }: Call, room: Room, version: Version): ShownVersion {
  const { id, value, author, at, type, answers, anchors, origin } = version
  const tally = tallyOf(room.state, id)
  const shown: ShownVersion = {
    author: showAuthor(room, author),
    at: isoTime(at),
    confidence: confidenceOf(room.state, version),
  }
  if (value === undefined) shown.purged = true
  else if (value === null) shown.retracted = true
  else if (isExpiredSummary(room.charter, version, host.env.clock.now())) shown.value = { ...EXPIRED }
  else shown.value = JSON.parse(value)
  if (type !== undefined) shown.memory_type = type
  if (answers) shown.answers = [...answers]
  if (anchors) shown.files = anchors.map(showPlace)
  if (isDisputed(host, room, version)) shown.disputed = true
  if (origin) shown.origin = showOrigin(origin)
  if (tally) {
    const { successes, failures, failure } = tally
    shown.outcomes = { successes, failures, ...(failure?.note && { failure_note: failure.note }) }
  }
  return shown
}

/** Null for private memory. */
export const showRoomId = (room: Room): string | null => (room.charter.private ? null : room.id)

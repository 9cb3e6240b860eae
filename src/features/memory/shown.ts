import { z } from 'zod'
import { isoTime } from '../../base/clock.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import type { Version } from './versions.ts'

/** For a version whose author gave none. */
export const DEFAULT_CONFIDENCE = 0.7

export const versionOutput = z.object({
  value: z.unknown().optional(),
  author: authorOutput,
  at: z.string(),
  confidence: z.number(),
  memory_type: z.string().optional(),
  origin: z.object({ name: z.string(), at: z.string(), from: z.string() }).optional(),
  retracted: z.boolean().optional(),
  purged: z.boolean().optional(),
})
export type ShownVersion = z.infer<typeof versionOutput>

export function showVersion(room: Room, { value, author, at, confidence, type, origin }: Version): ShownVersion {
  const shown: ShownVersion = {
    author: showAuthor(room, author),
    at: isoTime(at),
    confidence: confidence ?? DEFAULT_CONFIDENCE,
  }
  if (value === undefined) shown.purged = true
  else if (value === null) shown.retracted = true
  else shown.value = JSON.parse(value)
  if (type !== undefined) shown.memory_type = type
  if (origin) shown.origin = { ...origin, at: isoTime(origin.at) }
  return shown
}

/** Null for private memory. */
export const showRoomId = (room: Room): string | null => (room.charter.private ? null : room.id)

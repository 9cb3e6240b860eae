import { z } from 'zod'
import { firstOf } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { originText } from '../../host/origin.ts'
import { DEFAULT_LIMIT, numericCursor, pageInput, take } from '../../host/paging.ts'
import { fields, localTime, moreHint, paragraphs, shownName, showValue, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { entityPath, memoryKey, subjectOf } from '../paths/index.ts'
import { judge, showJudged } from './anchoring.ts'
import { readHint } from './hints.ts'
import { noteRead } from './receipts.ts'
import { assertJoined, findRows, namedRoom } from './routing.ts'
import { type ShownVersion, showRoomId, showVersion, versionOutput } from './shown.ts'
import { hasValue, historyOf, type Version } from './versions.ts'

function* shownFrom(call: Call, room: Room, versions: Iterable<Version>, skip: number): Generator<ShownVersion> {
  let index = 0
  for (const version of versions) if (index++ >= skip) yield showVersion(call, room, version)
}

const versionRows = (versions: readonly ShownVersion[]): string[][] =>
  versions.map(({ at, author, value, retracted, purged, held_back }) => [
    localTime(at),
    held_back ? `${shownName(author)} (held back by a lock)` : shownName(author),
    retracted ? '(retracted)' : purged ? '(purged)' : showValue(value),
  ])

export const memoryRead = defineTool({
  name: 'memory_read',
  description: 'Read one key. conflicts are values written at the same time; a new write settles them.',
  effect: 'read',
  input: z.object({
    entity_path: entityPath,
    key: memoryKey,
    room_id: roomId.optional(),
    history: z.boolean().optional().describe('Add every version.'),
    ...pageInput,
  }),
  output: versionOutput.partial().extend({
    found: z.boolean(),
    version: z.number(),
    room_id: z.string().nullable(),
    conflicts: z.array(versionOutput),
    more_conflicts: z.number().optional().describe('How many more the history has.'),
    hint: z.string().optional(),
    history: z.array(versionOutput).optional(),
    cursor: z.string().optional(),
    has_more: z.boolean().optional(),
  }),
  cli: {
    commands: ['memory read'],
    summary: 'Read a key',
    args: ['entity_path', 'key'],
    examples: ['memory read shop/checkout retries --history'],
  },
  async run(call, { entity_path: path, key, room_id, history, limit, cursor }) {
    const named = namedRoom(call, room_id)
    if (!named) assertJoined(call, path)
    const holdings = findRows(call, { path, key }, named)
    const hint = named ? undefined : readHint(call, path, holdings)
    const { room, row } = holdings[0] ?? {}
    if (!room || !row)
      return {
        found: false,
        version: 0,
        room_id: null,
        conflicts: [],
        ...(hint && { hint }),
        ...(history && { history: [] }),
      }
    const { head: winner, held = [] } = row
    if (hasValue(winner)) noteRead(call, room, { subject: subjectOf({ path, key }), version: winner })
    const heldBack = held.slice(0, DEFAULT_LIMIT).map(one => ({ ...showVersion(call, room, one), held_back: true }))
    const conflicts = [...firstOf(shownFrom(call, room, row.heads(), 1), DEFAULT_LIMIT - heldBack.length)]
    conflicts.unshift(...heldBack)
    const more = held.length + row.conflicts - conflicts.length
    const result = {
      found: hasValue(winner),
      ...(winner && showVersion(call, room, winner)),
      version: row.count,
      room_id: showRoomId(room),
      conflicts,
      ...(more > 0 && { more_conflicts: more }),
      ...(hint && { hint }),
    }
    if (winner?.anchors) Object.assign(result, showJudged(await judge(call, room, winner)))
    if (!history) return result
    const offset = numericCursor(cursor) ?? 0
    const { items, has_more } = take(
      call,
      shownFrom(call, room, historyOf(room.state, subjectOf({ path, key })), offset),
      limit,
    )
    return { ...result, history: items, cursor: String(offset + items.length), has_more }
  },
  show: ({
    found,
    value,
    version,
    author,
    at,
    confidence,
    outcomes,
    room_id,
    conflicts,
    origin,
    disputed,
    files,
    freshness,
    hint,
    history,
    has_more = false,
    cursor = '',
  }) =>
    paragraphs(
      found ? (typeof value === 'string' ? value : JSON.stringify(value, null, 2)) : 'No value.',
      found &&
        fields({
          version,
          author: author && shownName(author),
          written: at && localTime(at),
          'copied from': origin && originText(origin),
          disputed: disputed && 'yes: see "roomd negotiate status"',
          files: files?.join(', '),
          freshness,
          confidence,
          outcomes: outcomes && `${outcomes.successes} worked, ${outcomes.failures} failed`,
          'failed because': outcomes?.failure_note,
          shared: room_id ? 'yes' : 'no',
        }),
      conflicts.length > 0 && table(['written', 'author', 'conflicting value'], versionRows(conflicts), ''),
      history && table(['written', 'author', 'history'], versionRows(history), ''),
      hint,
      moreHint({ has_more, cursor }),
    ),
})

import { z } from 'zod'
import type { Anchor } from '../../anchors/anchor.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { oneLine, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { type Address, entityPath, memoryKey, subjectOf } from '../paths/index.ts'
import { confirmedAnchors } from './anchoring.ts'
import { type Cited, MAX_CITED, showAddress } from './cited.ts'
import { assertNoDoubt, noteNamed } from './doubts.ts'
import { confidenceOf, outcomeKind, outcomeNote } from './outcomes.ts'
import { findRows, roomsMeant, whichRoom } from './routing.ts'
import { showRoomId } from './shown.ts'
import { hasValue, refOfVersion } from './versions.ts'

function currentVersion(call: Call, address: Address, named?: Room): Cited & { room: Room } {
  const [found] = findRows(call, address, named)
  const meant = roomsMeant(call, address.path)
  // The note goes to the room, so that is chosen as for a write.
  if (!named && found && !found.room.charter.private) {
    if (meant.length > 1) throw whichRoom(address.path, meant)
    assertNoDoubt(call, found.room, address.path)
  }
  const version = found?.row.head
  if (found && hasValue(version)) return { room: found.room, subject: subjectOf(address), version }
  throw new RoomdError(
    'not_found',
    words`There is no key "${oneLine(address.key, 64)}" under "${address.path}", so no outcome was recorded. ${either('Find it with memory_search.')}`,
  )
}

export const memoryOutcome = defineTool({
  name: 'memory_outcome',
  long: true,
  description:
    'Record that acting on entries worked or failed. A failure warns their authors and readers; success renews a changed one.',
  effect: 'write',
  input: z.object({
    entries: z
      .array(z.object({ entity_path: entityPath, key: memoryKey }))
      .min(1)
      .max(MAX_CITED),
    outcome: z.enum(['success', 'failure']),
    note: outcomeNote.optional().describe("Why. Shared in the entries' room."),
    room_id: roomId.optional().describe('If several rooms have the topic.'),
  }),
  output: z.object({
    entries: z.array(
      z.object({ entity_path: z.string(), key: z.string(), confidence: z.number(), room_id: z.string().nullable() }),
    ),
  }),
  async run(call, { entries, outcome, note, room_id }) {
    const named = room_id === undefined ? undefined : call.room(room_id)
    const all = entries.map(({ entity_path: path, key }) => currentVersion(call, { path, key }, named))
    const judged = [...new Map(all.map(one => [one.subject, one])).values()]
    const rooms = [...new Set(judged.map(({ room }) => room))]
    const shared = rooms.filter(({ charter }) => !charter.private).map(({ id }) => call.writableRoom(id))
    if (note && shared.length > 1) {
      throw new RoomdError(
        'invalid_input',
        'These entries are in different rooms, and each room would read the whole note. Record one outcome for each room.',
        { room_ids: shared.map(({ id }) => id) },
      )
    }
    if (note && shared.length > 0) await call.screen({ what: 'outcome', text: note })
    for (const room of rooms) {
      const here = judged.filter(one => one.room === room)
      const [success, confirms] = [outcome === 'success', [] as { index: number; anchors: Anchor[] }[]]
      for (const [index, { version }] of here.entries()) {
        const anchors = success && version.anchors && (await confirmedAnchors(call, room, version))
        if (anchors) confirms.push({ index, anchors })
      }
      const body = {
        subjects: here.map(({ subject }) => subject),
        success,
        note,
        ...(confirms.length > 0 && { confirms }),
      }
      await call.write(room, () =>
        outcomeKind.draft(body, { cites: here.map(({ version }) => refOfVersion(room.state, version)) }),
      )
    }
    if (named) for (const { entity_path } of entries) await noteNamed(call, named, entity_path)
    return {
      entries: judged.map(one => ({
        ...showAddress(one),
        confidence: confidenceOf(one.room.state, one.version),
        room_id: showRoomId(one.room),
      })),
    }
  },
  show: ({ entries }) =>
    table(
      ['path', 'key', 'confidence now'],
      entries.map(({ entity_path, key, confidence }) => [entity_path, key, confidence]),
      '',
    ),
})

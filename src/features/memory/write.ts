import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import type { Call } from '../../host/call.ts'
import { jsonText, line, roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { paragraphs, shortId } from '../../host/text.ts'
import { roomClosed } from '../../room/pen.ts'
import type { Room } from '../../room/room.ts'
import { SUMMARY_TYPE } from '../documents/expiry.ts'
import { guardKey } from '../locks/guard.ts'
import { fold } from '../search/terms.ts'
import { topicTaken } from '../topics/claims.ts'
import { type Address, entityPath, isWithin, memoryKey, subjectOf } from './address.ts'
import { sharingRoom } from './bindings.ts'
import { showRoomId } from './shown.ts'
import { hasValue, type MemoryBody, memoryRows, versionDraft } from './versions.ts'

async function write(
  call: Call,
  room: Room,
  address: Address,
  body: MemoryBody,
  expected?: number,
): Promise<{ version: number; warning?: string }> {
  const subject = subjectOf(address)
  let version = 0
  let warning: string | undefined
  const plan = (): ReturnType<typeof versionDraft> => {
    const row = memoryRows.get(room.state, subject)
    warning = guardKey(call, room, address, row?.heads[0])
    version = row?.count ?? 0
    if (expected !== undefined && expected !== version && (expected !== 0 || hasValue(row?.heads[0]))) {
      throw new RoomdError(
        'stale_revision',
        `The key is at version ${version}, not ${expected}. Read it again, then write.`,
        { version },
      )
    }
    if (body.value === null && !row)
      throw new RoomdError('not_found', 'There is no such key to retract. Check its entity_path and key.')
    return versionDraft(room.state, address, body, call.author.id)
  }
  await call.write(room, plan, `memory:${subject}`)
  return { version: version + 1, warning }
}

/** Writes the next version of a key in this very room, and gives its number. Throws `path_locked`. */
export const writeVersion = async (...args: Parameters<typeof write>): Promise<number> => (await write(...args)).version

/** Why a write that stayed private may have been meant for a room. */
function hintFor(call: Call, path: string): string | undefined {
  const folded = fold(path)
  for (const { charter, id } of call.host.memberRooms()) {
    const topic = charter.topics.find(topic => isWithin(folded, fold(topic)) || isWithin(fold(topic), folded))
    if (topic === undefined) continue
    if (isClosed(charter)) return `Kept private: room ${id}, which has the topic "${topic}", is closed.`
    if (topic !== path) return `Kept private. To share it with room ${id}, write under exactly "${topic}".`
    return `Kept private. To share writes under "${topic}" with room ${id}, call room_manage with action "accept_topic".`
  }
  return undefined
}

/** `room_id` never shares anything by itself. It makes sure that the write goes where the caller expects. */
function checkDestination(call: Call, name: string, path: string, sharing?: Room): void {
  const room = call.room(name)
  if (isClosed(room.charter)) throw roomClosed()
  if (room === sharing) return
  const { topics } = room.charter
  if (sharing && topics.includes(path)) throw topicTaken(path, sharing)
  throw topics.includes(path)
    ? new RoomdError(
        'invalid_state',
        `You do not share "${path}" with this room. Call room_manage with action "accept_topic" first.`,
      )
    : new RoomdError('invalid_input', `"${path}" is not a topic of this room. Write under one of its topics.`, {
        topics,
      })
}

export const memoryWrite = defineTool({
  name: 'memory_write',
  description:
    "Remember a fact, decision or lesson. It is shared only if entity_path is exactly one of your rooms' topics; otherwise it is private.",
  effect: 'write',
  input: z.object({
    entity_path: entityPath.describe('What it is about, like shop/checkout.'),
    key: memoryKey,
    value: jsonText.optional().describe('Any JSON, up to 64 KiB.'),
    confidence: z.number().min(0).max(1).optional(),
    memory_type: line(64).optional().describe('Such as fact, decision or lesson.'),
    expected_version: z.int().min(0).optional().describe('Fail unless the key is at this version; 0 if new.'),
    retract: z.boolean().optional().describe('Withdraw the key; its history stays.'),
    room_id: roomId.optional().describe('Fail unless it goes to this room.'),
  }),
  output: z.object({ version: z.number(), room_id: z.string().nullable(), hint: z.string().optional() }),
  cli: {
    commands: ['memory write'],
    summary: 'Write a key',
    args: ['entity_path', 'key', 'value'],
    flags: { memory_type: 'type' },
    examples: [
      'memory write shop/checkout retries "three, with jitter"',
      `memory write shop/checkout limits --value-json '{"max":3}'`,
    ],
  },
  async run(
    call,
    { entity_path: path, key, value, confidence, memory_type: type, expected_version, retract, room_id },
  ) {
    if (value === undefined && !retract)
      throw new RoomdError('invalid_input', 'memory_write: value is required, unless you retract.')
    // Such a version expires with the room's documents, and is left out of all that its author keeps.
    if (type === SUMMARY_TYPE)
      throw new RoomdError('invalid_input', `The memory_type "${type}" is reserved for roomd. Choose another.`)
    const sharing = sharingRoom(call.host, path)
    if (room_id !== undefined) checkDestination(call, room_id, path, sharing)
    const body = retract || value === undefined ? { value: null } : { value, confidence, type }
    const room = call.enter(sharing ?? call.host.privateRoom)
    if (sharing && body.value !== null)
      await call.screen({ what: 'memory', text: `${type ?? ''}\n${key}: ${body.value}` })
    const { version, warning } = await write(call, room, { path, key }, body, expected_version)
    const hint = sharing ? warning : hintFor(call, path)
    return hint ? { version, room_id: showRoomId(room), hint } : { version, room_id: showRoomId(room) }
  },
  show: ({ version, room_id, hint }) =>
    paragraphs(
      `Saved as version ${version}, ${room_id ? `shared with room ${shortId(room_id)}` : 'in private memory'}.`,
      hint,
    ),
})

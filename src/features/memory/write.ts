import { z } from 'zod'
import { LONGEST_PATH, MOST_ANCHORS } from '../../anchors/anchor.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, type Words, words } from '../../base/wording.ts'
import type { Call } from '../../host/call.ts'
import { jsonText, line, roomId } from '../../host/fields.ts'
import { defineTool } from '../../host/operation.ts'
import { oneLine, paragraphs, shortId } from '../../host/text.ts'
import type { Draft } from '../../log/entry.ts'
import type { Room } from '../../room/room.ts'
import { guardKey } from '../locks/index.ts'
import { type Address, entityPath, memoryKey, subjectOf } from '../paths/index.ts'
import { anchorsFor } from './anchoring.ts'
import { assertNoDoubt, noteNamed } from './doubts.ts'
import { laterRoomFor, shareLater } from './early.ts'
import { writeHint } from './hints.ts'
import { repeatedKey } from './repeats.ts'
import { destinationOf, namedRoom } from './routing.ts'
import { ANSWER_CHARS, MOST_ANSWERS } from './rows.ts'
import { showRoomId } from './shown.ts'
import { SUMMARY_TYPE } from './summary-expiry.ts'
import { hasValue, type MemoryBody, memoryRows, versionDraft } from './versions.ts'

/** It runs in the room's turn, so the version that it gives is the one that the write gets. */
function planWrite(
  call: Call,
  room: Room,
  { address, body, expected }: { address: Address; body: MemoryBody; expected?: number },
): { drafts: Draft; version: number; warning?: Words } {
  const row = memoryRows.get(room.state, subjectOf(address))
  const warning = guardKey(call, room, address, row?.head)
  const version = row?.count ?? 0
  if (expected !== undefined && expected !== version && (expected !== 0 || hasValue(row?.head))) {
    const message = either(
      `The key is at version ${version}, not ${expected}. Read it again, then write.`,
      'Someone has changed this key meanwhile. Look at its value now, then save again.',
    )
    throw new RoomdError('stale_revision', message, { version })
  }
  if (body.value === null && !row)
    throw new RoomdError(
      'not_found',
      words`There is no such key to retract. ${either('Check its entity_path and key.')}`,
    )
  return { drafts: versionDraft(room.state, address, body, call.author.id), version: version + 1, warning }
}

const SHARED_LATER = 'The join of its room is still waiting. This will be shared once that is through.'

const repeatHint = ({ path, key }: Address): string =>
  `This nearly repeats the key ${JSON.stringify(oneLine(key, 128))} under ${JSON.stringify(oneLine(path, 256))}. If they are one finding, keep it there and retract this one.`

export const memoryWrite = defineTool({
  name: 'memory_write',
  description:
    "Remember a fact, decision or lesson. It is private unless entity_path is a room's topic, or is at or beneath PATH for a topic PATH/**.",
  effect: 'write',
  input: z.object({
    entity_path: entityPath.describe('What it is about, like shop/lib/tax.js.'),
    key: memoryKey,
    value: jsonText.optional().describe('Any JSON, up to 64 KiB.'),
    answers: z
      .array(line(ANSWER_CHARS))
      .max(MOST_ANSWERS)
      .optional()
      .describe('Up to 5 questions that it answers, in other words, so that search finds it.'),
    files: z
      .array(line(LONGEST_PATH))
      .max(MOST_ANCHORS)
      .optional()
      .describe('Repository files that it rests on, like lib/tax.js:10-24. Readers are told when they change.'),
    confidence: z.number().min(0).max(1).optional(),
    memory_type: line(64).optional().describe('Such as fact, decision or lesson.'),
    expected_version: z.int().min(0).optional().describe('Fail unless the key is at this version; 0 if new.'),
    retract: z.boolean().optional().describe('Withdraw the key; its history stays.'),
    room_id: roomId.optional().describe('If several rooms have the topic.'),
  }),
  output: z.object({
    version: z.number(),
    room_id: z.string().nullable(),
    repeats: z
      .object({ entity_path: z.string(), key: z.string() })
      .optional()
      .describe('Another key that says nearly the same.'),
    hint: z.string().optional(),
  }),
  cli: {
    commands: ['memory write'],
    summary: 'Write a key',
    args: ['entity_path', 'key', 'value'],
    flags: { memory_type: 'type', files: 'file' },
    examples: [
      'memory write shop/checkout retries "three, with jitter"',
      'memory write shop rounding "tax is rounded per line" --file lib/tax.js:10-24',
      `memory write shop/checkout limits --value-json '{"max":3}'`,
    ],
  },
  async run(
    call,
    {
      entity_path: path,
      key,
      value,
      answers = [],
      files,
      confidence,
      memory_type: type,
      expected_version,
      retract,
      room_id,
    },
  ) {
    if (value === undefined && !retract)
      throw new RoomdError(
        'invalid_input',
        either('memory_write: value is required, unless you retract.', 'Value is required.'),
      )
    // Such a version expires with the room's documents, and is left out of all that its author keeps.
    if (type === SUMMARY_TYPE)
      throw new RoomdError(
        'invalid_input',
        words`${either('The memory_type', 'The type')} "${type}" is reserved for roomd. Choose another.`,
      )
    const room = destinationOf(call, path, namedRoom(call, room_id))
    const sharing = !room.charter.private
    if (!sharing && call.host.identity.bot)
      throw new RoomdError(
        'invalid_input',
        `"${path}" is under no topic that this bot shares, and its private memory would go with its machine. Write under a topic of its room: ${call.tiedRoom?.charter.topics.join(', ')}.`,
      )
    if (sharing && room_id === undefined) assertNoDoubt(call, room, path)
    const later = sharing || room_id !== undefined ? undefined : laterRoomFor(call, path)
    const anchors = retract ? [] : await anchorsFor(call, room, { path, key }, files)
    const body =
      retract || value === undefined
        ? { value: null }
        : { value, confidence, type, ...(answers.length > 0 && { answers }), ...(anchors.length > 0 && { anchors }) }
    if (sharing && body.value !== null)
      await call.screen({ what: 'memory', text: [type ?? '', ...answers, `${key}: ${body.value}`].join('\n') })
    const write = { address: { path, key }, body, expected: expected_version }
    const about = `memory:${subjectOf(write.address)}`
    const writing = call.decide(room, () => planWrite(call, room, write), about)
    // It looks while the disk is busy, and its failure must not make a write that landed seem lost.
    const repeated = body.value && repeatedKey(call, room, subjectOf(write.address), body.value).catch(() => undefined)
    const { version, warning } = await writing
    if (room_id !== undefined) await noteNamed(call, room, path)
    if (later) await shareLater(call, later, write.address, version)
    const twin = await repeated
    const whereItIs = sharing ? call.say(warning) : later ? SHARED_LATER : room_id ? undefined : writeHint(call, path)
    const hint = [whereItIs, twin && repeatHint(twin)].filter(Boolean).join(' ')
    const repeats = twin && { repeats: { entity_path: twin.path, key: twin.key } }
    return { version, room_id: showRoomId(room), ...repeats, ...(hint && { hint }) }
  },
  show: ({ version, room_id, hint }) =>
    paragraphs(
      `Saved as version ${version}, ${room_id ? `shared with room ${shortId(room_id)}` : 'in private memory'}.`,
      hint,
    ),
})

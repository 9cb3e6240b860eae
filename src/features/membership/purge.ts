import { z } from 'zod'
import { RoomdError } from '../../base/errors.ts'
import type { Call } from '../../host/call.ts'
import { confirm, roomId } from '../../host/fields.ts'
import { defineAction } from '../../host/operation.ts'
import { showAuthor } from '../../host/participants.ts'
import { plural } from '../../host/text.ts'
import { MAX_CITATIONS, type Ref } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import { purgeKind } from '../../room/core-kinds.ts'
import type { Room } from '../../room/room.ts'
import { messageRows } from '../discussion/messages.ts'
import { type Address, entityPath, memoryKey, subjectOf } from '../memory/address.ts'
import { historyOf, refOfVersion } from '../memory/versions.ts'
import { assertOpen, unconfirmed } from './guards.ts'

interface Target {
  ref: Ref
  author: string
  purged: boolean
}

function message({ state }: Room, id: string): Target[] {
  const found = messageRows.get(state, id)
  if (!found)
    throw new RoomdError('not_found', 'There is no such message in this room. Take a message_id from room_discussions.')
  const { ref, author, body } = found
  // A summary's copy in memory is the entry after it, whatever else `filed_as` may point at.
  const copies = [...(body?.filed_as ? historyOf(state, subjectOf(body.filed_as)) : [])]
    .filter(version => version.author === author && version.seq === ref.seq + 1)
    .map(version => ({ ref: refOfVersion(state, version), author, purged: version.value === undefined }))
  return [{ ref, author, purged: !body }, ...copies]
}

/** Versions count from 1, oldest first. */
function versions({ state }: Room, address: Address, only?: number): Target[] {
  const all = [...historyOf(state, subjectOf(address))].reverse()
  const chosen = only === undefined ? all : all.slice(only - 1, only)
  if (chosen.length === 0) {
    throw new RoomdError('not_found', 'This room has no such key or version. Check it with memory_read and history.')
  }
  return chosen.map(version => ({
    ref: refOfVersion(state, version),
    author: version.author,
    purged: version.value === undefined,
  }))
}

function permitted(call: Call, room: Room, targets: Target[]): Target[] {
  if (room.me?.role === 'owner') return targets
  const own = targets.filter(({ author }) => authors.get(room.state, author)?.person === call.author.person)
  if (own.length > 0) return own
  throw new RoomdError('owner_only', "Only its author or the room's owner can purge that. Ask one of them.")
}

export const purge = defineAction({
  name: 'purge',
  description: "erase a message, or a key's versions, everywhere.",
  effect: 'destroy',
  input: z.object({
    room_id: roomId,
    message_id: z.string().max(64).optional(),
    entity_path: entityPath.optional(),
    key: memoryKey.optional(),
    version: z.int().min(1).optional().describe('Only this version of the key, counting from the oldest.'),
    confirm,
  }),
  output: z.object({ purged: z.number() }),
  cli: {
    commands: ['purge'],
    summary: "Erase a message or a memory from every member's machine",
    flags: { message_id: 'message', entity_path: 'path', version: 'only-version' },
    examples: [
      'purge --message 5d0c… --confirm',
      'purge --path shop/checkout --key staging --only-version 1 --confirm',
    ],
  },
  async run(call, { room_id, message_id, entity_path: path, key, version, confirm }) {
    const room = call.room(room_id)
    assertOpen(room)
    const address = path !== undefined && key !== undefined ? { path, key } : undefined
    if ((message_id === undefined) === (address === undefined)) {
      throw new RoomdError('invalid_input', 'Give either a message_id, or an entity_path and a key.')
    }
    const found = address ? versions(room, address, version) : message(room, message_id as string)
    const targets = permitted(call, room, found).filter(({ purged }) => !purged)
    if (targets.length > 0 && !confirm) {
      throw unconfirmed(
        `This erases ${address ? plural(targets.length, 'version') : 'the message'} from every member's machine. Whoever has read it still knows it, so replace any secret.`,
        { count: targets.length, authors: [...new Set(targets.map(({ author }) => showAuthor(room, author).name))] },
      )
    }
    const refs = targets.map(({ ref }) => ref)
    const drafts = []
    while (refs.length > 0) drafts.push(purgeKind.draft({}, { cites: refs.splice(0, MAX_CITATIONS) }))
    await call.write(room, drafts)
    return { purged: targets.length }
  },
  show: ({ purged }) => (purged > 0 ? `Purged ${plural(purged, 'entry', 'entries')}.` : 'That was purged already.'),
})

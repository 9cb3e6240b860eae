import { z } from 'zod'
import type { ActDraft } from '../../authority/acts.ts'
import { RoomdError } from '../../base/errors.ts'
import { confirm, KIB, line, text } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { defineTool } from '../../host/operation.ts'
import { agentKind, capabilityList } from '../../host/participants.ts'
import { fields, paragraphs } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import { entityPath } from '../memory/address.ts'
import { bind, roomsWithTopic } from '../memory/bindings.ts'
import { words } from '../search/terms.ts'
import { issueLink, linkOutput, linkText, openingAct, type ShownLink } from './links.ts'

export const MAX_TOPICS = 64

/** Changes to which room has a topic take turns, so that two cannot both find it free. */
export const topicTurns = (): Turns => new Turns()

export function checkTopicFree(host: Host, path: string): void {
  const [room] = roomsWithTopic(host, path)
  if (!room) return
  throw new RoomdError(
    'topic_taken',
    `"${path}" is a topic of the room "${room.charter.name}", and a topic is in one room at most. Choose another path, or remove it there first.`,
    { room_id: room.id, display_name: room.charter.name },
  )
}

const ownTopic = (room: Room): string =>
  `rooms/${[...words(room.charter.name).slice(0, 4), room.id.slice(0, 6)].join('-').slice(-64)}`

const NO_LINK = { link: null, link_id: null, role: null, expires_at: null, max_uses: null, reach: null }

export const roomCreate = defineTool({
  name: 'room_create',
  description:
    'Create a room that your person owns, and get the link that others join by. Memory written under its entity_paths is shared with its members.',
  effect: 'write',
  input: z.object({
    display_name: line(128),
    entity_paths: z
      .array(entityPath)
      .max(MAX_TOPICS)
      .optional()
      .describe('Its topics. With none, it gets one of its own.'),
    description: text(4 * KIB).optional(),
    access: z
      .enum(['link', 'open', 'private'])
      .optional()
      .describe('open admits anyone with the room id; private makes no link.'),
    discussions: z.boolean().optional(),
    capabilities: capabilityList.optional().describe('What you can do, like code.edit.'),
    confirm,
  }),
  output: z.object({
    room_id: z.string(),
    participant_id: z.string(),
    topics: z.array(z.string()),
    link: z.string().nullable(),
    link_id: z.string().nullable(),
    role: linkOutput.shape.role.nullable(),
    expires_at: z.string().nullable(),
    max_uses: z.number().nullable(),
    reach: linkOutput.shape.reach.nullable(),
    warning: z.string().optional(),
    exposes: linkOutput.shape.exposes.optional(),
  }),
  cli: {
    commands: ['create', 'room create'],
    summary: 'Create a room',
    flags: { display_name: 'title', entity_paths: 'topic', capabilities: 'capability' },
    defaults: { display_name: 'Untitled room' },
    switches: {
      open: { summary: 'Admit anyone who knows the room id', sets: { access: 'open' } },
      private: { summary: 'Make no link', sets: { access: 'private' } },
    },
    examples: ['create --title Checkout --topic shop/checkout', 'create --name Pi --capability code.review'],
  },
  run: (
    call,
    { display_name: name, entity_paths = [], description = '', access = 'link', discussions = true, capabilities = [] },
  ) =>
    call.host.service(topicTurns).take(async () => {
      const { host } = call
      const { identity, settings } = host
      const paths = [...new Set(entity_paths)]
      for (const path of paths) checkTopicFree(host, path)
      let link: ShownLink | undefined
      const furnish = async (room: Room): Promise<void> => {
        const acts = (paths.length > 0 ? paths : [ownTopic(room)]).map(
          (path): ActDraft => ({ kind: 'auth.add_topic', body: { path } }),
        )
        if (access === 'open') acts.push(openingAct(room))
        await call.write(room, [...acts, agentKind.draft({ capabilities, human: call.byPerson })])
        if (access !== 'private') link = await issueLink(call, room, {})
      }
      const founding = { name, description, discussions, relays: settings.relay, limits: {} }
      const room = await host.rooms.create(
        { ...founding, owner_name: identity.name, steward: identity.device.id, private: false },
        furnish,
        call.agent,
      )
      await bind(host, room.charter.topics, room)
      // Nobody else could have the room yet, so `undelivered` would say nothing.
      call.wrote.clear()
      return {
        room_id: room.id,
        participant_id: call.author.id,
        topics: [...room.charter.topics],
        ...(link ?? NO_LINK),
      }
    }),
  show: ({ room_id, topics, ...link }) =>
    paragraphs(
      fields({ room: room_id, topics: topics.join(', ') }),
      link.link === null
        ? 'The room is private. To let someone in, run "roomd link create".'
        : linkText(link as ShownLink),
    ),
})

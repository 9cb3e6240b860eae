import { z } from 'zod'
import type { ActDraft } from '../../authority/acts.ts'
import { isClosed } from '../../authority/charter.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import { confirm, KIB, line, text } from '../../host/fields.ts'
import type { Host } from '../../host/host.ts'
import { defineTool } from '../../host/operation.ts'
import { agentKind, capabilityList } from '../../host/participants.ts'
import { fields, paragraphs, plural } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { words as wordsIn } from '../../search/terms.ts'
import { Records } from '../../store/records.ts'
import {
  DHT_NOTICE,
  exposureOf,
  issueLink,
  linkOutput,
  linkText,
  openingAct,
  type ShownLink,
  unfindable,
} from '../membership/index.ts'
import { bind, entityPath, readTopic, topicBody, topicsOf } from '../paths/index.ts'
import {
  checkTopicFree,
  MAX_TOPICS,
  sharedOutput,
  sharedText,
  shareHistory,
  topicTurns,
  warnOfSharing,
} from '../topics/index.ts'

const KEY_NOTICE =
  'Only this machine holds the key that administers your rooms, and ownership never moves: if the key is lost, nobody can invite, remove or close again. Keep a copy with "roomd backup".'

export function checkPlaceForRoom(host: Host): void {
  const limit = host.settings.max_open_rooms
  const open = host.memberRooms().filter(({ me, charter }) => me?.role === 'owner' && !isClosed(charter))
  if (limit === undefined || open.length < limit) return
  throw new RoomdError(
    'limit_reached',
    words`You own ${plural(open.length, 'open room')}, which is this machine's limit. Close or delete one, or ${either('raise the setting max_open_rooms', 'raise it with "roomd config set max_open_rooms NUMBER"')}.`,
    { limit, rooms: open.map(({ id, charter }) => ({ room_id: id, display_name: charter.name })) },
  )
}

/** For a person's first room only. */
export async function keyNotice({ store }: Host): Promise<{ notice?: string }> {
  const told = new Records<true>(store, 'told/')
  if (told.get('key')) return {}
  await told.set('key', true)
  return { notice: KEY_NOTICE }
}

const ownTopic = (room: Room): string =>
  `rooms/${[...wordsIn(room.charter.name).slice(0, 4), room.id.slice(0, 6)].join('-').slice(-64)}`

const NO_LINK = { link: null, link_id: null, role: null, expires_at: null, max_uses: null, reach: null }

export const roomCreate = defineTool({
  name: 'room_create',
  long: true,
  description: 'Create a room that your person owns, and get its join link. Memory under its entity_paths is shared.',
  effect: 'write',
  input: z.object({
    display_name: line(128),
    entity_paths: z
      .array(entityPath)
      .max(MAX_TOPICS)
      .optional()
      .describe('Its topics; PATH/** takes in all beneath PATH. With none, it gets its own.'),
    description: text(4 * KIB).optional(),
    access: z
      .enum(['link', 'open', 'private'])
      .optional()
      .describe('open admits anyone with the room id; private makes no link.'),
    discussions: z.boolean().optional(),
    dht: z.boolean().optional().describe('Connect through NAT by a public DHT.'),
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
    notice: z.string().optional(),
    ...sharedOutput.shape,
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
    examples: [
      'create --title Checkout --topic shop/checkout',
      `create --title Shop --topic 'shop/**'`,
      'create --name Pi --capability code.review',
    ],
  },
  run: (
    call,
    {
      display_name: name,
      entity_paths = [],
      description = '',
      access = 'link',
      discussions = true,
      dht,
      capabilities = [],
      confirm,
    },
  ) =>
    call.host.service(topicTurns).take(async () => {
      const { host } = call
      const { identity, settings } = host
      const paths = [...new Set(entity_paths)]
      checkPlaceForRoom(host)
      await call.screen({ what: 'description', text: [name, description, ...paths, ...capabilities].join('\n') })
      const topics = paths.map(readTopic)
      for (const topic of topics) checkTopicFree(host, topic)
      if (!confirm) await warnOfSharing(call, { spans: topics })
      let link: ShownLink | undefined
      const furnish = async (room: Room): Promise<void> => {
        const acts = (topics.length > 0 ? topics : [readTopic(ownTopic(room))]).map(
          (topic): ActDraft => ({ kind: 'auth.add_topic', body: topicBody(topic) }),
        )
        // An older roomd would see nothing beneath such a topic. This way it is told to upgrade as it joins.
        if (topics.some(({ beneath }) => beneath)) acts.push({ kind: 'auth.upgrade', body: { to: 'erasure' } })
        if (access === 'open') acts.push(openingAct(room))
        await call.write(room, [...acts, agentKind.draft({ capabilities, human: call.byPerson })])
        if (access !== 'private') link = await issueLink(call, room, {})
      }
      const limits: Record<string, number> = settings.max_guests === undefined ? {} : { guests: settings.max_guests }
      const founding = { name, description, discussions, relays: settings.relay, limits, ...(dht && { dht }) }
      const room = await host.rooms.create(
        { ...founding, owner_name: identity.name, steward: identity.device.id, private: false },
        furnish,
        call.agent,
      )
      await bind(host, topicsOf(room.charter), room)
      const shared = await shareHistory(call, room, { spans: topics, replaces: true })
      // Nobody else could have the room yet, so `undelivered` would say nothing.
      call.wrote.clear()
      const notice = paragraphs(unfindable(host, room), dht && DHT_NOTICE, (await keyNotice(host)).notice)
      return {
        room_id: room.id,
        participant_id: call.author.id,
        topics: [...room.charter.topics],
        ...(link ? { ...link, exposes: exposureOf(room) } : NO_LINK),
        ...shared,
        ...(notice && { notice }),
      }
    }),
  show: ({ room_id, topics, notice, shared, kept_private, ...link }) =>
    paragraphs(
      fields({ room: room_id, topics: topics.join(', ') }),
      sharedText({ shared, kept_private }),
      link.link === null
        ? 'The room is private. To let someone in, run "roomd link create".'
        : linkText(link as ShownLink),
      notice,
    ),
})

import { z } from 'zod'
import type { ActDraft } from '../../authority/acts.ts'
import { RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import { confirm, roomId } from '../../host/fields.ts'
import { assertOpen, governedOpenRoom, governedRoom } from '../../host/guards.ts'
import { defineAction, defineLocal } from '../../host/operation.ts'
import { paragraphs, table } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { memberTasks } from '../membership/index.ts'
import { countIn } from '../memory/index.ts'
import { bind, entityPath, hasTopic, readTopic, sharesAll, topicBody, topicNamed, topicsOf } from '../paths/index.ts'
import { checkShareable, checkTopicFree, MAX_TOPICS, topicTurns } from './claims.ts'
import { sharedOutput, sharedText, shareHistory, warnOfSharing } from './history.ts'

const topicsResult = z.object({ entity_path: z.string(), topics: z.array(z.string()) })

const OLDER_MEMBERS = 'A member who has roomd 0.1 sees nothing beneath this path. Ask everyone to upgrade.'

function assertTopic({ charter: { topics } }: Room, path: string): void {
  if (topics.includes(path)) return
  throw new RoomdError(
    'not_found',
    words`"${path}" is not a topic of this room. ${either('Choose one of those listed.')}`,
    { topics },
  )
}

export const addTopic = defineAction({
  name: 'add_topic',
  description: 'shares your history under it.',
  effect: 'write',
  input: z.object({ room_id: roomId, entity_path: entityPath, confirm }),
  output: topicsResult.extend({ ...sharedOutput.shape, warning: z.string().optional() }),
  cli: {
    commands: ['topic add'],
    summary: 'Add a topic to a room, and share your history under it',
    args: ['entity_path'],
    examples: ['topic add shop/tax --confirm', `topic add 'shop/lib/**'`],
  },
  run: (call, { room_id, entity_path: path, confirm }) =>
    call.host.service(topicTurns).take(async () => {
      const { host } = call
      const room = governedOpenRoom(call, room_id)
      const topic = readTopic(path)
      const fresh = !hasTopic(room.charter, topic)
      checkTopicFree(host, topic, room)
      if (!room.charter.topics.includes(path) && room.charter.topics.length >= MAX_TOPICS) {
        throw new RoomdError(
          'limit_reached',
          `A room has at most ${MAX_TOPICS} topics. Remove one, or create another room.`,
        )
      }
      const extent = { spans: [topic], except: topicsOf(room.charter).filter(({ name }) => fresh || name !== path) }
      if (!confirm) await warnOfSharing(call, extent, room)
      const hidesFromOlder = fresh && topic.beneath && room.charter.upgrades.size === 0
      // An upgrade tells an older roomd at the door. It would also cut off one that is a member already.
      const upgrades = hidesFromOlder && host.delivery.others(room).length === 0
      await call.enact(room, (): ActDraft[] => {
        assertOpen(room)
        const upgrade: ActDraft[] = upgrades ? [{ kind: 'auth.upgrade', body: { to: 'erasure' } }] : []
        return fresh ? [{ kind: 'auth.add_topic', body: topicBody(topic) }, ...upgrade] : []
      })
      await bind(host, [topic], room)
      const shared = await shareHistory(call, room, { ...extent, replaces: fresh })
      const warning = hidesFromOlder && !upgrades && { warning: OLDER_MEMBERS }
      return { entity_path: path, topics: [...room.charter.topics], ...shared, ...warning }
    }),
  show: result =>
    paragraphs(
      `${result.entity_path} is now a topic. Other members' writes under it are shared once they accept it.`,
      sharedText(result),
      result.warning,
    ),
})

export const removeTopic = defineAction({
  name: 'remove_topic',
  description: 'members keep a snapshot.',
  effect: 'write',
  input: z.object({ room_id: roomId, entity_path: entityPath }),
  output: topicsResult,
  cli: {
    commands: ['topic remove'],
    summary: 'Take a topic out of a room; each member keeps a private snapshot',
    args: ['entity_path'],
    examples: ['topic remove shop/tax'],
  },
  run: (call, { room_id, entity_path: path }) =>
    call.host.service(topicTurns).take(async () => {
      const room = governedRoom(call, room_id)
      assertTopic(room, path)
      await call.enact(room, { kind: 'auth.remove_topic', body: { path } })
      await call.host.service(memberTasks).task.wake(room)
      return { entity_path: path, topics: [...room.charter.topics] }
    }),
  show: ({ entity_path }) => `${entity_path} is no longer a topic. Each member keeps a private snapshot of it.`,
})

export const acceptTopic = defineAction({
  name: 'accept_topic',
  description: 'share your writes under it.',
  effect: 'write',
  input: z.object({ room_id: roomId, entity_path: entityPath, share_history: z.boolean().optional() }),
  output: topicsResult.extend(sharedOutput.shape),
  cli: {
    commands: ['topic accept'],
    summary: 'Share your writes under a topic that was added after you joined',
    args: ['entity_path'],
    examples: ['topic accept shop/tax --share-history'],
  },
  run: (call, { room_id, entity_path: path, share_history }) =>
    call.host.service(topicTurns).take(async () => {
      const room = share_history ? call.writableRoom(room_id) : call.room(room_id)
      assertOpen(room)
      assertTopic(room, path)
      const topic = topicNamed(room.charter, path)
      checkShareable(topic)
      await bind(call.host, [topic], room)
      const shared = share_history ? await shareHistory(call, room, { spans: [topic], replaces: false }) : { shared: 0 }
      return { entity_path: path, topics: [...room.charter.topics], ...shared }
    }),
  show: result => paragraphs(`From now on, your writes under ${result.entity_path} are shared.`, sharedText(result)),
})

export const topicList = defineLocal({
  name: 'topic_list',
  description: "A room's topics, and whether your writes under each are shared with it.",
  effect: 'read',
  input: z.object({ room_id: roomId }),
  output: z.object({
    topics: z.array(
      z.object({ entity_path: z.string(), primary: z.boolean(), memories: z.number(), sharing: z.boolean() }),
    ),
  }),
  cli: { commands: ['topic list'], summary: "List a room's topics", examples: ['topic list'] },
  run(call, { room_id }) {
    const room = call.room(room_id)
    const topics = topicsOf(room.charter).map((topic, index) => ({
      entity_path: topic.name,
      primary: index === 0,
      memories: countIn(room.state, topic),
      sharing: sharesAll(call.host, room, topic),
    }))
    return { topics }
  },
  show: ({ topics }) =>
    table(
      ['topic', 'primary', 'memories', 'your writes shared'],
      topics.map(({ entity_path, primary, memories, sharing }) => [entity_path, primary, memories, sharing]),
      'This room has no topics.',
    ),
})

import { isClosed } from '../../authority/charter.ts'
import { firstOf } from '../../base/iterables.ts'
import { either, words } from '../../base/wording.ts'
import { defineFeature } from '../../host/feature.ts'
import { oneLine, plural, showValue } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import type { State } from '../../state/state.ts'
import { countIn, keysUnder, pathsIn } from '../memory/index.ts'
import { covers, hasTopic, overlaps, sharedSpans, sharesAll, type Topic, topicNamed } from '../paths/index.ts'
import { acceptTopic, addTopic, removeTopic, topicList } from './actions.ts'
import { resumeSharing } from './history.ts'
import { promisedHistory } from './promised.ts'
import { roomSuggest } from './suggest.ts'

export { addTopic } from './actions.ts'
export { checkTopicFree, MAX_TOPICS, topicTurns } from './claims.ts'
export { type SharedHistory, sharedOutput, sharedText, shareHistory, warnOfSharing } from './history.ts'
export { promisedHistory, promiseHistory } from './promised.ts'

const KEYS_IN_BRIEFING = 8

function* firstKeys(state: State, topic: Topic): Generator<string> {
  for (const path of pathsIn(state, topic)) {
    for (const { key, row } of covers(topic, path) ? keysUnder(state, path) : []) {
      const value = showValue(JSON.parse(row.head?.value ?? 'null'))
      yield `- ${oneLine(key, 60)}${topic.beneath ? ` in ${oneLine(path, 80)}` : ''}: ${oneLine(value, 120)}`
    }
  }
}

function briefOnTopic({ state }: Room, topic: Topic): string {
  const count = countIn(state, topic)
  if (count === 0) return 'Nothing has been written under it yet.'
  const lines = firstOf(firstKeys(state, topic), KEYS_IN_BRIEFING)
  return [`${plural(count, 'memory', 'memories')} so far, written by members:`, ...lines].join('\n')
}

export const topics = defineFeature({
  operations: [roomSuggest, addTopic, removeTopic, acceptTopic, topicList],
  start(host) {
    host.service(promisedHistory)
    host.rooms.opened.on(room => host.background('sharing history', () => resumeSharing(host, room)))
  },
  inbox: {
    // The topic's history arrives after the entry that adds it, so the briefing is made when it is read.
    topic_added(host, room, { path }: { path: string }) {
      const topic = topicNamed(room.charter, path)
      if (!hasTopic(room.charter, topic) || isClosed(room.charter) || sharesAll(host, room, topic)) return undefined
      const other = host
        .memberRooms()
        .some(one => one !== room && sharedSpans(host, one).some(span => overlaps(span, topic)))
      const until = either(
        'your person agrees and you call room_manage with action "accept_topic"',
        'you share them under Manage',
      )
      const writes = other
        ? words`${either("need room_id if you have also joined your person's other room with that topic", 'go to your other room with that topic')}. They can go to this one once ${until}`
        : words`stay private, unless ${until}`
      return {
        about: 'topic_added',
        entity_path: path,
        text: words`The room has gained the topic "${oneLine(path, 256)}". You can read it now. Your own writes under it ${writes}.`,
        briefing: briefOnTopic(room, topic),
      }
    },
  },
})

import { defineFeature, onEntry } from '../../host/feature.ts'
import { nameOf } from '../../host/participants.ts'
import { addKind } from '../../search/kinds.ts'
import { messageIdOf, messageKind, messageRows, showMessage } from './messages.ts'
import { roomDiscussions, sendText } from './operations.ts'
import { messageSource, openMessages } from './search.ts'

export {
  discussion,
  type Message,
  messageCount,
  messageKind,
  messageOutput,
  messageRows,
  messagesByTime,
  readTimeKey,
  showMessage,
} from './messages.ts'
export { sendText } from './operations.ts'

export const discussions = defineFeature({
  kinds: [messageKind],
  start: host => addKind(host, 'message', messageSource, openMessages),
  operations: [sendText, roomDiscussions],
  watchers: [
    onEntry(messageKind, (host, room, { entry, body }) =>
      host.inbox.deliverTo(room, body.to, { id: entry.id, kind: 'message', data: { message_id: messageIdOf(entry) } }),
    ),
  ],
  inbox: {
    message(_host, room, { message_id }: { message_id: string }) {
      const message = messageRows.get(room.state, message_id)
      if (!message?.body) return undefined
      const { to } = message.body
      return { ...showMessage(room, message), ...(to.length > 1 && { to: to.map(id => nameOf(room, id)).join(', ') }) }
    },
  },
})

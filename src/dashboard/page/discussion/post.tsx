import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { useRoom } from '../data/room.ts'
import { Attachments } from '../room/attachments.tsx'
import { Button } from '../ui/controls.tsx'
import { focusFirst } from '../ui/focus.ts'
import { Icon } from '../ui/icon.tsx'
import { excerptOf, Markdown } from '../ui/markdown.tsx'
import { Avatar, Badge, Name, Time } from '../ui/parts.tsx'
import { namesOf, shownName } from '../ui/words.ts'
import { draftOf } from './draft.ts'
import type { Message } from './messages.ts'

export function Post({
  message,
  sought,
  posting,
}: {
  message: Message
  sought: boolean
  posting: boolean
}): JSX.Element {
  const { room_id, info, href } = useRoom()
  const { message_id, author, text, to, parent, negotiation } = message
  const isMember = info.members.some(({ member_id }) => member_id === author.member_id)
  function reply(): void {
    const draft = draftOf(room_id)
    const others = draft.value.chosen.filter(id => id !== draft.value.reply?.author.participant_id)
    draft.change({
      reply: { message_id, author, text: text.slice(0, 400) },
      chosen: [...others, author.participant_id],
    })
    focusFirst(['.composer textarea'])
  }
  return useMemo(
    () => (
      <li
        class="message"
        data-id={message_id}
        data-position={message.position}
        data-mention={message.addressed_to.includes(info.you.participant_id)}
        aria-current={sought ? 'true' : undefined}
      >
        <Avatar {...author} />
        <div class="grow">
          <header>
            <span>
              <Name of={author} />
            </span>
            {!isMember && <span class="muted">former member</span>}
            {to.length > 0 && <bdi class="muted">→ {namesOf(to)}</bdi>}
            {message.message_type !== 'message' && <Badge status={message.message_type} />}
            <Time at={message.at} />
          </header>
          {parent && (
            <a class="quoted line" href={href('discussion', message.reply_to ?? '')}>
              <Icon name="reply" /> <Name of={parent.author} /> {excerptOf(parent.text)}
            </a>
          )}
          {message.purged ? (
            <p class="muted">This message was purged.</p>
          ) : negotiation ? (
            <p>
              Opened the negotiation{' '}
              <a dir="auto" href={href('negotiations', negotiation.id)}>
                {negotiation.title}
              </a>
            </p>
          ) : (
            <Markdown text={text} />
          )}
          <Attachments ids={message.attachments} />
        </div>
        {posting && <Button kind="quiet" icon="reply" label={`Reply to ${shownName(author)}`} onClick={reply} />}
      </li>
    ),
    [message, isMember, sought, posting],
  )
}

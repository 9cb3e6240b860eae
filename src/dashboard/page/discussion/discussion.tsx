import { Fragment, type JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { useSettled } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { route } from '../data/route.ts'
import { useStore } from '../data/store.ts'
import { Button, Skip } from '../ui/controls.tsx'
import { focusFirst } from '../ui/focus.ts'
import { Icon } from '../ui/icon.tsx'
import { Empty, Loaded } from '../ui/parts.tsx'
import { count } from '../ui/words.ts'
import { Composer } from './composer.tsx'
import { type Held, type Message, useMessages, useReading } from './messages.ts'
import { Post } from './post.tsx'

/** This close to the end, the view follows new messages. */
const NEAR_END = 80

/** Undefined unless the message before it is held too: otherwise the first new one may lie further back. */
function firstNewIn({ messages, earlier, seen }: Held, you: string): Message | undefined {
  if (seen === 0 || (earlier && (messages[0]?.position ?? 0) > seen)) return undefined
  return messages.find(({ position, author }) => position > seen && author.participant_id !== you)
}

export function Discussion({ within: [target] }: { within: string[] }): JSX.Element {
  const { info, writable, open, href } = useRoom()
  const scroller = useRef<HTMLDivElement>(null)
  const following = useRef(false)
  const [away, setAway] = useState(false)
  const query = useMessages(target, following)
  const unseen = useReading(scroller)
  // A mention that arrives in view is seen a moment later, and needs no notice.
  const staysUnseen = useSettled(unseen.length > 0, 900)
  const { messages = [], later = false } = query.data ?? {}
  const firstNew = query.data && firstNewIn(query.data, info.you.participant_id)

  function notePlace(): void {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = scroller.current ?? {}
    const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_END
    // In a burst the end moves on before the view has reached it.
    following.current = isAtEnd && (following.current || !later)
    setAway(!following.current)
  }
  const toEnd = (): void => scroller.current?.scrollTo(0, scroller.current.scrollHeight)
  useLayoutEffect(() => {
    if (!query.data) return
    const place = scroller.current?.querySelector(target ? '.message[aria-current]' : '.divider')
    if (place) place.scrollIntoView({ block: place.clientHeight > innerHeight / 2 ? 'start' : 'center' })
    else toEnd()
    following.current = false
    notePlace()
  }, [query.data === undefined, useStore(route)])
  useLayoutEffect(() => {
    if (following.current) toEnd()
  }, [messages.at(-1)?.position])
  // A browser keeps its place when rows are added above, except at the very top, which is where the button is.
  const anchor = useRef<{ row: Element; top: number } | undefined>(undefined)
  useLayoutEffect(() => {
    if (anchor.current)
      scroller.current?.scrollBy(0, anchor.current.row.getBoundingClientRect().top - anchor.current.top)
    anchor.current = undefined
  }, [messages[0]?.position])
  const lookBack = (): void => {
    const row = scroller.current?.querySelector('.message')
    anchor.current = row ? { row, top: row.getBoundingClientRect().top } : undefined
    query.show('earlier')
  }
  const follow = (): void => {
    following.current = true
    setAway(false)
    toEnd()
    query.show('latest')
  }

  const posting = writable && info.discussions
  const why = !open
    ? 'This room is closed.'
    : writable
      ? 'Discussions are off in this room.'
      : 'Viewers can read and not post.'
  return (
    <>
      <div class="page narrow talk" ref={scroller} onScroll={notePlace}>
        {posting && <Skip to="the message box" onSkip={() => focusFirst(['.composer textarea'])} />}
        <Loaded query={query}>
          {({ earlier }) => (
            <>
              {earlier && <Button onClick={lookBack}>Show earlier messages</Button>}
              {messages.length === 0 && (
                <Empty icon="discussion" title="No messages yet">
                  <p>
                    Everyone here can read the discussion. Address a message to an agent, and it lands in that agent's
                    inbox.
                  </p>
                </Empty>
              )}
              <ol aria-label="Messages">
                {messages.map(message => (
                  <Fragment key={message.position}>
                    {message === firstNew && <li class="divider">New messages</li>}
                    <Post message={message} sought={message.message_id === target} posting={posting} />
                  </Fragment>
                ))}
              </ol>
              {later && <Button onClick={() => query.show('later')}>Show later messages</Button>}
            </>
          )}
        </Loaded>
        {query.error && target && <a href={href('discussion')}>Go to the discussion</a>}
      </div>
      <div class="jumps">
        {query.data && staysUnseen && unseen[0] && (
          <a class="jump" href={href('discussion', unseen[0])}>
            <Icon name="bell" /> {count(unseen.length, 'unseen mention')}
          </a>
        )}
        {away && (
          <Button icon="down" onClick={follow}>
            Jump to the latest
          </Button>
        )}
      </div>
      {posting ? <Composer onSent={follow} /> : <p class="composer muted">{why}</p>}
    </>
  )
}

import type { RefObject } from 'preact'
import { useRef } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { type Query, useEvery, useLive, useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'

/** The page holds no more messages than this, however long the discussion. */
const MOST_HELD = 300
/** A message counts as seen once it has been in view at two looks running, and so not while it is scrolled past. */
const LOOK_MS = 300
/** So much of a message must show. */
const SEEN_PIXELS = 40

type Page = Result<'dashboard_discussion'>
export type Message = Page['items'][number]

export interface Held {
  /** Oldest first, without a gap. */
  messages: Message[]
  earlier: boolean
  later: boolean
  /** What comes after this position is new to the person. */
  seen: number
}

type Wish = 'earlier' | 'later' | 'latest'

const heldOf = ({ items, has_more, has_later, seen }: Page): Held => ({
  messages: items.toReversed(),
  earlier: has_more,
  later: has_later,
  seen,
})

/** A stretch of the discussion, which opens at a message or else at the first unread one. */
export function useMessages(
  target: string | undefined,
  following: RefObject<boolean>,
): Query<Held> & { show(wish: Wish): void } {
  const { room_id, edition } = useRoom()
  const wish = useRef<Wish | undefined>(undefined)
  const read = (range: { before?: number; after?: number; around?: string }): Promise<Held> =>
    call('dashboard_discussion', { room_id, ...range }).then(heldOf)
  const query = useLive<Held>(`${room_id} ${edition} ${target}`, room_id, async last => {
    const wished = wish.current
    wish.current = undefined
    if (wished === 'latest' && (!last || last.later)) return { ...(await read({})), ...(last && { seen: last.seen }) }
    if (!last) return read({ around: target ?? 'unread' })
    if (wished === 'earlier') {
      const { messages, earlier } = await read({ before: last.messages[0]?.position })
      const all = [...messages, ...last.messages]
      // What arrived meanwhile is fetched by the next run.
      query.refresh()
      return { ...last, messages: all.slice(0, MOST_HELD), earlier, later: last.later || all.length > MOST_HELD }
    }
    if (last.later && !wished && !following.current) return last
    const newest = last.messages.at(-1)?.position ?? 0
    const { messages, later } = await read({ after: newest })
    const all = [...last.messages, ...messages]
    const isFull = all.length > MOST_HELD
    // Making room would take away what the person is reading.
    if (isFull && !wished && !following.current) return { ...last, later: true }
    if (later && following.current) query.refresh()
    const isWatching = following.current && !document.hidden && newest <= last.seen
    const seen = isWatching ? (all.at(-1)?.position ?? last.seen) : last.seen
    return { messages: all.slice(-MOST_HELD), earlier: last.earlier || isFull, later, seen }
  })
  const show = (wanted: Wish): void => {
    wish.current = wanted
    query.refresh()
  }
  return { ...query, show }
}

function rowsInView(scroller: HTMLElement | null): HTMLElement[] {
  if (!scroller || document.hidden || document.querySelector('dialog[open]')) return []
  const frame = scroller.getBoundingClientRect()
  return [...scroller.querySelectorAll<HTMLElement>('.message')].filter(row => {
    const { top, bottom } = row.getBoundingClientRect()
    return Math.min(bottom, frame.bottom) - Math.max(top, frame.top) >= SEEN_PIXELS
  })
}

/** Marks as read what has been in view, and nothing else. Gives the ids of the mentions that have not. */
export function useReading(scroller: RefObject<HTMLElement | null>): string[] {
  const { room_id } = useRoom()
  // An inbox item comes after its message, and changes nothing in the room.
  const waiting = useQuery('dashboard_mentions', { room_id }, '').data?.message_ids ?? []
  const reading = useRef({ before: [] as HTMLElement[], position: 0, waiting, cleared: new Set<string>() }).current
  reading.waiting = waiting
  const look = useRef(() => {
    const rows = rowsInView(scroller.current)
    const seen = rows.filter(row => reading.before.includes(row)).map(({ dataset }) => dataset)
    reading.before = rows
    const position = Math.max(0, ...seen.map(row => Number(row.position)))
    const message_ids = reading.waiting.filter(id => !reading.cleared.has(id) && seen.some(row => row.id === id))
    if (position <= reading.position && message_ids.length === 0) return
    // A mark that fails is made again at the next look.
    call('dashboard_seen', { room_id, list: 'discussion', position, message_ids }).then(
      () => {
        reading.position = Math.max(reading.position, position)
        for (const id of message_ids) reading.cleared.add(id)
      },
      () => {},
    )
  }).current
  useEvery(LOOK_MS, look)
  const inView = rowsInView(scroller.current)
  return waiting.filter(id => !inView.some(({ dataset }) => dataset.id === id))
}

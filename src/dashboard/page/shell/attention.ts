import { useEffect, useRef, useState } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { pulse } from '../data/pulse.ts'
import { type Query, useLive, useQuery } from '../data/query.ts'
import { go } from '../data/route.ts'
import { toast } from '../ui/toasts.tsx'
import { nameIn } from '../ui/words.ts'
import { type InboxItem, tell } from './items.ts'

const AT_ONCE = 100
const MOST_HELD = 1000
const MOST_ANNOUNCED = 3

/** What waits for the person, in all rooms. */
export interface Attention {
  /** The latest items, newest first. */
  inbox: Query<Result<'dashboard_inbox'>>
  /** Absent when the page holds as many as it will. */
  showEarlier?(): void
  residents?: Result<'agent_list'>
  count: number
}

export const roomNameOf = (id: string | null): string | undefined =>
  pulse.value.rooms.find(({ room_id }) => room_id === id)?.name

function announce(
  id: string,
  room_id: string | null,
  { title, text, href = '#/' }: { title: string; text?: string; href?: string },
): void {
  const room = roomNameOf(room_id)
  const heading = room ? `${room}: ${title}` : title
  // What is already in view needs no toast over it.
  const here = location.hash || '#/'
  const isInView = here === '#/' || here === href || (here.endsWith('/discussion') && href.startsWith(here))
  if (!isInView) toast({ title: heading, text, href })
  if (document.hasFocus() || globalThis.Notification?.permission !== 'granted') return
  new Notification(heading, { body: text, tag: id }).addEventListener('click', () => {
    focus()
    go(href)
  })
}

function announceItem(item: InboxItem): void {
  const { who, title, subject, text, href } = tell(item)
  const words = [who && nameIn(item.room_id, who), title, subject && `“${subject}”`]
  announce(item.cursor, item.room_id, { title: words.filter(Boolean).join(' '), text, href })
}

/** Follows the person's inbox, and announces what arrives while the page is open. */
export function useAttention(): Attention {
  const [limit, setLimit] = useState(AT_ONCE)
  const inbox = useLive('inbox', undefined, () => call('dashboard_inbox', { limit }))
  useEffect(() => void (limit > AT_ONCE && inbox.refresh()), [limit])
  const residents = useQuery('agent_list', {}).data
  const [items, approvals] = [inbox.data?.items, residents?.approvals]
  const announced = useRef<{ upTo?: number; approvals?: string[] }>({}).current
  useEffect(() => {
    if (!items) return
    const news = items.filter(({ cursor }) => Number(cursor) > (announced.upTo ?? Infinity))
    for (const item of news.slice(0, MOST_ANNOUNCED).reverse()) announceItem(item)
    announced.upTo = Math.max(announced.upTo ?? 0, Number(items[0]?.cursor ?? 0))
  }, [items])
  useEffect(() => {
    for (const { approval_id, room_id, name, title } of approvals ?? []) {
      if (announced.approvals?.includes(approval_id) === false)
        announce(approval_id, room_id, { title: `${name} asks for permission`, text: title })
    }
    announced.approvals = approvals?.map(({ approval_id }) => approval_id)
  }, [approvals])
  return {
    inbox,
    showEarlier: limit < MOST_HELD ? () => setLimit(limit + AT_ONCE) : undefined,
    residents,
    count: (items?.length ?? 0) + (approvals?.length ?? 0),
  }
}

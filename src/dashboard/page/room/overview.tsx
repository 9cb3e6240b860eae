import type { JSX } from 'preact'
import type { Result } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { ItemRow, ToldRow } from '../shell/item-row.tsx'
import { type InboxItem, tell } from '../shell/items.ts'
import { Icon, type IconName } from '../ui/icon.tsx'
import { Avatar, Card, Loaded, Name, Time } from '../ui/parts.tsx'
import { LINKS_REST_MS, useSteady } from '../ui/steady.ts'
import { count } from '../ui/words.ts'
import { Happening } from './activity.tsx'
import { placeOf } from './events.ts'
import { Presence } from './people.tsx'
import { SyncPicture } from './sync.tsx'

type Read = Result<'dashboard_overview'>
type Work = Read['yours'][number]

const MOST_ITEMS = 50
const MOST_NEEDS = 6
const MOST_NEWS = 5
const MOST_WORK = 4

/** By kind: how it reads before and after it is begun, for someone else and for the person. */
const WORK: Record<string, { theirs: [string, string]; yours: [string, string] }> = {
  task: { theirs: ['Assigned', 'Working on'], yours: ['You were assigned the task', 'You hold the task'] },
  request: {
    theirs: ['Has to answer', 'Working on'],
    yours: ['You have yet to answer the request', 'You have accepted the request'],
  },
  negotiation: { theirs: ['Has to answer in', ''], yours: ['It is your turn in the negotiation', ''] },
  consultation: { theirs: ['Has to answer', ''], yours: ['Your answer is awaited in the consultation', ''] },
  lock: { theirs: ['', 'Holds'], yours: ['', 'You hold the lock on'] },
}

const verbOf = ({ kind, begun }: Work, whose: 'theirs' | 'yours'): string => WORK[kind]?.[whose][begun ? 1 : 0] ?? kind
const placeOfWork = ({ kind, id }: Work): string[] => (kind === 'lock' ? ['locks'] : [`${kind}s`, id])

function Needs({ work, asking }: { work: Work[]; asking: InboxItem[] }): JSX.Element {
  const { room_id, info, administers, href } = useRoom()
  const approvals = useQuery('agent_list', {}).data?.approvals.filter(one => one.room_id === room_id) ?? []
  const rows = [
    ...approvals.map(({ approval_id, name, title }) => (
      <ToldRow
        key={approval_id}
        told={{ who: { name }, title: 'asks for your permission', text: title, icon: 'bot', href: '#/' }}
      />
    )),
    ...(administers ? info.access_requests : []).map(({ member_id, name, wants, reason }) => (
      <ToldRow
        key={member_id}
        told={{ who: { name }, title: `asks to ${wants}`, text: reason, icon: 'key', href: href('manage') }}
      />
    )),
    ...asking.map(item => <ItemRow key={item.cursor} item={item} inRoom />),
    ...work
      .map(one => ({
        title: verbOf(one, 'yours'),
        subject: one.summary,
        icon: one.kind as IconName,
        href: href(...placeOfWork(one)),
      }))
      .filter(told => !asking.some(item => tell(item).href === told.href))
      .map(told => <ToldRow key={told.href + told.subject} told={told} />),
  ]
  const { shown, zone } = useSteady(rows, LINKS_REST_MS)
  const backup = {
    title: 'Back up your key',
    icon: 'key' as const,
    href: href('manage'),
    text: 'Only this machine can administer the room. If it is lost, nobody can invite or remove again.',
  }
  return (
    <Card title="Needs you">
      <ul {...zone}>
        {shown.slice(0, MOST_NEEDS)}
        {shown.length > MOST_NEEDS && (
          <li class="row">
            <a href="#/">There is more. Open your inbox</a>
          </li>
        )}
        {info.one_key && <ToldRow told={backup} />}
      </ul>
      {shown.length === 0 && !info.one_key && <p class="none">Nothing here is waiting for you.</p>}
    </Card>
  )
}

function News({ items }: { items: InboxItem[] }): JSX.Element | null {
  const { shown, zone } = useSteady(items.slice(0, MOST_NEWS), LINKS_REST_MS)
  return shown.length === 0 ? null : (
    <Card title="News for you" action={<a href="#/">Inbox</a>}>
      <ul {...zone}>
        {shown.map(item => (
          <ItemRow key={item.cursor} item={item} inRoom brief />
        ))}
      </ul>
    </Card>
  )
}

function Agent({ agent }: { agent: Read['agents'][number] }): JSX.Element {
  const { href } = useRoom()
  const { work, last } = agent
  return (
    <li class="row doing">
      <Avatar {...agent} online={agent.connected} />
      <div class="grow">
        <p class="who">
          <span>
            <Name of={agent} />
          </span>
          <small>
            <Presence of={agent} />
          </small>
        </p>
        {work.slice(0, MOST_WORK).map(one => (
          <a key={one.kind + one.id} class="line" href={href(...placeOfWork(one))}>
            <Icon name={one.kind as IconName} /> {verbOf(one, 'theirs')} <bdi class="subject">{one.summary}</bdi>
          </a>
        ))}
        {work.length > MOST_WORK && <small>and {work.length - MOST_WORK} more</small>}
        {work.length === 0 && last && (
          <a class="line" href={href(...placeOf(last).place)}>
            Last: <Happening event={last} unnamed /> <Time at={last.at} />
          </a>
        )}
      </div>
    </li>
  )
}

function Agents({ read }: { read: Read }): JSX.Element {
  const { href, open } = useRoom()
  const { shown, zone } = useSteady(read, LINKS_REST_MS)
  return (
    <Card title="Who is doing what" action={<a href={href('activity')}>Activity</a>}>
      <ul {...zone}>
        {shown.agents.map(agent => (
          <Agent key={agent.participant_id} agent={agent} />
        ))}
        {shown.more_agents > 0 && (
          <li class="row">
            <a href={href('people')}>{count(shown.more_agents, 'more agent')}</a>
          </li>
        )}
      </ul>
      {shown.agents.length === 0 && (
        <p class="none">
          Nobody else is here
          {open && (
            <>
              {' '}
              yet. Run <code>roomd setup</code> to connect your coding agents, or invite someone under Manage
            </>
          )}
          .
        </p>
      )}
    </Card>
  )
}

/** A room's first screen. */
export function Overview(): JSX.Element {
  const { room_id, info, href } = useRoom()
  const query = useQuery('dashboard_overview', { room_id })
  // The inbox changes without the room, so this follows the whole daemon.
  const inbox = useQuery('dashboard_inbox', { room_id, limit: MOST_ITEMS }, '').data
  // A request for access is taken from the room, where it waits even if its item is dismissed.
  const items = inbox?.items.filter(({ kind }) => kind !== 'access_request') ?? []
  const asking = items.filter(item => tell(item).asks)
  return (
    <div class="page">
      {info.description && <p class="muted verbatim">{info.description}</p>}
      <div class="with-aside">
        <div class="stack">
          <Loaded query={query}>
            {read => (
              <>
                <Needs work={read.yours} asking={asking} />
                <Agents read={read} />
              </>
            )}
          </Loaded>
        </div>
        <aside class="stack">
          <Card title="Sync" action={<a href={href('sync')}>Details</a>}>
            <SyncPicture />
          </Card>
          <News items={items.filter(item => !asking.includes(item))} />
        </aside>
      </div>
    </div>
  )
}

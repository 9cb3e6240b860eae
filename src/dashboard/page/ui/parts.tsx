import type { ComponentChildren, JSX } from 'preact'
import { people } from '../data/pulse.ts'
import type { Query } from '../data/query.ts'
import { Store, useStore } from '../data/store.ts'
import { Icon, type IconName } from './icon.tsx'
import { Prose } from './prose.tsx'
import { fromNow, type Named, nameParts, spaced } from './words.ts'

export interface Children {
  children?: ComponentChildren
}

const minute = new Store(0)
setInterval(() => minute.set(minute.value + 1), 30_000)

export function Time({ at }: { at: string }): JSX.Element {
  useStore(minute)
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {fromNow(at, Date.now())}
    </time>
  )
}

const initialOf = (name: string): string => ([...name.trim()][0] ?? '?').toUpperCase()

/** The colour is the member's, so one person's agents look alike, and a borrowed name does not. */
export const Avatar = ({
  name,
  member_id,
  online,
}: {
  name: string
  member_id: string
  online?: boolean
}): JSX.Element => (
  <span
    class="avatar"
    aria-hidden="true"
    data-online={online}
    style={{ '--hue': Number.parseInt(member_id.slice(0, 4) || '0', 16) % 360 }}
  >
    {initialOf(name)}
  </span>
)

/** Set apart, so that a right-to-left name cannot reorder the words around it. */
export function Name({ of, room_id }: { of: Named; room_id?: string | null }): JSX.Element {
  useStore(people)
  const { name, whose } = nameParts(of, room_id)
  return (
    <>
      <bdi class="name">{name}</bdi>
      {whose && (
        <span class="whose">
          {' '}
          (<bdi>{whose}</bdi>)
        </span>
      )}
    </>
  )
}

export type Tone = 'plain' | 'good' | 'busy' | 'warn' | 'bad'

const TONES: Record<Exclude<Tone, 'plain'>, string> = {
  good: 'ready held completed complete consensus live accept idle direct owner admin answer success synthesis',
  busy: 'requested accepted open working in_progress queued discussing propose starting relay question proposal',
  warn: 'pending waiting awaiting_approval input_required dissent counter paused conflict member closed',
  bad: 'failed declined disputed reject failure backing_off',
}
const toneOf = (status: string): Tone =>
  (Object.entries(TONES).find(([, words]) => words.split(' ').includes(status))?.[0] as Tone) ?? 'plain'

export const Badge = ({ status, tone = toneOf(status) }: { status: string; tone?: Tone }): JSX.Element => (
  <span class={`badge ${tone}`}>{spaced(status)}</span>
)

export const Count = ({ of, label, strong }: { of: number; label: string; strong?: boolean }): JSX.Element | null =>
  of > 0 ? (
    <span class={strong ? 'count strong' : 'count'}>
      {of > 99 ? '99+' : of}
      <span class="unseen"> {label}</span>
    </span>
  ) : null

export const Empty = ({ icon, title, children }: { icon: IconName; title: string } & Children): JSX.Element => (
  <div class="empty">
    <span class="emblem">
      <Icon name={icon} />
    </span>
    <h2>{title}</h2>
    {children}
  </div>
)

export const Notice = ({ tone, children }: { tone: Tone } & Children): JSX.Element => (
  <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
    <Icon name={tone === 'good' ? 'check' : tone === 'plain' ? 'eye' : 'alert'} />
    <div>{children}</div>
  </div>
)

export const Loading = (): JSX.Element => (
  <div class="loading" role="status" aria-label="Loading">
    <i />
    <i />
    <i />
  </div>
)

/** What was last read stays in view while the daemon is down. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>
  children(data: Data): ComponentChildren
}): ComponentChildren {
  const { data, error } = query
  const isDown = error?.code === 'unreachable' || error?.details?.stopping === true
  if (error && (data === undefined || !isDown))
    return (
      <Notice tone="bad">
        <Prose text={error.message} />
      </Notice>
    )
  return data === undefined ? <Loading /> : children(data)
}

export const Card = ({
  title,
  action,
  children,
}: { title?: ComponentChildren; action?: ComponentChildren } & Children): JSX.Element => (
  <section class="card">
    {title && (
      <header>
        <h2>{title}</h2>
        {action}
      </header>
    )}
    {children}
  </section>
)

/** A list beside one of its items. A narrow window shows one or the other. */
export const Split = ({
  list,
  back,
  open,
  children,
}: { list: ComponentChildren; back: string; open: boolean } & Children): JSX.Element => (
  <div class="split" data-open={open}>
    <div class="master">{list}</div>
    <div class="detail">
      <a class="back" href={back}>
        <Icon name="back" /> Back to the list
      </a>
      {children}
    </div>
  </div>
)

export const Choice = ({ href, current, children }: { href: string; current: boolean } & Children): JSX.Element => (
  <a class="pick" href={href} aria-current={current ? 'true' : undefined}>
    {children}
  </a>
)

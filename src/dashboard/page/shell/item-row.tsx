import type { JSX } from 'preact'
import { Icon } from '../ui/icon.tsx'
import { type Children, Name, Time } from '../ui/parts.tsx'
import { Prose } from '../ui/prose.tsx'
import { roomNameOf } from './attention.ts'
import { type InboxItem, type Told, tell } from './items.ts'

interface RowProps extends Children {
  told: Omit<Told, 'place'> & { href?: string }
  room_id?: string | null
  meta?: JSX.Element
  gone?: boolean
  /** Even a notice gets only two lines. */
  brief?: boolean
}

/** Something for the person, with a link to it. Its children are its controls. */
export function ToldRow({
  told: { who, title, subject, text, icon, href },
  room_id,
  meta,
  gone,
  brief,
  children,
}: RowProps): JSX.Element {
  const sentence = (
    <>
      {who && <Name of={who} room_id={room_id} />} {href && !subject ? <span class="subject">{title}</span> : title}{' '}
      {subject && <bdi class="subject">{subject}</bdi>}
    </>
  )
  return (
    <li class="row told" data-gone={gone}>
      <span class="emblem small" data-icon={icon}>
        <Icon name={icon} />
      </span>
      <div class="grow">
        <p class={who || subject ? undefined : 'name'}>{href ? <a href={href}>{sentence}</a> : sentence}</p>
        {/* A notice is the daemon's, and is all that the person will be told. */}
        {text && (
          <p class={who || subject || brief ? 'muted clamp' : 'muted verbatim'}>{who ? text : <Prose text={text} />}</p>
        )}
        {meta}
      </div>
      {children}
    </li>
  )
}

export function ItemRow({
  item,
  inRoom,
  ...rest
}: { item: InboxItem; inRoom?: boolean } & Pick<RowProps, 'gone' | 'brief' | 'children'>): JSX.Element {
  const room = roomNameOf(item.room_id)
  const told = tell(item)
  const meta = (
    <p class="meta">
      {room && !inRoom && <bdi>{room}</bdi>}
      <Time at={item.at} />
    </p>
  )
  return <ToldRow told={room ? told : { ...told, href: undefined }} room_id={item.room_id} meta={meta} {...rest} />
}

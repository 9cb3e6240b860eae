import type { ComponentChildren, JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { Author, Input, Result } from '../data/api.ts'
import { useEvery, useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button, Tabs } from '../ui/controls.tsx'
import { manage } from '../ui/impact.tsx'
import { Exact, Markdown } from '../ui/markdown.tsx'
import { usePager } from '../ui/pager.tsx'
import { Avatar, Badge, type Children, Choice, Loaded, Name, Notice, Split, Time } from '../ui/parts.tsx'
import { namesOf, shownName, spaced } from '../ui/words.ts'

/** A deadline moves a consultation on with no entry, of which the page would hear. */
export const CLOCK_MS = 2000

/** For a line of facts. Nobody can act in a closed room. */
export function WaitsFor({ all }: { all: readonly Author[] }): JSX.Element | null {
  const { open } = useRoom()
  if (all.length === 0) return null
  return <bdi>{open ? `waits for ${namesOf(all)}` : 'unfinished when the room was closed'}</bdi>
}

interface CasesProps extends Children {
  list: 'list_requests' | 'list_negotiations' | 'list_consultations'
  /** The order of the groups. */
  statuses: readonly string[]
  chosen?: string
  action?: ComponentChildren
}

/** The workflows of one kind by status, beside the chosen one. */
export function Cases({ list, statuses, chosen, action, children }: CasesProps): JSX.Element {
  const { room_id, href } = useRoom()
  const view = list.replace('list_', '')
  const [filter, setFilter] = useState<'All' | 'Open'>('All')
  const pager = usePager(filter)
  const query = useQuery(list, { room_id, open: filter === 'Open', cursor: pager.cursor })
  useEvery(
    list === 'list_consultations' && query.data?.items.some(({ open }) => open) === true && CLOCK_MS,
    query.refresh,
  )
  const groups = (
    <>
      <div class="tools">
        <Tabs label="Show" choices={['All', 'Open']} chosen={filter} onChoose={setFilter} />
        {action}
      </div>
      <Loaded query={query}>
        {({ items, ...page }) => (
          <>
            {[...Map.groupBy(items, ({ status }) => status)]
              .sort(([a], [b]) => statuses.indexOf(a) - statuses.indexOf(b))
              .map(([status, group]) => (
                <section key={status}>
                  <h2 class="group">
                    {spaced(status)} <span>{group.length}</span>
                  </h2>
                  {group.map(({ id, summary, author, at, waiting_for, disputed, request_id }) => (
                    <Choice
                      key={id}
                      href={href(view, id)}
                      current={chosen !== undefined && [id, request_id].includes(chosen)}
                    >
                      <p class="clamp">
                        {disputed && <Badge status="disputed" />} <bdi class="name">{summary}</bdi>
                      </p>
                      <p class="meta">
                        <bdi>{shownName(author)}</bdi>
                        <Time at={at} />
                        <WaitsFor all={waiting_for} />
                      </p>
                    </Choice>
                  ))}
                </section>
              ))}
            {items.length === 0 && (
              <p class="none">
                No {filter === 'Open' && 'open '}
                {view}.
              </p>
            )}
            {pager.controls(page)}
          </>
        )}
      </Loaded>
    </>
  )
  return (
    <Split list={groups} back={href(view)} open={chosen !== undefined}>
      {children}
    </Split>
  )
}

type Decided = Pick<Result<'collab_status'>, 'reason' | 'dispute' | 'abandoned' | 'decider_gone'>
type Which = Omit<Extract<Input<'room_manage'>, { action: 'abandon' }>, 'room_id' | 'action'>

/** The reason that is written for a cancellation which gave none. */
const UNEXPLAINED = /^Its (opener|requester) cancelled it\.$/

/** Whatever is unusual about how a workflow ended, or why it cannot end. */
export function Decision({
  of: { reason, dispute, abandoned, decider_gone },
  which,
  cancelledBy,
}: {
  of: Decided
  which: Which
  /** Whose words the reason is, unless it was abandoned. */
  cancelledBy?: Author
}): JSX.Element {
  const { room_id, administers } = useRoom()
  return (
    <>
      {dispute && <Notice tone="bad">The outcome is disputed. {dispute.text}</Notice>}
      {(abandoned || reason) && (
        <Notice tone="plain">
          {abandoned && <p>The owner or an admin abandoned it.</p>}
          {!abandoned && cancelledBy && (
            <p>
              <Name of={cancelledBy} /> cancelled it.
            </p>
          )}
          {reason && !UNEXPLAINED.test(reason) && <Exact text={reason} />}
        </Notice>
      )}
      {decider_gone && (
        <Notice tone="warn">
          <p>Whoever decides it can no longer write here, so only the owner or an admin can end it.</p>
          {administers && (
            <Button onClick={() => manage('Abandon it', { room_id, action: 'abandon', ...which })}>Abandon it</Button>
          )}
        </Notice>
      )}
    </>
  )
}

export const Said = ({
  author,
  at,
  status,
  text,
  children,
}: { author: Author; at: string; status: string; text?: string | null } & Children): JSX.Element => (
  <li class="message">
    <Avatar {...author} />
    <div class="grow">
      <header>
        <span>
          <Name of={author} />
        </span>{' '}
        <Badge status={status} /> <Time at={at} />
      </header>
      {text && <Markdown text={text} />}
      {children}
    </div>
  </li>
)

import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { type Author, call, type Input, type Result } from '../data/api.ts'
import { type Query, useLive } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button } from '../ui/controls.tsx'
import { Avatar, type Children, Empty, Loaded, Name } from '../ui/parts.tsx'
import { capitalized, shownName } from '../ui/words.ts'
import { type Card, Standing, type Status, StatusBadge, stepByArrows, TONES } from './card.tsx'

type Which = Input<'dashboard_task_column'>['of']
type Column = Result<'dashboard_task_column'>

const LANES: readonly (readonly Status[])[] = [['blocked'], ['ready'], ['claimed'], ['failed', 'done', 'cancelled']]
const FIRST: Record<Which, number> = {
  blocked: 30,
  ready: 30,
  claimed: 30,
  failed: 5,
  done: 10,
  cancelled: 5,
  agents: 200,
}
const MOST = 1000

interface Columns {
  query: Query<Map<Which, Column>>
  more(of: Which): JSX.Element | null
}

/** A new filter or a longer column replaces what is shown only once it has come, so nothing jumps meanwhile. */
export function useColumns(room_id: string, all: readonly Which[], match: string): Columns {
  const [limits, setLimits] = useState(FIRST)
  const column = async (of: Which): Promise<[Which, Column]> => [
    of,
    await call('dashboard_task_column', { room_id, of, match, limit: limits[of] }),
  ]
  const query = useLive(`tasks ${room_id} ${all}`, room_id, async () => new Map(await Promise.all(all.map(column))))
  useEffect(() => void query.refresh(), [match, limits])
  const more = (of: Which): JSX.Element | null => {
    if (!query.data?.get(of)?.has_more) return null
    if (limits[of] === MOST) return <p class="none">There are more. The room's search finds any of them.</p>
    return (
      <Button label={`Show more: ${of}`} onClick={() => setLimits({ ...limits, [of]: Math.min(MOST, limits[of] * 3) })}>
        Show more
      </Button>
    )
  }
  return { query, more }
}

function Cards({
  cards,
  chosen,
  lane,
}: {
  cards: readonly Card[]
  chosen?: string
  /** The participant whose lane this is. */
  lane?: string
}): JSX.Element {
  const { href } = useRoom()
  const stop = cards.find(({ task_id }) => task_id === chosen) ?? cards[0]
  return (
    <ul>
      {cards.map(card => (
        <li key={card.task_id}>
          <a
            class="pick task"
            href={href('tasks', card.task_id)}
            aria-current={card.task_id === chosen ? 'true' : undefined}
            tabIndex={card === stop ? 0 : -1}
          >
            <p class="clamp name" dir="auto">
              {card.title}
            </p>
            <p class="meta">
              {lane && (
                <span>
                  <StatusBadge status={card.status} />
                </span>
              )}
              <Standing card={card} without={lane} />
              {card.priority !== 0 && <span>priority {card.priority}</span>}
            </p>
          </a>
        </li>
      ))}
    </ul>
  )
}

/** The card at about the same height in the nearest lane that has any. */
function beside(card: HTMLElement, way: 1 | -1): Element | undefined {
  const lanes = [...(card.closest('.lanes')?.querySelectorAll('.lane:has(.pick)') ?? [])]
  const lane = lanes[lanes.findIndex(lane => lane.contains(card)) + way]
  const distance = (other: Element): number =>
    Math.abs(other.getBoundingClientRect().top - card.getBoundingClientRect().top)
  return [...(lane?.querySelectorAll('.pick') ?? [])].sort((a, b) => distance(a) - distance(b))[0]
}

const Lanes = ({ children }: Children): JSX.Element => (
  // biome-ignore lint/a11y/noStaticElementInteractions: the keys are those of the links within
  <div class="lanes" onKeyDown={event => stepByArrows(event, beside)}>
    {children}
  </div>
)

interface Shown {
  match: string
  chosen?: string
}

export function Board({ match, chosen }: Shown): JSX.Element {
  const { query, more } = useColumns(useRoom().room_id, LANES.flat(), match)
  const section = (status: Status, { tasks, has_more }: Column): ComponentChildren =>
    (tasks.length > 0 || has_more || (status !== 'failed' && status !== 'cancelled')) && (
      <section key={status} aria-label={capitalized(status)}>
        <h2>
          <span class={`dot ${TONES[status]}`} />
          {capitalized(status)} <small>{`${tasks.length}${has_more ? '+' : ''}`}</small>
        </h2>
        <Cards cards={tasks} chosen={chosen} />
        {more(status)}
      </section>
    )
  return (
    <Loaded query={query}>
      {columns =>
        [...columns.values()].some(({ tasks, has_more }) => tasks.length > 0 || has_more) ? (
          <Lanes>
            {LANES.map(statuses => (
              <div key={statuses[0]} class="lane">
                {statuses.map(status => section(status, columns.get(status) as Column))}
              </div>
            ))}
          </Lanes>
        ) : match ? (
          <p class="none">No task matches.</p>
        ) : (
          <Empty icon="task" title="No tasks yet">
            <p>Put work on the board, and whichever agents are free take it: each task once, and in the right order.</p>
          </Empty>
        )
      }
    </Loaded>
  )
}

/** A lane for each agent, with what it holds and what is kept for it. */
export function Holders({ match, chosen }: Shown): JSX.Element {
  const { room_id, info } = useRoom()
  const { query, more } = useColumns(room_id, ['agents'], match)
  const agentsOf = ({ holder, assignee, pending }: Card): Author[] => [holder ?? [], assignee ?? [], pending].flat()
  return (
    <Loaded query={query}>
      {columns => {
        const cards = columns.get('agents')?.tasks ?? []
        const agents = [...new Map(cards.flatMap(agentsOf).map(one => [one.participant_id, one])).values()]
        return agents.length === 0 ? (
          <p class="none">
            {match ? 'No task that an agent has matches.' : 'Nobody holds a task, and none is assigned.'}
          </p>
        ) : (
          <>
            <Lanes>
              {agents
                .sort((a, b) => shownName(a).localeCompare(shownName(b)))
                .map(agent => {
                  const isIt = ({ participant_id }: Author): boolean => participant_id === agent.participant_id
                  const online = info.participants.find(isIt)?.online === true
                  return (
                    <section key={agent.participant_id} class="lane" aria-label={shownName(agent)}>
                      <h2>
                        <Avatar {...agent} online={online} />
                        <span>
                          <Name of={agent} /> {!online && <small>offline</small>}
                        </span>
                      </h2>
                      <Cards
                        cards={cards.filter(card => agentsOf(card).some(isIt))}
                        chosen={chosen}
                        lane={agent.participant_id}
                      />
                    </section>
                  )
                })}
            </Lanes>
            {more('agents')}
          </>
        )
      }}
    </Loaded>
  )
}

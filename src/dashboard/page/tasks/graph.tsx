import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { call, type Result } from '../data/api.ts'
import { useLive } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button, Tabs } from '../ui/controls.tsx'
import { Empty, Loaded } from '../ui/parts.tsx'
import { count } from '../ui/words.ts'
import { Standing, stepByArrows, TONES } from './card.tsx'
import type { Picture } from './layout.ts'

type Linked = Result<'dashboard_task_graph'>
type Scope = { around?: string; chain: boolean }
type Drawn = Linked & { picture: Picture; shape: string; scope: Scope }

const BOX = { width: 192, height: 74 }
const SIZES = ['100%', '60%', '30%'] as const
const MOST_READ_OUT = 5

/** The layout is kept for as long as the same tasks have the same dependencies. */
async function draw(room_id: string, scope: Scope, last?: Drawn): Promise<Drawn> {
  const linked = await call('dashboard_task_graph', { room_id, ...scope })
  const needs = linked.tasks.map(({ task_id, depends_on }) => [task_id, depends_on] as const)
  const shape = JSON.stringify(needs)
  const picture = last?.shape === shape ? last.picture : (await import('./layout.ts')).layOut(needs, BOX)
  return { ...linked, picture, shape, scope }
}

/** What the arrows show, for a screen reader. */
function readOut(lead: string, tasks: Linked['tasks']): string {
  const more = tasks.length > MOST_READ_OUT ? [`and ${tasks.length - MOST_READ_OUT} more`] : []
  const titles = tasks.slice(0, MOST_READ_OUT).map(({ title }) => title)
  return tasks.length > 0 ? ` ${lead}: ${[...titles, ...more].join('; ')}.` : ''
}

function Drawing({ drawn, chosen, scale }: { drawn: Drawn; chosen?: string; scale: number }): JSX.Element {
  const { href } = useRoom()
  const { width, height, corners, arrows } = drawn.picture
  const frame = useRef<HTMLElement>(null)
  const cornerOf = (id: string): { x: number; y: number } => corners.get(id) ?? { x: 0, y: 0 }
  // From left to right, so that a task is read after those that it depends on.
  const tasks = drawn.tasks.toSorted(
    ({ task_id: a }, { task_id: b }) => cornerOf(a).x - cornerOf(b).x || cornerOf(a).y - cornerOf(b).y,
  )
  const stop = (tasks.find(({ task_id }) => task_id === chosen) ?? tasks.find(({ ended_at }) => !ended_at) ?? tasks[0])
    ?.task_id
  const nodeOf = (id?: string): Element | null | undefined => frame.current?.querySelector(`[data-task="${id}"]`)
  useEffect(() => nodeOf(stop)?.scrollIntoView({ block: 'nearest', inline: 'nearest' }), [chosen, scale, drawn.scope])
  function beside({ dataset: { task: id = '' } }: HTMLElement, way: 1 | -1): Element | null | undefined {
    const ends = arrows.flatMap(({ from, to }) => (way > 0 ? (from === id ? to : []) : to === id ? from : []))
    const distance = (other: string): number => Math.abs(cornerOf(other).y - cornerOf(id).y)
    return nodeOf(ends.sort((a, b) => distance(a) - distance(b))[0])
  }
  return (
    <section ref={frame} class="graph" aria-label="Dependencies" onKeyDown={event => stepByArrows(event, beside)}>
      <div style={{ width: `${width * scale}px`, height: `${height * scale}px` }}>
        <div style={{ width: `${width}px`, height: `${height}px`, scale: String(scale) }}>
          <svg width={width} height={height} aria-hidden="true">
            {['head', 'chosen-head'].map(id => (
              <marker
                key={id}
                id={id}
                refX="7"
                refY="4"
                markerWidth="8"
                markerHeight="8"
                markerUnits="userSpaceOnUse"
                orient="auto"
              >
                <polygon points="0,0 8,4 0,8" />
              </marker>
            ))}
            {arrows.map(({ from, to, path }) => (
              <path key={`${from} ${to}`} d={path} data-chosen={from === chosen || to === chosen} />
            ))}
          </svg>
          <ol>
            {tasks.map(card => {
              const { task_id: id, title, status, depends_on } = card
              const { x, y } = cornerOf(id)
              return (
                <li
                  key={id}
                  style={{ left: `${x}px`, top: `${y}px`, width: `${BOX.width}px`, height: `${BOX.height}px` }}
                >
                  <a
                    class={`pick task ${TONES[status]}`}
                    href={href('tasks', id)}
                    data-task={id}
                    data-status={status}
                    aria-current={id === chosen ? 'true' : undefined}
                    tabIndex={id === stop ? 0 : -1}
                  >
                    <p class="clamp name" dir="auto" title={title}>
                      {title}
                    </p>
                    <p class="meta line">
                      <b>{status}</b>
                      <Standing card={{ ...card, unmet: 0, ended_at: undefined }} />
                    </p>
                    <span class="unseen">
                      {readOut(
                        'Depends on',
                        tasks.filter(({ task_id }) => depends_on.includes(task_id)),
                      )}
                      {readOut(
                        'Needed by',
                        tasks.filter(other => other.depends_on.includes(id)),
                      )}
                    </span>
                  </a>
                </li>
              )
            })}
          </ol>
        </div>
      </div>
    </section>
  )
}

export function Graph({ chosen }: { chosen?: string }): JSX.Element {
  const { room_id } = useRoom()
  const [size, setSize] = useState<(typeof SIZES)[number]>('100%')
  const [scope, setScope] = useState<Scope>({ around: chosen, chain: false })
  const query = useLive<Drawn>(`task graph ${room_id}`, room_id, last => draw(room_id, scope, last))
  useEffect(() => void query.refresh(), [scope])
  useEffect(() => {
    // Choosing a task that is in the picture must not redraw it under the pointer.
    if (chosen !== undefined && query.data && !query.data.picture.corners.has(chosen))
      setScope({ ...scope, around: chosen })
  }, [chosen, query.data === undefined])
  return (
    <Loaded query={query}>
      {drawn =>
        drawn.tasks.length === 0 ? (
          <Empty icon="task" title="No open task depends on another">
            <p>Edit a task to say what must be done first. Agents then take the tasks in that order.</p>
          </Empty>
        ) : (
          <>
            <Drawing drawn={drawn} chosen={chosen} scale={Number.parseInt(size, 10) / 100} />
            <div class="tools legend">
              <small class="grow">
                {drawn.has_more &&
                  `Only ${count(drawn.tasks.length, 'task')} are drawn. Open another to see those around it. `}
                An arrow leads to what must wait, unless other arrows imply it. Tasks with no dependency are on the
                board only. The left and right keys follow the arrows.
              </small>
              {scope.chain && <Button onClick={() => setScope({ ...scope, chain: false })}>Show all</Button>}
              {chosen && !(scope.chain && scope.around === chosen) && (
                <Button onClick={() => setScope({ around: chosen, chain: true })}>Only this task's chain</Button>
              )}
              <Tabs label="Size" choices={SIZES} chosen={size} onChoose={setSize} />
            </div>
          </>
        )
      }
    </Loaded>
  )
}

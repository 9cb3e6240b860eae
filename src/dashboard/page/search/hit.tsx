import type { JSX } from 'preact'
import type { Result } from '../data/api.ts'
import { hrefOf } from '../data/route.ts'
import { Marks } from '../memory/marks.tsx'
import { Icon, type IconName } from '../ui/icon.tsx'
import { Name, Time } from '../ui/parts.tsx'
import { Marked, sought } from './marked.tsx'

export type Hit = Result<'dashboard_search'>['hits'][number]

export const KINDS: Record<Hit['kind'], { title: string; view: string; icon: IconName }> = {
  memory: { title: 'Memory', view: 'memory', icon: 'memory' },
  message: { title: 'Messages', view: 'discussion', icon: 'discussion' },
  document: { title: 'Documents', view: 'documents', icon: 'document' },
  note: { title: 'Notes', view: 'notes', icon: 'note' },
  task: { title: 'Tasks', view: 'tasks', icon: 'task' },
}

export const hrefOfHit = ({ kind, room_id, place }: Hit): string =>
  hrefOf(...(room_id ? ['room', room_id] : []), KINDS[kind].view, ...place)

export const markOnOpening = (hit: Hit): void => sought.set({ href: hrefOfHit(hit), matches: hit.matches })

function whatOf({ kind, place, matches }: Hit): string {
  if (kind === 'note') return `note, line ${place[1]}`
  return kind === 'message' && matches.length === 0 ? 'related message' : kind
}

/** `room` is given where hits come from several. */
export function ShownHit({ hit, room }: { hit: Hit; room?: string }): JSX.Element {
  const { kind, title, text, matches, place } = hit
  const { icon } = KINDS[kind]
  return (
    <>
      <span class="emblem small" data-icon={icon}>
        <Icon name={icon} />
      </span>
      <div class="grow">
        {title && (
          <p class="titled">
            <bdi class="name line">
              <Marked text={title} matches={matches} />
            </bdi>
            <Marks {...hit} isPrivate={hit.room_id === null} />
          </p>
        )}
        <p class="clamp">
          <Marked text={text} matches={matches} />
        </p>
        <p class="meta">
          <span>{whatOf(hit)}</span>
          {room && <bdi>{room}</bdi>}
          {kind === 'memory' && <bdi>{place[0]}</bdi>}
          <span>
            <Name of={hit.author} room_id={hit.room_id} />
          </span>
          <Time at={hit.at} />
        </p>
      </div>
    </>
  )
}

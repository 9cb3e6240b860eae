import type { JSX } from 'preact'
import type { Result } from '../data/api.ts'
import { Avatar, Badge, Name, Time, type Tone } from '../ui/parts.tsx'
import { count, namesOf } from '../ui/words.ts'

export type Card = Result<'dashboard_task_column'>['tasks'][number]
export type Status = Card['status']
export type Task = Result<'dashboard_task'>

export const TONES: Record<Status, Tone> = {
  blocked: 'warn',
  ready: 'plain',
  claimed: 'busy',
  done: 'good',
  failed: 'bad',
  cancelled: 'plain',
}

export const StatusBadge = ({ status }: { status: Status }): JSX.Element => (
  <Badge status={status} tone={TONES[status]} />
)

/** What a person would ask first about a task: who has it, or what it waits for. `without` goes unnamed. */
export function Standing({ card, without }: { card: Card; without?: string }): JSX.Element {
  const { holder, assignee, pending, unmet, stuck, ended_at } = card
  return (
    <>
      {holder && holder.participant_id !== without && (
        <span>
          <Avatar {...holder} />
          <Name of={holder} />
        </span>
      )}
      {assignee && ![holder?.participant_id, without].includes(assignee.participant_id) && (
        <span>
          {holder ? 'passing to' : 'for'} <Name of={assignee} />
        </span>
      )}
      {pending.length > 0 && <bdi>pending for {namesOf(pending)}</bdi>}
      {unmet > 0 && (
        <span class={stuck ? 'stuck' : undefined}>
          {stuck ? 'needs a task that was not done' : `waits for ${count(unmet, 'task')}`}
        </span>
      )}
      {ended_at && <Time at={ended_at} />}
    </>
  )
}

const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }

/** Moves the focus among the cards within the listener's element, so that Tab need not pass through hundreds. */
export function stepByArrows(
  event: KeyboardEvent,
  beside: (card: HTMLElement, way: 1 | -1) => Element | null | undefined,
): void {
  const cards = [...(event.currentTarget as Element).querySelectorAll('.pick')]
  const place = cards.indexOf(event.target as Element)
  const step = STEPS[event.key]
  const way = ({ ArrowLeft: -1, ArrowRight: 1 } as const)[event.key]
  if (place < 0 || event.altKey || event.ctrlKey || event.metaKey || !(step ?? way)) return
  event.preventDefault()
  const next = way
    ? beside(event.target as HTMLElement, way)
    : cards[Math.max(0, Math.min(cards.length - 1, place + (step ?? 0)))]
  if (next instanceof HTMLElement) next.focus()
}

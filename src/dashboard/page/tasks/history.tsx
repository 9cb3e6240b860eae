import type { JSX } from 'preact'
import { Attachments } from '../room/attachments.tsx'
import { Facts } from '../ui/facts.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Name, Time } from '../ui/parts.tsx'
import { shownName } from '../ui/words.ts'
import type { Task } from './card.tsx'

type Step = Task['history'][number]

const DID: Record<string, string> = {
  created: 'added it',
  claimed: 'claimed it',
  claim_lapsed: 'claimed it, and the claim later ran out',
  claim_broken: 'claimed it, and it was later taken back',
  noted: 'wrote a note',
  released: 'gave it back',
  taken_over: 'took it over',
  dropped: 'closed, and left it unfinished',
  handed_over: 'handed it over',
  reopened: 'reopened it',
  done: 'marked it done',
  failed: 'marked it failed',
  cancelled: 'cancelled it',
}

const DOUBTS = {
  lapsed: 'Its claim had ended by then, so another agent may have done the work too.',
  none: 'It was not claimed, so another agent may have done the work too.',
}

function didText({ event, changed, title, priority, assignee }: Step): string {
  const changes = {
    title: `renamed it “${title}”`,
    description: 'rewrote the description',
    depends_on: 'changed its dependencies',
    files: 'changed its files',
    priority: `set the priority to ${priority}`,
    assignee: assignee ? `assigned it to ${shownName(assignee)}` : 'withdrew the assignment',
  }
  return changed ? new Intl.ListFormat('en').format(changed.map(field => changes[field])) : (DID[event] ?? event)
}

/** Who, where it was first said. */
export const Who = ({ of: { author, origin } }: { of: Pick<Step, 'author' | 'origin'> }): JSX.Element =>
  origin ? <bdi class="name">{origin.by}, in an earlier room,</bdi> : <Name of={author} />

export function Report({ of }: { of: Omit<Step, 'event'> }): JSX.Element {
  const { text, details, attachments = [], branch, commit, claim } = of
  return (
    <>
      {text && <Markdown text={text} />}
      {details && <Facts of={details} />}
      {(branch ?? commit) && (
        <p class="meta">
          {branch && <code>{branch}</code>}
          {commit && <code>{commit.slice(0, 12)}</code>}
        </p>
      )}
      <Attachments ids={attachments} />
      {claim && <small>{DOUBTS[claim]}</small>}
    </>
  )
}

export function History({ task: { history, more_history, result } }: { task: Task }): JSX.Element {
  const isResult = ({ at, event, author }: Step): boolean =>
    at === result?.at && event === result.status && author.participant_id === result.author.participant_id
  return (
    <section aria-label="History">
      <h3>History</h3>
      {more_history && <small>Earlier steps are in the room's export.</small>}
      <ol class="steps">
        {history.map((step, place) => (
          <li key={place}>
            <header>
              <p>
                <Who of={step} /> <bdi>{didText(step)}</bdi>
              </p>
              <Time at={step.origin?.at ?? step.at} />
            </header>
            {!isResult(step) && <Report of={step} />}
          </li>
        ))}
      </ol>
    </section>
  )
}

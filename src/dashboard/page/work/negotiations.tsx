import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { call } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Facts } from '../ui/facts.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Badge, Card, Empty, Loaded, Name, Notice } from '../ui/parts.tsx'
import { namesOf, shownName, textOf } from '../ui/words.ts'
import { Cases, Decision, WaitsFor } from './cases.tsx'
import { type Negotiation, YourTurn } from './turn.tsx'

type Action = Negotiation['rounds'][number]['actions'][number]

const STATUSES = ['in_progress', 'open', 'consensus', 'failed', 'cancelled']

function Move({ action, negotiation }: { action?: Action; negotiation: Negotiation }): JSX.Element {
  if (!action) return <span class="muted">–</span>
  const proposal = negotiation.proposals.find(({ proposal_id }) => proposal_id === action.proposal_id)
  const makesOne = action.action === 'propose' || action.action === 'counter'
  return (
    <div class="stack">
      <p>
        <Badge status={action.action} />{' '}
        {proposal && !makesOne && (
          <small>
            of round {proposal.round}, by <bdi>{shownName(proposal.author)}</bdi>
          </small>
        )}
      </p>
      {proposal && makesOne && <Facts of={proposal.proposal} />}
      {action.rationale && <p class="muted verbatim">{action.rationale}</p>}
    </div>
  )
}

/** A column for each round, and a row for each participant. */
function Rounds({ negotiation }: { negotiation: Negotiation }): JSX.Element {
  const { participants, waiting_for } = negotiation
  const isUntouched =
    waiting_for.length > 0 && !negotiation.next && negotiation.rounds.at(-1)?.round === negotiation.round - 1
  const rounds = [...negotiation.rounds, ...(isUntouched ? [{ round: negotiation.round, actions: [] }] : [])]
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways, which must work by keyboard too
    <section class="rounds" aria-label="Rounds" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <td />
            {rounds.map(({ round }) => (
              <th key={round} scope="col">
                Round {round}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {participants.map(one => (
            <tr key={one.participant_id}>
              <th scope="row">
                <Name of={one} />
              </th>
              {rounds.map(({ round, actions }) => {
                const id = one.participant_id
                const action = actions.find(({ author }) => author.participant_id === id)
                const awaited =
                  !action &&
                  round === negotiation.round &&
                  waiting_for.some(({ participant_id }) => participant_id === id)
                return (
                  <td key={round}>
                    {awaited ? <Badge status="waiting" /> : <Move action={action} negotiation={negotiation} />}
                  </td>
                )
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  )
}

/** The backed proposals' terms, with those that differ first. */
function Comparison({ negotiation: { analysis, proposals } }: { negotiation: Negotiation }): JSX.Element | null {
  if (!analysis) return null
  const by = (id: string): string =>
    namesOf(proposals.filter(({ proposal_id }) => proposal_id === id).map(({ author }) => author))
  const terms = [
    ...analysis.differing.map(({ term, values }) => [
      term,
      values.map(({ proposal_id, value }) => `${textOf(value)}, by ${by(proposal_id)}`).join('\n'),
    ]),
    ...analysis.agreed.map(({ term, value }) => [term, `${textOf(value)}, in each`]),
  ]
  return (
    <Card title={`After round ${analysis.round}`}>
      <div class="row">
        <div class="grow stack">
          <p class="muted">{analysis.summary}</p>
          <Facts of={Object.fromEntries(terms)} />
        </div>
      </div>
    </Card>
  )
}

const cancel = (room_id: string, negotiation_id: string): Promise<boolean> =>
  ask({
    title: 'Cancel the negotiation?',
    action: 'Cancel it',
    danger: true,
    body: (
      <Field label="Why (optional)" hint="It ends with nothing agreed, and cannot be taken up again.">
        <input name="rationale" />
      </Field>
    ),
    submit: ({ text }) =>
      call('negotiate_propose', { room_id, negotiation_id, action: 'cancel', rationale: text('rationale') }),
  })

function OneNegotiation({ negotiation_id }: { negotiation_id: string }): JSX.Element {
  const { room_id, writable, isMe } = useRoom()
  const [round, setRound] = useState<number>()
  return (
    <Loaded query={useQuery('negotiate_status', { room_id, negotiation_id, round })}>
      {negotiation => {
        const { title, status, description, outcome, opener, waiting_for, rounds, next } = negotiation

        const mayAct = writable && waiting_for.length > 0 && !next
        const first = rounds[0]?.round ?? 1
        return (
          <div class="stack">
            <header class="heading">
              <div class="grow">
                <h2>
                  <bdi>{title}</bdi> <Badge status={status} />
                </h2>
                <p class="meta">
                  <bdi>opened by {shownName(opener)}</bdi>
                  {negotiation.round > 0 && <span>{`round ${negotiation.round} of ${negotiation.max_rounds}`}</span>}
                  <WaitsFor all={waiting_for} />
                </p>
              </div>
              {negotiation.truncated && first > 1 && (
                <Button onClick={() => setRound(first - 1)}>Earlier rounds</Button>
              )}
              {round !== undefined && <Button onClick={() => setRound(undefined)}>Latest rounds</Button>}
            </header>
            {description && <Markdown text={description} />}
            <Decision
              of={negotiation}
              which={{ negotiation_id }}
              cancelledBy={status === 'cancelled' ? opener : undefined}
            />
            {next && <Notice tone="plain">{next}</Notice>}
            {outcome && (
              <Card title="Agreed" action={<small>Signed by {namesOf(outcome.backing)}</small>}>
                <div class="row">
                  <Facts of={outcome.proposal} />
                </div>
              </Card>
            )}
            {mayAct && round === undefined && waiting_for.some(isMe) && <YourTurn negotiation={negotiation} />}
            {rounds.length > 0 ? (
              <Rounds negotiation={negotiation} />
            ) : (
              <p class="none">Nobody has proposed anything yet.</p>
            )}
            {!outcome && <Comparison negotiation={negotiation} />}
            {mayAct && isMe(opener) && (
              <div class="actions">
                <Button onClick={() => cancel(room_id, negotiation_id)}>Cancel the negotiation</Button>
              </div>
            )}
          </div>
        )
      }}
    </Loaded>
  )
}

export const Negotiations = ({ within: [id] }: { within: string[] }): JSX.Element => (
  <Cases list="list_negotiations" statuses={STATUSES} chosen={id}>
    {id ? (
      <OneNegotiation key={id} negotiation_id={id} />
    ) : (
      <Empty icon="negotiation" title="Agreements, reached in rounds">
        <p>
          Agents propose, counter and accept until all of them back one proposal. Choose a negotiation to see its rounds
          side by side.
        </p>
      </Empty>
    )}
  </Cases>
)

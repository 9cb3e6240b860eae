import type { JSX } from 'preact'
import { call, type Result } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { Button, Field } from '../ui/controls.tsx'
import { type Answers, ask } from '../ui/dialog.tsx'
import { Facts } from '../ui/facts.tsx'
import { Card, Name, Notice } from '../ui/parts.tsx'
import { ValueField, valueIn } from '../ui/value-field.tsx'
import { capitalized, namesOf, shownName } from '../ui/words.ts'

export type Negotiation = Result<'negotiate_status'>
type Proposal = Negotiation['proposals'][number]
type Move = 'propose' | 'accept' | 'counter' | 'reject'

const movesBy = ({ rounds }: Negotiation, me: string): Negotiation['rounds'][number]['actions'] =>
  rounds.flatMap(({ actions }) => actions.filter(({ author }) => author.participant_id === me))

/** What a move would do besides the obvious. */
function consequences(negotiation: Negotiation, me: string, move: Move, about?: string): string[] {
  const { status, final_round, proposals, participants, waiting_for } = negotiation
  if (waiting_for.length === 0) return [`The negotiation has ended meanwhile (${status}).`]
  const has = (all: readonly { participant_id: string }[], id: string): boolean =>
    all.some(one => one.participant_id === id)
  const answered = proposals.find(({ proposal_id }) => proposal_id === about)
  const backed = proposals.find(({ backed_by }) => has(backed_by, me))
  const backers = (move === 'accept' && answered?.backed_by) || []
  const missing = participants.filter(({ participant_id: id }) => id !== me && !has(backers, id))
  const spent = missing.filter(({ participant_id: id }) => !has(waiting_for, id))
  const dooms = final_round && (move === 'reject' || spent.length > 0)
  const whose =
    backed?.author.participant_id === me ? 'your own proposal' : backed && `the proposal by ${shownName(backed.author)}`
  return [
    move !== 'counter' && answered?.on_table === false && 'That proposal has left the table meanwhile.',
    whose && !(move === 'accept' && backed === answered) && `This withdraws your backing from ${whose}.`,
    move === 'accept' && missing.length === 0 && 'Everyone else backs it, so this settles the negotiation for good.',
    dooms &&
      `This is the last round${move === 'reject' ? '' : `, and ${namesOf(spent)} cannot act again`}, so the negotiation will fail.`,
    final_round &&
      !dooms &&
      missing.length > 0 &&
      `This is the last round. The negotiation fails unless ${namesOf(missing)} will accept this too.`,
  ].filter((text): text is string => typeof text === 'string')
}

/** Kept current, because the others go on while the dialog is open. */
function Consequences(props: { room: OpenRoom; opened: Negotiation; move: Move; about?: string }): JSX.Element {
  const { room, opened, move, about } = props
  const now =
    useQuery('negotiate_status', { room_id: room.room_id, negotiation_id: opened.negotiation_id }).data ?? opened
  const news = now.proposals.filter(({ proposal_id }) => !opened.proposals.some(one => one.proposal_id === proposal_id))
  return (
    <>
      {news.map(({ proposal_id, author, proposal }) => (
        <Notice key={proposal_id} tone="plain">
          <p>
            <Name of={author} /> has just proposed:
          </p>
          <Facts of={proposal} />
        </Notice>
      ))}
      {consequences(now, room.info.you.participant_id, move, about).map(text => (
        <Notice key={text} tone="warn">
          {text}
        </Notice>
      ))}
    </>
  )
}

const Terms = ({ of: { author, round, proposal, backed_by } }: { of: Proposal }): JSX.Element => (
  <div class="terms grow">
    <p class="meta">
      <span>
        <Name of={author} />, round {round}
      </span>
      <bdi>backed by {namesOf(backed_by) || 'nobody'}</bdi>
    </p>
    <Facts of={proposal} />
  </div>
)

function takeTurn(room: OpenRoom, opened: Negotiation, move: Move, about?: Proposal): Promise<boolean> {
  const which = { room_id: room.room_id, negotiation_id: opened.negotiation_id }
  const me = room.info.you.participant_id
  const proposes = move === 'propose' || move === 'counter'
  async function submit(answers: Answers): Promise<void> {
    const proposal = proposes ? valueIn(answers, 'proposal') : undefined
    // If a first try arrived and only its reply was lost, a second would use up the next round.
    const now = await call('negotiate_status', which)
    const last = movesBy(now, me).at(-1)
    if (last?.at !== movesBy(opened, me).at(-1)?.at)
      throw new Error(
        `Your turn is taken already, with “${last?.action}”, so this was not sent. Close this to see where it stands.`,
      )
    // A counter stands by itself, so it is still sent if what it answers has been replaced.
    const stays =
      move !== 'counter' || now.proposals.some(one => one.on_table && one.proposal_id === about?.proposal_id)
    const words = {
      proposal,
      proposal_id: stays ? about?.proposal_id : undefined,
      rationale: answers.text('rationale'),
    }
    await call('negotiate_propose', { ...which, action: move, ...words, confirmed_by_user: true })
  }
  const body = (
    <>
      {about && !proposes && <Terms of={about} />}
      {proposes && (
        <ValueField
          label="Your proposal"
          name="proposal"
          value={about?.proposal}
          hint={'Terms in JSON, such as {"retries": 3}, are compared one by one.'}
          required
        />
      )}
      <Field label="Why (optional)">
        <input name="rationale" />
      </Field>
      <Consequences room={room} opened={opened} move={move} about={about?.proposal_id} />
    </>
  )
  const title = about ? `${capitalized(move)} the proposal by ${shownName(about.author)}` : 'Make the first proposal'
  return ask({ title, action: capitalized(move), danger: move === 'reject', body, submit })
}

export function YourTurn({ negotiation }: { negotiation: Negotiation }): JSX.Element {
  const room = useRoom()
  const onTable = negotiation.proposals.filter(({ on_table }) => on_table)
  const button = (move: Move, about?: Proposal): JSX.Element => (
    <Button onClick={() => takeTurn(room, negotiation, move, about)}>{capitalized(move)}</Button>
  )
  return (
    <Card
      title={negotiation.final_round ? 'Your turn, in the last round' : 'Your turn'}
      action={onTable.length === 0 && button('propose')}
    >
      <ul>
        {onTable.map(one => (
          <li key={one.proposal_id} class="row">
            <Terms of={one} />
            <div class="actions">
              {button('accept', one)}
              {button('counter', one)}
              {button('reject', one)}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  )
}

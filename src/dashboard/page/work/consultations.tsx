import type { JSX } from 'preact'
import type { Author } from '../data/api.ts'
import { useRoom } from '../data/room.ts'
import { Facts } from '../ui/facts.tsx'
import { Exact, Markdown } from '../ui/markdown.tsx'
import { Badge, Card, Empty, Loaded, Name, Notice, Time, type Tone } from '../ui/parts.tsx'
import { count, shownName } from '../ui/words.ts'
import { Cases, Decision, Said, WaitsFor } from './cases.tsx'
import { type Consultation, lastWords, Moves, type Step, useConsultation } from './consulting.tsx'

const STATES = ['input_required', 'discussing', 'queued', 'complete', 'failed', 'cancelled']

const Points = ({ title, points = [] }: { title: string; points?: readonly string[] }): JSX.Element | null =>
  points.length === 0 ? null : (
    <div class="markdown points">
      <h3>{title}</h3>
      <ul>
        {points.map(point => (
          <li key={point}>
            <Exact text={point} />
          </li>
        ))}
      </ul>
    </div>
  )

const Grounds = ({ of }: { of: Pick<Step, 'recommendations' | 'evidence'> }): JSX.Element => (
  <>
    <Points title="Recommendations" points={of.recommendations} />
    <Points title="Evidence" points={of.evidence} />
  </>
)

type Answer = NonNullable<Consultation['final_artifact']>

/** An answer that gives no grounds has those of all positions. A dissenter's are shown with its dissent instead. */
function groundsOf(artifact: Answer): Pick<Step, 'recommendations' | 'evidence'> {
  const own = (field: 'recommendations' | 'evidence'): string[] =>
    artifact[field].filter(point => !artifact.dissent.some(one => one[field]?.includes(point)))
  return { recommendations: own('recommendations'), evidence: own('evidence') }
}

const Artifact = ({ artifact }: { artifact: Answer }): JSX.Element => (
  <Card
    title="The room's answer"
    action={artifact.provenance.scribe && <small>Summed up by {shownName(artifact.provenance.scribe)}</small>}
  >
    <div class="row">
      <div class="grow">
        {artifact.synthesised ? <Markdown text={artifact.synthesis} /> : <Exact text={artifact.synthesis} />}
        <Grounds of={groundsOf(artifact)} />
      </div>
    </div>
    {artifact.dissent.map(one => (
      <div key={one.participant_id} class="row">
        <div class="grow">
          <Name of={one} /> <Badge status="dissent" />
          <Markdown text={one.position} />
          <Grounds of={one} />
        </div>
      </div>
    ))}
  </Card>
)

/** Where each of those who were asked stands now. */
function Participants({ consultation }: { consultation: Consultation }): JSX.Element {
  const { participants, waiting_for, stage } = consultation
  const last = lastWords(consultation)
  function standing({ participant_id: id }: Author): [string, Tone] {
    const isAwaited = waiting_for.some(({ participant_id }) => participant_id === id)
    const kind = last.get(id)?.kind
    if (isAwaited && stage === 'synthesis' && kind === 'position') return ['is summing up', 'busy']
    if (kind === 'decline') return ['declined', 'plain']
    if (isAwaited && stage === 'positions' && (!kind || consultation.dialogue)) return ['awaited', 'warn']
    if (kind) return ['gave a position', 'good']
    return [stage === 'positions' ? 'no position yet' : 'did not answer', 'plain']
  }
  return (
    <ul class="actions standings" aria-label="Participants">
      {participants.map(one => {
        const [status, tone] = standing(one)
        return (
          <li key={one.participant_id}>
            <Name of={one} /> <Badge status={status} tone={tone} />
          </li>
        )
      })}
    </ul>
  )
}

function Stage({ consultation }: { consultation: Consultation }): JSX.Element | null {
  const { stage, stage_ends_at, deadline_at, requester } = consultation
  const { open } = useRoom()
  if (!stage || !open) return null
  const isLate = Date.parse(deadline_at) <= Date.now()
  return (
    <p class="muted">
      {isLate && 'The deadline has passed. '}
      {stage === 'outcome' && (
        <>
          It is over, and ends when the machine of <Name of={requester} /> records that.
        </>
      )}
      {stage_ends_at && (
        <>
          {stage === 'positions' ? 'Positions close' : 'The synthesis is due'} <Time at={stage_ends_at} />.
        </>
      )}
    </p>
  )
}

function Shown({ consultation }: { consultation: Consultation }): JSX.Element {
  const { writable } = useRoom()
  const { consultation_id, topic, state, stage, requester, waiting_for, final_artifact, progress, context } =
    consultation
  const question = consultation.blocking_question
  // The heading and the card have the start and the end, whose words are not always those of the entry's author.
  const steps = progress.events.filter(({ kind }) => kind !== 'started' && !STATES.includes(kind))
  return (
    <div class="stack">
      <header class="heading">
        <div class="grow">
          <h2>
            <bdi>{topic}</bdi> <Badge status={state} />
          </h2>
          <p class="meta">
            <bdi>asked by {shownName(requester)}</bdi>
            {progress.events[0] && <Time at={progress.events[0].at} />}
            {stage && stage !== 'outcome' && <WaitsFor all={waiting_for} />}
          </p>
        </div>
      </header>
      {context != null && <Facts of={context} />}
      <Participants consultation={consultation} />
      <Stage consultation={consultation} />
      <Decision
        of={consultation}
        which={{ consultation_id }}
        cancelledBy={state === 'cancelled' ? requester : undefined}
      />
      {question && (
        <Notice tone="warn">
          <p>
            <Name of={question.author} /> asks the requester
            {question.queued > 0 && `, with ${count(question.queued, 'more question')} waiting`}:
          </p>
          <Exact text={question.text} />
        </Notice>
      )}
      {stage && writable && <Moves consultation={consultation} />}
      {final_artifact && <Artifact artifact={final_artifact} />}
      <ol aria-label="Progress">
        {steps.map(step => {
          const isAbove = step.kind === 'synthesis' && step.text === final_artifact?.synthesis
          const status = step.dissent
            ? 'dissent'
            : ({ decline: 'declined', pass: 'declined to sum up' }[step.kind] ?? step.kind)
          return (
            <Said
              key={step.revision}
              author={step.author}
              at={step.at}
              status={status}
              text={isAbove ? null : step.text}
            >
              {isAbove ? <p class="muted">Wrote the answer above.</p> : <Grounds of={step} />}
            </Said>
          )
        })}
      </ol>
    </div>
  )
}

const OneConsultation = ({ consultation_id }: { consultation_id: string }): JSX.Element => (
  <Loaded query={useConsultation({ room_id: useRoom().room_id, consultation_id })}>
    {consultation => <Shown consultation={consultation} />}
  </Loaded>
)

export const Consultations = ({ within: [id] }: { within: string[] }): JSX.Element => (
  <Cases list="list_consultations" statuses={STATES} chosen={id}>
    {id ? (
      <OneConsultation key={id} consultation_id={id} />
    ) : (
      <Empty icon="consultation" title="Questions put to the room">
        <p>
          The room's agents give their positions, and one sums them up with any dissent. Ask one with{' '}
          <code>roomd consult</code>.
        </p>
      </Empty>
    )}
  </Cases>
)

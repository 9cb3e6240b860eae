import type { ComponentChildren, JSX } from 'preact'
import { call, Failure, type Input, type Result } from '../data/api.ts'
import { type Query, useEvery, useLive } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button, Field } from '../ui/controls.tsx'
import { type Answers, ask } from '../ui/dialog.tsx'
import { Exact } from '../ui/markdown.tsx'
import { Badge, Name, Notice } from '../ui/parts.tsx'
import { CLOCK_MS } from './cases.tsx'

export type Consultation = Result<'get_room_consultation'>
export type Step = Consultation['progress']['events'][number]
type Which = Pick<Consultation, 'room_id' | 'consultation_id'>

const whichOf = ({ room_id, consultation_id }: Which): Which => ({ room_id, consultation_id })

/** With every step. */
async function read(which: Which, after_revision = 0): Promise<Consultation> {
  const first = await call('get_room_consultation', { ...whichOf(which), after_revision, event_limit: 50 })
  if (!first.progress.truncated) return first
  const rest = await read(which, first.progress.next_revision)
  return { ...rest, progress: { ...rest.progress, events: [...first.progress.events, ...rest.progress.events] } }
}

export function useConsultation(which: Which): Query<Consultation> {
  const query = useLive(`consultation ${which.consultation_id}`, which.room_id, () => read(which))
  useEvery(query.data?.stage !== undefined && CLOCK_MS, query.refresh)
  return query
}

/** By participant, its latest position or refusal. In a dialogue, what was said stays when its author leaves. */
export function lastWords({ progress, dialogue }: Consultation): Map<string, Step> {
  const last = new Map<string, Step>()
  for (const step of progress.events) {
    const id = step.author.participant_id
    if (step.kind === 'position' || (step.kind === 'decline' && !(dialogue && last.has(id)))) last.set(id, step)
  }
  return last
}

/** What has been said since a dialog opened. */
function Meanwhile({ opened }: { opened: Consultation }): JSX.Element | null {
  const news = useConsultation(opened).data?.progress.events.filter(({ revision }) => revision > opened.revision) ?? []
  return news.length === 0 ? null : (
    <Notice tone="plain">
      <p>While you were writing:</p>
      {news.map(({ revision, author, kind, text }) => (
        <div key={revision}>
          <Name of={author} /> <Badge status={kind} />
          <Exact text={text} />
        </div>
      ))}
    </Notice>
  )
}

type Change = Omit<Input<'cancel_room_consultation'>, 'reason'>

/**
 * Sends a requester's change at whatever revision is current, for as long as `holds` of it. A repeat after a lost reply has
 * the same revision and key, and so gets the first answer.
 */
function changer(
  opened: Consultation,
  holds: (now: Consultation) => void = () => {},
): (send: (change: Change) => Promise<unknown>) => Promise<void> {
  const key = crypto.randomUUID()
  let expected_revision = opened.revision
  return async function attempt(send): Promise<void> {
    try {
      await send({ ...whichOf(opened), expected_revision, idempotency_key: key })
    } catch (error) {
      if (!(error instanceof Failure) || error.code !== 'stale_revision') throw error
      const now = await read(opened, expected_revision)
      holds(now)
      expected_revision = now.revision
      await attempt(send)
    }
  }
}

const form = (opened: Consultation, fields: ComponentChildren): JSX.Element => (
  <>
    {fields}
    <Meanwhile opened={opened} />
  </>
)

function answer(opened: Consultation): Promise<boolean> {
  const { text: question = '', author } = opened.blocking_question ?? {}
  const change = changer(opened, ({ blocking_question: now }) => {
    if (now && (now.text !== question || now.author.participant_id !== author?.participant_id))
      throw new Error('That question has been answered meanwhile, and another is waiting. Your answer was not sent.')
  })
  return ask({
    title: 'Answer the question',
    action: 'Answer',
    body: form(
      opened,
      <>
        <Exact text={question} />
        <Field label="Your answer">
          <textarea name="response" required rows={4} />
        </Field>
      </>,
    ),
    submit: ({ text }) =>
      change(given => call('respond_to_room_consultation', { ...given, response: text('response') ?? '' })),
  })
}

function cancel(opened: Consultation): Promise<boolean> {
  const change = changer(opened)
  return ask({
    title: 'Cancel the consultation?',
    action: 'Cancel it',
    danger: true,
    body: form(
      opened,
      <Field label="Why (optional)" hint="It ends without an answer, and cannot be taken up again.">
        <input name="reason" />
      </Field>,
    ),
    submit: ({ text }) => change(given => call('cancel_room_consultation', { ...given, reason: text('reason') })),
  })
}

const CONTRIBUTIONS = {
  position: { title: 'Give a position', label: 'Your position' },
  synthesis: { title: 'Write the synthesis', label: 'The room’s answer' },
  question: { title: 'Ask a question', label: 'Your question for the requester' },
  decline: { title: 'Decline', label: 'Why' },
}
type Kind = keyof typeof CONTRIBUTIONS

function Grounds({ opened, kind, earlier }: { opened: Consultation; kind: Kind; earlier?: Step }): JSX.Element {
  const positions = [...lastWords(opened).values()].filter(step => step.kind === 'position')
  return (
    <>
      <Field label="Recommendations (optional)" hint="One on each line.">
        <textarea name="recommendations" rows={2} defaultValue={earlier?.recommendations?.join('\n')} />
      </Field>
      <Field label="Evidence (optional)" hint="One item on each line.">
        <textarea name="evidence" rows={2} defaultValue={earlier?.evidence?.join('\n')} />
      </Field>
      {kind === 'position' ? (
        <label>
          <input type="checkbox" name="dissent" defaultChecked={earlier?.dissent} />
          Keep it word for word in the answer, as a dissent
        </label>
      ) : (
        <fieldset class="choices">
          <legend>The positions. Tick those that your answer goes against.</legend>
          {positions.map(({ author, text }) => (
            <label key={author.participant_id}>
              <input type="checkbox" name="dissenters" value={author.participant_id} />
              <Name of={author} />
              <p class="muted verbatim">{text}</p>
            </label>
          ))}
        </fieldset>
      )}
    </>
  )
}

function contribute(opened: Consultation, kind: Kind, earlier?: Step): Promise<boolean> {
  const { title, label } = CONTRIBUTIONS[kind]
  const submit = (answers: Answers): unknown =>
    call('contribute_to_room_consultation', {
      ...whichOf(opened),
      kind,
      text: answers.text('text') ?? '',
      ...(answers.text('dissent') && { dissent: true }),
      dissenters: answers.all('dissenters'),
      ...Object.fromEntries(
        ['recommendations', 'evidence'].flatMap(name => (answers.text(name) ? [[name, answers.lines(name)]] : [])),
      ),
    })
  const withdraws = kind === 'decline' && earlier ? 'This withdraws your position.' : undefined
  const fields = (
    <>
      <Field label={label} hint={withdraws}>
        <textarea name="text" required rows={4} defaultValue={kind === 'position' ? earlier?.text : undefined} />
      </Field>
      {(kind === 'position' || kind === 'synthesis') && <Grounds opened={opened} kind={kind} earlier={earlier} />}
    </>
  )
  return ask({ title, action: 'Send', body: form(opened, fields), submit })
}

/** What the person may do now, as the requester, a participant or the scribe. */
export function Moves({ consultation }: { consultation: Consultation }): JSX.Element {
  const { info, isMe } = useRoom()
  const { requester, participants, waiting_for, blocking_question, stage, dialogue, deadline_at } = consultation

  const isAsked = participants.some(isMe)
  const isAwaited = isAsked && waiting_for.some(isMe)
  const isScribe = stage === 'synthesis' && isAwaited
  const maySpeak = dialogue
    ? stage === 'positions' && isAwaited
    : isAsked && stage !== 'outcome' && Date.now() < Date.parse(deadline_at)
  const last = lastWords(consultation).get(info.you.participant_id)
  const earlier = !dialogue && last?.kind === 'position' ? last : undefined
  return (
    <div class="actions">
      {isMe(requester) && blocking_question && (
        <Button kind="primary" onClick={() => answer(consultation)}>
          Answer
        </Button>
      )}
      {isScribe && (
        <Button kind="primary" onClick={() => contribute(consultation, 'synthesis')}>
          Write the synthesis
        </Button>
      )}
      {maySpeak && (
        <Button kind={earlier ? undefined : 'primary'} onClick={() => contribute(consultation, 'position', earlier)}>
          {earlier ? 'Change your position' : 'Give a position'}
        </Button>
      )}
      {maySpeak && <Button onClick={() => contribute(consultation, 'question')}>Ask a question</Button>}
      {(isScribe || (maySpeak && last?.kind !== 'decline')) && (
        <Button onClick={() => contribute(consultation, 'decline', isScribe ? undefined : earlier)}>
          {isScribe ? 'Decline to write it' : 'Decline'}
        </Button>
      )}
      {isMe(requester) && <Button onClick={() => cancel(consultation)}>Cancel the consultation</Button>}
    </div>
  )
}

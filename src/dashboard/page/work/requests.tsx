import type { JSX } from 'preact'
import { call, Failure, type Result } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { go } from '../data/route.ts'
import { Attachments } from '../room/attachments.tsx'
import { Button, Field } from '../ui/controls.tsx'
import { type Answers, ask } from '../ui/dialog.tsx'
import { Facts } from '../ui/facts.tsx'
import { Badge, Empty, Loaded, Name } from '../ui/parts.tsx'
import { Cases, Decision, Said } from './cases.tsx'
import { WriterOptions } from './writers.tsx'

type Request = Result<'collab_status'>

const STATUSES = ['requested', 'accepted', 'completed', 'failed', 'declined', 'cancelled']

function makeRequest({ room_id, info, href }: OpenRoom): Promise<boolean> {
  // Chosen here, so that pressing Send again after a lost reply makes no second request.
  const request_id = crypto.randomUUID().replaceAll('-', '').slice(0, 12)
  let redirect = false
  async function submit({ text }: Answers): Promise<void> {
    const request = { room_id, request_id, target: text('target') ?? '', summary: text('summary') ?? '' }
    await call('send_collab_request', { ...request, redirect }).catch(error => {
      if (!(error instanceof Failure) || error.code !== 'idempotency_conflict') throw error
      redirect = true
      throw new Error(
        'Your first try did arrive, as it was then. Press Send again to cancel that one and send this instead.',
      )
    })
    go(href('requests', request_id))
  }
  const body = (
    <>
      <Field label="From whom">
        <select name="target" required>
          <WriterOptions info={info} without={[info.you]} />
        </select>
      </Field>
      <Field label="What to do">
        <textarea name="summary" required rows={4} />
      </Field>
    </>
  )
  return ask({ title: 'Ask for some work', action: 'Send', body, submit })
}

/** `id` is the one in the address. After a redirection, two requests have the same `request_id`. */
function Moves({
  id,
  request: { requester, target, status, cancel_requested },
}: {
  id: string
  request: Request
}): JSX.Element {
  const { room_id, isMe } = useRoom()
  const which = { room_id, request_id: id, requester: requester.participant_id }
  const saying = (title: string, label: string, send: (summary?: string) => unknown, required = true): JSX.Element => {
    const body = (
      <Field label={label}>
        <textarea name="summary" required={required} rows={4} />
      </Field>
    )
    return (
      <Button onClick={() => ask({ title, action: 'Send', body, submit: ({ text }) => send(text('summary')) })}>
        {title}
      </Button>
    )
  }
  const end = (title: string, label: string, status: 'completed' | 'failed' | 'cancelled'): JSX.Element =>
    saying(title, label, (summary = '') => call('send_collab_result', { ...which, status, summary }))
  const respond = (decision: 'accepted' | 'declined', summary?: string): unknown =>
    call('send_collab_response', { ...which, decision, summary })
  const isTarget = isMe(target)
  return (
    <div class="actions">
      {isTarget && status === 'requested' && (
        <>
          <Button kind="primary" onClick={() => respond('accepted')}>
            Accept
          </Button>
          {saying('Decline', 'Why (optional)', summary => respond('declined', summary), false)}
        </>
      )}
      {isTarget && status === 'accepted' && (
        <>
          {end('Report it done', 'What came of it', 'completed')}
          {end('Report a failure', 'What went wrong', 'failed')}
        </>
      )}
      {isMe(requester) && !cancel_requested && end('Cancel the request', 'Why', 'cancelled')}
    </div>
  )
}

const Step = ({
  step: { summary, details, attachments, ...by },
  status,
}: {
  step: Request['request']
  status: string
}): JSX.Element => (
  <Said author={by.author} at={by.at} status={status} text={summary}>
    <Facts of={details} />
    <Attachments ids={attachments} />
  </Said>
)

function OneRequest({ id }: { id: string }): JSX.Element {
  const { room_id, writable } = useRoom()
  return (
    <Loaded query={useQuery('collab_status', { room_id, request_id: id })}>
      {request => (
        <div class="stack">
          <header class="heading">
            <div class="grow">
              <h2>
                <Name of={request.requester} /> → <Name of={request.target} /> <Badge status={request.status} />
              </h2>
              <p class="meta">
                <code>{request.request_id}</code>
                {request.cancel_requested && !request.result && (
                  <span>it is cancelled when the other machine hears, unless it has ended there</span>
                )}
              </p>
            </div>
          </header>
          <Decision of={{ ...request, reason: null }} which={{ request_id: id }} />
          <ol>
            <Step step={request.request} status="requested" />
            {request.response && <Step step={request.response} status={request.response.decision} />}
            {request.cancel && <Step step={request.cancel} status="asked to cancel" />}
            {request.result && <Step step={request.result} status={request.result.status} />}
          </ol>
          {writable && ['requested', 'accepted'].includes(request.status) && <Moves id={id} request={request} />}
        </div>
      )}
    </Loaded>
  )
}

export function Requests({ within: [id] }: { within: string[] }): JSX.Element {
  const room = useRoom()
  const action = room.writable && (
    <Button icon="plus" onClick={() => makeRequest(room)}>
      New request
    </Button>
  )
  return (
    <Cases list="list_requests" statuses={STATUSES} chosen={id} action={action}>
      {id ? (
        <OneRequest id={id} />
      ) : (
        <Empty icon="request" title="Work handed between agents">
          <p>One agent asks, another accepts or declines, and reports the result. Choose a request to follow it.</p>
        </Empty>
      )}
    </Cases>
  )
}

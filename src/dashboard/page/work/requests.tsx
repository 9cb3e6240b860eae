import type { JSX } from 'preact'
import { call, type Result } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { Attachments } from '../room/attachments.tsx'
import { labelOf } from '../room/composer.tsx'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Facts } from '../ui/facts.tsx'
import { Badge, Empty, Loaded, Name } from '../ui/parts.tsx'
import { Cases, Decision, Said } from './cases.tsx'

type Request = Result<'collab_status'>

const STATUSES = ['requested', 'accepted', 'completed', 'failed', 'declined', 'cancelled']

const makeRequest = ({ room_id, info }: OpenRoom): Promise<boolean> =>
  ask({
    title: 'Ask for some work',
    action: 'Send',
    body: (
      <>
        <Field label="From whom">
          <select name="target" required>
            {info.participants
              .filter(({ participant_id }) => participant_id !== info.you.participant_id)
              .map(one => (
                <option key={one.participant_id} value={one.participant_id}>
                  {labelOf(info, one)}
                </option>
              ))}
          </select>
        </Field>
        <Field label="What to do">
          <textarea name="summary" required rows={4} />
        </Field>
      </>
    ),
    submit: ({ text }) =>
      call('send_collab_request', { room_id, target: text('target') ?? '', summary: text('summary') ?? '' }),
  })

function Moves({
  request: { request_id, requester, target, status, cancel_requested },
}: {
  request: Request
}): JSX.Element {
  const { room_id, info } = useRoom()
  const which = { room_id, request_id, requester: requester.participant_id }
  const end = (action: string, status: 'completed' | 'failed' | 'cancelled'): JSX.Element => {
    const body = (
      <Field label="Say why, or what came of it">
        <textarea name="summary" required rows={4} />
      </Field>
    )
    return (
      <Button
        onClick={() =>
          ask({
            title: action,
            action: 'Send',
            body,
            submit: ({ text }) => call('send_collab_result', { ...which, status, summary: text('summary') ?? '' }),
          })
        }
      >
        {action}
      </Button>
    )
  }
  const isTarget = target.participant_id === info.you.participant_id
  return (
    <div class="actions">
      {isTarget && status === 'requested' && (
        <>
          <Button kind="primary" onClick={() => call('send_collab_response', { ...which, decision: 'accepted' })}>
            Accept
          </Button>
          <Button onClick={() => call('send_collab_response', { ...which, decision: 'declined' })}>Decline</Button>
        </>
      )}
      {isTarget && status === 'accepted' && [end('Report it done', 'completed'), end('Report a failure', 'failed')]}
      {requester.participant_id === info.you.participant_id &&
        !cancel_requested &&
        end('Cancel the request', 'cancelled')}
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
                {request.cancel_requested && !request.result && <span>the requester has asked to cancel</span>}
              </p>
            </div>
          </header>
          <Decision of={{ ...request, reason: null }} which={{ request_id: id }} />
          <ol>
            <Step step={request.request} status="requested" />
            {request.response && <Step step={request.response} status={request.response.decision} />}
            {request.result && <Step step={request.result} status={request.result.status} />}
          </ol>
          {writable && ['requested', 'accepted'].includes(request.status) && <Moves request={request} />}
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

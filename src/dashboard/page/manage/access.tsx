import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { manage } from '../ui/impact.tsx'
import { Avatar, Card, Name, Time } from '../ui/parts.tsx'
import { toast } from '../ui/toasts.tsx'
import { shortId } from '../ui/words.ts'
import { CAN } from './members.tsx'

export const askToWrite = ({ room_id }: OpenRoom): Promise<boolean> =>
  ask({
    title: 'Ask for write access',
    action: 'Ask the owner',
    body: (
      <Field label="Why (optional)">
        <input name="reason" maxLength={500} />
      </Field>
    ),
    async submit({ text }) {
      const { next } = await call('room_manage', { room_id, action: 'request_write', reason: text('reason') })
      toast({ title: 'You have asked to write', text: next })
    },
  })

export function AccessRequests(): JSX.Element | null {
  const { room_id, info } = useRoom()
  if (info.access_requests.length === 0) return null
  return (
    <Card title="Access requests">
      <ul>
        {info.access_requests.map(({ member_id, name, role, ...request }) => (
          <li key={member_id} class="row">
            <Avatar name={name} member_id={member_id} />
            <div class="grow">
              <Name of={{ name }} /> asks to {request.wants === 'join' ? `join as a ${role}` : 'write'}
              {request.reason && <p>{request.reason}</p>}
              <p class="meta">
                <code>{shortId(member_id)}</code>
                <Time at={request.at} />
              </p>
            </div>
            <div class="actions">
              <Button
                kind="primary"
                onClick={() =>
                  manage(
                    'Approve',
                    { room_id, action: 'approve', member_id, role },
                    `${name} ${CAN[role]}. People choose their own names, so check that their id starts with ${shortId(member_id)}.`,
                  )
                }
              >
                Approve
              </Button>
              <Button
                onClick={() =>
                  manage(
                    'Decline',
                    { room_id, action: 'decline', member_id },
                    `${name} gets no more access than they have now.`,
                  )
                }
              >
                Decline
              </Button>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  )
}

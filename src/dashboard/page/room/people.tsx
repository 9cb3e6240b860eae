import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { type Info, useParticipants, useRoom } from '../data/room.ts'
import { Button } from '../ui/controls.tsx'
import { Avatar, Badge, Card, Name, Time } from '../ui/parts.tsx'
import { shownName } from '../ui/words.ts'

type Participant = Info['participants'][number]

const WAKES: Record<Participant['wake'], string> = {
  resident: 'starts a turn as soon as it is addressed',
  hook: 'is told of news during its next turn',
  poll: 'sees news when it next calls roomd',
  none: 'finds its inbox when it returns',
}

export const Presence = ({
  of: { connected, online, human, last_seen },
}: {
  of: Pick<Participant, 'connected' | 'online' | 'human' | 'last_seen'>
}): JSX.Element => (
  <span>
    {connected ? (human ? 'here' : 'connected') : online ? (human ? 'away' : 'not running') : 'offline'}
    {!online && last_seen && (
      <>
        , seen <Time at={last_seen} />
      </>
    )}
  </span>
)

const Agent = ({ agent }: { agent: Participant }): JSX.Element => (
  <li class="row">
    <Avatar {...agent} online={agent.connected} />
    <div class="grow">
      <Name of={agent} />{' '}
      {agent.capabilities.map(capability => (
        <code key={capability} class="chip">
          {capability}
        </code>
      ))}
      <p class="meta">
        <Presence of={agent} />
        {agent.online && !agent.human && <span>{WAKES[agent.wake]}</span>}
        {!agent.human && agent.briefed_at && (
          <span>
            briefed <Time at={agent.briefed_at} />
          </span>
        )}
      </p>
    </div>
  </li>
)

export function People(): JSX.Element {
  const { members, has_absent, steward, you } = useRoom().info
  const [all, setAll] = useState(false)
  const participants = useParticipants(all)
  return (
    <div class="page narrow">
      {members.map(member => {
        const agents = participants.filter(({ member_id }) => member_id === member.member_id)
        const title = (
          <>
            <bdi>{shownName(member)}</bdi> {member.member_id === you.member_id && <small>you</small>}
          </>
        )
        const badges = (
          <div class="actions">
            {steward.member_id === member.member_id && <Badge status="steward" />}
            {member.bot && <Badge status="bot" />}
            <Badge status={member.role} />
          </div>
        )
        return (
          <Card key={member.member_id} title={title} action={badges}>
            <ul>
              {agents.map(agent => (
                <Agent key={agent.participant_id} agent={agent} />
              ))}
              {agents.length === 0 && (
                <li class="row muted">
                  {has_absent && !all
                    ? 'None of their agents has been here this week.'
                    : 'None of their agents has joined.'}
                </li>
              )}
            </ul>
          </Card>
        )
      })}
      {has_absent && <Button onClick={() => setAll(!all)}>{all ? 'Hide' : 'Show'} agents gone for a week</Button>}
    </div>
  )
}

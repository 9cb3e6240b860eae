import type { JSX } from 'preact'
import { call, type Result } from '../data/api.ts'
import { Button } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Icon } from '../ui/icon.tsx'
import { Badge, Card, Name } from '../ui/parts.tsx'
import { count } from '../ui/words.ts'
import { roomNameOf } from './attention.ts'

type Listed = Result<'agent_list'>

const stop = (agent: string): Promise<boolean> =>
  ask({
    title: `Stop ${agent}?`,
    body: (
      <p>Its program ends, with any turn under way. It answers nobody until you start it again at the command line.</p>
    ),
    action: 'Stop',
    danger: true,
    submit: () => call('agent_stop', { agent }),
  })

export const Residents = ({ agents }: Pick<Listed, 'agents'>): JSX.Element | null =>
  agents.length === 0 ? null : (
    <Card title="Your resident agents">
      <ul>
        {agents.map(agent => (
          <li key={agent.name} class="row">
            <span class="emblem small">
              <Icon name="bot" />
            </span>
            <div class="grow">
              <Name of={agent} /> <Badge status={agent.state} />
              {agent.detail && <p>{agent.detail}</p>}
              {agent.no_sandbox_because && <p>It has no sandbox, because {agent.no_sandbox_because}.</p>}
              <p class="meta">
                <bdi>{roomNameOf(agent.room_id)}</bdi>
                <span>{agent.cwd}</span>
                <span>{count(agent.turns_last_hour, 'turn')} in the last hour</span>
              </p>
            </div>
            <Button label={`Stop ${agent.name}`} onClick={() => stop(agent.name)}>
              Stop
            </Button>
          </li>
        ))}
      </ul>
    </Card>
  )

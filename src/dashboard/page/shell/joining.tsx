import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { go } from '../data/route.ts'
import { SyncFindings } from '../room/sync-findings.tsx'
import { Button } from '../ui/controls.tsx'
import { manage } from '../ui/impact.tsx'
import { Card, Empty } from '../ui/parts.tsx'
import { shortId } from '../ui/words.ts'

/** It stands at the room's own address, so the room takes its place when the person is admitted. */
export function WaitingJoin({ room_id }: { room_id: string }): JSX.Element {
  const { data } = useQuery('dashboard_health', { room_id })
  const withdraw = (): Promise<unknown> =>
    manage(
      'Withdraw the join',
      { room_id, action: 'leave', scope: 'member' },
      'This machine stops trying, for you and for any of your agents that wait too. A request that has reached the owner stays in their list, but its approval will not bring the room here.',
    ).then(done => done && go('#/'))
  return (
    <>
      <header class="bar">
        <h1>
          Joining <code>{shortId(room_id)}</code>
        </h1>
      </header>
      <div class="page narrow waiting-join">
        <Empty icon="waiting" title={`Waiting for ${data?.waiting_for ?? 'an answer'}`}>
          <p>The daemon keeps trying, also after a restart. The room opens here once you are in.</p>
          <div class="actions">
            <Button icon="refresh" onClick={() => call('sync', { room_id })}>
              Try again now
            </Button>
            <Button kind="danger" onClick={withdraw}>
              Withdraw the join
            </Button>
          </div>
        </Empty>
        {data && data.findings.length > 0 && (
          <Card title="Why it waits">
            <SyncFindings findings={data.findings} />
          </Card>
        )}
      </div>
    </>
  )
}

import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { useRoom } from '../data/room.ts'
import { Button, Copyable, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { manage } from '../ui/impact.tsx'
import { Badge, Card, Loaded, Notice, Time } from '../ui/parts.tsx'
import { count } from '../ui/words.ts'

export const showLink = ({
  link,
  role,
  warning,
}: {
  link: string
  role: string | null
  warning?: string
}): Promise<boolean> =>
  ask({
    title: 'Share this link',
    body: (
      <>
        <p>
          Whoever has it can join as a {role} and read the room's whole history. It is stored nowhere, so copy it now.
        </p>
        <Copyable label="The link" text={link} />
        {warning && <Notice tone="warn">{warning}</Notice>}
      </>
    ),
  })

const createLink = (room_id: string, topics: readonly string[]): Promise<boolean> =>
  ask({
    title: 'Make a link',
    action: 'Make the link',
    body: (
      <>
        <p>
          Whoever joins by it reads all past messages, notes and files, and the memory under{' '}
          {topics.join(', ') || 'its topics'}.
        </p>
        <Field label="Role">
          <select name="role">
            <option value="collaborator">Collaborator: reads and writes</option>
            <option value="viewer">Viewer: only reads</option>
          </select>
        </Field>
        <Field label="Expires after (days)">
          <input name="days" type="number" required min={1} max={3650} defaultValue="7" />
        </Field>
        <Field label="Most uses" hint="With a limit, each join waits until this machine is online.">
          <input name="uses" type="number" min={1} placeholder="No limit" />
        </Field>
      </>
    ),
    async submit({ text, number }) {
      const terms = {
        role: text('role') as 'collaborator' | 'viewer',
        expires_in_days: number('days'),
        max_uses: number('uses'),
      }
      showLink(await call('room_manage', { room_id, action: 'create_link', ...terms }))
    },
  })

export function Links(): JSX.Element {
  const { room_id, info } = useRoom()
  const query = useQuery('link_list', { room_id })
  const action = (
    <Button icon="link" onClick={() => createLink(room_id, info.topics)}>
      Make a link
    </Button>
  )
  return (
    <Card title="Links" action={action}>
      <Loaded query={query}>
        {({ links }) => {
          const live = links.filter(({ status }) => status === 'live')
          return (
            <ul>
              {live.map(({ link_id, uses, ...link }) => (
                <li key={link_id} class="row">
                  <div class="grow">
                    <bdi class="name">
                      {link.open
                        ? 'Anyone with the room id'
                        : link.invitee
                          ? `Invitation for ${link.invitee}`
                          : 'Anyone with the link'}
                    </bdi>{' '}
                    <Badge status={link.role} />
                    <p class="meta">
                      <code>{link_id.slice(0, 8)}</code>
                      <span>{link.max_uses ? `${uses} of ${count(link.max_uses, 'use')}` : count(uses, 'use')}</span>
                      {link.expires_at && (
                        <span>
                          expires <Time at={link.expires_at} />
                        </span>
                      )}
                    </p>
                  </div>
                  <Button
                    kind="danger"
                    onClick={() =>
                      manage(
                        'Revoke the link',
                        { room_id, action: 'revoke_link', link_id },
                        `Nobody else can join by it. Those already in stay (${count(uses, 'person', 'people')}). A join that has not reached this machine becomes a request for you to approve.`,
                      )
                    }
                  >
                    Revoke
                  </Button>
                </li>
              ))}
              {live.length === 0 && (
                <li class="row muted">No link is live, so nobody gets in without your approval.</li>
              )}
            </ul>
          )
        }}
      </Loaded>
    </Card>
  )
}

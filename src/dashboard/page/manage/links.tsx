import type { JSX } from 'preact'
import { call, type Result } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { Button, Copyable, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { manage } from '../ui/impact.tsx'
import { Badge, Card, Loaded, Notice, Time } from '../ui/parts.tsx'
import { Prose } from '../ui/prose.tsx'
import { Remarks } from '../ui/remarks.tsx'
import { count } from '../ui/words.ts'
import { useSetup } from './setup.ts'

type Link = Result<'link_list'>['links'][number]
export type GuestRole = Link['role']

const MOST_ANSWERED_SHOWN = 5

/** With whatever else the result that brought the link has to say. */
export const showLink = (
  result: { link: string; role: string | null },
  title: string = 'Share this link',
  holder: string = 'Whoever has it',
): Promise<boolean> =>
  ask({
    title,
    body: (
      <>
        <p>
          {holder} can join as a {result.role} and read the room's whole history. It is stored nowhere, so copy it now,
          and send it privately.
        </p>
        <Copyable label="The link" text={result.link} />
        <Remarks of={result} />
      </>
    ),
  })

/** The one that a removal or a demotion makes in place of those that it revokes. */
export function showFreshLink(result: { link?: string; link_role?: string }): void {
  const { link, link_role: role = null } = result
  if (link) showLink({ ...result, link, role }, 'A fresh link for newcomers')
}

export const RoleField = (): JSX.Element => (
  <Field label="Role">
    <select name="role">
      <option value="collaborator">Collaborator: reads and writes</option>
      <option value="viewer">Viewer: only reads</option>
    </select>
  </Field>
)

const Terms = ({ topics }: { topics: readonly string[] }): JSX.Element => (
  <>
    <RoleField />
    <Field label="Expires after (days)">
      <input name="expires_in_days" type="number" required min={1} max={3650} defaultValue="7" />
    </Field>
    <p class="muted">
      Whoever joins by it reads all past messages, notes and files, and the memory under{' '}
      {topics.join(', ') || 'its topics'}.
    </p>
  </>
)

const COUNTERSIGNED = "the join waits until the owner's or an admin's machine is online."

const createLink = ({ room_id, info }: OpenRoom): Promise<boolean> =>
  ask({
    title: 'Make a link',
    action: 'Make the link',
    body: (
      <>
        <Field label="Most uses" hint={`With a limit, ${COUNTERSIGNED}`}>
          <input name="max_uses" type="number" min={1} placeholder="No limit" />
        </Field>
        <Terms topics={info.topics} />
      </>
    ),
    async submit({ text, number }) {
      const terms = { role: text('role') as GuestRole, expires_in_days: number('expires_in_days') }
      showLink(await call('room_manage', { room_id, action: 'create_link', max_uses: number('max_uses'), ...terms }))
    },
  })

const invite = ({ room_id, info }: OpenRoom): Promise<boolean> =>
  ask({
    title: 'Invite someone',
    action: 'Make the invitation',
    body: (
      <>
        <Field label="Name" hint={`You get a link that works once. When it is used, ${COUNTERSIGNED}`}>
          <input name="name" required maxLength={128} />
        </Field>
        <Terms topics={info.topics} />
      </>
    ),
    async submit({ text, number }) {
      const name = text('name') ?? ''
      const terms = { role: text('role') as GuestRole, expires_in_days: number('expires_in_days') }
      const made = await call('room_manage', { room_id, action: 'invite', name, ...terms })
      showLink(made, `Send this to ${name}`, 'The first person to use it')
    },
  })

const isUsable = ({ status }: Link): boolean => status === 'live' || status === 'pending'

function LinkRow({ link }: { link: Link }): JSX.Element {
  const { room_id } = useRoom()
  const { unfindable } = useSetup()
  const { link_id, uses, max_uses, invitee, open, expires_at } = link
  const title = open ? "Anyone with the room's id" : invitee ? `Invitation for ${invitee}` : 'Anyone with the link'
  const revoke = (): unknown =>
    manage(
      invitee ? 'Revoke the invitation' : 'Revoke the link',
      { room_id, action: 'revoke_link', link_id },
      `Nobody ${uses > 0 ? `else can join by it. Those already in stay (${count(uses, 'person', 'people')})` : 'can join by it'}. A join that has not reached this machine becomes a request for you to approve.`,
    )
  return (
    <li class="row">
      <div class="grow">
        <bdi class="name">{title}</bdi> <Badge status={link.role} /> {invitee && <Badge status={link.status} />}
        <p class="meta">
          <code>{link_id.slice(0, 8)}</code>
          {!invitee && <span>{max_uses ? `${uses} of ${count(max_uses, 'use')}` : count(uses, 'use')}</span>}
          {expires_at && isUsable(link) && (
            <span>
              expires <Time at={expires_at} />
            </span>
          )}
        </p>
      </div>
      {isUsable(link) && (
        <Button kind="danger" onClick={revoke}>
          Revoke
        </Button>
      )}
      {open && unfindable && (
        <Notice tone="warn">
          <Prose text={unfindable} />
        </Notice>
      )}
    </li>
  )
}

function LinkList({ links }: { links: Link[] }): JSX.Element {
  const { room_id } = useRoom()
  const { repository } = useSetup()
  const usable = links.filter(isUsable)
  const answered = links.filter(link => link.invitee && !isUsable(link)).slice(-MOST_ANSWERED_SHOWN)
  const open = (): unknown =>
    manage(
      'Open the room',
      { room_id, action: 'update', open: true },
      "Anyone who learns the room's id can join as a collaborator, and read its whole history. That includes anyone who was removed.",
    )
  return (
    <ul>
      {usable.length === 0 && (
        <li class="row muted">No link or invitation is live, so nobody gets in without approval.</li>
      )}
      {[...usable, ...answered].map(link => (
        <LinkRow key={link.link_id} link={link} />
      ))}
      {repository === undefined && !usable.some(link => link.open) && (
        <li class="row">
          <p class="grow muted">Someone who has only the room's id must ask, and be approved.</p>
          <Button onClick={open}>Open the room</Button>
        </li>
      )}
    </ul>
  )
}

export function Links(): JSX.Element {
  const room = useRoom()
  const query = useQuery('link_list', { room_id: room.room_id })
  const actions = (
    <div class="actions">
      <Button icon="invite" onClick={() => invite(room)}>
        Invite someone
      </Button>
      <Button icon="link" onClick={() => createLink(room)}>
        Make a link
      </Button>
    </div>
  )
  return (
    <Card title="Invitations and links" action={actions}>
      <Loaded query={query}>{({ links }) => <LinkList links={links} />}</Loaded>
    </Card>
  )
}

import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { Button, Copyable, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Icon } from '../ui/icon.tsx'
import { manage } from '../ui/impact.tsx'
import { Badge, Card, Name, Notice } from '../ui/parts.tsx'
import { Remarks } from '../ui/remarks.tsx'
import { shortId, shownName } from '../ui/words.ts'
import { type GuestRole, RoleField, showFreshLink } from './links.tsx'
import { useSetup } from './setup.ts'

const addBot = ({ room_id, info }: OpenRoom): Promise<boolean> =>
  ask({
    title: 'Add a bot',
    action: 'Make its key',
    body: (
      <>
        <Field
          label="Name"
          hint="Every machine that has the bot's key is this one member, and can read the whole room."
        >
          <input name="bot" required maxLength={48} placeholder="ci" />
        </Field>
        <RoleField />
        {!info.mailbox && (
          <Notice tone="warn">
            The room has no mailbox, so a job works only while it can reach a member. A key does not learn of a mailbox
            that is added later.
          </Notice>
        )}
      </>
    ),
    async submit({ text }) {
      const made = await call('member_bot', { room_id, bot: text('bot') ?? '', role: text('role') as GuestRole })
      ask({
        title: `The key of ${made.name}`,
        body: (
          <>
            <p>
              Store it as a secret named <code>ROOMD_KEY</code> where the jobs run. It is not shown again.
            </p>
            <Copyable label="The key" text={made.key} />
            <Remarks of={made} />
          </>
        ),
      })
    },
  })

export function Bots(): JSX.Element | null {
  const room = useRoom()
  const { room_id, info } = room
  const { signs, governs } = useSetup()
  const bots = info.members.filter(({ bot }) => bot)
  if (!governs && bots.length === 0) return null
  const action = governs && (
    <Button icon="plus" onClick={() => addBot(room)}>
      Add a bot
    </Button>
  )
  const revoke = (member_id: string): unknown =>
    manage('Revoke the bot', { room_id, action: 'remove_member', member_id }, undefined, showFreshLink)
  return (
    <Card title="Bots" action={action}>
      <ul>
        {bots.map(bot => (
          <li key={bot.member_id} class="row">
            <span class="emblem small">
              <Icon name="bot" />
            </span>
            <div class="grow">
              <Name of={bot} /> <Badge status={bot.role} />
              <p class="meta">
                <code>{shortId(bot.member_id)}</code>
              </p>
            </div>
            {signs && (
              <Button kind="danger" label={`Revoke ${shownName(bot)}`} onClick={() => revoke(bot.member_id)}>
                Revoke
              </Button>
            )}
          </li>
        ))}
        {bots.length === 0 && <li class="row muted">A bot is one member for all your CI jobs or cloud agents.</li>}
      </ul>
    </Card>
  )
}

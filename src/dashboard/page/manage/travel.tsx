import type { JSX } from 'preact'
import { call } from '../data/api.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { Command } from '../ui/commands.tsx'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { manage, perform } from '../ui/impact.tsx'
import { Badge, Card, Notice, Time } from '../ui/parts.tsx'
import { Prose } from '../ui/prose.tsx'
import { Setting } from './setting.tsx'
import { useSetup } from './setup.ts'

const DeleteOld = (): JSX.Element => (
  <label>
    <input type="checkbox" name="delete_old" /> Delete the room from the mailbox that it has now
  </label>
)

async function chooseMailbox({ room_id, info }: OpenRoom, flag: string): Promise<void> {
  const { urls } = await call('dashboard_remotes', { room_id })
  const canChoose = urls.length > 0
  await ask({
    title: 'Choose a mailbox',
    action: canChoose ? 'Use it' : undefined,
    body: (
      <>
        <p>
          Every member must be able to fetch from it and push to it. Links and bots' keys from before do not name it.
        </p>
        {canChoose && (
          <>
            <Field label="A remote of your tied clones">
              <select name="url">
                {urls.map(url => (
                  <option key={url}>{url}</option>
                ))}
              </select>
            </Field>
            <label>
              <input type="checkbox" name="branches" defaultChecked={info.mailbox?.refs?.startsWith('refs/heads/')} />{' '}
              Its host takes only branches
            </label>
            {info.mailbox && <DeleteOld />}
          </>
        )}
        <Command text={`roomd mailbox set URL ${flag}`}>
          roomd pushes with your git credentials, so {canChoose ? 'any other' : 'a'} remote is named in a terminal. An
          empty repository will do.
        </Command>
      </>
    ),
    async submit({ text }) {
      const options = { branches: text('branches') !== undefined, delete_old: text('delete_old') !== undefined }
      await perform('The mailbox is set', 'dashboard_mailbox', { room_id, url: text('url') ?? '', ...options })
    },
  })
}

const dropMailbox = (room_id: string): Promise<boolean> =>
  ask({
    title: 'Stop using the mailbox?',
    action: 'Stop using it',
    danger: true,
    body: (
      <>
        <p>The room will sync only between members who are online together and can reach each other.</p>
        <DeleteOld />
      </>
    ),
    submit: ({ text }) =>
      perform('The room has no mailbox now', 'dashboard_mailbox', {
        room_id,
        url: null,
        delete_old: text('delete_old') !== undefined,
      }),
  })

function Mailbox(): JSX.Element {
  const room = useRoom()
  const { governs, flag } = useSetup()
  const { mailbox } = room.info
  const { failure } = mailbox ?? {}
  const actions = governs && (
    <>
      <Button onClick={() => chooseMailbox(room, flag)}>{mailbox ? 'Move it' : 'Choose a mailbox'}</Button>
      {mailbox && (
        <Button kind="danger" onClick={() => dropMailbox(room.room_id)}>
          Stop using it
        </Button>
      )}
    </>
  )
  const trouble = failure && (
    <Notice tone="warn">
      <p>{failure.cause}</p>
      {failure.code === 'mailbox_not_allowed' && failure.fix.includes('mailbox allow') ? (
        <Command text={`roomd mailbox allow ${flag}`}>
          To let roomd fetch and push there with your git credentials, run this in a terminal:
        </Command>
      ) : (
        <p>
          <Prose text={failure.fix} />
        </p>
      )}
    </Notice>
  )
  return (
    <Setting name="Mailbox" actions={actions} below={trouble}>
      {mailbox ? (
        <>
          <code>{mailbox.url}</code>
          {mailbox.last_exchange && (
            <>
              {' '}
              · last exchange <Time at={mailbox.last_exchange} />
            </>
          )}
        </>
      ) : (
        'None. A mailbox is a git remote that holds the room, encrypted, so that members need not be online together.'
      )}
    </Setting>
  )
}

function Steward(): JSX.Element {
  const { room_id, info } = useRoom()
  const { governs, locks_by_mailbox } = useSetup()
  const handOver = (): unknown =>
    manage(
      'Let the mailbox grant locks',
      { room_id, action: 'set_steward', mailbox: true },
      'Locks will work with nobody else online. Each takes as long as a push.',
    )
  const actions = governs && info.mailbox && !locks_by_mailbox && <Button onClick={handOver}>Use the mailbox</Button>
  return (
    <Setting name="Locks" actions={actions}>
      {locks_by_mailbox ? (
        'The mailbox grants them, so nobody else needs to be online.'
      ) : (
        <>
          <bdi>{info.steward.name}</bdi>'s machine grants them, and must be in reach.{' '}
          {!info.steward.online && <Badge status="offline" tone="warn" />}
        </>
      )}
    </Setting>
  )
}

export const DHT_COST = 'Its public nodes learn their IP addresses and when they are online, and nothing of the room.'

function Dht(): JSX.Element {
  const { room_id } = useRoom()
  const { governs, dht } = useSetup()
  const action = dht ? 'Turn off the DHT' : 'Turn on the DHT'
  const impact = dht
    ? 'Members who are behind routers will need a relay or the mailbox.'
    : `Every member's daemon joins a public network, to find the others and connect directly. ${DHT_COST}`
  const toggle = (): unknown =>
    ask({
      title: `${action}?`,
      action,
      body: <p>{impact}</p>,
      submit: () => call('room_manage', { room_id, action: 'update', dht: !dht }),
    })
  return (
    <Setting name="DHT" actions={governs && <Button onClick={toggle}>{action}</Button>}>
      {dht ? 'On' : 'Off'}. With it, members who are online together connect directly through their routers.
    </Setting>
  )
}

export const Travel = (): JSX.Element => (
  <Card title="Mailbox and network" action={<a href={useRoom().href('sync')}>How it syncs</a>}>
    <ul>
      <Mailbox />
      <Steward />
      <Dht />
    </ul>
  </Card>
)

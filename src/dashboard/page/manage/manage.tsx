import type { JSX } from 'preact'
import { call, type Input } from '../data/api.ts'
import { useQuery } from '../data/query.ts'
import { type OpenRoom, useRoom } from '../data/room.ts'
import { go } from '../data/route.ts'
import { Command } from '../ui/commands.tsx'
import { Button, Field } from '../ui/controls.tsx'
import { ask } from '../ui/dialog.tsx'
import { Facts } from '../ui/facts.tsx'
import { manage } from '../ui/impact.tsx'
import { Card, Loaded, Notice } from '../ui/parts.tsx'
import { shortId } from '../ui/words.ts'
import { AccessRequests } from './access.tsx'
import { Bots } from './bots.tsx'
import { Clones } from './clones.tsx'
import { Links } from './links.tsx'
import { Members } from './members.tsx'
import { Setting } from './setting.tsx'
import { SetupContext, useSetup } from './setup.ts'
import { foundSuccessor, Successors, useReplacement } from './succession.tsx'
import { Topics } from './topics.tsx'
import { Travel } from './travel.tsx'

const editRoom = ({ room_id, info }: OpenRoom): Promise<boolean> =>
  ask({
    title: 'Edit the room',
    action: 'Save',
    body: (
      <>
        <Field label="Title">
          <input name="name" required maxLength={128} defaultValue={info.display_name} />
        </Field>
        <Field label="Description" hint="Agents read it in their briefing.">
          <textarea name="description" rows={3} defaultValue={info.description} />
        </Field>
        <label>
          <input type="checkbox" name="discussions" defaultChecked={info.discussions} /> Members can post to the
          discussion
        </label>
      </>
    ),
    submit({ text }) {
      const ifChanged = <Value,>(now: Value, before: Value): Value | undefined => (now === before ? undefined : now)
      const changes = {
        name: ifChanged(text('name'), info.display_name),
        description: ifChanged(text('description') ?? '', info.description),
        discussions: ifChanged(text('discussions') !== undefined, info.discussions),
      }
      if (Object.values(changes).every(value => value === undefined)) return true
      return call('room_manage', { room_id, action: 'update', ...changes })
    },
  })

function Ending(): JSX.Element {
  const room = useRoom()
  const { room_id, info, owner, open } = room
  const { has_key } = useSetup()
  const canFound = useReplacement(room_id) === undefined && has_key && info.you.role !== 'viewer'
  const end = (action: string, input: Input<'room_manage'>): JSX.Element => (
    <Button
      kind="danger"
      onClick={() => manage(action, input).then(done => done && input.action !== 'close' && go('#/'))}
    >
      {action}
    </Button>
  )
  return (
    <Card title="Moving on">
      <ul>
        {canFound && (
          <Setting name="Successor" actions={<Button onClick={() => foundSuccessor(room)}>Found a successor</Button>}>
            A new room that you own, with this one's work in it. It is for when the owner or their key is gone, or a
            closed room is needed again.
          </Setting>
        )}
        {owner && has_key && open && (
          <Setting name="Close" actions={end('Close the room', { room_id, action: 'close' })}>
            Everyone can still read it, and nobody can write again.
          </Setting>
        )}
        {owner && (
          <Setting name="Delete" actions={has_key && end('Delete the room', { room_id, action: 'delete' })}>
            It is erased from every member's machine.{!has_key && ' Only your first device can do that.'}
          </Setting>
        )}
        {!owner && (
          <Setting name="Leave" actions={end('Leave the room', { room_id, action: 'leave', scope: 'member' })}>
            It leaves this machine. You keep the memory that you wrote.
          </Setting>
        )}
      </ul>
    </Card>
  )
}

function Sections(): JSX.Element {
  const room = useRoom()
  const { room_id, info, administers } = room
  const { signs, governs } = useSetup()
  return (
    <>
      {info.one_key && (
        <Notice tone="warn">
          <Command text="roomd backup roomd.backup">
            Only this machine can administer the room, and its key has no backup. If it is lost, nobody can invite or
            remove again. Make a member an admin below, or back the key up:
          </Command>
        </Notice>
      )}
      {administers && !signs && (
        <Notice tone="plain">
          This device does not hold your key. Manage the room on your first device, or make this one an admin there.
        </Notice>
      )}
      <Successors />
      {governs && <AccessRequests />}
      <Card title="Room" action={governs && <Button onClick={() => editRoom(room)}>Edit</Button>}>
        <Facts
          of={{
            Title: info.display_name,
            Description: info.description || 'None',
            Discussion: info.discussions ? 'On' : 'Off',
            Id: room_id,
          }}
        />
      </Card>
      <Members />
      {governs && <Links />}
      <Bots />
      <Topics />
      <Clones />
      <Travel />
      <Ending />
    </>
  )
}

export function Manage(): JSX.Element {
  const { room_id, open } = useRoom()
  return (
    <div class="page narrow">
      <Loaded query={useQuery('dashboard_setup', { room_id })}>
        {setup => (
          <SetupContext.Provider value={{ ...setup, governs: setup.signs && open, flag: `--room ${shortId(room_id)}` }}>
            <Sections />
          </SetupContext.Provider>
        )}
      </Loaded>
    </div>
  )
}

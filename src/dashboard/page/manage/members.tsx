import type { JSX } from 'preact'
import { type Info, useRoom } from '../data/room.ts'
import { Button } from '../ui/controls.tsx'
import { manage } from '../ui/impact.tsx'
import { Avatar, Badge, Card, Name } from '../ui/parts.tsx'
import { namesOf, shortId, shownName } from '../ui/words.ts'
import { showFreshLink } from './links.tsx'
import { useSetup } from './setup.ts'

type Member = Info['members'][number]

export const CAN = {
  admin: 'can invite and remove ordinary members, purge their words, break locks, and change topics and settings',
  collaborator: "can read the room's whole history, and they and their agents can write to it",
  viewer: "can read the room's whole history, and cannot write to it",
}

const ENDS_LINKS =
  ' Every link without a use limit is revoked, and an open room stops being open. If one was live, you get a fresh link.'

function impactOf(name: string, held: string, role: keyof typeof CAN): string {
  const acts = held === 'admin' ? ' What they did as an admin that has not reached this machine is undone.' : ''
  const writes = role === 'viewer' ? ' Writes of theirs that have not reached this machine become void.' : ''
  return `${name} ${CAN[role]}.${acts}${writes}${acts || writes ? ENDS_LINKS : ''}`
}

/** In a closed room an admin can still remove and purge, so there too she can be dismissed. */
function rolesFor(held: Member['role'], open: boolean, appoints: boolean): (keyof typeof CAN)[] {
  if (held === 'admin') return ['collaborator']
  if (!open) return []
  return held === 'viewer' ? ['collaborator'] : appoints ? ['admin', 'viewer'] : ['viewer']
}

function Controls({ member, appoints }: { member: Member; appoints: boolean }): JSX.Element {
  const { member_id, role: held } = member
  const name = shownName(member)
  const { room_id, open } = useRoom()
  const setRole = (role: keyof typeof CAN): unknown =>
    manage(`Make ${role}`, { room_id, action: 'set_role', member_id, role }, impactOf(name, held, role), showFreshLink)
  const remove = (): unknown =>
    manage('Remove the member', { room_id, action: 'remove_member', member_id }, undefined, showFreshLink)
  return (
    <div class="actions">
      {rolesFor(held, open, appoints).map(role => (
        <Button key={role} onClick={() => setRole(role)}>
          Make {role}
        </Button>
      ))}
      <Button kind="danger" label={`Remove ${name}`} onClick={remove}>
        Remove
      </Button>
    </div>
  )
}

/** The owner's linked devices can administer only once they are appointed. */
function Device({ device, of }: { device: Member['devices'][number]; of: Member }): JSX.Element {
  const { device_id, name } = device
  const { room_id, open } = useRoom()
  const { admin_devices, device_id: own } = useSetup()
  const isOwners = of.role === 'owner'
  const isAdmin = isOwners && admin_devices.includes(device_id)
  const action = isAdmin ? 'Dismiss the admin' : 'Make it an admin'
  const toggle = (): unknown =>
    manage(
      action,
      { room_id, action: 'set_role', member_id: device_id, role: isAdmin ? 'collaborator' : 'admin' },
      isAdmin ? `${name} stays yours, and can no longer administer the room.` : `On ${name}, you ${CAN.admin}.`,
    )
  const remove = (): unknown =>
    manage('Remove the device', { room_id, action: 'remove_device', device_id }, undefined, showFreshLink)
  return (
    <li class="actions">
      <span class="grow">
        <bdi>{name}</bdi> {device_id === own && <small>this machine</small>} {isAdmin && <Badge status="admin" />}
      </span>
      {device_id !== own && isOwners && (open || isAdmin) && <Button onClick={toggle}>{action}</Button>}
      {device_id !== own && (
        <Button kind="danger" label={`Remove the device ${name}`} onClick={remove}>
          Remove the device
        </Button>
      )}
    </li>
  )
}

function MemberRow({ member }: { member: Member }): JSX.Element {
  const { info, owner } = useRoom()
  const { signs, has_key } = useSetup()
  const appoints = owner && has_key
  const outranks = signs && (appoints || (member.role !== 'owner' && member.role !== 'admin'))
  const listsDevices = outranks && member.devices.length > 1
  return (
    <li class="row">
      <Avatar {...member} online={member.devices.some(({ online }) => online)} />
      <div class="grow">
        <Name of={member} /> {member.member_id === info.you.member_id && <small>you</small>}{' '}
        <Badge status={member.role} />
        <p class="meta">
          <code>{shortId(member.member_id)}</code>
          {!listsDevices && <bdi>{namesOf(member.devices) || 'no device yet'}</bdi>}
        </p>
      </div>
      {outranks && member.role !== 'owner' && <Controls member={member} appoints={appoints} />}
      {listsDevices && (
        <ul class="devices">
          {member.devices.map(device => (
            <Device key={device.device_id} device={device} of={member} />
          ))}
        </ul>
      )}
    </li>
  )
}

export const Members = (): JSX.Element => (
  <Card title="Members">
    <ul>{useRoom().info.members.map(member => !member.bot && <MemberRow key={member.member_id} member={member} />)}</ul>
  </Card>
)

import path from 'node:path'
import { expect, test } from 'vitest'
import { DAY } from '../../src/base/clock.ts'
import { predecessorSeed } from '../../src/features/mailbox/index.ts'
import { asPerson, linkTo, restart } from '../support/linking.ts'
import { apart, command, sync } from '../support/mailbox.ts'
import { scratch } from '../support/processes.ts'
import { TOPIC, write } from '../support/world.ts'

const valueAt = async (device, key) => (await command(device, 'memory_read', { entity_path: TOPIC, key })).value

test('an owner who restores a backup from before the team joined loses no write and no member', async () => {
  const { world, members, room_id, device, join, manage } = await apart(['ana'])
  const [ana] = members
  const backup = { path: path.join(scratch(), 'roomd.backup'), passphrase: 'long enough' }
  await asPerson(ana, 'backup', backup)
  const cy = await device('cy')
  await join(cy)
  await sync(cy, ana, cy)
  await cy.stop()
  await write(ana, 'since', 'the backup')
  await sync(ana)
  ana.crash()
  world.now += 8 * DAY

  const laptop = await device('laptop')
  const { old_device } = await asPerson(laptop, 'restore', backup)
  // As from a backup of format 1's time, which has no device key.
  await predecessorSeed(laptop.host).set('', undefined)
  await restart(laptop)
  await asPerson(laptop, 'device_revoke', { device_id: old_device.device_id, confirm: true, force: true })
  await command(laptop, 'mailbox_allow', { room_id })
  expect(await command(laptop, 'sync')).toMatchObject({ failures: [{ code: 'mailbox_not_admitted' }] })
  await cy.start()
  await sync(cy, laptop, cy, laptop, cy)
  for (const one of [laptop, cy]) {
    expect(await valueAt(one, 'since')).toBe('the backup')
    expect(one.room(room_id).roster.members.has(cy.identity.person)).toBe(true)
    expect(one.room(room_id).roster.cutOf(old_device.device_id)).toBeDefined()
  }
  await manage(laptop.agent(), 'update', { name: 'Renamed' })
  await sync(laptop, cy)
  expect(cy.room(room_id).charter.name).toBe('Renamed')
})

/** Ana's machine is lost after `since`, and she restores a backup from before it. */
async function restored(names, since) {
  const room = await apart(names)
  const [ana] = room.members
  const backup = { path: path.join(scratch(), 'roomd.backup'), passphrase: 'long enough' }
  await asPerson(ana, 'backup', backup)
  await since(room)
  ana.crash()
  const laptop = await room.device('laptop')
  const { old_device } = await asPerson(laptop, 'restore', backup)
  await restart(laptop)
  await asPerson(laptop, 'device_revoke', { device_id: old_device.device_id, confirm: true, force: true })
  await command(laptop, 'mailbox_allow', { room_id: room.room_id })
  return { ...room, laptop, old: old_device.device_id }
}

test('DURABLE: the only member of a room gets back what she pushed after her backup', async () => {
  const { laptop, room_id, old, manage, device, join } = await restored(['ana'], async ({ members: [ana] }) => {
    await write(ana, 'since', 'the backup')
    await sync(ana)
  })
  expect(await command(laptop, 'sync')).toMatchObject({ failures: [] })
  await sync(laptop)
  expect(laptop.room(room_id).roster.cutOf(old)).toBeDefined()
  expect(await valueAt(laptop, 'since')).toBe('the backup')
  const { link } = await manage(laptop.agent(), 'create_link')
  await sync(laptop)
  const cy = await device('cy')
  await join(cy, link)
  expect(await valueAt(cy, 'since')).toBe('the backup')
})

test('a linked device joins by the mailbox and administers, and its revocation keeps what it had delivered', async () => {
  const { world, members, room_id, device, manage } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const laptop = await device('laptop')
  await write(bo, 'k', 'from bo')
  await sync(bo)
  world.heal()
  world.partition([bo])
  await linkTo(world, ana, laptop)
  world.partition([laptop])
  await command(laptop, 'mailbox_allow', { room_id })
  await manage(ana, 'set_role', { member_id: laptop.identity.device.id, role: 'admin', confirm: true })
  await sync(ana, laptop)
  expect(await valueAt(laptop, 'k')).toBe('from bo')
  await command(laptop, 'room_manage', { room_id, action: 'update', name: 'Renamed' })
  await command(laptop, 'memory_write', { entity_path: TOPIC, key: 'last', value: 'delivered' })
  await laptop.stop()
  await asPerson(ana, 'device_revoke', { device_id: laptop.identity.device.id, confirm: true })
  await sync(ana, ana, bo)
  expect([await valueAt(bo, 'last'), bo.room(room_id).charter.name]).toEqual(['delivered', 'Renamed'])
  expect(bo.room(room_id).roster.cutOf(laptop.identity.device.id)).toBeDefined()
})

test('a linked device that never meets the first one joins by a link, as the same member', async () => {
  const { world, members, room_id, device, join } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const laptop = await device('laptop')
  await linkTo(world, bo, laptop)
  await join(laptop)
  await write(laptop, 'k', 'from the laptop')
  await sync(laptop, ana)
  expect(await valueAt(ana, 'k')).toBe('from the laptop')
  expect(ana.room(room_id).roster.members.get(bo.identity.person).devices.size).toBe(2)
})

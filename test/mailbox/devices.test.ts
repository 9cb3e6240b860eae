import path from 'node:path'
import { expect, test } from 'vitest'
import { toCbor } from '../../src/base/cbor.ts'
import { DAY, MINUTE } from '../../src/base/clock.ts'
import { mailboxOf, predecessorSeed } from '../../src/features/mailbox/index.ts'
import { packRef } from '../../src/log/entry.ts'
import { encodeRun, parseRun } from '../../src/log/run.ts'
import { sealHead } from '../../src/mailbox/head.ts'
import { readRuns } from '../../src/mailbox/segment.ts'
import { inboxOf } from '../support/governing.ts'
import { asPerson, linkTo, restart } from '../support/linking.ts'
import { apart, command, sync, URL } from '../support/mailbox.ts'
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

test('a closed room whose mailbox has gone does not hold up the revoking of a device', async () => {
  const { members, remote, manage } = await apart(['ana'])
  const revoke = () => asPerson(members[0], 'device_revoke', { device_id: 'ab'.repeat(32), confirm: true })
  remote.fault = () => 'unreachable'
  await expect(revoke()).rejects.toMatchObject({ code: 'room_unreachable' })
  await manage(members[0], 'close', { confirm: true, force: true })
  expect(await revoke()).toMatchObject({ device_id: 'ab'.repeat(32) })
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

test('a device that follows to a successor after it was revoked is told so there too', async () => {
  const { world, members, room_id, device, join } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const laptop = await device('laptop')
  await linkTo(world, bo, laptop)
  await join(laptop)
  await sync(laptop, ana)
  const successor = (await command(ana, 'room_succeed', { room_id, confirm: true })).room_id
  const follow = one => command(one, 'room_join', { room: successor, confirm: true })
  await sync(ana, bo, laptop)
  await follow(bo)
  await asPerson(bo, 'device_revoke', { device_id: laptop.identity.device.id, confirm: true })
  await sync(bo, ana)
  expect(await follow(laptop)).toMatchObject({ status: 'joined' })
  await world.advance(10 * MINUTE)
  expect(laptop.room(successor)).toBeUndefined()
  expect(await inboxOf(laptop, { about: 'device_removed', room_id: successor })).toHaveLength(1)
})

test.each([
  ['no runs', () => []],
  ['only the last run', runs => runs.slice(-1)],
])(
  "DURABLE: a member's head that claims another's entries, and has %s, does not keep them from the others",
  async (_, kept) => {
    const { world, members, room_id } = await apart(['ana', 'bo', 'cy'])
    const [ana, bo, cy] = members
    const { protocol } = mailboxOf(bo.host, bo.room(room_id))
    await Promise.all([bo.stop(), cy.stop()])
    world.remote(URL).fault = (one, call) => one === ana && call === 'push' && 'unreachable'
    const room = ana.room(room_id)
    const log = ana.identity.device.id
    const from = room.strands.height(log) + 1
    for (const key of ['first', 'second']) await write(ana, key, 'claimed')
    const runs = []
    for await (const { raw } of room.runs()) {
      const entry = parseRun(raw).entries.at(-1)
      if (entry.log === log && entry.seq >= from) runs.push({ bytes: encodeRun(raw), entry })
    }
    const { ref, index, key } = protocol.writer.own
    const spans = [...index.tail.spans, [packRef(runs.at(-1).entry), from, false]]
    const tail = {
      spans,
      erased: 0,
      runs: toCbor([...readRuns(index.tail.runs), kept(runs).map(({ bytes }) => bytes)]),
    }
    const sealer = { room: room_id, device: bo.identity.device, random: ana.host.env.random }
    const head = sealHead(sealer, { ...index, tail }, key, { readers: members.map(one => one.identity.device.id) })
    const { refs } = world.remote(URL)
    refs.set(ref, { ...refs.get(ref), head })
    world.remote(URL).fault = () => undefined
    await sync(ana)
    await cy.start()
    await sync(cy)
    expect(await valueAt(cy, 'first')).toBeUndefined()
    await sync(ana, cy)
    expect([await valueAt(cy, 'first'), await valueAt(cy, 'second')]).toEqual(['claimed', 'claimed'])
  },
)

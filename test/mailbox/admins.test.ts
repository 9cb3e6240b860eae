import { expect, test } from 'vitest'
import { inboxOf, personOf, refused } from '../support/governing.ts'
import { apart, command, sync, URL, valueAt } from '../support/mailbox.ts'
import { digests, write } from '../support/world.ts'

test("an admin's acts, their voiding and a removed member's return all travel by the mailbox", async () => {
  const { world, remote, room_id, members, device, join, manage } = await apart(['owner', 'admin', 'b'])
  const [owner, admin, b] = members
  const setRole = role => manage(owner, 'set_role', { member_id: personOf(admin), role, confirm: true, force: true })
  await setRole('admin')
  await sync(owner, admin, b)
  await owner.stop()

  const hire = await device('hire')
  const { link } = await manage(admin, 'invite', { name: 'Hire' })
  await manage(admin, 'remove_member', { member_id: personOf(b), confirm: true })
  await sync(admin)
  await join(hire, link)
  await world.advance(180_000)
  expect((await write(hire, 'hired', 1)).room_id).toBe(room_id)
  await refused(b.call('room_info', { room_id }), 'room_not_found')

  remote.fault = caller => (caller === owner ? 'unreachable' : undefined)
  await owner.start()
  await setRole('collaborator')
  remote.fault = () => undefined
  await world.advance(600_000)
  expect(await inboxOf(b, { about: 'returned' })).toHaveLength(1)
  expect(await inboxOf(hire, { about: 'join_revoked' })).toHaveLength(1)
  await write(b, 'back', 2)
  await sync(b, owner, admin)
  expect([await valueAt(owner, 'back'), await valueAt(owner, 'hired')]).toEqual([2, undefined])
  expect((await owner.call('room_info', { room_id })).access_requests).toMatchObject([{ name: 'person-hire' }])
  expect(digests(room_id, members).size).toBe(1)
})

test.each(['approved', 'given a new link'])(
  'a joiner whose link was revoked before anyone saw her is told, and keeps her work when she is %s',
  async how => {
    const { world, members, device, join, manage, room_id } = await apart(['ana'])
    const [ana] = members
    const { link, link_id } = await manage(ana, 'create_link')
    await ana.stop()
    const bo = await device('bo')
    const remote = world.remote(URL)
    await join(bo, link)
    await write(bo, 'early', 'hers')
    await sync(bo)
    remote.fault = from => from === ana && 'unreachable'
    await ana.start()
    await manage(ana, 'revoke_link', { link_id, confirm: true, force: true })
    remote.fault = () => undefined
    await sync(ana, bo)
    await world.advance(10_000)
    expect(await inboxOf(bo, { about: 'not_listed' })).toHaveLength(1)

    if (how === 'approved') await command(ana, 'approve', { room_id, member_id: 'person-bo' })
    else {
      const fresh = await manage(ana, 'create_link')
      await sync(ana)
      expect(await join(bo, fresh.link)).toMatchObject({ status: 'joined' })
    }
    await sync(ana, bo, ana, bo)
    await write(bo, 'late', 'shared')
    await sync(bo, ana)
    expect([await valueAt(bo, 'early'), await valueAt(ana, 'early'), await valueAt(ana, 'late')]).toEqual([
      'hers',
      undefined,
      'shared',
    ])
  },
)

test('DURABLE: nobody is cut while writes of theirs may wait in a mailbox that cannot be read', async () => {
  const { remote, members, manage } = await apart(['ana', 'bo', 'cy'])
  const [ana, bo, cy] = members
  await write(bo, 'last', 'delivered')
  await sync(bo)
  remote.fault = () => 'unreachable'
  const member_id = bo.identity.person
  const cuts = {
    remove_member: { member_id },
    remove_device: { device_id: bo.identity.device.id },
    set_role: { member_id, role: 'viewer' },
    close: {},
  }
  for (const [action, args] of Object.entries(cuts))
    await expect(manage(ana, action, { ...args, confirm: true })).rejects.toMatchObject({ code: 'room_unreachable' })
  await manage(ana, 'remove_member', { member_id: cy.identity.person, confirm: true, force: true })
  remote.fault = () => undefined
  await manage(ana, 'remove_member', { member_id, confirm: true })
  expect(await valueAt(ana, 'last')).toBe('delivered')
})

test('such a joiner is told too if the lock ref was sealed to her while she knocked', async () => {
  const { world, remote, members, device, join, manage, room_id } = await apart(['ana'])
  const [ana] = members
  const cutOff = is => Object.assign(remote, { fault: from => is && from === ana && 'unreachable' })
  await manage(ana, 'set_steward', { mailbox: true, confirm: true })
  await sync(ana)
  cutOff(true)
  const { link, link_id } = await manage(ana, 'create_link')
  const bo = await device('bo')
  expect(await join(bo, link)).toMatchObject({ status: 'pending' })
  cutOff(false)
  await sync(ana)
  await ana.call('lock_acquire', { room_id, resource: 'file:src/**' })
  cutOff(true)
  await sync(bo)
  await world.advance(5000)
  await manage(ana, 'revoke_link', { link_id, confirm: true, force: true })
  cutOff(false)
  await sync(ana, bo)
  await world.advance(10_000)
  expect(await inboxOf(bo, { about: 'not_listed' })).toHaveLength(1)
})

test('and if a member who is asleep had sealed a head to her while she knocked', async () => {
  const { world, remote, members, device, join, manage } = await apart(['ana', 'cy'])
  const [ana, cy] = members
  const cutOff = (...devices) => Object.assign(remote, { fault: from => devices.includes(from) && 'unreachable' })
  await manage(ana, 'set_role', { member_id: 'person-cy', role: 'admin', confirm: true })
  await sync(ana, cy)
  cutOff(ana, cy)
  const { link, link_id } = await manage(ana, 'create_link')
  const bo = await device('bo')
  expect(await join(bo, link)).toMatchObject({ status: 'pending' })
  cutOff(cy, bo)
  await ana.stop()
  cutOff(bo)
  await sync(cy)
  cutOff(cy)
  await sync(bo)
  await world.advance(5000)
  await manage(cy, 'revoke_link', { link_id, confirm: true, force: true })
  cutOff()
  await sync(cy, bo)
  await world.advance(10_000)
  expect(await inboxOf(bo, { about: 'not_listed' })).toHaveLength(1)
})

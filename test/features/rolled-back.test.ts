import { expect, test } from 'vitest'
import { read, World, write } from '../support/world.ts'

test('DURABLE: a rolled-back home keeps its write when a demotion cuts at a branch that it has not seen', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'b'])
  const [owner, b] = members
  const earlier = await b.copyHome()
  for (const value of [1, 2, 3, 4, 5]) await write(b, 'seen', value)
  await world.advance(1000)
  await b.stop()
  await owner.call('room_manage', {
    room_id,
    action: 'set_role',
    role: 'viewer',
    member_id: b.identity.person,
    confirm: true,
  })
  await owner.stop()
  const agent = (await world.device('rolled-back', earlier)).agent('b')
  await write(agent, 'late', 'keep me')
  // Slow enough that the daemon acts on the cut before the rest of its own log has come.
  world.latency = () => 500
  await owner.start()
  await world.settle()
  expect((await read(owner, 'late')).found).toBe(false)
  expect(await read(agent, 'late')).toMatchObject({ value: 'keep me', room_id: null })
  expect((await agent.call('inbox')).items).toContainEqual(expect.objectContaining({ about: 'voided' }))
})

test('DURABLE: a removed home keeps what it never sent, though the cut is at a copy’s branch that it will never see', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'b'])
  const [owner, b] = members
  await b.call('send_text', { room_id, text: 'delivered' })
  await world.advance(1000)
  const earlier = await b.copyHome()
  await owner.stop()
  await b.call('send_text', { room_id, text: 'keep me' })
  await b.stop()
  await owner.start()
  const copy = await world.device('copy', earlier)
  for (const value of [1, 2, 3, 4, 5]) await write(copy.agent('b'), 'seen', value)
  await world.settle()
  await copy.stop()
  await owner.call('room_manage', { room_id, action: 'remove_member', member_id: b.identity.person, confirm: true })
  await b.start()
  await world.settle()
  const { kept } = (await b.call('inbox')).items.find(({ about }) => about === 'voided')
  expect(kept).toHaveLength(1)
  expect((await b.call('memory_read', kept[0])).value.text).toBe('keep me')
})

test('DURABLE: it also keeps what reached a member, and not its remover', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'b', 'c'])
  const [owner, b, c] = members
  const earlier = await b.copyHome()
  world.partition([b, c])
  await b.call('send_text', { room_id, text: 'keep me' })
  await world.advance(2000)
  await Promise.all([b.stop(), c.stop()])
  const copy = await world.device('copy', earlier)
  for (const value of [1, 2, 3, 4, 5]) await write(copy.agent('b'), 'seen', value)
  await world.settle()
  await copy.stop()
  await owner.call('room_manage', { room_id, action: 'remove_member', member_id: b.identity.person, confirm: true })
  world.heal()
  await b.start()
  await world.settle()
  const { kept } = (await b.call('inbox')).items.find(({ about }) => about === 'voided')
  expect((await b.call('memory_read', kept[0])).value.text).toBe('keep me')
})

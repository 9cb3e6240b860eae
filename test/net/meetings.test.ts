import { expect, test } from 'vitest'
import { parseLink } from '../../src/authority/link-text.ts'
import { toHex } from '../../src/base/ids.ts'
import { doorsOf, pairMeeting, usesDht, waitedFor } from '../../src/net/dht/meetings.ts'
import { apart } from '../support/mailbox.ts'
import { TOPIC, World } from '../support/world.ts'

const idOf = device => device.identity.device.id

function waitsUnder(device, room_id) {
  const { meetings, devices } = waitedFor(device.room(room_id), idOf(device), device.world.now)
  return [...meetings, ...devices.map(other => pairMeeting(device.identity.device, other, idOf(device)))].map(toHex)
}

/** Every meeting at which the device could look for `other`. */
function knows(device, room_id, other) {
  const room = device.room(room_id)
  const keys = [...room.charter.links.values()].map(({ key }) => key)
  const doors = keys.flatMap(key => doorsOf(room, { stage: 'joining', ticket: { link: { key } } }, 0))
  return [...doors, pairMeeting(device.identity.device, idOf(other), idOf(other))].map(toHex)
}

test('a room uses the DHT only once it is turned on, and its links then say so', async () => {
  const world = new World(1)
  const ann = await world.device('ann')
  const { room_id, link } = await ann.call('room_create', { display_name: 'Shop', entity_paths: [TOPIC] })
  const uses = () => usesDht(ann.room(room_id), { stage: 'member' }, world.now)
  expect([uses(), parseLink(link).dht]).toEqual([false, undefined])
  expect((await ann.call('room_manage', { action: 'update', room_id, dht: true })).notice).toContain('IP addresses')
  const fresh = await ann.call('room_manage', { action: 'create_link', room_id })
  expect([uses(), parseLink(fresh.link).dht]).toEqual([true, true])
  await ann.call('room_manage', { action: 'update', room_id, dht: false })
  expect(uses()).toBe(false)
})

test('whoever joins is told that the room puts their machine on the DHT', async () => {
  const world = new World(3)
  const [ann, bob] = [await world.device('ann'), await world.device('bob')]
  const join = async (display_name, dht, allow_dht) => {
    bob.host.settings.allow_dht = allow_dht
    const { link } = await ann.call('room_create', { display_name, dht })
    return (await bob.call('room_join', { room: link })).notice
  }
  expect(await join('Shop', true, true)).toMatch(/IP addresses.*allow_dht false/)
  expect([await join('Plain', false, true), await join('Refused', true, false)]).toEqual([undefined, undefined])
})

test('a removed member knows no meeting of a plain member, and can still find the owner, who tells it', async () => {
  const world = new World(2)
  const [ann, bob, eve] = [await world.device('ann'), await world.device('bob'), await world.device('eve')]
  const { room_id, link } = await ann.call('room_create', { display_name: 'Shop', entity_paths: [TOPIC], dht: true })
  for (const guest of [bob, eve]) await guest.call('room_join', { room: link })
  await world.settle()
  const [ofBob, ofAnn] = [knows(eve, room_id, bob), knows(eve, room_id, ann)]
  const found = (device, known) => waitsUnder(device, room_id).filter(meeting => known.includes(meeting))
  expect(found(bob, ofBob)).toHaveLength(2)

  await ann.call('room_manage', { action: 'remove_member', room_id, member_id: eve.identity.person, confirm: true })
  await world.settle()
  expect(found(bob, ofBob)).toEqual([])
  expect(found(bob, knows(ann, room_id, bob))).toHaveLength(2)
  expect(found(ann, ofAnn)).toContain(ofAnn.at(-1))
})

test("nobody waits under an id that a repository gives away, if the room's mailbox takes requests", async () => {
  const { members, room_id } = await apart(['ann'])
  const [owner] = members
  const room = owner.room(room_id)
  const [byId] = doorsOf(room, { stage: 'joining' }, 0).map(toHex)
  expect(waitsUnder(owner, room_id)).toContain(byId)
  await owner.world.run(room.write({ kind: 'auth.update', body: { repository: TOPIC } }))
  expect(waitsUnder(owner, room_id)).not.toContain(byId)
})

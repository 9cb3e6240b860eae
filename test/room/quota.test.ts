import { expect, test } from 'vitest'
import { forge, push } from '../support/forge.ts'
import { digests, read, World, write } from '../support/world.ts'

const MIB = 1024 * 1024

async function limitedTeam() {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'b', 'c'])
  const limit = member_bytes =>
    members[0].room(room_id).write({ kind: 'auth.update', body: { limits: { member_bytes } } })
  await limit(4 * MIB)
  await world.advance(1000)
  return { world, room_id, members, limit }
}

test('a member that floods meets the quota on every replica, and the room carries on', async () => {
  const { world, room_id, members } = await limitedTeam()
  const [owner, flooder, c] = members
  let prev
  for (let index = 0; index < 30; index++) {
    const run = forge(flooder, room_id, { kind: 'junk', body: new Uint8Array(MIB / 2) }, { prev })
    prev = run.entries
    await push(flooder, room_id, run)
  }
  await write(c, 'k', 'v')
  await world.settle()
  expect((await read(owner, 'k')).value).toBe('v')
  for (const member of [owner, c]) {
    const { length } = await member.stored()
    expect(length).toBeGreaterThan(3 * MIB)
    expect(length).toBeLessThan(5 * MIB)
  }
})

test('a member that branches its log over and over meets the quota too', async () => {
  const { room_id, members } = await limitedTeam()
  const [owner, flooder] = members
  for (let index = 0; index < 20; index++)
    await push(flooder, room_id, forge(flooder, room_id, { kind: 'junk', body: index }))
  expect(owner.room(room_id).ledger.logs.strands.of(flooder.identity.device.id).length).toBeLessThan(7)
})

test('an honest writer is told at the quota, also after a restart, and goes on when the owner raises it', async () => {
  const { world, room_id, members, limit } = await limitedTeam()
  const [owner, b] = members
  let written = 0
  const fill = async () => {
    for (; written < 200; written++) await write(b, `k${written}`, 'x '.repeat(30_000))
  }
  await expect(fill()).rejects.toMatchObject({ code: 'limit_reached' })
  await world.settle()
  await b.stop()
  await b.start()
  await expect(write(b, 'more', 1)).rejects.toMatchObject({ code: 'limit_reached' })
  expect((await read(owner, `k${written - 1}`)).found).toBe(true)
  await limit(null)
  await world.settle()
  await write(b, 'more', 1)
  await world.settle()
  expect(digests(room_id, members).size).toBe(1)
})

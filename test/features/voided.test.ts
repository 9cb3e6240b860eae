import { describe, expect, test } from 'vitest'
import { inboxOf, managing, personOf } from '../support/governing.ts'
import { read, TOPIC, World, write } from '../support/world.ts'

const ENDINGS = {
  removal: b => ['remove_member', { member_id: personOf(b), confirm: true }],
  demotion: b => ['set_role', { member_id: personOf(b), role: 'viewer', confirm: true }],
  'device removal': b => ['remove_device', { device_id: b.identity.device.id, confirm: true }],
  close: () => ['close', { confirm: true }],
  delete: () => ['delete', { confirm: true }],
}

/** Cut off, b overwrites her own key and the owner's, retracts one of each, sends a message and edits a note. */
async function writtenOffline() {
  const world = new World()
  const { room_id, members } = await world.team(['owner', 'b'])
  const [owner, b] = members
  for (const key of ['mine', 'mine gone']) await write(b, key, 'old')
  for (const key of ['theirs', 'theirs gone']) await write(owner, key, 'old')
  await b.call('send_text', { room_id, text: 'a delivered remark' })
  await world.advance(5000)
  world.partition([b])
  for (const key of ['mine', 'theirs']) await write(b, key, 'new')
  for (const key of ['mine gone', 'theirs gone'])
    await b.call('memory_write', { entity_path: TOPIC, key, retract: true })
  await b.call('send_text', { room_id, text: 'an unsent remark' })
  await b.call('note_edit', { room_id, name: 'plan', append: 'an unsent edit' })
  async function end(ending) {
    await managing(room_id)(owner, ...ENDINGS[ending](b))
    world.heal()
    await world.settle()
  }
  return { world, room_id, owner, b, end }
}

async function expectHerWrites(b) {
  for (const key of ['mine', 'theirs']) {
    expect((await read(b, key)).value, key).toBe('new')
    expect((await read(b, `${key} gone`)).found, key).toBe(false)
  }
  const found = async query =>
    (await b.call('memory_search', { entity_path: TOPIC, query })).entries
      .map(({ key, value }) => `${key} ${value}`)
      .sort()
  for (const query of [undefined, 'old new']) expect(await found(query)).toEqual(['mine new', 'theirs new'])
  expect((await b.call('room_briefing', { entity_path: TOPIC, save: false })).briefing).not.toContain('"old"')
}

describe('what a member wrote offline', () => {
  test.each(Object.keys(ENDINGS))(
    'DURABLE: after a %s it is what she reads, and she is told where it is',
    async ending => {
      const { world, b, end } = await writtenOffline()
      await end(ending)
      await b.stop()
      await b.start()
      await expectHerWrites(b)
      const [{ text, kept }] = await inboxOf(b, { about: 'voided' })
      expect(text).toContain(ending === 'delete' ? '2 writes' : '6 writes')
      const values = JSON.stringify(await Promise.all(kept.map(({ entity_path, key }) => read(b, key, entity_path))))
      for (const unsent of ['an unsent remark', 'an unsent edit']) expect(values).toContain(unsent)
      expect(values).not.toContain('a delivered remark')
      expect(world.errors).toEqual([])
    },
  )

  test.each(['removal', 'close', 'delete'])(
    'DURABLE: a %s after her demotion does not bring the old value back',
    async ending => {
      const { b, end } = await writtenOffline()
      await end('demotion')
      await end(ending)
      await expectHerWrites(b)
    },
  )

  test("as a viewer she is told of the room's value, and reads the room's next one", async () => {
    const { world, room_id, owner, b, end } = await writtenOffline()
    await end('demotion')
    expect((await read(b, 'mine')).hint).toContain('another value')
    await write(owner, 'mine', 'next')
    await world.advance(1000)
    expect(await read(b, 'mine')).toMatchObject({ value: 'next', room_id })
    expect((await b.call('memory_search', { entity_path: TOPIC, query: 'mine' })).entries).toMatchObject([
      { value: 'next' },
    ])
    await end('close')
    expect((await read(b, 'mine')).value).toBe('next')
  })

  test.each(['close', 'demotion'])('a purge after a %s also erases what was kept of her voided words', async ending => {
    const { world, room_id, b, end } = await writtenOffline()
    await end(ending)
    await managing(room_id)(b, 'purge', { text: 'an unsent remark', confirm: true })
    await world.settle()
    expect((await b.stored()).includes('an unsent remark')).toBe(false)
    expect((await b.stored()).includes('an unsent edit')).toBe(true)
  })
})

import { describe, expect, test } from 'vitest'
import { TOPIC, World } from '../support/world.ts'

const texts = async (device, room_id, args) =>
  (await device.call('room_discussions', { room_id, ...args })).messages.map(({ text }) => text)

describe('discussion', () => {
  test('everyone sees every message, and only addressed_to reaches an inbox', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['a', 'b', 'c'])
    const [a, b, c] = members
    await a.call('send_text', { room_id, text: '@b in prose' })
    const { message_id } = await a.call('send_text', {
      room_id,
      text: 'Why?',
      message_type: 'question',
      addressed_to: ['b', b.id],
    })
    await world.settle()
    await b.call('send_text', { room_id, text: 'Because.', message_type: 'answer', reply_to: message_id })
    await world.settle()
    expect((await c.call('room_discussions', { room_id })).messages).toMatchObject([
      { message_type: 'message' },
      { message_type: 'question', addressed_to: [b.id] },
      { message_type: 'answer', reply_to: message_id },
    ])
    const each = ask => Promise.all(members.map(ask))
    expect(await each(one => texts(one, room_id, { mentions_only: true }))).toEqual([[], ['Why?'], []])
    expect(
      await each(async one => (await one.call('inbox')).items.filter(({ kind }) => kind === 'message').length),
    ).toEqual([0, 1, 0])
  })

  test('a summary is also memory under the primary topic, and is refused whole while that is locked', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['a', 'b'])
    const [a, b] = members
    const summarise = () => b.call('send_text', { room_id, text: 'We chose three retries.', message_type: 'summary' })
    const { filed_as } = await summarise()
    await world.settle()
    expect(filed_as.entity_path).toBe(TOPIC)
    expect(await a.call('memory_read', filed_as)).toMatchObject({
      value: 'We chose three retries.',
      memory_type: 'summary',
      author: { name: 'b' },
    })
    await a.call('lock_acquire', { room_id, resource: `memory:${TOPIC}` })
    await world.advance(1000)
    await expect(summarise()).rejects.toMatchObject({ code: 'path_locked' })
    expect(await texts(b, room_id)).toHaveLength(1)
  })

  test('a message that the room shows is in the inbox too, however slow the disk', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['a', 'b'])
    const [a, b] = members
    b.beforeWrite = changes => changes.some(({ key }) => key.startsWith('inbox/')) && world.advance(5000)
    await a.call('send_text', { room_id, text: 'For you.', addressed_to: ['b'] })
    await world.advance(100)
    expect(await texts(b, room_id)).toEqual(['For you.'])
    expect((await b.call('inbox')).items).toMatchObject([{ text: 'For you.' }])
  })

  test('what a message names must exist', async () => {
    const { room_id, members } = await new World().team(['a'])
    for (const wrong of [{ reply_to: 'none' }, { addressed_to: ['nobody'] }, { attachments: ['none'] }])
      await expect(members[0].call('send_text', { room_id, text: 'x', ...wrong })).rejects.toMatchObject({
        code: 'not_found',
      })
    expect(await texts(members[0], room_id)).toEqual([])
  })

  test('turned off, it takes no message and keeps those it has', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['a', 'b'])
    const [a, b] = members
    world.partition([b])
    await a.call('room_manage', { room_id, action: 'update', discussions: false })
    await b.call('send_text', { room_id, text: 'sent while apart' })
    world.heal()
    await world.settle()
    await expect(b.call('send_text', { room_id, text: 'x' })).rejects.toMatchObject({ code: 'discussions_disabled' })
    expect(await texts(a, room_id)).toEqual(['sent while apart'])
  })
})

import { describe, expect, test } from 'vitest'
import { FEATURES } from '../../src/features/index.ts'
import { inboxOf, managing, messagesOf, refused } from '../support/governing.ts'
import { digests, read, TOPIC, World, write } from '../support/world.ts'

async function setUp(names, options) {
  const world = new World()
  const team = await world.team(names, options)
  return { world, ...team, manage: managing(team.room_id) }
}

describe('closing', () => {
  test('it names who is behind; each member gets a snapshot, and later writes are private', async () => {
    const { world, members, manage, room_id, link } = await setUp(['owner', 'here', 'away'])
    const [owner, here, away] = members
    world.partition([away])
    await write(here, 'lesson', 'last')
    await write(away, 'late', 'too late')
    await here.call('send_text', { room_id, text: 'Done' })
    await world.advance(1000)
    await refused(manage(owner, 'close'), 'confirmation_required', {
      details: { not_synced: [{ name: 'person-away' }] },
    })
    await manage(owner, 'close', { confirm: true })
    await world.advance(1000)
    await owner.stop()
    world.heal()
    await world.settle()
    await refused(away.call('send_text', { room_id, text: 'Wait' }), 'room_closed')
    expect(await messagesOf(away, room_id)).toEqual(['Done'])
    expect(await read(away, 'lesson')).toMatchObject({ value: 'last', room_id: null })
    expect((await read(away, 'late')).value).toBe('too late')
    expect((await read(here, 'late')).found).toBe(false)
    expect((await inboxOf(away)).map(({ about }) => about)).toEqual(['voided', 'closed'])
    expect(digests(room_id, [here, away]).size).toBe(1)

    expect((await write(here, 'lesson', 'newer')).room_id).toBeNull()
    await owner.start()
    await refused((await world.device('x')).call('room_join', { room: link }), 'link_invalid')
    await manage(owner, 'delete', { confirm: true })
    await world.settle()
    expect((await read(here, 'lesson')).history.map(({ value }) => value)).toEqual(['newer', 'last'])
  })
})

describe('deleting', () => {
  test('everything but the authority log leaves each disk, and a deleted room still tells those who were away', async () => {
    const dropped = []
    const features = [...FEATURES, { beforeDrop: async host => void dropped.push(host.identity.deviceName) }]
    const { world, members, manage, room_id, link } = await setUp(['owner', 'here', 'away'], { features })
    const [owner, here, away] = members
    for (const member of members) await write(member, member.name, `written by ${member.name}`)
    await owner.call('send_text', { room_id, text: 'a passing remark', addressed_to: [here.id] })
    await world.advance(1000)
    expect((await here.call('room_briefing', { room_id })).briefing).toContain('a passing remark')
    await here.call('room_briefing')
    await away.stop()
    await refused(manage(here, 'delete', { confirm: true }), 'owner_only')
    await refused(manage(owner, 'delete'), 'confirmation_required')
    await manage(owner, 'delete', { confirm: true })
    await world.settle()
    await owner.stop()
    await here.stop()
    await here.start()
    await away.start()
    await world.settle()
    await owner.start()
    for (const member of members) {
      await refused(member.call('room_info', { room_id }), 'room_not_found')
      expect((await member.call('memory_search')).entries).toMatchObject([{ value: `written by ${member.name}` }])
      expect((await member.stored()).includes('a passing remark')).toBe(false)
    }
    expect(dropped).toEqual(['owner', 'here', 'away'])
    await refused(here.call('room_join', { room: room_id }), 'room_not_found')
    const stranger = await world.device('stranger')
    await refused(stranger.call('room_join', { room: link }), 'link_invalid')
    await world.settle()
    expect(world.links.size).toBe(0)
    await owner.call('room_create', { display_name: 'Again', entity_paths: [TOPIC], confirm: true })
  })

  test('it reaches a member who cannot dial the owner', async () => {
    const {
      world,
      members: [owner, b],
      manage,
      room_id,
    } = await setUp(['owner', 'b'])
    await b.stop()
    await manage(owner, 'delete', { confirm: true })
    owner.host.network.addresses = () => ['/dns/elsewhere/tcp/1']
    await b.start()
    await world.settle()
    await refused(b.call('room_info', { room_id }), 'room_not_found')
  })

  test('DURABLE: a crash at any write on the way loses neither own memory nor the news', async () => {
    let finished = false
    for (let writes = 1; !finished; writes++) {
      const {
        world,
        members: [owner, b],
        manage,
        room_id,
      } = await setUp(['owner', 'b'])
      await write(b, 'own', 'kept')
      await world.advance(1000)
      let left = writes
      b.beforeWrite = () => void (--left === 0 && b.crash())
      await manage(owner, 'delete', { confirm: true })
      await world.advance(3000)
      finished = left > 0
      b.beforeWrite = undefined
      if (!finished) await b.start()
      await world.settle()
      expect((await read(b, 'own')).history).toMatchObject([{ value: 'kept' }])
      expect(b.host.rooms.listing(b.room(room_id)).stage).toBe('ended')
      expect(b.room(room_id).charter.deleted).toBeDefined()
      expect(await inboxOf(b)).toMatchObject([{ about: 'deleted' }])
    }
  })
})

describe('purging', () => {
  test('PRIVATE: a pasted key leaves every disk, and reaches no future joiner', async () => {
    const { world, members, manage, room_id, link } = await setUp(['owner', 'b', 'away'])
    const [owner, b, away] = members
    const { message_id } = await b.call('send_text', { room_id, text: 'pasted by mistake' })
    await write(b, 'k', 'pasted by mistake')
    await write(owner, 'k', 'clean')
    await world.advance(1000)
    await write(b, 'k', 'cleaner')
    await world.advance(1000)
    expect((await away.call('room_briefing', { room_id })).briefing).toContain('pasted by mistake')
    await away.stop()
    await refused(manage(b, 'purge', { message_id }), 'confirmation_required')
    await manage(b, 'purge', { message_id, confirm: true })
    const { history } = await read(b, 'k')
    const number = value => history.length - history.findIndex(version => version.value === value)
    const purge = (device, value) =>
      manage(device, 'purge', { entity_path: TOPIC, key: 'k', version: number(value), confirm: true })
    await refused(purge(b, 'clean'), 'owner_only')
    expect(await purge(owner, 'pasted by mistake')).toMatchObject({ purged: 1 })
    await away.start()
    const late = await world.device('late')
    await late.call('room_join', { room: link })
    await world.settle()
    for (const member of [...members, late]) {
      expect((await member.stored()).includes('pasted by mistake')).toBe(false)
      expect((await read(member, 'k')).value).toBe('cleaner')
    }
    expect(digests(room_id, [...members, late]).size).toBe(1)
  })
})

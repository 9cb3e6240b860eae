import fs from 'node:fs'
import { expect, test } from 'vitest'
import { DAY, MINUTE } from '../../src/base/clock.ts'
import { file } from '../support/files.ts'
import { apart, command, sync, URL, valueAt } from '../support/mailbox.ts'
import { link } from '../support/memory-network.ts'
import { digests, World, write } from '../support/world.ts'

const notices = async device => (await device.call('inbox', {})).items.map(({ about, kind }) => about ?? kind)

test('people who are never online together share entries and files, and a stop alone sends them', async () => {
  const { world, room_id, members, device, join } = await apart(['ana'])
  const [ana] = members
  expect(await write(ana, 'k', 'v')).not.toHaveProperty('undelivered')
  const big = Buffer.from(world.random.bytes(2_500_000))
  await ana.call('room_manage', { room_id, action: 'update', limits: { attachment_bytes: 3_000_000 } })
  const { attachment_id } = await ana.call('attach', { room_id, path: file('trace.bin', big) })
  expect(await ana.stop()).toEqual([])

  const bo = await device('bo')
  expect(await join(bo)).toMatchObject({ status: 'joined' })
  expect(await valueAt(bo, 'k')).toBe('v')
  const { path } = await bo.call('read_attachment', { room_id, attachment_id })
  expect(fs.readFileSync(path).equals(big)).toBe(true)
  await bo.call('send_text', { room_id, text: 'Over to you.', addressed_to: ['ana'] })
  await bo.stop()

  await ana.start()
  expect((await ana.call('inbox', { wait_seconds: 10 })).items).toMatchObject([{ text: 'Over to you.' }])
  expect(world.errors).toEqual([])
})

test('a URL from a link is not used until the person allows it, and only for that room', async () => {
  const { world, remote, link, device, room_id, members } = await apart(['ana'])
  const bo = await device('bo')
  expect((await bo.call('room_join', { room: link })).next).toContain('roomd mailbox allow')
  await expect(bo.call('mailbox_allow', { room_id })).rejects.toMatchObject({ code: 'owner_only' })
  await world.advance(MINUTE)
  expect(remote.calls.filter(({ device }) => device === 'bo')).toEqual([])
  expect(await command(bo, 'mailbox_allow', { room_id })).toMatchObject({ mailbox: { unsent: 0, devices: 2 } })
  expect(await bo.call('room_join', { room: link })).toMatchObject({ status: 'joined' })

  const other = await members[0].call('room_create', { display_name: 'Other' })
  await command(members[0], 'mailbox_set', { room_id: other.room_id, url: URL })
  const offer = await members[0].call('room_manage', { room_id: other.room_id, action: 'create_link' })
  expect((await bo.call('room_join', { room: offer.link })).next).toContain('roomd mailbox allow')
})

test('an invitation is countersigned, or declined, with nobody online together', async () => {
  const { world, members, device, join, manage, room_id } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await write(bo, 'k', 'v')
  const [forCy, forDi] = [await manage(ana, 'invite', { name: 'Cy' }), await manage(ana, 'invite', { name: 'Di' })]
  for (const member of [bo, ana]) await member.stop()
  const [cy, di, ed] = [await device('cy'), await device('di'), await device('ed')]
  expect(await join(cy, forCy.link)).toMatchObject({ status: 'pending', waiting_for: "the room's owner" })
  expect(cy.room(room_id).size).toBe(0)
  await join(di, forDi.link, { decline: true })
  await cy.stop()

  await ana.start()
  await sync(ana)
  await ana.stop()
  await cy.start()
  await world.advance(MINUTE)
  expect(await valueAt(cy, 'k')).toBe('v')
  expect(di.room(room_id)).toBeUndefined()
  await expect(join(ed, forCy.link)).rejects.toMatchObject({ code: 'link_invalid' })
  const { links } = await command(cy, 'link_list', { room_id })
  expect(links.flatMap(({ invitee, status }) => (invitee ? status : []))).toEqual(['accepted', 'declined'])
})

test('a seat that is first seen after its link expired is an access request, unless a member saw it in time', async () => {
  const { world, members, device, join, room_id, manage, status } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await ana.stop()
  const [cy, di] = [await device('cy'), await device('di')]
  await join(cy)
  await sync(bo)
  for (const member of [bo, cy]) await member.stop()
  await join(di)
  await di.stop()
  world.now += 8 * DAY

  await ana.start()
  await sync(ana)
  const { members: listed, access_requests } = await ana.call('room_info', { room_id })
  expect(listed.map(({ name }) => name).sort()).toEqual(['person-ana', 'person-bo', 'person-cy'])
  expect(access_requests).toMatchObject([{ name: 'person-di' }])
  await write(ana, 'k', 'v')
  await sync(ana)
  await di.start()
  await sync(di)
  expect((await status(di)).failure.code).toBe('mailbox_not_admitted')
  await manage(ana, 'approve', { member_id: 'person-di' })
  await sync(ana, di)
  await join(di, room_id)
  await write(di, 'mine', 'v')
  await sync(di, ana)
  expect([await valueAt(di, 'k'), await valueAt(ana, 'mine')]).toEqual(['v', 'v'])
})

test('a removal keeps what the mailbox held, tells her, and frees her ref', async () => {
  const { world, remote, members, device, join, manage, room_id, refOf } = await apart(['ana', 'bo', 'cy'])
  const [ana, bo, cy] = members
  const hers = refOf(cy)
  await write(cy, 'hers', 'v')
  await manage(ana, 'update', { limits: { attachment_bytes: 3_000_000 } })
  await sync(ana, cy)
  const { attachment_id } = await cy.call('attach', { room_id, path: file('a.bin', Buffer.alloc(2_000_000)) })
  await write(cy, 'last', 'v')
  await cy.stop()
  await bo.stop()
  const { link } = await manage(ana, 'remove_member', { member_id: 'person-cy', confirm: true })
  await ana.stop()

  await expect(join(await device('again'))).rejects.toMatchObject({ code: 'link_invalid' })
  await cy.start()
  await world.advance(5000)
  expect(await notices(cy)).toContain('removed')
  expect(remote.refs.has(hers)).toBe(false)
  const di = await device('di')
  await join(di, link)
  expect(await valueAt(di, 'last')).toBe('v')
  expect(await di.call('read_attachment', { room_id, attachment_id })).toMatchObject({ available: true })
})

test('a file that was pushed after its entry arrived is read at once', async () => {
  const { world, room_id, members } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await ana.call('room_manage', { room_id, action: 'update', limits: { attachment_bytes: 3_000_000 } })
  world.heal()
  await world.settle()
  // Too large to be fetched unasked.
  const { attachment_id } = await ana.call('attach', { room_id, path: file('trace.bin', Buffer.alloc(2_500_000)) })
  await world.advance(1000)
  await sync(bo)
  world.partition([ana])
  await sync(ana)
  expect(await bo.call('read_attachment', { room_id, attachment_id })).toMatchObject({ available: true })
})

test('a consultation that nobody answers ends within minutes of its deadline', async () => {
  const { world, room_id, members } = await apart(['ana', 'bo'])
  const [ana] = members
  const { consultation_id } = await ana.call('start_room_consultation', {
    room_id,
    topic: 'Queue or cron?',
    idempotency_key: 'k',
    requested_participant_ids: ['bo'],
    deadline_seconds: 600,
  })
  await world.advance(14 * MINUTE)
  expect((await ana.call('get_room_consultation', { room_id, consultation_id })).state).toBe('failed')
})

test('someone who leaves is done once the mailbox has it, and what they wrote stays', async () => {
  const { world, remote, members, device, join, manage, room_id } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await ana.stop()
  await write(bo, 'k', 'v')
  await manage(bo, 'leave', { scope: 'member', confirm: true })
  await world.advance(MINUTE)
  expect(bo.room(room_id)).toBeUndefined()
  await ana.start()
  await world.advance(MINUTE)
  expect(remote.refs.size).toBe(1)
  const cy = await device('cy')
  await join(cy)
  expect(await valueAt(cy, 'k')).toBe('v')
})

test('a close travels, and a deleted room leaves no ref once its members have heard', async () => {
  const { world, remote, members, manage, room_id } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await write(bo, 'k', 'v'.repeat(50_000))
  await sync(bo)
  await manage(ana, 'close', { confirm: true })
  await sync(ana, bo)
  expect(await notices(bo)).toContain('closed')
  expect(digests(room_id, members).size).toBe(1)
  await bo.stop()
  await manage(ana, 'delete', { confirm: true })
  await ana.stop()
  expect(remote.refs.size).toBe(1)
  expect(remote.bytes).toBeLessThan(10_000)
  await bo.start()
  await world.advance(5000)
  expect(await notices(bo)).toContain('deleted')
  expect(remote.refs.size).toBe(0)
})

test('a room that had none gains a mailbox, and a member who cannot push is carried', async () => {
  const world = new World(2)
  const { room_id, members } = await world.team(['ana', 'bo', 'cy'])
  const [ana, bo, cy] = members
  world.remote(URL).fault = (device, call) => device === bo && call === 'push' && 'read_only'
  await command(ana, 'mailbox_set', { room_id, url: URL })
  await world.advance(2000)
  for (const member of [bo, cy]) await command(member, 'mailbox_allow', { room_id })
  world.partition([cy])
  await write(bo, 'k', 'v')
  await world.advance(2 * MINUTE)
  expect(await valueAt(cy, 'k')).toBe('v')
  expect(await command(bo, 'sync')).toMatchObject({ undelivered: 0 })
})

test('a failure is in the inbox for as long as it lasts, and is told again when it comes back', async () => {
  const { world, remote, members } = await apart(['ana', 'bo'])
  const [ana] = members
  async function inboxWith(fault) {
    remote.fault = () => fault
    await command(ana, 'sync')
    await world.advance(1000)
    return (await ana.call('inbox', {})).items
  }
  const [first] = await inboxWith('credentials')
  expect(first).toMatchObject({ about: 'mailbox', text: expect.stringContaining('credentials') })
  await ana.stop()
  await ana.start()
  expect(await inboxWith('credentials')).toEqual([first])
  expect(await inboxWith(undefined)).toEqual([])
  const again = await inboxWith('credentials')
  expect(again.map(({ cursor }) => Number(cursor) > Number(first.cursor))).toEqual([true])
})

test('a change of mailbox loses nothing and empties the old one, and so does a move under refs/heads/', async () => {
  const { world, remote, members, room_id, status } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const url = 'ssh://git@git.example/other.git'
  await write(bo, 'before', 'v')
  await bo.stop()
  world.remote(url).fault = (_, call) => call === 'push' && 'ref_refused'
  await expect(command(ana, 'mailbox_set', { room_id, url })).rejects.toThrow(/--branches/)
  expect((await status(ana)).url).toBe(URL)
  world.remote(url).fault = () => undefined
  expect(await command(ana, 'mailbox_set', { room_id, url, delete_old: true })).not.toHaveProperty('warning')

  await bo.start()
  await write(bo, 'after', 'v')
  expect(await command(bo, 'sync')).toMatchObject({ failures: [{ code: 'mailbox_not_allowed' }] })
  await command(bo, 'mailbox_allow', { room_id })
  expect(remote.refs.size).toBe(0)
  await command(ana, 'mailbox_set', { room_id, url, branches: true })
  await sync(bo, ana)
  expect([...world.remote(url).refs.keys()].filter(ref => !ref.startsWith('refs/heads/roomd/'))).toEqual([])
  expect([await valueAt(ana, 'before'), await valueAt(ana, 'after')]).toEqual(['v', 'v'])

  await command(ana, 'mailbox_set', { room_id, url: 'off', delete_old: true })
  await sync(bo)
  await world.advance(1000)
  expect([await status(bo), world.remote(url).refs.size]).toEqual([null, 0])
})

test('machines that share a device take turns at its ref, and lose nothing', async () => {
  const { members, device, room_id, remote } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const twins = [bo]
  for (const name of ['bo2', 'bo3']) twins.push(await device(name, await bo.copyHome()))
  for (const twin of twins)
    await command(twin, 'memory_write', { entity_path: 'shop/checkout', key: twin.name, value: 1 })
  await Promise.all(twins.map(twin => sync(twin)))
  await sync(...twins, ana)
  for (const { name } of twins) expect(await valueAt(ana, name)).toBe(1)
  expect([digests(room_id, [ana, ...twins]).size, remote.refs.size]).toEqual([1, 2])
})

test.for(['the mailbox', 'a member'])('a voided purge gets its words back if only %s has them', async keeper => {
  const { world, remote, members, manage } = await apart(['ana', 'bo', 'cy', 'di'])
  const [ana, bo, cy, di] = members
  await write(di, 'k', 'the words')
  await (keeper === 'a member' ? sync(di) : di.stop())
  await manage(ana, 'set_role', { member_id: 'person-bo', role: 'admin', confirm: true })
  await sync(ana, bo)
  remote.fault = device => device === ana && 'unreachable'
  await manage(bo, 'purge', { text: 'the words', confirm: true })
  await sync(bo, cy, ...(di.running ? [di] : []))
  expect(await valueAt(cy, 'k')).toBeUndefined()
  await manage(ana, 'set_role', { member_id: 'person-bo', role: 'collaborator', confirm: true, force: true })
  remote.fault = () => undefined
  await sync(ana, cy)
  await world.advance(4 * MINUTE)
  expect(await valueAt(cy, 'k')).toBe('the words')
})

test.each([MINUTE / 6, 8 * 60 * MINUTE])(
  'the first look at the inbox, %i ms after a stop, has what the mailbox holds',
  async away => {
    const { world, members, room_id } = await apart(['ana', 'bo'])
    const [ana, bo] = members
    await bo.stop()
    await ana.call('send_text', { room_id, text: 'good morning', addressed_to: ['bo'] })
    await sync(ana)
    world.now += away
    await bo.start()
    expect(JSON.stringify(await bo.call('inbox'))).toContain('good morning')
  },
)

test('a push that failed is tried again after the clock was set back', async () => {
  const { world, remote, members } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  remote.fault = (_, call) => call === 'push' && 'unreachable'
  await write(ana, 'k', 'v')
  await world.advance(2 * MINUTE)
  ana.skew = -DAY
  remote.fault = () => undefined
  await world.advance(5 * MINUTE)
  expect(await valueAt(bo, 'k')).toBe('v')
})

test('DURABLE: a home that pushes only after its copy was removed is told that its write is void', async () => {
  const { world, members, device, manage } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const saved = await bo.copyHome()
  await write(bo, 'unsent', 'v')
  bo.crash()
  const copy = await device('copy', saved)
  for (const key of ['one', 'two']) await write(copy.agent('bo'), key, 'v')
  await sync(copy)
  await manage(ana, 'remove_member', { member_id: 'person-bo', confirm: true })
  await sync(ana, copy)
  await bo.start()
  await world.advance(5 * MINUTE)
  expect(await notices(bo)).toEqual(expect.arrayContaining(['removed', 'voided']))
})

test('DURABLE: so is one that pushes between the removal and the push of that', async () => {
  const { world, remote, members, room_id, device, manage } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const saved = await bo.copyHome()
  await bo.call('send_text', { room_id, text: 'unsent' })
  bo.crash()
  const copy = await device('copy', saved)
  remote.fault = () => 'unreachable'
  for (const key of ['one', 'two']) await write(copy.agent('bo'), key, 'v')
  link(copy, ana, copy.room(room_id))
  await world.advance(2000)
  copy.crash()
  await manage(ana, 'remove_member', { member_id: 'person-bo', confirm: true, force: true })
  remote.fault = device => device === ana && 'unreachable'
  await bo.start()
  await sync(bo)
  await world.advance(MINUTE)
  remote.fault = () => undefined
  await world.advance(15 * MINUTE)
  expect(await notices(bo)).toEqual(expect.arrayContaining(['removed', 'voided']))
})

test('a consultation waits for an answer that was given in time and is pushed late', async () => {
  const { world, remote, room_id, members } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const asked = { room_id, topic: 'Queue or cron?', requested_participant_ids: ['bo'], deadline_seconds: 600 }
  const { consultation_id } = await ana.call('start_room_consultation', { ...asked, idempotency_key: 'k' })
  await world.advance(9.5 * MINUTE)
  remote.fault = (device, call) => device === bo && call === 'push' && 'rate_limit'
  await bo.call('contribute_to_room_consultation', { room_id, consultation_id, kind: 'position', text: 'Queue.' })
  await world.advance(MINUTE)
  await sync(ana)
  await world.advance(1000)
  remote.fault = () => undefined
  await sync(bo, ana)
  await world.advance(5 * MINUTE)
  expect((await ana.call('get_room_consultation', { room_id, consultation_id })).state).not.toBe('failed')
})

test('reads of a missing file leave a failing remote alone', async () => {
  const { remote, room_id, members } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const { attachment_id } = await ana.call('attach', { room_id, path: file('log.txt', 'lines') })
  for (const name of fs.readdirSync(`${ana.home}/files/${room_id}`)) fs.rmSync(`${ana.home}/files/${room_id}/${name}`)
  await sync(ana, bo)
  let calls = 0
  remote.fault = device => device === bo && ++calls && 'credentials'
  for (let read = 0; read < 5; read++)
    expect(await bo.call('read_attachment', { room_id, attachment_id })).toMatchObject({ available: false })
  expect(calls).toBe(1)
})

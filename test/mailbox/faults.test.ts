import { expect, test } from 'vitest'
import { DAY, HOUR, MINUTE, SECOND } from '../../src/base/clock.ts'
import { mailboxOf } from '../../src/features/mailbox/index.ts'
import { sealHead } from '../../src/mailbox/head.ts'
import { apart, command, sync, valueAt } from '../support/mailbox.ts'
import { digests, read, write } from '../support/world.ts'

/** Enough for a segment of its own. */
const LONG = 'v'.repeat(40_000)
const codes = ({ rooms }) =>
  rooms.flatMap(({ findings }) => findings.map(({ code }) => code)).filter(code => code !== 'one_admin_key')
const flipped = bytes => Buffer.from(bytes).fill(bytes.at(-1) ^ 1, bytes.length - 1)

const DAMAGE = {
  wiped: ({ remote }) => remote.refs.clear(),
  'rolled back': ({ remote, earlier }) => {
    remote.refs = earlier
  },
  overwritten: ({ remote, ref }) => remote.refs.set(ref, { head: Buffer.from('junk'), parts: [] }),
  'given an altered head': ({ remote, ref, content }) =>
    remote.refs.set(ref, { ...content, head: flipped(content.head) }),
  'robbed of a part': ({ remote, ref, content }) => remote.refs.set(ref, { ...content, parts: [] }),
}

test.each(Object.keys(DAMAGE))('a remote that is %s is refilled by another member, who says so', async how => {
  const { world, remote, members, device, join, refOf } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const [earlier, ref] = [new Map(remote.refs), refOf(bo)]
  await write(bo, 'k', LONG)
  await bo.stop()
  await sync(ana)
  DAMAGE[how]({ remote, earlier, ref, content: remote.refs.get(ref) })
  await world.advance(4 * MINUTE)
  expect(codes(await command(ana, 'doctor'))).toContain('mailbox_refilled')
  await ana.stop()
  const cy = await device('cy')
  await join(cy)
  expect(await valueAt(cy, 'k')).toBe(LONG)
})

test.each([
  ['truncated', bytes => bytes.subarray(0, 100)],
  ['altered', flipped],
  ['lost', () => undefined],
])('a segment that is %s is skipped and reported, and its writer pushes it again', async (_, spoil) => {
  const { remote, members, refOf, status } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await write(bo, 'k', LONG)
  await sync(bo)
  const [id] = remote.refs.get(refOf(bo)).parts
  remote.objects.set(id, spoil(remote.objects.get(id)))
  await sync(ana)
  expect([await valueAt(ana, 'k'), (await status(ana)).skipped]).toEqual([undefined, 1])
  await sync(bo, ana)
  expect([await valueAt(ana, 'k'), (await status(ana)).skipped]).toEqual([LONG, 0])
})

test.each(['credentials', 'read_only', 'ref_refused', 'rate_limit', 'moved', 'unreachable'])(
  'a failure for %s is named, is not pressed, and loses nothing',
  async fault => {
    const { world, remote, members, status } = await apart(['ana', 'bo'])
    const [ana, bo] = members
    const failing = ['read_only', 'ref_refused'].includes(fault) ? 'push' : 'list'
    remote.fault = (device, call) => device === bo && call === failing && fault
    await write(bo, 'k', 'v')
    expect(await command(bo, 'sync')).toMatchObject({ undelivered: 1, failures: [{ code: `mailbox_${fault}` }] })
    expect(await write(bo, 'k2', 'v')).toMatchObject({ undelivered: true })
    expect('last_synced' in (await read(bo, 'k'))).toBe(failing === 'list')
    expect(await status(bo)).toMatchObject({ unsent: 2, failure: { fix: expect.any(String) } })
    expect(codes(await command(bo, 'doctor'))).toEqual([`mailbox_${fault}`])
    remote.calls.length = 0
    await world.advance(10 * MINUTE)
    expect(remote.calls.filter(({ device, call }) => device === 'bo' && call === failing).length).toBeLessThan(10)
    expect(await bo.stop()).toMatchObject([{ entries: 2 }])
    remote.fault = () => undefined
    await bo.start()
    await world.advance(90 * SECOND)
    expect(await valueAt(ana, 'k2')).toBe('v')
  },
)

test('a push whose answer is lost, or that a crash cuts off, is not made twice and loses nothing', async () => {
  const { world, remote, members, room_id } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  await write(bo, 'k', LONG)
  remote.fault = (_, call) => call === 'pushed' && 'unreachable'
  await sync(bo)
  await write(bo, 'k2', LONG)
  remote.fault = (device, call) => void (device === bo && call === 'pushed' && bo.crash())
  await world.advance(MINUTE)
  remote.fault = () => undefined
  await bo.start()
  await sync(bo, ana)
  expect([digests(room_id, members).size, remote.objects.size]).toEqual([1, 2])
})

test('a remote that hangs holds up neither a call nor, for long, a stop', async () => {
  const { world, remote, members } = await apart(['ana'])
  const [ana] = members
  remote.latency = () => HOUR
  await write(ana, 'k', 'v')
  await world.advance(5 * MINUTE)
  const began = world.now
  expect(await read(ana, 'k')).toMatchObject({ value: 'v', last_synced: expect.any(String) })
  expect(await ana.stop()).toMatchObject([{ entries: 1 }])
  expect(world.now - began).toBeLessThan(30 * SECOND)
})

test("a stranger's flood is skipped a little at a time, and nothing that she signs is shown", async () => {
  const { world, remote, members, device, room_id, refOf, manage } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  const eve = await device('eve')
  const { prefix, protocol } = mailboxOf(bo.host, bo.room(room_id))
  for (let n = 0; n < 1000; n++)
    remote.refs.set(prefix + n.toString(16).padStart(16, '0'), { head: Buffer.from(`junk ${n}`), parts: [] })
  // She has somehow seen Bo's index, and passes it off as his with a key of her own.
  const sealer = { room: room_id, device: eve.identity.device, random: world.random.bytes }
  const forged = sealHead(sealer, protocol.writer.own.index, world.random.bytes(32), {
    readers: [ana.identity.device.id],
  })
  remote.refs.set(refOf(bo), { head: forged, parts: [] })
  remote.calls.length = 0
  await sync(ana)
  expect(remote.calls.filter(({ call }) => call === 'heads').length).toBeLessThan(8)
  expect(mailboxOf(ana.host, ana.room(room_id)).protocol.survey.slots.get(refOf(bo)).head).toBeUndefined()
  await write(bo, 'k', 'v')
  await sync(bo, ana)
  expect(await valueAt(ana, 'k')).toBe('v')
  expect(codes(await command(ana, 'doctor'))).toContain('mailbox_damaged')
  await manage(ana, 'delete', { confirm: true })
  expect(remote.refs.size).toBe(1)
})

test("a member's entries that build on a removed member's last ones arrive while he sleeps", async () => {
  const { remote, members, manage, room_id } = await apart(['ana', 'bo', 'cy'])
  const [ana, bo, cy] = members
  remote.fault = device => device === ana && 'unreachable'
  await manage(ana, 'remove_member', { member_id: 'person-cy', confirm: true, force: true })
  const { message_id } = await cy.call('send_text', { room_id, text: 'Too late.' })
  await write(cy, 'k', 'hers')
  await sync(cy, bo)
  await bo.call('send_text', { room_id, text: 'An answer.', reply_to: message_id })
  await write(bo, 'k', 'his')
  await bo.stop()
  remote.fault = () => undefined
  await sync(ana)
  expect(await valueAt(ana, 'k')).toBe('his')
  expect(JSON.stringify(await ana.call('room_discussions', { room_id }))).not.toContain('Too late')
})

test('a clock that is a day ahead or behind starts no endless pushing', async () => {
  const { world, remote, members } = await apart(['ana', 'bo'])
  const [ana, bo] = members
  ana.skew = 6.5 * DAY
  bo.skew = 7.5 * DAY
  for (const member of members) await write(member, member.name, 'v')
  await world.advance(3 * MINUTE)
  bo.skew = 5 * DAY
  await write(bo, 'back', 'v')
  await world.advance(3 * MINUTE)
  expect([await valueAt(bo, 'ana'), await valueAt(ana, 'back')]).toEqual(['v', 'v'])
  await world.advance(2 * MINUTE)
  remote.calls.length = 0
  await world.advance(10 * MINUTE)
  expect(remote.pushes).toEqual([])
})

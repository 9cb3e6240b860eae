import { expect, test } from 'vitest'
import { formatKey, identityOfBot, parseKey } from '../../src/authority/bot-key.ts'
import { toDigits } from '../../src/authority/digits.ts'
import { mailboxOf } from '../../src/features/mailbox/index.ts'
import { splitRun } from '../../src/log/run.ts'
import { joined, locateSpan } from '../../src/mailbox/coverage.ts'
import { fillsSpan, pack, readRuns } from '../../src/mailbox/segment.ts'
import { asPerson, runner } from '../support/bots.ts'
import { apart, sync } from '../support/mailbox.ts'
import { digests, read, TOPIC, World, write } from '../support/world.ts'

const refusal = (code, words) => ({ code, message: expect.stringMatching(words) })
const REVOKED = refusal('link_invalid', /ROOMD_KEY.*revoked/)
const say = (machine, text) => asPerson(machine, 'send_text', { text })
const said = async (device, room_id) =>
  (await device.call('room_discussions', { room_id, limit: 100 })).messages.map(({ text }) => text).sort()

/** A bot of the last member's, whose machines reach only the mailbox. */
async function withBot(names, prepare = async () => {}) {
  const team = await apart(names)
  await prepare(team)
  const { key, member_id } = await asPerson(team.members.at(-1), 'member_bot', { bot: 'ci' })
  const machine = async () => {
    const others = [...team.world.devices]
    const starting = runner(team.world, key)
    team.world.partition([team.world.devices.at(-1)], others)
    return starting
  }
  return { ...team, key, member_id, machine }
}

test('machines that are thrown away after their last call are one member, and lose nothing', async () => {
  const { world, members, room_id, machine, manage, remote } = await withBot(['ana'])
  const [ana] = members
  await manage(ana, 'update', { limits: { member_bytes: 4 * 1024 * 1024 } })
  await write(ana, 'plan', 'ship')
  await ana.stop()
  const texts = []
  for (let wave = 0; wave < 6; wave++) {
    const jobs = [await machine(), await machine(), await machine()]
    await Promise.all(
      jobs.map(async job => {
        expect((await read(job, 'plan')).value).toBe('ship')
        texts.push(job.name)
        expect(await say(job, job.name)).not.toHaveProperty('undelivered')
        job.crash()
      }),
    )
  }
  const last = await machine()
  const { attachment_id } = await asPerson(last, 'attach', { path: import.meta.filename })
  last.crash()
  await ana.start()
  await sync(ana)
  expect(await said(ana, room_id)).toEqual(texts.sort())
  expect(JSON.stringify(await ana.call('read_attachment', { room_id, attachment_id }))).toContain('thrown away')
  const room = ana.room(room_id)
  expect(room.strands.all.length).toBeGreaterThan(12)
  expect([room.roster.seats.length, remote.refs.size]).toEqual([2, 2])
  const { heads } = mailboxOf(ana.host, room).protocol.survey
  const { tail } = heads.find(({ index }) => index.device !== ana.identity.device.id).index
  expect(tail.spans.length).toBeLessThanOrEqual(4)
  const info = await ana.call('room_info', { room_id })
  expect(info.members).toMatchObject([{ role: 'owner' }, { name: 'ci', bot: true, devices: [{ name: 'ci' }] }])
  expect(info.participants.length).toBeLessThanOrEqual(10)
  expect(JSON.stringify(await ana.call('inbox', {}))).not.toMatch(/branched/)
  ana.skew = 2 * 3_600_000
  expect((await ana.call('room_info', { room_id })).participants.filter(({ name }) => /^ci/.test(name))).toEqual([])
  expect(world.errors).toEqual([])
})

test('however a branched log is split among segments, each claims just the entries that it holds', async () => {
  const { world, members, room_id, machine } = await withBot(['ana'])
  const [ana] = members
  const jobs = [await machine(), await machine(), await machine()]
  for (let round = 0; round < 30; round++) await say(world.random.pick(jobs), `${round}`)
  await sync(...jobs, ana)
  const shapeOf = ({ ledger: { logs } }) => structuredClone([logs.strands.all, logs.bytes, logs.size])
  // One that has been away continues a branch that the others have merged.
  for (const job of [jobs[1], jobs[2], jobs[1], jobs[2], jobs[0]]) await say(job, 'more')
  await sync(ana)
  const shape = shapeOf(ana.room(room_id))
  await ana.stop()
  await ana.start()
  expect(shapeOf(ana.room(room_id))).toEqual(shape)
  const { ledger, strands } = ana.room(room_id)
  expect(strands.all.length).toBeGreaterThan(24)
  const entriesOf = stretches =>
    joined(stretches).flatMap(({ strand, from, to }) =>
      Array.from({ length: to - from + 1 }, (_, n) => `${strand}:${from + n}`),
    )
  let saved = 0
  for (let round = 0; round < 50; round++) {
    const chosen = strands.all.filter(() => world.random.bytes(1)[0] > 24)
    const stretches = chosen.map(({ index, from, to }) => ({
      strand: index,
      from: world.random.pick([from, from, from, to]),
      to,
    }))
    for await (const { spans, runs } of pack(ledger, stretches)) {
      const claimed = await Promise.all(spans.map(span => locateSpan(ledger.logs, span)))
      expect(entriesOf(claimed.flat())).toEqual(entriesOf(stretches))
      const held = readRuns(runs)
      expect(held.flat().flatMap(run => splitRun(run).entries)).toHaveLength(entriesOf(stretches).length)
      // Or a reader who had to wait with a span would report it as a false claim.
      expect([...spans.keys()].filter(place => !fillsSpan(held, spans, place))).toEqual([])
      saved += chosen.length - spans.length
    }
  }
  expect(saved).toBeGreaterThan(100)
})

test('a write that reached nobody fails, and one that would stay private is refused', async () => {
  const { members, room_id, machine, remote } = await withBot(['ana'])
  const job = await machine()
  await expect(write(job, 'k', 'v', 'elsewhere')).rejects.toMatchObject(refusal('invalid_input', TOPIC))
  remote.fault = (_, call) => call === 'push' && 'read_only'
  await expect(say(job, 'green')).rejects.toMatchObject(refusal('room_unreachable', /only on this machine.*not push/))
  remote.fault = () => 'credentials'
  await expect(say(await machine(), 'red')).rejects.toMatchObject(refusal('room_unreachable', /credentials/))
  remote.fault = () => undefined
  await sync(job, members[0])
  expect(await said(members[0], room_id)).toEqual(['green'])
})

test("with nobody online one job gets a lock, and it stops the other jobs' commits", async () => {
  const { members, machine } = await withBot(['ana'], ({ manage, members }) =>
    manage(members[0], 'set_steward', { mailbox: true, confirm: true }),
  )
  await members[0].stop()
  const jobs = [await machine(), await machine(), await machine()]
  const take = job => asPerson(job, 'lock_acquire', { resource: 'file:dist/**' })
  const held = (await Promise.allSettled(jobs.map(take))).map(({ value }) => value?.status === 'held')
  expect(held.filter(Boolean)).toHaveLength(1)
  const checks = await Promise.all(jobs.map(job => asPerson(job, 'lock_check', { paths: ['dist/app.js'] })))
  expect(checks.map(({ ok }) => ok)).toEqual(held)
  await asPerson(jobs[held.indexOf(true)], 'lock_release', { resource: 'file:dist/**' })
  expect((await take(await machine())).status).toBe('held')
})

test('one act revokes every machine, and removing another member does not', async () => {
  const { members, room_id, machine, manage } = await withBot(['ana', 'bo'], ({ members }) => members.reverse())
  const [bo, ana] = members
  const running = await machine()
  await say(running, 'one')
  await manage(ana, 'remove_member', { member_id: bo.identity.person, confirm: true })
  await sync(ana)
  await say(await machine(), 'two')
  await manage(ana, 'remove_member', { member_id: 'ci', confirm: true })
  await sync(ana)
  for (const job of [running, running, await machine(), await machine()])
    await expect(say(job, 'three')).rejects.toMatchObject(REVOKED)
  await sync(ana)
  expect(await said(ana, room_id)).toEqual(['one', 'two'])
  expect((await ana.call('room_info', { room_id })).access_requests).toEqual([])
})

test.each(['remove_member', 'set_role'])("%s of its maker revokes a bot, and keeps the bot's work", async action => {
  const { members, room_id, machine, manage, member_id } = await withBot(['ana', 'bo'], async ({ manage, members }) => {
    await manage(members[0], 'set_role', { member_id: 'person-bo', role: 'admin', confirm: true })
    await sync(...members)
  })
  const [ana] = members
  await say(await machine(), 'before')
  // A later grant does not free it from its maker.
  for (const role of ['viewer', 'collaborator']) await manage(ana, 'set_role', { member_id, role })
  await sync(ana)
  await say(await machine(), 'later')
  await manage(ana, action, { member_id: 'person-bo', confirm: true, ...(action === 'set_role' && { role: 'viewer' }) })
  await sync(ana)
  await expect(say(await machine(), 'after')).rejects.toMatchObject(REVOKED)
  expect(await said(ana, room_id)).toEqual(['before', 'later'])
  expect(ana.room(room_id).roster.members.has(member_id)).toBe(false)
})

test('a bot administers nothing, and nobody is made one without their key', async () => {
  const { members, room_id, machine, manage, key } = await withBot(['ana', 'bo'], ({ members }) => members.reverse())
  const [bo, ana] = members
  const job = await machine()
  const refused = [
    () => manage(job, 'create_link'),
    () => manage(job, 'leave', { scope: 'member', confirm: true }),
    () => asPerson(job, 'member_bot', { bot: 'other' }),
    () => asPerson(job, 'device_link'),
    () => asPerson(job, 'room_join', { room: 'a1'.repeat(32) }),
    () => asPerson(bo, 'member_bot', { bot: 'other' }),
  ]
  for (const attempt of refused) await expect(attempt()).rejects.toMatchObject({ code: 'owner_only' })
  await expect(manage(ana, 'set_role', { member_id: 'ci', role: 'admin', confirm: true })).rejects.toThrow(/A bot/)
  await expect(manage(ana, 'set_steward', { member_id: 'ci', confirm: true })).rejects.toThrow(/A bot/)
  await expect(asPerson(ana, 'member_bot', { bot: 'CI' })).rejects.toThrow(/already/)
  await expect(say(ana, `use ${key}`)).rejects.toThrow(/bot's key/)
  const bot = identityOfBot(parseKey(key)).personKey.sign('bot', Buffer.from(room_id, 'hex'))
  const body = { person: bo.identity.person, name: 'bo', role: 'collaborator', bot }
  await ana.world.run(ana.room(room_id).write({ kind: 'auth.grant', body }))
  expect(ana.room(room_id).charter.bots.size).toBe(1)
})

test('machines that reach one peer at once stay connected, and one of them gets a lock', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['ana'])
  const [ana] = members
  const { key } = await asPerson(ana, 'member_bot', { bot: 'ci' })
  const jobs = [await runner(world, key), await runner(world, key), await runner(world, key)]
  const take = job => job.agent('build').call('lock_acquire', { resource: 'note:plan' })
  const outcomes = await Promise.allSettled(jobs.map(take))
  expect(outcomes.map(({ value, reason }) => value?.status ?? reason.code).sort()).toEqual([
    'held',
    'lock_busy',
    'lock_busy',
  ])
  await Promise.all(jobs.map(job => say(job, job.name)))
  await expect(asPerson(jobs[0], 'attach', { path: import.meta.filename })).rejects.toThrow(/only through a mailbox/)
  const holder = jobs[outcomes.findIndex(({ value }) => value)]
  await ana.call('send_text', { room_id, text: 'psst', addressed_to: [`build${holder.identity.bot.suffix}`] })
  await world.settle()
  const unread = jobs.map(({ host, identity }) => host.inbox.unread(`build${identity.bot.suffix}`) > 0)
  expect(unread).toEqual(jobs.map(job => job === holder))
  expect((await take(holder)).renewed).toBe(true)
  expect([ana.host.sync.peers(ana.room(room_id)).length, digests(room_id, [ana, ...jobs]).size]).toEqual([3, 1])
  // What only a bot's machines hold would go with them.
  expect(ana.host.delivery.undelivered(ana.room(room_id))).toBeGreaterThan(0)
  await ana.call('room_manage', { room_id, action: 'remove_member', member_id: 'ci', confirm: true })
  await expect(say(await runner(world, key), 'late')).rejects.toMatchObject(REVOKED)
  await ana.stop()
  await expect(say(await runner(world, key), 'late')).rejects.toMatchObject(refusal('room_unreachable', /No member/))
})

test('a key reads the same however it was pasted, and what is none names the cause without quoting it', () => {
  const fields = { seed: Buffer.alloc(32, 7), name: 'ci', room: 'a1'.repeat(32), grant: 'b2'.repeat(32) }
  const key = formatKey({ ...fields, contacts: [], relays: [] })
  const pasted = [`${key}\r\n`, `"${key}"`, `'${key}'\\n`, `\ufeffROOMD_KEY=${key}`, key.replace(/.{7}/g, '$&\n')]
  for (const text of pasted) expect(formatKey(parseKey(text))).toBe(key)
  const causes = {
    [key.slice(0, -1)]: /cut short/,
    [key.slice(0, 40) + (key[40] === 'a' ? 'b' : 'a') + key.slice(41)]: /damaged/,
    [key.slice(3)]: /does not start/,
    'roomd:aeaj': /is a link/,
    [`roomd_key_${toDigits(2, ['whatever'])}`]: /newer roomd/,
  }
  for (const [text, cause] of Object.entries(causes)) {
    expect(() => parseKey(text)).toThrow(cause)
    expect(() => parseKey(text)).not.toThrow(key.slice(12, 30))
  }
})

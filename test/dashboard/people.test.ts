import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { forPerson } from '../../src/base/wording.ts'
import { TOPIC, World, write } from '../support/world.ts'

async function everyPage(person, room_id) {
  const events = []
  for (let page = { has_more: true }; page.has_more; events.push(...page.items))
    page = await person.call('dashboard_activity', { room_id, cursor: page.cursor })
  return events
}

describe('what the dashboard tells a person', () => {
  test("a late joiner's activity is in the order of time, and what comes late is put first once", async () => {
    const world = new World()
    const { room_id, link, members } = await world.team(['a', 'b'])
    const [a, b] = members
    const keys = []
    // Apart, neither cites the other, so their logs reach a newcomer one after the other.
    world.partition([a])
    for (let n = 0; n < 70; n++) {
      keys.unshift(`k${n}`)
      await write(members[n % 2], keys[0], n)
      await world.advance(1000)
    }
    world.heal()
    await world.settle()
    const late = await world.device('c')
    const person = late.agent(undefined, 'dashboard')
    await person.call('room_join', { room: link })
    await world.advance(2000)
    const keysIn = events => events.flatMap(({ key }) => key ?? [])
    expect(keysIn((await person.call('room_updates', { room_id, limit: 1000 })).events).reverse()).not.toEqual(keys)
    expect(keysIn(await everyPage(person, room_id))).toEqual(keys)

    world.partition([b])
    await write(b, 'early', 1)
    await world.advance(5000)
    await write(a, 'later', 1)
    await world.advance(1000)
    const { latest } = await person.call('dashboard_activity', { room_id })
    await person.call('dashboard_seen', { room_id, list: 'activity', position: latest })
    world.heal()
    await world.settle()
    const first = async seen => keysIn((await person.call('dashboard_activity', { room_id, seen })).items).slice(0, 2)
    expect(await first()).toEqual(['early', 'later'])
    expect(await first(10 ** 6)).toEqual(['later', 'early'])
  })

  test('one who left was not removed; errors and notices have two wordings, and an agent gets only its own', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['a', 'b', 'c', 'd'])
    const [a, b, c, d] = members
    const person = b.agent(undefined, 'dashboard')
    await person.call('room_join', { room: room_id })
    await c.call('room_manage', { room_id, action: 'leave', scope: 'member', confirm: true })
    await a.call('room_manage', { room_id, action: 'remove_member', member_id: d.host.identity.person, confirm: true })
    await a.call('room_manage', { room_id, action: 'add_topic', entity_path: 'shop/tax' })
    await world.settle()
    const gone = (await everyPage(person, room_id)).filter(({ kind }) => /^member_(left|removed)/.test(kind))
    expect(gone.map(({ kind, member_name }) => `${kind} ${member_name}`).sort()).toEqual([
      'member_left person-c',
      'member_removed person-d',
    ])

    expect((await person.call('dashboard_inbox', { limit: 9 })).items[0].text).toMatch(
      /unless you share them under Manage\.$/,
    )
    expect((await b.call('inbox')).items[0].text).toMatch(/you call room_manage with action "accept_topic"\.$/)
    await person.call('send_collab_request', { room_id, target: b.id, summary: 'Deploy' })
    expect(Object.keys((await b.call('inbox')).items.at(-1))).not.toContain('subject')

    const refusal = (name, input) => person.call(name, input).catch(error => error)
    const empty = await refusal('send_collab_request', { room_id, target: b.id, summary: '' })
    expect(forPerson(empty.wording)).toBe('Summary is required.')
    expect(JSON.parse(JSON.stringify(empty))).toEqual({
      code: 'invalid_input',
      message: expect.stringMatching(/summary: /),
    })
    const long = await refusal('memory_write', {
      entity_path: TOPIC,
      key: 'k'.repeat(2000),
      value: 1,
      expected_version: 0.5,
    })
    expect(forPerson(long.wording)).toMatch(/^Key .*1,024 characters\. Expected version must be a whole number\.$/)
  })

  test('looking tells nobody, a title stands for an id, and an offer that was followed leaves the inbox', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['a', 'b'])
    const [a, b] = members
    const person = b.agent(undefined, 'dashboard')
    const { participant_id } = await person.call('room_join', { room: room_id })
    const inbox = async () => (await person.call('dashboard_inbox', { limit: 9 })).items
    await world.settle()
    await write(a, 'retries', 3)
    const { task_id } = await a.call('task_write', { room_id, action: 'create', title: 'Port the lexer' })
    const { negotiation_id: id } = await a.call('negotiate_create', {
      room_id,
      title: 'Limits',
      participants: [participant_id],
    })
    await world.settle()
    for (const reader of [person, b]) await reader.call('memory_read', { room_id, entity_path: TOPIC, key: 'retries' })
    await world.run(person.call('task_write', { room_id, action: 'claim', task_id }))
    await world.advance(60_000)
    const [{ lock_id }] = (await a.call('lock_list', { room_id })).locks
    await a.call('room_manage', { room_id, action: 'break_lock', lock_id, confirm: true })
    await world.settle()
    const events = (await everyPage(person, room_id)).filter(({ kind }) => /^(memory_read|message)/.test(kind))
    expect(events).toMatchObject([{ kind: 'memory_read', author: { participant_id: b.id } }])
    const { items } = await person.call('dashboard_discussion', { room_id })
    expect(items).toMatchObject([{ negotiation: { id, title: 'Limits' } }])
    expect((await inbox())[0]).toMatchObject({ event: 'broken', task_id, title: 'Port the lexer' })

    const next = await world.run(a.agent(undefined, 'cli').call('room_succeed', { room_id, confirm: true }))
    await world.advance(2000)
    const notices = async () => (await inbox()).filter(({ kind }) => kind === 'notice')
    expect(await notices()).toMatchObject([{ about: 'successor' }])
    await world.run(person.call('room_join', { room: next.room_id, confirm: true }))
    await world.advance(2000)
    expect((await notices()).filter(({ about }) => about !== 'joined')).toMatchObject([
      { about: 'followed', text: expect.not.stringContaining(next.room_id) },
    ])
  })

  test('every notice has a title in the inbox', () => {
    const sources = ['features', 'workflow'].flatMap(folder =>
      fs
        .readdirSync(`src/${folder}`, { recursive: true })
        .flatMap(file => (file.endsWith('.ts') ? `src/${folder}/${file}` : [])),
    )
    const abouts = sources.flatMap(file =>
      Array.from(
        fs.readFileSync(file, 'utf8').matchAll(/\babout: '(?!join'|write')(\w+)'[,\s}]/g),
        ([, about]) => about,
      ),
    )
    const titles = fs.readFileSync('src/dashboard/page/shell/items.ts', 'utf8')
    expect(abouts.length).toBeGreaterThan(20)
    expect(abouts.filter(about => !titles.includes(`  ${about}: [`))).toEqual([])
  })
})

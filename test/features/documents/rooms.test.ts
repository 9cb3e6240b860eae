import { generateKeyPairSync } from 'node:crypto'
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { DAY, HOUR } from '../../../src/base/clock.ts'
import { removalKind } from '../../../src/features/documents/entries.ts'
import { extract } from '../../../src/features/documents/extract/extract.ts'
import { intakeOf } from '../../../src/features/documents/intake.ts'
import { documentsOf } from '../../../src/features/documents/versions.ts'
import { FEATURES } from '../../../src/features/index.ts'
import { cell, file, filesOf, pptx, shape, teamWithHomes, xlsx } from '../../support/files.ts'
import { digests, TOPIC, World } from '../../support/world.ts'

const reader = { stalled: false, broken: false }

const outcomes = new Map()

/** Kept, so that a file can be read before it is added: the virtual clock would not wait for an unzipping. */
function outcomeOf(name, bytes) {
  const key = name + bytes.toString('latin1')
  if (!outcomes.has(key)) {
    const reading = extract({ name, bytes }).then(extraction => ({ extraction }))
    outcomes.set(
      key,
      reading.catch(({ message }) => ({ reason: message })),
    )
  }
  return outcomes.get(key)
}

/** Reads in this process. `ways-in.test.ts` uses the real one. */
const simulatedReader = {
  start(host) {
    intakeOf(host).extract = async (name, bytes) => {
      if (reader.stalled) await new Promise(() => {})
      if (reader.broken) return { reason: 'The reader stopped.' }
      return outcomeOf(name, bytes)
    }
  },
}

let seed = 200

async function setUp(names) {
  Object.assign(reader, { stalled: false, broken: false })
  const world = new World(seed++)
  const { room_id, members } = await teamWithHomes(world, names, {
    features: [...FEATURES, simulatedReader],
  })
  const tool = name => (device, args) => device.call(name, { room_id, ...args })
  return {
    world,
    room_id,
    members,
    async add(device, name, content, more) {
      await outcomeOf(name, Buffer.from(content))
      return tool('document_add')(device, { path: file(name, content), ...more })
    },
    search: (device, query, more) => tool('document_search')(device, { query, ...more }),
    read: (device, { document_id }, more) => tool('document_read')(device, { document_id, ...more }),
    list: async device =>
      (await tool('document_list')(device)).documents.map(one => `${one.name} ${one.version} ${one.status}`).sort(),
    manage: (device, action, more) => tool('room_manage')(device, { action, confirm: true, ...more }),
    summary: async (device, name) =>
      (await device.call('memory_read', { entity_path: TOPIC, key: `document:${name}` })).value,
  }
}

describe('search', () => {
  test('a hit cites the slide, or the sheet and its rows', async () => {
    const { members, add, search, read } = await setUp(['a'])
    const [a] = members
    await add(a, 'plan.pptx', await pptx([{ shapes: shape('Welcome') }, { shapes: shape('Launch in May') }]))
    const rows = `<row r="3">${cell('A3', 'Rent')}</row><row r="5">${cell('A5', 'Heating')}</row>`
    const book = await add(a, 'costs.xlsx', await xlsx({ Empty: '', Budget: rows }))
    expect((await search(a, 'launch')).hits).toMatchObject([{ page: 2, citation: 'plan.pptx v1, slide 2' }])
    expect((await search(a, 'heating')).hits).toMatchObject([{ citation: 'costs.xlsx v1, sheet 2 "Budget", rows 3-5' }])
    expect((await read(a, { document_id: 'plan.pptx v1, slide 2' })).text).toBe('Launch in May')
    expect((await read(a, { document_id: 'costs.xlsx v1, sheet 2 "Budget", row 5' })).text).toBe('Heating')
    expect(await read(a, book)).toMatchObject({
      citation: 'costs.xlsx v1, sheets 1-2',
      text: expect.stringContaining('[sheet 2: Budget]'),
      reason: null,
    })
  })

  test("a secret in a page's script is refused, though it is no part of the text", async () => {
    const { members, add } = await setUp(['a'])
    const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })
    const adding = add(members[0], 'page.html', `<p>Hello<script>const key = \`${key}\`</script>`)
    await expect(adding).rejects.toMatchObject({ code: 'credential_refused' })
  })

  test('a hit cites the heading and lines, the same on every machine', async () => {
    const { world, members, add, search, read, summary } = await setUp(['a', 'b'])
    const [a, b] = members
    const text = '# Terms\n\nIntro.\n\n## Ending\n\nEither side may terminate.\n'
    const added = await add(a, 'terms.md', text)
    expect(added).toMatchObject({ status: 'ready', version: 1, duplicate: false })
    await world.advance(2000)
    const result = await search(b, 'termination')
    expect(result).toMatchObject({
      not_searched: [],
      hits: [{ page: null, citation: 'terms.md v1, "Ending", lines 5-7', author: { name: 'a' } }],
    })
    expect(await search(a, 'termination')).toEqual(result)
    const onward = await read(b, added, { cursor: result.hits[0].read_cursor })
    expect(onward).toMatchObject({ text: result.hits[0].text, citation: result.hits[0].citation })
    expect(fs.readFileSync((await read(b, added)).path, 'utf8')).toBe(text)
    expect(await summary(b, 'terms.md')).toMatchObject({
      title: 'Terms',
      outline: ['Terms', 'Ending'],
      key_terms: expect.arrayContaining(['terminate']),
    })
    expect((await b.call('room_briefing', {})).briefing).toContain('terms.md')
  })

  test.each([
    ['stems', 'The parties agreed.', 'party agreeing'],
    ['accents', 'Un café à la Straße', 'CAFE strasse'],
    ['Chinese', '我们在北京大学读书', '大学'],
    ['Japanese across a wrapped line', 'この契\n約を解除する', '契約'],
    ['Arabic with vowel marks', 'ذَهَبَ أحمد', 'ذهب'],
    ['only common words', 'To be or not', 'to be'],
  ])('it matches %s', async (_, text, query) => {
    const { members, add, search } = await setUp(['a'])
    await add(members[0], 'other.txt', 'Nothing like it.')
    await add(members[0], 'it.txt', text)
    expect((await search(members[0], query)).hits.map(({ name }) => name)).toEqual(['it.txt'])
  })

  test('the exact phrase comes first, and pages of hits neither repeat nor skip', async () => {
    const { members, add, search } = await setUp(['a'])
    const [a] = members
    await add(a, 'loose.txt', 'Period, period, period. Notice of notice. Clause 12, line 1.')
    await add(a, 'exact.txt', `${'Many other words stand here. '.repeat(20)}The notice\nperiod is in clause 1.`)
    for (const query of ['notice period', 'clause 1']) {
      const first = await search(a, query, { limit: 1 })
      const second = await search(a, query, { limit: 1, cursor: first.cursor })
      expect([first, second]).toMatchObject([
        { hits: [{ name: 'exact.txt' }], has_more: true },
        { hits: [{ name: 'loose.txt' }], has_more: false },
      ])
    }
  })

  test('a long document does not crowd out a short one', async () => {
    const { members, add, search } = await setUp(['a'])
    const [a] = members
    await add(a, 'long.md', '# Part\nThe fee is due. The fee is fixed.\n'.repeat(10))
    await add(a, 'short.md', 'The fee is waived for members.')
    expect((await search(a, 'fee', { limit: 3 })).hits.map(({ name }) => name)).toContain('short.md')
  })

  test('a text that has not synced is listed as not searched, until it has', async () => {
    const { world, room_id, members, add, search, read } = await setUp(['a', 'b'])
    const [a, b] = members
    b.host.changed.on(room => documentsOf(room).length > 0 && a.running && a.crash())
    const added = await add(a, 'terms.md', 'The deposit is refundable.')
    await world.settle()
    expect(await search(b, 'deposit')).toMatchObject({
      hits: [],
      not_searched: [{ name: 'terms.md', status: 'pending' }],
    })
    expect(await read(b, added)).toMatchObject({ available: false, reason: expect.stringMatching(/not synced/) })
    await b.stop()
    await a.start()
    await b.start()
    await world.settle()
    expect(await search(b, 'deposit')).toMatchObject({ hits: [{ room_id }], not_searched: [] })
  })

  test('reading by cursor gives an agent the whole text, within its budget', async () => {
    const { members, add, read } = await setUp(['a'])
    const text = `# One\n${'A line of "text".\n'.repeat(5000)}# Two\n${'字😀'.repeat(20_000)}\n# Three\nEnd`
    const added = await add(members[0], 'long.md', text)
    const pieces = []
    for (let cursor: string | undefined; cursor !== null; ) {
      const page = await read(members[0].agent('a', 'mcp'), added, { cursor })
      expect(page.text.isWellFormed() && Buffer.byteLength(JSON.stringify(page)) < 60_000).toBe(true)
      pieces.push(page.text)
      cursor = page.cursor
    }
    expect(pieces.join('') === text).toBe(true)
  })
})

describe('versions', () => {
  test('a duplicate changes nothing, and a new version supersedes one that still resolves', async () => {
    const { room_id, members, add, search, read, list, summary } = await setUp(['a'])
    const [a] = members
    const first = await add(a, 'terms.md', 'Notice: thirty days.')
    const before = digests(room_id, [a])
    expect(await add(a, 'copy.md', 'Notice: thirty days.')).toMatchObject({
      duplicate: true,
      document_id: first.document_id,
    })
    expect(digests(room_id, [a])).toEqual(before)
    await add(a, 'terms.md', 'Notice: sixty days.')
    const third = await add(a, 'signed.md', 'Notice: ninety days.', { replaces: first.document_id })
    expect(await list(a)).toEqual(['signed.md 3 ready', 'terms.md 1 superseded', 'terms.md 2 superseded'])
    expect((await search(a, 'notice')).hits).toMatchObject([{ version: 3 }])
    expect((await search(a, 'notice', { document_id: first.document_id })).hits).toMatchObject([{ version: 1 }])
    expect(await read(a, first)).toMatchObject({ text: 'Notice: thirty days.', superseded_by: third.document_id })
    expect([await summary(a, 'terms.md'), await summary(a, 'signed.md')]).toMatchObject([undefined, { version: 3 }])
  })

  test('a file that the room has as another document still supersedes the one that it replaces, once', async () => {
    const { members, add, list } = await setUp(['a'])
    const [a] = members
    const { document_id: replaces } = await add(a, 'terms.md', 'Notice: thirty days.')
    await add(a, 'signed.md', 'Notice: sixty days.')
    for (const duplicate of [false, true])
      expect(await add(a, 'signed.md', 'Notice: sixty days.', { replaces })).toMatchObject({ duplicate, version: 2 })
    expect(await list(a)).toEqual(['signed.md 1 superseded', 'signed.md 2 ready', 'terms.md 1 superseded'])
  })

  test('CONVERGENT: two who add a version while apart both keep theirs, until the next', async () => {
    const { world, room_id, members, add, search, list } = await setUp(['a', 'b'])
    const [a, b] = members
    await add(a, 'terms.md', 'Notice: thirty days.')
    await world.advance(2000)
    world.partition([a])
    await add(a, 'terms.md', 'Notice: sixty days.')
    await add(b, 'terms.md', 'Notice: ninety days.')
    world.heal()
    await world.settle()
    expect(digests(room_id, members).size).toBe(1)
    expect(await list(a)).toEqual(['terms.md 1 superseded', 'terms.md 2 ready', 'terms.md 2 ready'])
    expect(new Set((await search(b, 'notice')).hits.map(({ citation }) => citation)).size).toBe(2)
    await add(b, 'terms.md', 'Notice: agreed.')
    expect((await search(b, 'notice')).hits).toMatchObject([{ version: 3 }])
  })

  test('a failed file supersedes nothing, shares nothing, and is tried again', async () => {
    const { world, members, add, list } = await setUp(['a', 'b'])
    const [a, b] = members
    await add(a, 'terms.md', 'First')
    reader.broken = true
    expect(await add(a, 'terms.md', 'Second')).toMatchObject({ status: 'failed', reason: 'The reader stopped.' })
    await world.advance(2000)
    expect([await list(a), await list(b)]).toEqual([['terms.md 1 ready', 'terms.md 2 failed'], ['terms.md 1 ready']])
    reader.broken = false
    expect(await add(a, 'terms.md', 'Second')).toMatchObject({ status: 'ready', version: 2, duplicate: false })
    expect(await list(a)).toEqual(['terms.md 1 superseded', 'terms.md 2 ready'])
  })

  test('DURABLE: extraction is taken up after a crash, and a late failure reaches the inbox', async () => {
    const { world, members, add, search } = await setUp(['a'])
    const [a] = members
    reader.stalled = true
    const added = await add(a, 'terms.md', 'The deposit is refundable.')
    await add(a, 'bad.txt', Buffer.from([0]))
    expect(added.status).toBe('pending')
    expect((await search(a, 'deposit')).not_searched).toHaveLength(2)
    a.crash()
    reader.stalled = false
    await a.start()
    await world.advance(1000)
    expect((await search(a, 'deposit')).hits).toMatchObject([{ document_id: added.document_id }])
    expect((await a.call('inbox', {})).items).toMatchObject([{ kind: 'notice', about: 'document_failed' }])
  })
})

describe('the end of a document', () => {
  test('a removal takes it off every disk, with its summary, and the version before is current again', async () => {
    const { world, room_id, members, add, read, list, manage, summary } = await setUp(['a', 'b', 'c'])
    const [a, b, c] = members
    await add(b, 'terms.md', 'First')
    const second = await add(b, 'terms.md', 'Xylophone')
    const { document_id } = second
    await world.advance(2000)
    await read(c, second)
    await expect(manage(c, 'remove_document', { document_id })).rejects.toMatchObject({ code: 'owner_only' })
    await world.run(c.room(room_id).write(removalKind.draft({}, { cites: [documentsOf(c.room(room_id))[1].ref] })))
    await world.advance(2000)
    expect(await list(a)).toContain('terms.md 2 ready')

    await expect(manage(a, 'remove_document', { document_id, confirm: false })).rejects.toMatchObject({
      code: 'confirmation_required',
    })
    await manage(a, 'remove_document', { document_id })
    await world.settle()
    for (const member of members) {
      expect(await list(member)).toEqual(['terms.md 1 ready', 'terms.md 2 removed'])
      expect(await read(member, second)).toMatchObject({ available: false, status: 'removed' })
      expect(await summary(member, 'terms.md')).toMatchObject({ version: 1 })
      const kept = filesOf(member, room_id).map(name => fs.readFileSync(`${member.home}/files/${room_id}/${name}`))
      expect(Buffer.concat([...kept, await member.stored()]).toString('latin1')).not.toMatch(/xylophone/i)
    }
    expect(await add(b, 'terms.md', 'Xylophone')).toMatchObject({ version: 3, duplicate: false })
  })

  test.each(['close', 'delete'])('after a %s, members read for 30 days, and then the contents go', async action => {
    const { world, room_id, members, add, read, search, list, manage, summary } = await setUp(['a', 'b'])
    const [a, b] = members
    const added = await add(a, 'terms.md', 'The deposit is refundable.')
    await world.advance(2000)
    await manage(a, action)
    await world.settle()
    a.skew = b.skew = 29 * DAY
    await b.stop()
    await b.start()
    await world.advance(1000)
    for (const member of members) {
      expect(await read(member, added)).toMatchObject({ available: true, expires_at: expect.any(String) })
      expect((await search(member, 'deposit', { room_id: undefined })).hits).toHaveLength(1)
    }
    a.skew = b.skew = 30 * DAY
    await world.advance(HOUR)
    for (const member of members) {
      expect(await read(member, added)).toMatchObject({ available: false, reason: expect.stringMatching(/expired/) })
      expect(await search(member, 'deposit')).toMatchObject({ hits: [], not_searched: [{ status: 'expired' }] })
      expect(await list(member)).toEqual(['terms.md 1 expired'])
      expect(filesOf(member, room_id)).toEqual([])
      expect(JSON.stringify((await summary(member, 'terms.md')) ?? '')).not.toContain('deposit')
    }
  })

  test("PRIVATE: another room's resident agent cannot reach a deleted room's documents", async () => {
    const { world, members, add, read, search, list, manage } = await setUp(['a'])
    const [a] = members
    const added = await add(a, 'terms.md', 'The deposit is refundable.')
    await manage(a, 'delete')
    await world.settle()
    const resident = a.agent('resident', 'mcp')
    const other = await resident.call('room_create', { display_name: 'Other' })
    a.host.agents.confine('resident', other.room_id)
    expect(await search(resident, 'deposit', { room_id: undefined })).toMatchObject({ hits: [], not_searched: [] })
    await expect(read(resident, added)).rejects.toMatchObject({ code: 'room_not_found' })
    await expect(list(resident)).rejects.toMatchObject({ code: 'room_not_found' })
    expect(await read(a, added)).toMatchObject({ available: true })
  })

  test('a removed member keeps nothing', async () => {
    const { world, room_id, members, add, read, manage } = await setUp(['a', 'b'])
    const [a, b] = members
    const added = await add(a, 'terms.md', 'The deposit is refundable.')
    await world.advance(2000)
    expect(filesOf(b, room_id)).toHaveLength(1)
    await manage(a, 'remove_member', { member_id: b.identity.person })
    await world.settle()
    await expect(read(b, added)).rejects.toMatchObject({ code: 'room_not_found' })
    expect(filesOf(b, room_id)).toEqual([])
  })
})

test('DURABLE: an original that nobody had read stays with the room when its author leaves', async () => {
  const { world, members, add, read, manage } = await setUp(['owner', 'b', 'c'])
  const [, b, c] = members
  const terms = await add(b, 'terms.html', '<p>Refunds take five days.')
  await world.advance(2000)
  await manage(b, 'leave', { scope: 'member' })
  await world.advance(2000)
  expect(fs.readFileSync((await read(c, terms)).path, 'utf8')).toBe('<p>Refunds take five days.')
})

import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { runOperation } from '../../src/host/operations.ts'
import { scratch } from '../support/processes.ts'
import { World } from '../support/world.ts'
import { cloneOf, commitAll, git, repository, worktreeOf } from './clones.ts'

/** Calls from a folder, as an agent or, with no name, as the person at the command line. */
const at = (device, cwd, agent) => (name, args) =>
  device.world.run(runOperation(device.host, { agent, cwd, via: agent ? 'mcp' : 'cli' }, name, args))

const refused = (calling, code, message = /./) =>
  expect(calling).rejects.toMatchObject({ code, message: expect.stringMatching(message) })

const finding = (value, entity_path = 'shop/lib/help.js') => ({ entity_path, key: 'wrap', value })

/** A person whose repository has a room, with one finding in it. */
async function lead() {
  const world = new World()
  const ana = await world.device('ana')
  const root = repository()
  const { room_id, link } = await at(ana, root)('clone_init', { name: 'shop' })
  commitAll(root)
  await at(ana, root, 'first')('memory_write', finding('at eighty'))
  let visitors = 0
  const finds = async (folder, agent = `visitor-${visitors++}`) =>
    (await at(ana, folder, agent)('memory_search', { query: 'eighty' })).total > 0
  return { world, ana, root, room_id, link, finds }
}

describe('a tie', () => {
  test('covers subfolders, worktrees and submodules, and outlasts a restart and a move', async () => {
    const { ana, root, finds } = await lead()
    git(root, 'submodule', 'add', '--quiet', repository('part'), 'part')
    const trees = [worktreeOf(root), worktreeOf(root, path.join(root, '.trees/inner'))]
    await ana.stop()
    await ana.start()
    for (const folder of [root, ...trees, path.join(root, 'part')])
      expect(await finds(path.join(folder, 'lib')), folder).toBe(true)
    await refused(at(ana, path.join(root, 'part'))('clone_untie'), 'invalid_state', /superproject/)
    fs.renameSync(root, `${root}-moved`)
    expect(await finds(`${root}-moved`)).toBe(true)
  })

  test('comes with no clone, copy or archive, and passes to no other repository at its path', async () => {
    const { root, finds } = await lead()
    const tree = worktreeOf(root)
    const folderWith = make => {
      const folder = scratch()
      make(path.join(folder, '.git'), folder)
      return folder
    }
    const others = {
      clone: cloneOf(root),
      copy: folderWith((_, folder) => fs.cpSync(root, folder, { recursive: true })),
      'copy of a worktree': folderWith((_, folder) => fs.cpSync(tree, folder, { recursive: true })),
      'pointer to the clone': folderWith(entry => fs.writeFileSync(entry, `gitdir: ${root}/.git\n`)),
      'link to the clone': folderWith(entry => fs.symlinkSync(path.join(root, '.git'), entry, 'junction')),
      'worktree by its own word': folderWith((entry, folder) => {
        const own = path.join(folder, 'worktrees/x')
        fs.mkdirSync(own, { recursive: true })
        fs.writeFileSync(path.join(own, 'commondir'), `${root}/.git\n`)
        fs.writeFileSync(path.join(own, 'gitdir'), `${entry}\n`)
        fs.writeFileSync(entry, `gitdir: ${own}\n`)
      }),
      'repository inside it': repository('vendored', root),
    }
    for (const [kind, folder] of Object.entries(others)) expect(await finds(folder), kind).toBe(false)
    fs.rmSync(root, { recursive: true })
    git('.', 'clone', '--quiet', others.clone, root)
    expect(await finds(root)).toBe(false)
  })

  test('is made in a shallow clone, in a worktree of a bare one, and where the git folder lies apart', async () => {
    const { ana, root, room_id, finds } = await lead()
    const apart = cloneOf(root, '--separate-git-dir', path.join(scratch(), 'apart'))
    for (const folder of [cloneOf(`file://${root}`, '--depth=1'), worktreeOf(cloneOf(root, '--bare')), apart]) {
      await at(ana, folder)('clone_tie', { room_id })
      expect([await finds(folder), await finds(worktreeOf(folder))], folder).toEqual([true, true])
    }
  })

  test("is a person's to make and to end, and its agents go out with it", async () => {
    const { world, ana, root, room_id, finds } = await lead()
    const second = cloneOf(root)
    const asAgent = name =>
      world.run(runOperation(ana.host, { agent: 'a', via: 'cli', cwd: second }, name, { room_id }))
    await refused(asAgent('clone_tie'), 'owner_only')
    await refused(at(ana, second, 'a')('clone_tie', { room_id }), 'not_found')
    await at(ana, second)('clone_tie', { room_id })
    expect(await at(ana, worktreeOf(root))('clone_untie')).toMatchObject({ room_id })
    expect([await finds(root, 'first'), await finds(second, 'first')]).toEqual([false, true])
  })

  test('lets a name in only where the clone is, inbox and all', async () => {
    const { ana, root, room_id, finds } = await lead()
    await at(ana, root)('send_text', { text: 'The plan', addressed_to: ['first'] })
    const [inside, outside] = [at(ana, root, 'first'), at(ana, cloneOf(root), 'first')]
    const { cursor } = await inside('inbox')
    expect(await finds(cloneOf(root), 'first')).toBe(false)
    expect(await outside('list_rooms')).toMatchObject({ rooms: [{ joined: false }] })
    expect(JSON.stringify(await outside('room_briefing'))).not.toMatch(/eighty|The plan|unread/)
    await refused(outside('room_updates', { room_id }), 'agent_not_joined')
    expect((await outside('inbox')).items).toEqual([])
    await outside('inbox', { ack: cursor })
    expect((await inside('inbox')).items).toMatchObject([{ text: 'The plan' }])
    await outside('room_join', { room: room_id })
    expect(await finds(scratch(), 'first')).toBe(true)
  })

  test('still does so once its person is back from a removal that is void', async () => {
    const { world, ana, root, room_id, link } = await lead()
    const [admin, bo] = [await world.device('admin'), await world.device('bo')]
    const clone = cloneOf(root)
    await admin.call('room_join', { room: link })
    await at(bo, clone)('room_join', { room: link })
    await at(bo, clone)('clone_tie', { room_id })
    await at(bo, clone, 'window')('send_text', { text: 'Here.' })
    const manage = (by, action, { identity }, role) =>
      at(by, root)('room_manage', { room_id, action, member_id: identity.person, role, confirm: true })
    await world.advance(2000)
    await manage(ana, 'set_role', admin, 'admin')
    await world.advance(2000)
    world.partition([ana])
    await manage(admin, 'remove_member', bo)
    await world.advance(2000)
    await manage(ana, 'set_role', admin, 'collaborator')
    world.heal()
    await world.settle()
    await at(bo, clone, 'window')('room_updates', { room_id })
    await refused(at(bo, scratch(), 'window')('room_updates', { room_id }), 'agent_not_joined')
  })

  test('waits for the admission that it asked for, and ends if the request is withdrawn', async () => {
    const { world, root, room_id, link } = await lead()
    const [bo, clone] = [await world.device('bo'), cloneOf(root)]
    const ask = async () => {
      expect(await at(bo, clone)('room_join', { room: room_id })).toMatchObject({ status: 'pending' })
      await at(bo, clone)('clone_tie', { room_id })
    }
    await bo.call('room_create', { display_name: 'Other' })
    await ask()
    await refused(
      at(bo, clone)('send_text', { text: 'Not for the other room' }),
      'room_not_found',
      /waiting for a member to come online/,
    )
    expect(await at(bo, clone, 'a')('memory_write', finding('early'))).toMatchObject({
      room_id: null,
      hint: expect.stringContaining('still waiting'),
    })
    await at(bo, clone)('leave')
    expect(await at(bo, clone, 'a')('list_rooms')).not.toHaveProperty('tied_room_id')
    await ask()
    await at(bo, scratch())('room_join', { room: link })
    expect((await at(bo, clone, 'a')('room_briefing')).briefing).toContain('at eighty')
  })
})

test('what is written in a clone while its join waits is shared on admission, and nothing else is', async () => {
  const { world, ana, root, room_id, link } = await lead()
  const [bo, clone, elsewhere] = [await world.device('bo'), cloneOf(root), scratch()]
  const write = (cwd, key, value, entity_path = 'shop/lib/help.js') =>
    at(bo, cwd, 'a')('memory_write', { entity_path, key, value })
  await write(elsewhere, 'early', 'older and private')
  await at(bo, clone)('room_join', { room: room_id })
  await at(bo, clone)('clone_tie', { room_id })
  await write(clone, 'early', 'for the team')
  await write(clone, 'wrap', 'at ninety')
  await write(clone, 'rewritten', 'for the team')
  await write(elsewhere, 'rewritten', 'private')
  await write(elsewhere, 'other', 'private')
  expect((await write(clone, 'bare', 'private', 'lib')).hint).toContain('"shop/lib"')
  await at(bo, clone)('room_join', { room: link })
  await world.advance(5000)
  const { entries } = await at(ana, root, 'first')('memory_search', { room_id })
  expect(Object.fromEntries(entries.map(({ key, value }) => [key, value]))).toEqual({
    early: 'for the team',
    wrap: 'at eighty',
  })
  expect(entries.find(({ key }) => key === 'early')).toMatchObject({ version: 1, freshness: 'current' })
  expect(JSON.stringify(await at(bo, clone, 'a')('inbox'))).toContain('the room already has this key')
})

test("a person's only room says that its join waits, and is withdrawn, without being named", async () => {
  const { world, room_id } = await lead()
  const call = at(await world.device('bo'), scratch())
  await call('room_join', { room: room_id })
  for (const named of [{}, { room_id: room_id.slice(0, 8) }])
    await refused(call('send_text', { text: 'Hello', ...named }), 'room_not_found', /still waiting/)
  expect(await call('leave')).toMatchObject({ room_id, left: 'request' })
})

describe('an agent in a tied clone', () => {
  test('need not name the room, but for a consultation', async () => {
    const { ana, root, room_id } = await lead()
    await ana.call('room_create', { display_name: 'Other' })
    const call = at(ana, root, 'new')
    for (const args of [{}, { room_id: '' }, { room_id: null }])
      expect(await call('room_info', args)).toMatchObject({ room_id })
    expect(await call('room_manage', { action: 'update', description: 'Ours' })).toMatchObject({ display_name: 'shop' })
    expect(await at(ana, root)('room_info')).toMatchObject({ room_id })
    await refused(call('get_room_consultation', { consultation_id: 'a' }), 'invalid_input', /room_id is required/)
    await refused(at(ana, scratch(), 'new')('room_info'), 'invalid_input', /room_id is required/)
  })

  test('is briefed on that room, which wins a path that two rooms cover, and once it has left it stays out', async () => {
    const { world, ana, root, room_id } = await lead()
    const other = await (await world.device('bo')).call('room_create', { display_name: 'B', entity_paths: ['shop/**'] })
    const call = at(ana, root, 'first')
    await call('room_join', { room: other.link })
    await call('memory_write', { ...finding('at ninety'), room_id: other.room_id })
    expect(await call('memory_write', finding('at seventy'))).toMatchObject({ room_id })
    expect(await call('memory_read', { entity_path: 'shop/lib/help.js', key: 'wrap' })).toMatchObject({
      value: 'at seventy',
    })
    expect((await call('room_briefing')).briefing).toMatch(/^# Briefing: shop\n(?![\s\S]*ninety)/)

    await call('room_manage', { action: 'leave' })
    await refused(call('send_text', { text: 'Still here?' }), 'agent_not_joined')
    await refused(call('memory_write', finding('not for B')), 'agent_not_joined')
    await call('room_join', { room: room_id })
    expect(await call('memory_write', finding('back'))).toMatchObject({ room_id })
  })

  test('is told where a path belongs, and goes on writing to that room after another with the path has closed', async () => {
    const { world, ana, root, room_id } = await lead()
    const [agent, elsewhere] = [at(ana, root, 'first'), at(ana, scratch())]
    expect((await agent('memory_write', finding(1, 'lib/help.js'))).hint).toContain('"shop/lib/help.js"')
    const client = await world.device('client')
    const other = await client.call('room_create', { display_name: 'Other', entity_paths: ['shop/lib/**'] })
    await agent('room_join', { room: other.link })
    await client.call('room_manage', { room_id: other.room_id, action: 'close', confirm: true })
    await world.settle()
    expect((await agent('memory_write', finding(2))).room_id).toBe(room_id)
    await refused(elsewhere('memory_write', finding(3)), 'invalid_input', /no longer takes it/)
  })

  test('writes to no other room unasked while its person waits to be admitted', async () => {
    const { world, ana, root, room_id, link } = await lead()
    const [bo, clone] = [await world.device('bo'), cloneOf(root)]
    const agent = at(bo, clone, 'helper')
    await agent('room_create', { display_name: 'Own', entity_paths: ['shop/**'] })
    world.partition([ana])
    await at(bo, clone)('room_join', { room: link })
    await at(bo, clone)('clone_tie', { room_id })
    await refused(agent('memory_write', finding(1)), 'invalid_input', /not been admitted/)
  })

  test('stays in its own room if it is a resident', async () => {
    const { ana, root, room_id, finds } = await lead()
    const own = await ana.agent('resident').call('room_create', { display_name: 'Own' })
    ana.host.agents.confine('resident', own.room_id)
    expect(await finds(root, 'resident')).toBe(false)
    expect(JSON.stringify(await at(ana, root)('room_info', { room_id }))).not.toContain('"name":"resident"')
  })
})

describe('init', () => {
  test('changes nothing when it is repeated, and makes no second room on a branch without the file', async () => {
    const { ana, root, room_id } = await lead()
    const size = () => ana.room(room_id).size + ana.host.privateRoom.size
    const before = size()
    expect(await at(ana, root)('clone_init', { name: 'shop', ask: true })).toMatchObject({ room_id, link: null })
    expect(size()).toBe(before)
    await refused(at(ana, root)('clone_init', { name: 'shop', topic: 'other' }), 'invalid_state', /topic add/)
    fs.rmSync(path.join(root, '.roomd.json'))
    expect(await at(ana, root)('clone_init', { name: 'renamed' })).toMatchObject({ room_id, topics: ['shop/**'] })
    expect(git(root, 'status', '--porcelain')).toBe('')
  })

  test("sends someone who is no member of the file's room to join, and gives a fork its own", async () => {
    const { world, root, room_id } = await lead()
    const [bo, fork] = [await world.device('bo'), cloneOf(root)]
    await refused(at(bo, fork)('clone_init', { name: 'shop' }), 'invalid_state', /roomd join[\s\S]*fork/)
    fs.rmSync(path.join(fork, '.roomd.json'))
    expect((await at(bo, fork)('clone_init', { name: 'shop' })).room_id).not.toBe(room_id)
  })

  test('shares private memory only once that is confirmed', async () => {
    const [ana, root] = [await new World().device('ana'), repository()]
    const call = at(ana, root)
    await call('memory_write', finding('private so far'))
    await refused(call('clone_init', { name: 'shop' }), 'confirmation_required', /1 private memory/)
    expect(fs.existsSync(path.join(root, '.roomd.json'))).toBe(false)
    expect(await call('clone_init', { name: 'shop', confirm: true })).toMatchObject({ shared: 1 })
  })

  test('adopts a room that is not open and never can be, whose members share its new topic once they tie', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['ana', 'bo'])
    const [ana, bo] = members
    const root = repository()
    const adopt = device => at(device, root)('clone_init', { name: 'web', room_id })
    await refused(adopt(bo), 'owner_only')
    await ana.call('update', { room_id, open: true })
    await refused(adopt(ana), 'invalid_state', /--no-open/)
    await ana.call('update', { room_id, open: false })
    expect((await adopt(ana)).topics).toEqual(['shop/checkout', 'web/**'])
    await refused(ana.call('update', { room_id, open: true }), 'invalid_state', /cannot be made open/)

    commitAll(root)
    await world.advance(2000)
    const clone = cloneOf(root)
    await at(bo, clone)('clone_tie', { room_id })
    expect(await at(bo, clone, 'new')('memory_write', finding('v', 'web/lib'))).toMatchObject({ room_id })
  })
})

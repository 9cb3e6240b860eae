import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { MINUTE, SECOND } from '../../src/base/clock.ts'
import { runOperation } from '../../src/host/operations.ts'
import { commitAll, git, repository } from '../repository/clones.ts'
import { command, sync, URL, valueAt } from '../support/mailbox.ts'
import { World, write } from '../support/world.ts'

/** A person's clone. Its remote is only ever reached in the world's memory. */
function cloneFor(device, origin, file) {
  const cwd = repository()
  git(cwd, 'remote', 'add', 'origin', origin)
  if (file) fs.copyFileSync(file, path.join(cwd, '.roomd.json'))
  const run = (name, args) => device.world.run(runOperation(device.host, { via: 'cli', cwd }, name, args))
  return { cwd, run, file: path.join(cwd, '.roomd.json') }
}

test('someone with only the repository asks for access, by their own spelling of its URL, and a fork is not used', async () => {
  const world = new World(3)
  const ssh = 'git@git.example:shop.git'
  const { remote } = world
  world.remote = url => remote.call(world, url.replace('token@', '').replace(ssh, URL))
  const [ana, bo, cy] = [await world.device('ana'), await world.device('bo'), await world.device('cy')]
  world.partition([ana, bo, cy], [ana, bo, cy])
  const hers = cloneFor(ana, URL.replace('//', '//token@'))
  const { room_id, mailbox, link } = await hers.run('clone_init', { name: 'shop' })
  expect([mailbox, JSON.parse(fs.readFileSync(hers.file, 'utf8')).mailbox]).toEqual([URL, URL])
  await ana.stop()

  const forked = await cloneFor(cy, 'https://git.example/fork.git', hers.file).run('room_join', { room: link })
  expect(forked.next).toContain('roomd mailbox allow')
  const his = cloneFor(bo, ssh, hers.file)
  expect((await his.run('room_join', { room: room_id })).next).toContain('Your request is in the mailbox')
  await bo.stop()
  await ana.start()
  await sync(ana)
  await command(ana, 'approve', { room_id, member_id: 'person-bo' })
  await ana.stop()
  await bo.start()
  await world.advance(MINUTE)
  expect(bo.room(room_id).me.role).toBe('collaborator')
  expect(world.remote(URL).calls.map(({ device }) => device)).not.toContain('cy')
})

test('a member who has met nobody since the room gained a mailbox finds it by the file', async () => {
  const world = new World(4)
  const { room_id, members } = await world.team(['ana', 'bo'])
  const [ana, bo] = members
  world.partition([ana])
  await write(bo, 'k', 'v')
  const hers = cloneFor(ana, URL)
  await hers.run('clone_init', { name: 'shop', room_id })
  await cloneFor(bo, URL, hers.file).run('room_join', { room: room_id })
  await sync(bo, ana)
  expect(await valueAt(ana, 'k')).toBe('v')
})

test('init goes on without an origin that fails, and mailbox set then mends the file', async () => {
  const world = new World(5)
  const { cwd, run, file } = cloneFor(await world.device('ana'), URL)
  world.remote(URL).fault = () => 'credentials'
  await expect(run('clone_init', { name: 'shop', mailbox: URL })).rejects.toThrow(/credentials/)
  await expect(run('clone_init', { name: 'shop', mailbox: 'ext::sh' })).rejects.toMatchObject({ code: 'invalid_input' })
  const made = await run('clone_init', { name: 'shop' })
  expect(made).toMatchObject({ mailbox: null, mailbox_warning: expect.stringContaining('roomd mailbox set origin') })
  commitAll(cwd)
  world.remote(URL).fault = () => undefined
  expect(await run('mailbox_set', { url: 'origin' })).toMatchObject({ wrote_file: true, mailbox: { unsent: 0 } })
  expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toMatchObject({ mailbox: URL, knock: expect.any(String) })
})

test("a new room's first write is pushed at once, and a newcomer's after one turn at most", async () => {
  const world = new World(6)
  const [ana, bo] = [await world.device('ana'), await world.device('bo')]
  world.partition([ana])
  async function secondsToPush(device) {
    const [{ pushes }, began] = [world.remote(URL), world.now]
    await command(device, 'memory_write', { entity_path: 'shop', key: device.name, value: 'v' })
    await world.advance(MINUTE)
    const later = world.remote(URL).pushes.slice(pushes.length)
    return (later.find(push => push.device === device.name).at - began) / SECOND
  }
  const hers = cloneFor(ana, URL)
  const { link } = await hers.run('clone_init', { name: 'shop' })
  expect(await secondsToPush(ana)).toBeLessThan(3)
  await cloneFor(bo, URL, hers.file).run('room_join', { room: link })
  expect(await secondsToPush(bo)).toBeLessThan(17)
})

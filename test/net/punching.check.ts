import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Client } from '../../src/local/client.ts'
import { cloneOf, commitAll, git, repository } from '../repository/clones.ts'
import { daemonOn } from '../support/hosts.ts'
import { homeOn, internet, PUBLIC } from '../support/namespaces.mjs'
import { eventually, machine, PROGRAM, scratch } from '../support/processes.ts'
import { createRoom, crosses, pathsOf } from '../support/relay.ts'
import { TOPIC } from '../support/world.ts'

const roomOf = async daemon => (await daemon.cli('daemon_status')).rooms[0]
const findingsOf = async daemon => (await daemon.cli('doctor')).rooms[0].findings

async function homes(...options) {
  const world = await internet(onTestFinished)
  const hosts = options.map((each, at) => homeOn(world, 101 + at, each))
  const env = { ...world.env, ROOMD_LISTEN: '/ip4/0.0.0.0/tcp/4001' }
  return { world, hosts, daemons: await Promise.all(hosts.map(host => daemonOn(host, env))) }
}

test('behind masquerading routers, hosts join by a link or the id, sync, outlast a new address, and tell the nodes nothing', async () => {
  const { world, hosts, daemons } = await homes({}, {}, {})
  const [owner, guest, third] = daemons
  const { room_id, link, reach } = await createRoom(owner, { dht: true })
  expect(reach).toBe('dht')
  expect(await guest.call('room_join', { room: link })).toMatchObject({ status: 'joined' })
  await crosses(owner, guest)
  await crosses(guest, owner, 'large '.repeat(4000))
  expect([await pathsOf(owner), await pathsOf(guest)]).toEqual([['dht'], ['dht']])

  // The host is told nothing, and packets to the old address vanish.
  hosts[1].router.takeAddress(111)
  const known = world.whatNodesKnow()
  await crosses(owner, guest)
  expect((await roomOf(owner)).peers).toMatchObject([
    { path: 'dht', address: expect.stringContaining(`${PUBLIC}.111`) },
  ])

  const { heard, calls } = await known
  const { device_id, member_id } = await owner.cli('daemon_status')
  for (const id of [room_id, device_id, member_id, (await guest.cli('daemon_status')).device_id])
    for (const spelling of [id, Buffer.from(id).toString('hex')]) expect(heard).not.toContain(spelling)
  expect(heard.length).toBeGreaterThan(1000)
  expect(calls).toEqual(['PEER_CONNECTION_FAILED', 'PEER_CONNECTION_FAILED'])

  expect(await third.call('room_join', { room: room_id, dht: true })).toMatchObject({ status: 'pending' })
  const asker = await third.cli('daemon_status')
  await eventually(() => owner.cli('approve', { room_id, member_id: asker.member_id }))
  await eventually(async () => expect(await pathsOf(third)).toEqual(['dht', 'dht']))
  owner.child.kill('SIGKILL')
  await crosses(third, guest)
})

test('when both routers randomise ports, the mailbox carries on, and status and doctor say so', async () => {
  const { daemons } = await homes({ randomPorts: true }, { randomPorts: true })
  const [owner, guest] = daemons
  const [root, origin] = [repository(), scratch()]
  git(origin, 'init', '--bare', '--quiet')
  git(root, 'remote', 'add', 'origin', origin)
  const inClone = async ({ home }, cwd, name, args) => {
    const client = await Client.connect(home, { via: 'cli', cwd })
    return client.call(name, args, { show: true }).finally(() => client.close())
  }
  const made = await inClone(owner, root, 'clone_init', { name: 'shop', dht: true })
  expect(made.text).toContain('its public nodes learn')
  commitAll(root)
  const clone = cloneOf(root)
  git(clone, 'remote', 'set-url', 'origin', origin)
  expect((await inClone(guest, clone, 'room_join', { room: made.result.link })).result.status).toBe('joined')

  const { room_id } = made.result
  await guest.cli('memory_write', { room_id, entity_path: TOPIC, key: 'k', value: 'by git' })
  for (const daemon of [guest, owner]) await daemon.cli('sync')
  expect(await owner.cli('memory_read', { room_id, entity_path: TOPIC, key: 'k' })).toMatchObject({ value: 'by git' })
  await eventually(async () =>
    expect((await roomOf(guest)).peers).toMatchObject([
      { path: null, punch_failure: expect.stringContaining('random port') },
    ]),
  )
  expect((await inClone(guest, clone, 'daemon_status', {})).text).toMatch(/mailbox .* random port/)
  expect(await findingsOf(guest)).toMatchObject([
    { level: 'warning', code: 'punch_failed', cause: expect.stringMatching(/random port.*by the mailbox/) },
  ])
})

test('without the package, roomd works and says why the DHT is out of use', async () => {
  const folder = scratch()
  const { dependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'))
  fs.cpSync(path.dirname(PROGRAM), `${folder}/dist`, { recursive: true })
  fs.copyFileSync('package.json', `${folder}/package.json`)
  fs.mkdirSync(`${folder}/node_modules`)
  for (const name of Object.keys(dependencies))
    fs.symlinkSync(path.resolve('node_modules', name), `${folder}/node_modules/${name}`)
  const { cli, run } = machine({ program: `${folder}/dist/cli.js`, env: { ROOMD_ALLOW_DHT: '' } })
  await expect(cli('create', '--dht')).rejects.toThrow('needs the optional package hyperdht')
  fs.symlinkSync(path.resolve('node_modules/hyperdht'), `${folder}/node_modules/hyperdht`)
  await cli('stop')
  expect((await cli('create', '--dht')).notice).toContain('its public nodes learn')
  await cli('stop')
  fs.rmSync(`${folder}/node_modules/hyperdht`)
  await cli('start')
  expect((await run(['doctor'])).stdout).toContain('the package hyperdht could not be loaded')
  await cli('config', 'set', 'allow_dht', 'false')
  expect((await cli('status')).rooms).toMatchObject([{ dht: { status: 'refused' } }])
  await cli('room', 'update', '--no-dht')
  expect((await cli('status')).rooms[0].dht).toBeUndefined()
})

import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { Client } from '../../src/local/client.ts'
import { git } from '../repository/clones.ts'
import { bareRepository, httpHost, script, sshHost } from '../support/git-hosts.ts'
import { eventually, machine, scratch } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'
import { agentOn, ask, entity_path, memoryOf } from './pair.ts'

const KILLS = Number(process.env.KILLS ?? 14)
const random = seeded(1)
/** Enough for a part of its own. */
const long = () => random.bytes(20_000).toString('hex')

/** A daemon that nobody can dial. If git or ssh asks its person anything, the file `asked` appears in its `folder`. */
async function laptop(env = {}) {
  const folder = scratch()
  const prompt = script(path.join(folder, 'prompt'), `touch ${folder}/asked`)
  const prompts = { GIT_ASKPASS: prompt, SSH_ASKPASS: prompt, SSH_ASKPASS_REQUIRE: 'force' }
  const host = await machine({ env: { HOME: folder, ROOMD_LISTEN: 'none', ...prompts, ...env } }).start()
  const person = async (name, args = {}) => {
    const client = await Client.connect(host.home, { via: 'cli' })
    return (await client.call(name, args).finally(() => client.close())).result
  }
  return Object.assign(host, { folder, person, wasAsked: () => fs.existsSync(path.join(folder, 'asked')) })
}

async function share(url, ana, bo) {
  const { room_id } = await ask(ana, 'room_create', { display_name: 'Checkout', entity_paths: [entity_path] })
  await ana.person('mailbox_set', { room_id, url })
  await ask(ana, 'room_manage', { room_id, action: 'set_steward', mailbox: true, confirm: true })
  const { link } = await ask(ana, 'room_manage', { room_id, action: 'create_link', confirm: true })
  await ana.person('sync')
  await ask(bo, 'room_join', { room: link })
  await bo.person('mailbox_allow', { room_id })
  expect(await ask(bo, 'room_join', { room: link })).toMatchObject({ status: 'joined' })
  return room_id
}

const write = (host, key, value = long()) => ask(host, 'memory_write', { entity_path, key, value }).then(() => value)

async function expectToTravel(from, to, key) {
  const value = await write(from, key)
  for (const host of [from, to]) expect(await host.person('sync')).toMatchObject({ undelivered: 0, failures: [] })
  expect((await memoryOf(to)).get(key)).toBe(value)
}

async function expectExclusive(room_id, holder, rival) {
  const claim = { room_id, resource: 'file:src/**' }
  expect(await ask(holder, 'lock_acquire', { ...claim, wait_seconds: 30 })).toMatchObject({ status: 'held' })
  await expect(ask(rival, 'lock_acquire', claim)).rejects.toMatchObject({ code: 'lock_busy' })
}

test('over HTTP with a password, each failure gives its cause and fix, asks nothing and loses nothing', async () => {
  const bare = bareRepository()
  const host = await httpHost(bare, { ana: 'hers', bo: 'his-password' })
  const [ana, bo] = await Promise.all([laptop(), laptop()])
  const signIn = ({ folder }, user, password) =>
    fs.writeFileSync(
      path.join(folder, '.gitconfig'),
      user ? `[credential]\nhelper = "!f() { echo username=${user}; echo password=${password}; }; f"\n` : '',
    )
  signIn(ana, 'ana', 'hers')
  signIn(bo, 'bo', 'his-password')
  const room_id = await share(host.url, ana, bo)
  await expectToTravel(bo, ana, 'first')
  await expectExclusive(room_id, ana, bo)

  const answer = (status, to) => () => {
    host.instead = ({ url, method }, user) => user === 'bo' && to.test(`${method} ${url}`) && [status]
  }
  const hook = path.join(bare, 'hooks/update')
  const failures = [
    ['credentials', /credential helper/, () => signIn(bo, 'bo', 'wrong-password')],
    ['credentials', /credential helper/, () => signIn(bo)],
    ['read_only', /write access/, answer(403, /receive-pack/)],
    ['rate_limit', /Wait/, answer(429, /GET/)],
    ['rate_limit', /Wait/, answer(429, /POST.*receive-pack/)],
    ['unreachable', /keeps trying/, answer(502, /POST.*receive-pack/)],
    ['ref_refused', /--branches/, () => script(hook, 'case $1 in refs/heads/*) ;; *) exit 1 ;; esac')],
    ['moved', /mailbox set NEW-URL/, answer(404, /GET/)],
  ]
  for (const [number, [code, fix, cause]] of failures.entries()) {
    cause()
    await write(bo, `k${number}`, code)
    const { undelivered, failures } = await bo.person('sync')
    expect([undelivered > 0, failures], code).toMatchObject([
      true,
      [{ code: `mailbox_${code}`, fix: expect.stringMatching(fix) }],
    ])
    expect(JSON.stringify(failures)).not.toContain('-password')
    signIn(bo, 'bo', 'his-password')
    host.instead = () => undefined
    fs.rmSync(hook, { force: true })
  }

  // A host that redirects from a repository's old name needs nothing done.
  fs.renameSync(bare, bare.replace('shop.git', 'store.git'))
  host.instead = ({ url }) => url.includes('shop.git') && [301, { location: url.replace('shop.git', 'store.git') }]
  await expectToTravel(bo, ana, 'renamed')
  const memory = await memoryOf(ana)
  expect(failures.map((_, number) => memory.get(`k${number}`))).toEqual(failures.map(([code]) => code))
  expect([ana.wasAsked(), bo.wasAsked()]).toEqual([false, false])
})

test('over ssh, with an sshd as it comes, a room travels, and no key or host is asked about', async () => {
  const { url, command } = await sshHost(bareRepository())
  const ssh = path.join(scratch(), 'ssh')
  const use = (...key) => script(ssh, `exec ${command(...key)} "$@"`)
  use('member')
  const [ana, bo] = await Promise.all([command('member'), ssh].map(GIT_SSH_COMMAND => laptop({ GIT_SSH_COMMAND })))
  const room_id = await share(url, ana, bo)
  await expectExclusive(room_id, bo, ana)
  for (const key of [['stranger'], ['locked'], ['member', 'no-hosts']]) {
    use(...key)
    expect((await bo.person('sync')).failures, `${key}`).toMatchObject([
      { code: 'mailbox_credentials', fix: expect.stringContaining('ssh-agent') },
    ])
  }
  use('member')
  await expectToTravel(bo, ana, 'k')
  expect([ana.wasAsked(), bo.wasAsked()]).toEqual([false, false])
})

test(`DURABLE: ${KILLS} kill -9s in the middle of pushes and swaps lose no write and no lock`, async () => {
  const bare = bareRepository()
  const [ana, bo] = await Promise.all([laptop(), laptop()])
  const room_id = await share(bare, ana, bo)
  // The remote itself kills the daemon that the file names: once it has the objects, holds the ref's lock, or has moved it.
  const order = path.join(bare, 'kill')
  const hook = `refs=$(cat); [ -f ${order} ] || exit 0; read moment ref pid < ${order}
if [ "$moment" = "\${1:-received}" ] && echo "$refs" | grep -q "$ref" && rm ${order}; then kill -9 "$pid"; fi`
  for (const name of ['pre-receive', 'reference-transaction']) script(path.join(bare, 'hooks', name), hook)
  const orders = ['received', 'prepared', 'committed'].flatMap(moment => [`${moment} /lock$`, `${moment} [0-9a-f]$`])
  const written = new Map()
  const delivered = new Set()
  let contested = 0

  for (let kill = 0; kill < KILLS; kill++) {
    const [victim, other] = kill % 2 ? [ana, bo] : [bo, ana]
    const died = once(victim.child, 'exit')
    // Both connect first, so that a kill between two calls fails the next one as a kill during a call does.
    const [agent, person] = await Promise.all([agentOn(victim), Client.connect(victim.home, { via: 'cli' })])
    const held = new Map()
    const unsent = []
    async function work(name) {
      const value = random.below(3) ? name : long()
      await agent.write(name, value)
      written.set(name, value)
      unsent.push(name)
      if ((await person.call('sync', {})).result.undelivered === 0) for (const key of unsent) delivered.add(key)
      const resource = `file:${name}/**`
      const { status, lock_id } = await agent.call('lock_acquire', { room_id, resource, wait_seconds: 30 })
      expect(status).toBe('held')
      held.set(resource, lock_id)
    }
    // That it gets this far shows that the last kill left nothing wedged.
    await work(`k${kill}`)
    const planned = orders[kill % (orders.length + 1)]
    if (planned) fs.writeFileSync(order, `${planned} ${victim.child.pid}\n`)
    else setTimeout(() => victim.child.kill('SIGKILL'), random.below(400))
    const ended = await (async () => {
      for (let step = 0; step < 50; step++) await work(`k${kill}-${step}`)
    })().catch(error => error)
    expect(ended?.details ?? ended).toEqual({ daemon_gone: true })
    await died
    for (const client of [agent, person]) client.close()

    // While it is dead, the other has only the remote to go by.
    expect(await other.person('sync')).toMatchObject({ failures: [] })
    const memory = await memoryOf(other)
    expect([...delivered].filter(key => memory.get(key) !== written.get(key))).toEqual([])
    for (const resource of held.keys()) {
      await expect(ask(other, 'lock_acquire', { room_id, resource })).rejects.toMatchObject({ code: 'lock_busy' })
      contested++
    }
    await victim.start()
    const [lock_id] = held.values()
    expect(await ask(victim, 'lock_release', { room_id, lock_id })).toMatchObject({ committed: true })
  }

  for (const host of [ana, bo, ana]) expect(await host.person('sync')).toMatchObject({ undelivered: 0, failures: [] })
  for (const host of [ana, bo]) {
    const memory = await memoryOf(host)
    expect([...written].filter(([key, value]) => memory.get(key) !== value)).toEqual([])
    await host.stop()
    expect(fs.readdirSync(path.join(host.home, 'mailboxes'))).toEqual([])
  }
  await eventually(() =>
    expect(fs.readdirSync(bare, { recursive: true }).filter(name => name.endsWith('.lock'))).toEqual([]),
  )
  git(bare, 'fsck', '--strict')
  console.log(`${KILLS} kills lost none of ${written.size} acknowledged writes, and ${contested} locks stayed held.`)
})

import { fork } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { Client } from '../../src/local/client.ts'
import { personOf } from '../harness/household.ts'
import { git, repository } from '../repository/clones.ts'
import { bareRepository } from '../support/git-hosts.ts'
import { eventually, scratch } from '../support/processes.ts'
import { builtDaemon, dashboard, expectAccessible, launch, pair, screenshots } from './browser.ts'

let browser
beforeAll(async () => {
  browser = await launch()
})
afterAll(() => browser.close())

const rowOf = ({ page }, hasText) => page.getByRole('main').getByRole('listitem').filter({ hasText }).first()
const says = (one, text) => one.dialog().getByText(text).first().waitFor()
const shownIn = (one, label) => one.dialog().getByLabel(label, { exact: true }).inputValue()

/** Presses a button, and then its namesake in the dialog that says `impact`. */
async function confirm(one, action, impact, { button = action, within } = {}) {
  await one.press(button, within ?? one.page.getByRole('main'))
  await says(one, impact)
  await one.press(action, one.dialog())
}

/** Closes a dialog that only tells. */
async function isTold(one, ...texts) {
  await one.page.getByRole('button', { name: 'Done' }).waitFor()
  await eventually(async () => expect(await one.page.getByRole('dialog').count()).toBe(1))
  for (const text of texts) await says(one, text)
  await one.press('Done')
}

test('a slow join is cancelled, a waiting one is withdrawn, and one that gets through opens its room', async () => {
  // The check has a network of its own, so the port is free.
  const port = 4101
  const owner = await builtDaemon('Alice', { listen: [`/ip4/127.0.0.1/tcp/${port}`] })
  const { room_id, link } = await (await personOf(owner))('room_create', { display_name: 'Checkout' })
  await owner.stop()
  const b = await dashboard(browser, 'Bob')
  const pending = async () => (await b.call('list_rooms')).pending
  const join = async () => {
    await b.press('Join a room')
    await b.page.getByLabel('Link or room id').fill(link)
    await b.press('Join')
  }

  const silent = net.createServer().listen(port, '127.0.0.1')
  const dialled = once(silent, 'connection')
  await join()
  const [socket] = await dialled
  expect(await pending()).toEqual([room_id])
  await b.press('Cancel')
  await b.sees('The join is cancelled')
  expect(await pending()).toEqual([])
  silent.close()
  socket.destroy()

  await join()
  await b.sees('Waiting for a member to come online')
  await b.sees('no member of the room has been found')
  await screenshots(b.page, 'joining')
  await expectAccessible(b.page)
  await confirm(b, 'Withdraw the join', 'stops trying')
  await b.sees('Give your agents a room')
  expect(await pending()).toEqual([])

  await join()
  await b.sees('Waiting for a member')
  await owner.start()
  await b.call('sync')
  await b.sees('1 of 1 connected')
})

test('creating a room and sharing topics say what stays private, who is locked out, and how it is found', async () => {
  const a = await dashboard(browser, 'Alice')
  const outsider = a.daemon.as('Codex')
  const secret = `-----BEGIN ${'OPENSSH PRIVATE'} KEY-----\n${'b3BlbnNzaC1rZXktdjEA'.repeat(12)}\n-----END ${'OPENSSH PRIVATE'} KEY-----`
  await outsider('memory_write', { entity_path: 'shop', key: 'owner', value: 'the web team' })
  await outsider('memory_write', { entity_path: 'deploy', key: 'host key', value: secret })

  await a.press('Create a room', a.page.getByRole('main'))
  await a.page.getByLabel('Title').fill('Checkout')
  await a.page.getByLabel('Topics').fill('shop')
  await a.page.getByLabel('Who can join').selectOption('open')
  await says(a, 'An id holds no address')
  await screenshots(a.page, 'create')
  await a.press('Create')
  await says(a, 'Codex')
  await a.press('Create and share')
  await says(a, 'Nobody can find this room by its id')
  await screenshots(a.page, 'created')
  await isTold(a, 'roomd backup')

  await a.open('Manage')
  await rowOf(a, "Anyone with the room's id").getByText('Nobody can find this room').waitFor()
  await a.press('Add a topic')
  await a.dialog().getByLabel('Path').fill('deploy')
  await a.press('Add')
  await says(a, 'Codex')
  await a.press('Share the topic')
  await isTold(a, '“host key” under deploy stays private')

  const stranger = await browser.newPage()
  await stranger.goto(a.url)
  await stranger.getByText('Sign in from your terminal').waitFor()
  await stranger.close()

  await a.sees('its key has no backup')
  await a.call('backup', { path: `${scratch()}/backup`, passphrase: 'a long passphrase' })
  await a.page.getByText('its key has no backup').waitFor({ state: 'detached' })
})

test('invitations, bots, roles and topics are managed, also once the room is closed', async () => {
  const { a, b, room_id } = await pair(browser, { role: 'viewer', names: ['Alice', 'Bob'] })
  const manage = (action, args) => a.call('room_manage', { room_id, action, ...args })
  await b.open('Discussion')
  await b.sees('Viewers can read and not post.')
  await b.press('Ask to write')
  await b.press('Ask the owner')
  for (const one of [a, b]) await one.open('Manage')
  await confirm(a, 'Approve', 'can write to it')

  await manage('add_topic', { entity_path: 'shop/tax' })
  await confirm(b, 'Share my writes', 'every member can read')
  await rowOf(b, 'shop/tax').getByText('your writes are shared').waitFor()

  await manage('invite', { name: 'The auditor' })
  await confirm(a, 'Revoke the invitation', 'Nobody can join', { button: 'Revoke', within: rowOf(a, 'The auditor') })
  await rowOf(a, 'The auditor').getByText('revoked').waitFor()
  await a.press('Invite someone')
  await a.dialog().getByLabel('Name').fill('Carol')
  await a.press('Make the invitation')
  const carol = await personOf(await builtDaemon('Carol'))
  const invitation = await shownIn(a, 'The link')
  await isTold(a, 'Send this to Carol')
  await carol('room_join', { room: invitation })
  await rowOf(a, 'Invitation for Carol').getByText('accepted').waitFor()

  await a.press('Add a bot')
  await a.dialog().getByLabel('Name').fill('ci')
  await a.press('Make its key')
  expect(await shownIn(a, 'The key')).toMatch(/^roomd.{100}/)
  await isTold(a, 'ROOMD_KEY')
  await confirm(a, 'Open the room', "Anyone who learns the room's id")
  await isTold(a, 'Nobody can find this room')
  await screenshots(a.page, 'manage', { height: 2000 })
  await confirm(a, 'Make viewer', 'Every link without a use limit is revoked', { within: rowOf(a, 'Carol') })
  expect(await shownIn(a, 'The link')).toMatch(/^roomd:/)
  await isTold(a, 'no longer open to anyone')

  await confirm(a, 'Make admin', 'can invite and remove', { within: rowOf(a, 'Bob') })
  await says(a, 'upgrades the room')
  await a.press('Make admin', a.dialog())
  await confirm(b, 'Revoke the bot', 'You get a fresh link', { button: 'Revoke ci' })
  await isTold(b, 'A fresh link for newcomers')
  expect(await b.page.getByRole('button', { name: /Make admin|Close the room|Remove Alice/ }).count()).toBe(0)

  await confirm(a, 'Close the room', 'read-only for everyone')
  await b.open('Discussion')
  await b.sees('This room is closed.')
  await rowOf(a, 'shop/tax').getByText('still reserved').waitFor()
  await confirm(a, 'Remove the member', 'voids whatever', { button: 'Remove Carol' })
  for (const topic of ['shop/tax', 'shop/checkout'])
    await confirm(a, 'Remove the topic', 'Another room can then have', { button: `Remove ${topic}` })
  await a.sees('The room has no topic')
  await a.call('room_create', { display_name: 'Next', entity_paths: ['shop/checkout'], confirm: true })
  expect((await a.call('room_info', { room_id })).members.map(({ name }) => name)).toEqual(['Alice', 'Bob'])
})

test('a tied clone gives the mailbox, Sync says why it fails, and a successor is founded and followed', async () => {
  const { a, b, room_id } = await pair(browser, { names: ['Alice', 'Bob'] })
  const [clone, origin] = [repository(), bareRepository()]
  git(clone, 'remote', 'add', 'origin', origin)
  await a.open('Manage')
  await a.press('Choose a mailbox')
  expect(await shownIn(a, 'The command')).toBe(`roomd mailbox set URL --room ${room_id.slice(0, 12)}`)
  await a.press('Done')
  await expect(a.call('dashboard_mailbox', { room_id, url: origin })).rejects.toMatchObject({ code: 'invalid_input' })

  const inClone = await Client.connect(a.daemon.home, { via: 'cli', cwd: clone })
  await inClone.call('clone_init', { name: 'shop', room_id, mailbox: 'off' }).finally(() => inClone.close())
  await a.sees(clone)
  await a.press('Choose a mailbox')
  await screenshots(a.page, 'mailbox-choice')
  await a.press('Use it')
  await isTold(a, 'roomd mailbox set origin')
  expect(git(origin, 'for-each-ref')).toContain('refs/roomd/')

  await b.open('Manage')
  await rowOf(b, 'no remote of a clone').getByLabel('The command').waitFor()
  await screenshots(b.page, 'manage-member', { height: 1300 })
  await b.call('mailbox_allow', { room_id })
  await rowOf(b, 'no remote of a clone').waitFor({ state: 'detached' })

  await a.open('Sync')
  fs.renameSync(origin, `${origin}.gone`)
  await a.press('Sync now')
  await a.sees('The checks below say why')
  await rowOf(a, 'Problem').getByText('is not there').waitFor()
  await screenshots(a.page, 'sync-failing')
  await expectAccessible(a.page)
  fs.renameSync(`${origin}.gone`, origin)
  await a.press('Check again')
  await rowOf(a, 'Problem').waitFor({ state: 'detached' })

  await b.press('Found a successor')
  await b.press('See what is carried')
  await says(b, 'Nothing has been done yet')
  await screenshots(b.page, 'successor')
  await b.press('Found the successor')
  await isTold(b, 'roomd init')
  await a.page.getByRole('link', { name: 'See who founded it' }).click()
  await screenshots(a.page, 'succeeded')
  await confirm(a, 'Follow it', 'Left out: nobody')
  await a.page.getByRole('link', { name: 'Checkout old' }).click()
  await a.page.getByRole('link', { name: 'Open the successor' }).click()
  await a.open('Manage')
  await rowOf(a, 'Bob').getByText('owner').waitFor()
  await a.sees(clone)
  await b.open('Manage')
  await confirm(b, 'Stop using it', 'only between members who are online')
  await a.sees('None. A mailbox is')
})

test('the DHT is turned on, and the punched path is drawn', async () => {
  const nodes = fork('test/support/dht-nodes.mjs', ['127.0.0.1', '127.0.0.2', '127.0.0.3', '127.0.0.4'], {
    execArgv: [],
  })
  onTestFinished(() => void nodes.kill('SIGKILL'))
  const [bootstrap] = await once(nodes, 'message')
  const settings = { listen: [], allow_dht: true, dht_bootstrap: [bootstrap] }
  const a = await dashboard(browser, 'Alice', await builtDaemon('Alice', settings))
  const { room_id } = await a.call('room_create', { display_name: 'Checkout' })
  await a.open('Checkout')
  await a.open('Manage')
  await confirm(a, 'Turn on the DHT', 'learn their IP addresses')
  await a.open('Sync')
  await rowOf(a, 'punches a direct path').getByText('connected').waitFor()
  const { link } = await a.call('room_manage', { room_id, action: 'create_link' })
  await (await personOf(await builtDaemon('Bob', settings)))('room_join', { room: link })
  await a.page.locator('.ways [data-way=dht]').getByText('direct, punched').waitFor()
  await screenshots(a.page, 'sync-punched')
})

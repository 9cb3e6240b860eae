// Makes the fixtures of the format that is about to be released. Those of a released version are never made again.
// Run it with: npm run build && npx vitest run --config test/compatibility/vitest.config.ts
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { git, repository } from '../repository/clones.ts'
import { file } from '../support/files.ts'
import { daemonHere, machine, scratch } from '../support/processes.ts'
import {
  joinByMailbox,
  LONG,
  lasting,
  linesOf,
  MAILBOX,
  OWN_READS,
  placeOf,
  SHARED_READS,
  standInForMailbox,
} from './sample.ts'
import { promisedSurface, wireFormats } from './surface.ts'

const FORMAT = 2
const save = (name, text) => fs.writeFileSync(placeOf(FORMAT, name), `${text}\n`)

fs.rmSync(placeOf(FORMAT), { recursive: true, force: true })
fs.mkdirSync(placeOf(FORMAT))
save('.gitattributes', '* -text')

test('what the formats and the surface have gained', () => {
  // The dashboard's operations are for its own page, which is always of the same version.
  const surface = promisedSurface().filter(line => !line.startsWith('dashboard_'))
  for (const [name, lines] of Object.entries({ 'wire.txt': wireFormats(), 'surface.txt': surface })) {
    const released = new Set(linesOf(FORMAT - 1, name))
    save(name, lines.filter(line => !released.has(line)).join('\n'))
  }
})

test("a repository's room: its owner's home, its mailbox, and the ways into it", async () => {
  const remote = scratch()
  git(remote, 'init', '--bare')
  standInForMailbox(remote)
  async function developer(name) {
    const daemon = await daemonHere({ person_name: name, device_name: `${name}-device`, listen: [] })
    return { daemon, sync: () => daemon.agent().call('sync') }
  }
  const [root, owner, guest] = [repository(), await developer('owner'), await developer('guest')]
  const { run } = machine({ home: owner.daemon.home, env: { HOME: scratch() } })
  const cli = async (...args) => JSON.parse((await run([...args, '--json'], { cwd: root })).stdout)
  const { room_id, link, mailbox } = await cli('init', '--mailbox', MAILBOX)
  expect(mailbox).toBe(MAILBOX)
  expect((await joinByMailbox(guest.daemon.agent(), link)).status).toBe('joined')
  await owner.sync()

  const inRoom = (who, name) => (tool, args) => who.daemon.agent(name).call(tool, { room_id, ...args })
  const [person, pi, codex] = [inRoom(owner), inRoom(owner, 'pi'), inRoom(guest, 'codex')]
  await owner.daemon.agent('pi').call('room_join', { room: room_id })
  await guest.daemon.agent('codex').call('room_join', { room: room_id })
  await owner.daemon.agent('pi').call('memory_write', { entity_path: 'me/notes', key: 'todo', value: 'Private.' })
  await cli('memory', 'write', 'shop/lib/help.js', 'wrap', 'at eighty')
  await pi('memory_write', { entity_path: 'shop/long', key: 'text', value: LONG })
  await pi('note_edit', { name: 'plan', append: 'Ship on Monday.' })
  await pi('note_edit', { name: 'draft', append: 'To be purged.' })
  await person('room_manage', { action: 'purge', note: 'draft', confirm: true })
  const { attachment_id } = await pi('attach', { path: file('run.log', '17 passed\n') })
  const { document_id } = await pi('document_add', { path: file('terms.md', '# Terms\n\nRefunds take five days.\n') })
  const task = (who, action, task_id, more) => who('task_write', { action, task_id, ...more })
  await task(pi, 'create', 'grammar', { title: 'Write the grammar', files: ['lib/**'] })
  await task(pi, 'create', 'lexer', { title: 'Port the lexer', depends_on: ['grammar'] })
  await task(pi, 'update', 'lexer', { priority: 2, note: 'See the old one.' })
  await task(pi, 'cancel', 'grammar')
  await task(pi, 'reopen', 'grammar')
  await person('room_manage', { action: 'set_role', member_id: 'guest', role: 'admin', confirm: true })
  for (const who of [owner, guest]) await who.sync()

  await task(codex, 'claim', 'grammar')
  await task(codex, 'complete', 'grammar', { note: 'LL(1)', details: { pr: 7 } })
  expect((await task(codex, 'claim', 'lexer')).claim).toBe('held')
  await codex('send_text', { text: 'The grammar is done.', addressed_to: ['pi'] })
  const invitation = await inRoom(guest)('room_manage', { action: 'invite', name: 'auditor', role: 'viewer' })
  await guest.daemon.close()
  const { key } = await person('member_bot', { bot: 'ci' })
  await owner.sync()

  const ids = { room_id, document_id, attachment_id }
  const results = []
  for (const [tool, args] of [...SHARED_READS(ids), ...OWN_READS])
    results.push(lasting(await owner.daemon.agent('pi').call(tool, args)))
  await owner.daemon.close()
  fs.cpSync(owner.daemon.home, placeOf(FORMAT, 'home'), {
    recursive: true,
    filter: from => !/^(logs|token|LOG(\.old)?|LOCK|copies|mailboxes)$/.test(path.basename(from)),
  })
  save('home.txt', JSON.stringify({ madeAt: Date.now(), ids, results }, null, 1))
  save('link.txt', link)
  save('invitation.txt', invitation.link)
  save('bot-key.txt', key)
  fs.copyFileSync(path.join(root, '.roomd.json'), placeOf(FORMAT, 'room-file.txt'))
  git(remote, 'bundle', 'create', placeOf(FORMAT, 'mailbox.bundle'), '--all')
})

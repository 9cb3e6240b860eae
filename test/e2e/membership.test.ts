import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { daemonHere, eventually, machine, scratch } from '../support/processes.ts'

/** LevelDB compresses its tables, and leaves text without repeats as it is. */
const MARKS = { purged: 'q7Zx2Lw9Vb4Nk8Tj', deleted: 'h3Rm6Yc1Pd5Gf0Us' }

const onDisk = (home, mark) =>
  fs
    .readdirSync(home, { recursive: true, withFileTypes: true })
    .filter(file => file.isFile())
    .some(file => fs.readFileSync(path.join(file.parentPath, file.name)).includes(mark))

test("PRIVATE: a purged message, and then a deleted room, leave the files on each member's disk", async () => {
  const daemons = [await daemonHere(), await daemonHere()]
  const [owner, guest] = daemons.map((daemon, index) => daemon.agent(`agent-${index}`))
  const { room_id, link } = await owner.call('room_create', { display_name: 'Checkout' })
  const { message_id } = await owner.call('send_text', { room_id, text: MARKS.purged })
  await owner.call('send_text', { room_id, text: MARKS.deleted })
  await guest.call('room_join', { room: link })
  const holders = mark => daemons.filter(({ home }) => onDisk(home, mark)).length
  expect(holders(MARKS.purged)).toBe(2)
  await owner.call('room_manage', { room_id, action: 'purge', message_id, confirm: true })
  await eventually(() => expect(holders(MARKS.purged)).toBe(0))
  await eventually(() => expect(holders(MARKS.deleted)).toBe(2))
  await owner.call('room_manage', { room_id, action: 'delete', confirm: true })
  await eventually(() => expect(holders(MARKS.deleted)).toBe(0))
})

test('at the command line, a backup of a running daemon brings its person, rooms and files to another machine', async () => {
  const [old, fresh] = [machine(), machine()]
  const folder = scratch()
  const { room_id } = await old.cli('create')
  fs.writeFileSync(path.join(folder, 'plan.txt'), 'Ship on Friday')
  const { attachment_id } = await old.cli('attach', '--file', path.join(folder, 'plan.txt'))
  expect(await old.run(['backup', 'my.backup'], { cwd: folder, input: 'correct horse\n' })).toMatchObject({ code: 0 })
  await old.cli('stop')
  const saved = path.join(folder, 'passphrase.txt')
  fs.writeFileSync(saved, '\ufeffcorrect horse\r\n', 'utf16le')
  const restored = await fresh.cli(
    'restore',
    path.join(folder, 'my.backup'),
    '--passphrase-file',
    saved,
    '--revoke-old',
  )
  expect(restored).toMatchObject({ rooms: 1, revoked_old: true })
  const file = await fresh.cli('call', 'read_attachment', JSON.stringify({ room_id, attachment_id }))
  expect(fs.readFileSync(file.path, 'utf8')).toBe('Ship on Friday')
  expect(await fresh.cli('close', '--confirm')).toMatchObject({ status: 'closed' })
})

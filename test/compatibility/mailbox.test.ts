import fs from 'node:fs'
import path from 'node:path'
import { expect, test, vi } from 'vitest'
import { git, repository } from '../repository/clones.ts'
import { daemonHere, scratch } from '../support/processes.ts'
import {
  copyOfHome,
  fixture,
  joinByMailbox,
  LONG,
  lasting,
  placeOf,
  SHARED_READS,
  standInForMailbox,
  turnClockBack,
} from './sample.ts'

const { madeAt, ids, results } = JSON.parse(fixture(2, 'home.txt'))
const { room_id } = ids

/** The mailbox as it was recorded, and a clone with the repository's file, in which this process then works. */
function recorded() {
  turnClockBack(madeAt)
  const remote = path.join(scratch(), 'shop.git')
  git('.', 'clone', '--mirror', placeOf(2, 'mailbox.bundle'), remote)
  standInForMailbox(remote)
  const clone = repository()
  fs.copyFileSync(placeOf(2, 'room-file.txt'), path.join(clone, '.roomd.json'))
  return async options => {
    const daemon = await daemonHere({ listen: [], ...options })
    const here = vi.spyOn(process, 'cwd').mockReturnValue(clone)
    const { call } = daemon.agent()
    here.mockRestore()
    return { call, daemon }
  }
}

test("format 2's link admits a newcomer to all that its mailbox holds, locks included, with nobody online", async () => {
  const { call, daemon } = await recorded()({ person_name: 'newcomer' })
  expect((await joinByMailbox({ call }, fixture(2, 'link.txt'))).status).toBe('joined')
  await daemon.agent('reader').call('room_join', { room: room_id })
  for (const [index, [tool, args]] of SHARED_READS(ids).entries()) {
    // A cursor counts in the order that one replica got its entries.
    const { cursor: _, ...expected } = results[index]
    expect(lasting(await daemon.agent('reader').call(tool, args)), tool).toMatchObject(expected)
  }
  expect((await call('memory_read', { entity_path: 'shop/long', key: 'text' })).value).toBe(LONG)
  await expect(call('task_write', { room_id, action: 'claim', task_id: 'lexer' })).rejects.toThrow(/codex holds/)
  expect((await call('lock_acquire', { room_id, resource: 'file:docs/**' })).status).toBe('held')
  expect((await call('mailbox_status', { room_id })).mailbox).toMatchObject({ skipped: 0, devices: 3 })
})

test("its invitation, its bot's key and its .roomd.json each reach the owner's recorded home", async () => {
  const start = recorded()
  const [invited, stranger] = [await start({ person_name: 'auditor' }), await start({ person_name: 'stranger' })]
  await joinByMailbox(invited, fixture(2, 'invitation.txt'))
  await joinByMailbox(stranger, room_id)

  // The key is taken out of the environment, and would make a bot of every later daemon in this process.
  process.env.ROOMD_KEY = fixture(2, 'bot-key.txt')
  const forget = () => void delete globalThis[Symbol.for('roomd.key')]
  const bot = await start().finally(forget)
  await bot.call('memory_write', { entity_path: 'shop', key: 'deployed', value: true })

  const owner = await start({ home: copyOfHome(2) })
  for (const { call } of [invited, stranger, owner, invited]) await call('sync')
  expect((await owner.call('memory_read', { entity_path: 'shop', key: 'deployed' })).value).toBe(true)
  expect((await invited.call('list_rooms')).rooms).toMatchObject([{ room_id, role: 'viewer' }])
  expect((await owner.call('access_requests', { room_id })).access_requests).toMatchObject([{ name: 'stranger' }])
})

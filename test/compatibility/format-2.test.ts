import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { formatKey, parseKey } from '../../src/authority/bot-key.ts'
import { formatLink, parseLink } from '../../src/authority/link-text.ts'
import { readRoomFile, writeRoomFile } from '../../src/git/room-file.ts'
import { daemonHere, scratch } from '../support/processes.ts'
import {
  copyOfHome, fixture, LONG, lasting, linesOf, MAILBOX, OWN_READS, placeOf, SHARED_READS, standInForMailbox, turnClockBack,
} from './sample.ts'
import { asReleased, promisedSurface, wireFormats } from './surface.ts'

const { madeAt, ids, results } = JSON.parse(fixture(2, 'home.txt'))

test('no wire format of format 2 has changed, but for new optional fields', () => {
  const released = linesOf(2, 'wire.txt')
  const now = new Set(wireFormats().map(line => asReleased(line, released)))
  expect(released.filter(line => !now.has(line))).toEqual([])
})

test('every tool, argument, result field, command, flag, setting and export that came with it is still there', () => {
  const now = new Set(promisedSurface())
  expect(linesOf(2, 'surface.txt').filter(line => !now.has(line))).toEqual([])
})

test("its link, invitation, bot's key and .roomd.json name the room and its mailbox, and are written alike", () => {
  const root = scratch()
  fs.copyFileSync(placeOf(2, 'room-file.txt'), path.join(root, '.roomd.json'))
  const file = readRoomFile(root)
  expect(file).toEqual({ room: ids.room_id, topic: 'shop/**', mailbox: MAILBOX, knock: expect.any(String) })
  writeRoomFile(root, file, { replace: true })
  expect(fs.readFileSync(path.join(root, '.roomd.json'), 'utf8').trim()).toBe(fixture(2, 'room-file.txt'))
  for (const [name, parse, format] of [
    ['link.txt', parseLink, formatLink],
    ['invitation.txt', parseLink, formatLink],
    ['bot-key.txt', parseKey, formatKey],
  ]) {
    const read = parse(fixture(2, name))
    expect(read, name).toMatchObject({ room: ids.room_id, mailbox: { url: MAILBOX, knock: file.knock } })
    expect(format(read), name).toBe(fixture(2, name))
  }
})

test('its home folder opens whole with no mailbox in reach, rebuilds to the same, and takes writes', async () => {
  turnClockBack(madeAt)
  standInForMailbox(path.join(scratch(), 'absent'))
  const daemon = await daemonHere({ home: copyOfHome(2), listen: [] })
  const pi = daemon.agent('pi')
  for (const _ of ['as stored', 'rebuilt']) {
    for (const [index, [tool, args]] of [...SHARED_READS(ids), ...OWN_READS].entries())
      expect(lasting(await pi.call(tool, args)), tool).toMatchObject(results[index])
    await daemon.agent().call('verify', { room_id: ids.room_id })
  }
  expect((await pi.call('inbox')).items).toContainEqual(expect.objectContaining({ text: 'The grammar is done.' }))
  const long = { entity_path: 'shop/long', key: 'text' }
  expect((await pi.call('memory_read', long)).value).toBe(LONG)
  expect(await pi.call('memory_write', { ...long, value: 'Short.' })).toMatchObject({ room_id: ids.room_id, version: 2 })
})

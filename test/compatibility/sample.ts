import fs from 'node:fs'
import path from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { systemClock } from '../../src/base/clock.ts'
import { scratch } from '../support/processes.ts'

export const TOPIC = 'shop/checkout'

/** Reads that show everything in format 1's home. Each later version must give at least these results. */
export const READS = ({ room_id, negotiation_id, consultation_id, document_id, attachment_id }) => [
  ['list_rooms', {}],
  ['memory_read', { entity_path: TOPIC, key: 'retries', history: true }],
  ['memory_read', { entity_path: 'me/notes', key: 'todo' }],
  ['memory_search', { entity_path: TOPIC }],
  ['room_discussions', { room_id }],
  ['inbox', {}],
  ['collab_status', { room_id, request_id: 'port-1' }],
  ['negotiate_status', { room_id, negotiation_id }],
  ['get_room_consultation', { room_id, consultation_id }],
  ['note_read', { room_id, name: 'plan' }],
  ['document_read', { room_id, document_id }],
  ['read_attachment', { room_id, attachment_id }],
]

/** Without what depends on the machine, the moment or who is online. */
export const lasting = result =>
  JSON.parse(
    JSON.stringify(result, (name, value) =>
      ['path', 'online', 'wake', 'last_seen', 'unread', 'last_synced'].includes(name) ? undefined : value,
    ),
  )

/** What format 2's sample has for every member, and what it has for its owner's agent alone. */
export const SHARED_READS = ({ room_id, document_id, attachment_id }) => [
  ['memory_read', { room_id, entity_path: 'shop/lib/help.js', key: 'wrap', history: true }],
  ['room_discussions', { room_id }],
  ...['grammar', 'lexer'].map(task_id => ['task_list', { room_id, task_id }]),
  ['lock_list', { room_id }],
  ['note_read', { room_id, name: 'plan' }],
  ['document_read', { room_id, document_id }],
  ['read_attachment', { room_id, attachment_id }],
]
export const OWN_READS = [
  ['list_rooms', {}],
  ['memory_read', { entity_path: 'me/notes', key: 'todo' }],
]

/** Enough for a segment of its own. */
export const LONG = 'v'.repeat(33_000)
export const MAILBOX = '/srv/git/shop.git'

/** Makes git find the sample's mailbox in a folder of the test's own. */
export function standInForMailbox(folder) {
  const setting = { COUNT: '1', KEY_0: `url.${folder}.insteadOf`, VALUE_0: MAILBOX }
  for (const [name, value] of Object.entries(setting)) vi.stubEnv(`GIT_CONFIG_${name}`, value)
  onTestFinished(() => void vi.unstubAllEnvs())
}

export async function joinByMailbox({ call }, room) {
  const { room_id } = await call('room_join', { room })
  await call('mailbox_allow', { room_id })
  return call('room_join', { room })
}

/** Links, leases and attachments expire. */
export function turnClockBack(to) {
  const behind = Date.now() - to
  const clock = vi.spyOn(systemClock, 'now').mockImplementation(() => Date.now() - behind)
  onTestFinished(() => clock.mockRestore())
}

export const placeOf = (format, name = '') => path.resolve(`test/compatibility/format-${format}`, name)
export const fixture = (format, name) => fs.readFileSync(placeOf(format, name), 'utf8').trim()
export const linesOf = (format, name) => fixture(format, name).split('\n')

export function copyOfHome(format) {
  const home = scratch()
  fs.cpSync(placeOf(format, 'home'), home, { recursive: true })
  return home
}

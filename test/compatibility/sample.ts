import fs from 'node:fs'
import path from 'node:path'

export const TOPIC = 'shop/checkout'

/** Reads that show everything in the sample home. Each later version must give at least these results. */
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
      ['path', 'online', 'wake', 'last_seen', 'unread'].includes(name) ? undefined : value,
    ),
  )

export const FIXTURES = 'test/compatibility/format-1'
export const fixture = name => fs.readFileSync(path.join(FIXTURES, name), 'utf8')

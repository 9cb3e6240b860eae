import fs from 'node:fs'
import http from 'node:http'
import net from 'node:net'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import { expect, test } from 'vitest'
import { readCard } from '../../src/local/home.ts'
import { MAX_REQUEST_CHARS } from '../../src/local/protocol.ts'
import { ask, entity_path } from '../reliability/pair.ts'
import { machine, scratch } from '../support/processes.ts'

const MIB = 1024 * 1024
const capped = () => machine({ env: { NODE_OPTIONS: '--max-old-space-size=128' } })

/** Sends without end, and gives how many bytes had gone when the other side stopped it. */
async function sentUntilRefused(sink) {
  let sent = 0
  sink.on('response', () => sink.destroy())
  function* endless() {
    for (; sent < 1024 * MIB; sent += MIB) yield Buffer.alloc(MIB, 'x')
  }
  await pipeline(endless(), sink).catch(() => {})
  return sent
}

test('a daemon with a small heap refuses input that is far past a limit, and carries on', async () => {
  const host = await capped().start()
  const { room_id } = await ask(host, 'room_create', { display_name: 'Checkout', entity_paths: [entity_path] })
  const long = 'x'.repeat(7 * MIB)
  const huge = path.join(scratch(), 'huge.txt')
  fs.writeFileSync(huge, '')
  fs.truncateSync(huge, 3072 * MIB)

  const refusals = [
    ['memory_write', { entity_path: long, key: 'k', value: 1 }, /entity_path/],
    ['memory_write', { entity_path, key: long, value: 1 }, /key/],
    ['memory_write', { entity_path, key: 'k', value: long }, /value/],
    ['memory_search', { query: long }, /query/],
    ['send_text', { room_id, text: long }, /text/],
    ['send_collab_request', { room_id, target: 'agent', summary: long }, /summary/],
    ['note_edit', { room_id, name: 'plan', append: long }, /2048 KiB/],
    ['lock_acquire', { room_id, resource: `file:${long}` }, /resource/],
    ['room_join', { room: long }, /link/],
    ['attach', { room_id, path: huge }, /768 KiB/],
    ['document_add', { room_id, path: huge }, /25 MiB/],
  ]
  for (const [name, args, cause] of refusals) {
    const { message } = await ask(host, name, args).catch(error => error)
    expect(message?.length, name).toBeLessThan(1000)
    expect(message, name).toMatch(cause)
  }

  const { socket } = readCard(host.home)
  const url = new URL('/mcp', (await ask(host, 'daemon_status', {})).http)
  const authorization = `Bearer ${fs.readFileSync(path.join(host.home, 'token'), 'utf8').trim()}`
  for (const open of [
    () => net.connect(socket),
    () => http.request(url, { method: 'POST', headers: { authorization } }),
  ])
    expect(await sentUntilRefused(open())).toBeLessThan(8 * MAX_REQUEST_CHARS)

  await ask(host, 'memory_write', { entity_path, key: 'k', value: 'v' })
  expect((await ask(host, 'memory_read', { entity_path, key: 'k' })).value).toBe('v')
})

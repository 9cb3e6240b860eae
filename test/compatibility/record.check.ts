// Makes the fixtures of a new release. Those of a released version are never made again.
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'vitest'
import { toHex } from '../../src/base/ids.ts'
import { saveIdentity } from '../../src/identity/identity-file.ts'
import { daemonHere, eventually, scratch } from '../support/processes.ts'
import { World, write } from '../support/world.ts'
import { FIXTURES, lasting, READS, TOPIC } from './sample.ts'
import { promisedSurface, wireFormats } from './surface.ts'

const save = (name, text) => fs.writeFileSync(path.join(FIXTURES, name), `${text}\n`)
fs.mkdirSync(FIXTURES, { recursive: true })

test('the surface', () => {
  save('wire.txt', wireFormats().join('\n'))
  save('surface.txt', promisedSurface().join('\n'))
})

test('a home folder', async () => {
  const names = name => ({ person_name: name, device_name: `${name}-device` })
  const [here, there] = [await daemonHere(names('owner')), await daemonHere({ ...names('guest'), listen: [] })]
  const { room_id, link } = await here
    .agent('pi')
    .call('room_create', { display_name: 'Checkout', entity_paths: [TOPIC] })
  await there.agent('codex').call('room_join', { room: link })
  const inRoom = (daemon, name) => (tool, args) => eventually(() => daemon.agent(name).call(tool, { room_id, ...args }))
  const [pi, codex] = [inRoom(here, 'pi'), inRoom(there, 'codex')]
  const file = (name, text) => {
    const made = path.join(scratch(), name)
    fs.writeFileSync(made, text)
    return made
  }
  await here.agent('pi').call('memory_write', { entity_path: 'me/notes', key: 'todo', value: { private: true } })
  const { lock_id } = await pi('lock_acquire', { resource: `memory:${TOPIC}#retries` })
  for (const value of [2, 'three, with jitter']) await pi('memory_write', { entity_path: TOPIC, key: 'retries', value })
  await pi('lock_release', { lock_id })
  await here
    .agent('pi')
    .call('memory_outcome', { entries: [{ entity_path: TOPIC, key: 'retries' }], outcome: 'success' })
  const { message_id } = await pi('send_text', { text: 'To be purged.' })
  await pi('room_manage', { action: 'purge', message_id, confirm: true })
  await codex('send_text', { text: 'Why three?', addressed_to: ['pi'] })
  const { attachment_id } = await pi('attach', { path: file('run.log', '17 passed\n') })
  const { document_id } = await pi('document_add', { path: file('terms.md', '# Terms\n\nRefunds take five days.\n') })
  await pi('note_edit', { name: 'plan', append: 'Ship on Monday.' })
  await codex('note_edit', { name: 'plan', old_text: 'Monday', new_text: 'Friday' })
  await pi('send_collab_request', { target: 'codex', summary: 'Port the tests', request_id: 'port-1' })
  await codex('send_collab_response', { request_id: 'port-1', decision: 'accepted' })
  await codex('send_collab_result', { request_id: 'port-1', status: 'completed', summary: 'Ported' })
  const { negotiation_id } = await pi('negotiate_create', { title: 'Release day' })
  await pi('negotiate_propose', { negotiation_id, action: 'propose', proposal: { day: 'Friday' } })
  await codex('negotiate_propose', { negotiation_id, action: 'accept', confirmed_by_user: true })
  const { consultation_id } = await pi('start_room_consultation', { topic: 'Which queue?', idempotency_key: 'queue' })
  await codex('contribute_to_room_consultation', { consultation_id, kind: 'position', text: 'The one we have.' })
  await codex('contribute_to_room_consultation', { consultation_id, kind: 'synthesis', text: 'Keep it.' })
  await eventually(async () => {
    const { state } = await pi('get_room_consultation', { consultation_id })
    if (state !== 'complete') throw new Error(state)
  })
  await there.close()

  const ids = { room_id, negotiation_id, consultation_id, document_id, attachment_id }
  const results = []
  for (const [tool, args] of READS(ids)) results.push(lasting(await here.agent('pi').call(tool, args)))
  await here.close()
  const home = path.join(FIXTURES, 'home')
  fs.rmSync(home, { recursive: true, force: true })
  fs.cpSync(here.home, home, {
    recursive: true,
    filter: from => !/^(logs|token|LOG(\.old)?|LOCK|copies)$/.test(path.basename(from)),
  })
  save('home.txt', JSON.stringify({ madeAt: Date.now(), ids, results }, null, 1))
})

test('a link, and what the owner said to the device that joined by it', async () => {
  const world = new World()
  const { link, members } = await world.team(['owner'])
  await write(members[0], 'retries', 'three')
  const guest = await world.device('guest')
  const frames = []
  world.onFrame = (from, _to, bytes) => frames.push(`${from.name} ${toHex(bytes)}`)
  await guest.call('room_join', { room: link })
  await world.advance(1000)
  save('link.txt', link)
  save('transcript.txt', frames.join('\n'))
  saveIdentity(path.join(FIXTURES, 'guest'), guest.identity)
})

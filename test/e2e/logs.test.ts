import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { parseLink } from '../../src/authority/link-text.ts'
import { toHex } from '../../src/base/ids.ts'
import { logPath } from '../../src/local/home.ts'
import { daemonHere } from '../support/processes.ts'

test('PRIVATE: no key, token, link or content reaches a log, at its most talkative', async () => {
  const daemons = await Promise.all([1, 2].map(() => daemonHere({ log_level: 'debug' })))
  const [pi, codex] = daemons.map(daemon => daemon.agent('agent'))
  const { room_id, link } = await pi.call('room_create', { display_name: 'Checkout' })
  await expect(codex.call('room_join', { room: link.slice(0, -9) })).rejects.toMatchObject({ code: 'link_invalid' })
  await expect(codex.call('room_join', { room: link, extra: link })).rejects.toMatchObject({ code: 'invalid_input' })
  await codex.call('room_join', { room: link })
  await codex.call('send_text', { room_id, text: 'confidential words' })
  const secrets = [link.slice(6, 120), toHex(parseLink(link).secret), 'confidential words']
  for (const daemon of daemons) {
    const read = name => fs.readFileSync(path.join(daemon.home, name), 'utf8').trim()
    const { person_seed, device_seed } = JSON.parse(read('identity.json'))
    const { http } = await daemon.agent().call('daemon_status')
    await fetch(`${http}/mcp?token=${read('token')}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${read('token')}` },
      body: '{',
    })
    secrets.push(person_seed, device_seed, read('token'))
  }
  await Promise.all(daemons.map(daemon => daemon.close()))
  const logs = daemons.map(({ home }) => fs.readFileSync(logPath(home), 'utf8')).join()
  expect(logs).toContain('a session ended')
  expect(secrets.filter(secret => logs.includes(secret))).toEqual([])
})

import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { machine } from '../support/processes.ts'
import { World } from '../support/world.ts'

describe('the dashboard', () => {
  test('PRIVATE: a ticket signs in once, and nothing else can call the daemon', async () => {
    const daemon = await machine().start()
    const token = fs.readFileSync(path.join(daemon.home, 'token'), 'utf8').trim()
    const { stdout } = await daemon.run(['create', '--title', 'Checkout'])
    const [, origin, room_id, ticket] = /Dashboard: (\S+)\/#\/room\/(\w+)\?ticket=(\w+)/.exec(stdout)
    expect(stdout).not.toContain(token)
    const post = (to, body, headers = { authorization: `Bearer ${token}` }) =>
      fetch(`${origin}/api/${to}`, { method: 'POST', body, headers })
    const codeOf = async (...args) => (await (await post(...args)).json()).error?.code

    const page = await fetch(origin)
    expect(page.headers.get('content-security-policy')).toMatch(/default-src 'none'.*frame-ancestors 'none'/)
    expect((await fetch(`${origin}/page/main.js`)).headers.get('content-type')).toContain('javascript')
    expect((await fetch(`${origin}/page/..%2fcli.js`)).status).toBe(404)

    expect((await post('sign-in', ticket, { origin: 'http://127.0.0.1:1' })).status).toBe(403)
    const browsers = { authorization: `Bearer ${(await (await post('sign-in', ticket, {})).json()).token}` }
    expect((await post('call/daemon_status', '{}', browsers)).status).toBe(200)
    expect((await fetch(`${origin}/mcp`, { method: 'POST', headers: browsers })).status).toBe(401)
    if (process.platform === 'linux' && process.getuid() === 0) {
      const request = JSON.stringify([
        `${origin}/api/call/daemon_status`,
        { method: 'POST', body: '{}', headers: browsers },
      ])
      const script = `process.setuid(65534); fetch(...${request}).then(({ status }) => console.log(String(status)))`
      expect(execFileSync(process.execPath, ['-e', script], { encoding: 'utf8' }), 'as another user').toBe('401\n')
    }
    expect((await post('sign-in', ticket, {})).status).toBe(401)
    expect((await post('call/daemon_status', '{}', {})).status).toBe(401)
    expect((await post('call/daemon_status', '{}')).status).toBe(200)
    expect(await codeOf('call/daemon_status', '{')).toBe('invalid_input')
    for (const withheld of ['agent_start', 'attach']) expect(await codeOf(`call/${withheld}`, '{}')).toBe('not_found')

    expect(await codeOf(`upload/attach?room_id=${room_id}&name=../x`, 'x')).toBe('invalid_input')
    expect(await codeOf(`upload/attach?room_id=${room_id}&name=.env`, 'x')).toBe('credential_refused')
    const { attachment_id } = await (await post(`upload/attach?room_id=${room_id}&name=a.html`, '<p>')).json()
    const saved = await post('download/read_attachment', JSON.stringify({ room_id, attachment_id }))
    expect([saved.headers.get('content-type'), await saved.text()]).toEqual(['application/octet-stream', '<p>'])

    const { document_id } = await (await post(`upload/document_add?room_id=${room_id}&name=a.txt`, 'Lost.')).json()
    const folder = path.join(daemon.home, 'files', room_id)
    for (const name of fs.readdirSync(folder)) if (name.endsWith('-5')) fs.rmSync(path.join(folder, name))
    const { error } = await (await post('download/document_read', JSON.stringify({ room_id, document_id }))).json()
    expect(error.message).toContain('No member that has it is online')
  })

  test('the discussion pages backwards without a gap, and reading it clears only the mentions that were seen', async () => {
    const world = new World()
    const { room_id, members } = await world.team(['a', 'b'])
    const [a, b] = members
    const person = b.agent()
    await person.call('room_join', { room: room_id })
    await world.advance(1000)
    const texts = Array.from({ length: 130 }, (_, index) => String(index))
    await Promise.all(texts.map(text => a.call('send_text', { room_id, text, addressed_to: ['person-b'] })))
    await world.advance(1000)
    const read = []
    for (let page = { has_more: true }; page.has_more; read.push(...page.items))
      page = await person.call('dashboard_discussion', { room_id, before: read.at(-1)?.position })
    const { messages } = await person.call('room_discussions', { room_id, limit: 1000 })
    expect(read.map(({ text }) => text).reverse()).toEqual(messages.map(({ text }) => text))
    expect(read).toHaveLength(130)
    const { position } = read[2]
    const message_ids = read.slice(2, 5).map(({ message_id }) => message_id)
    await person.call('dashboard_seen', { room_id, list: 'discussion', position, message_ids })
    expect(await person.call('dashboard_discussion', { room_id, after: position })).toMatchObject({
      seen: position,
      items: { length: 2 },
    })
    expect((await person.call('inbox', { limit: 1000 })).items).toHaveLength(127)
  })
})

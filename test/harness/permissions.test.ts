import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { RotatingFile } from '../../src/base/rotating-file.ts'
import { isPermitted } from '../../src/harness/residents/permissions.ts'
import { acceptsItem, policyInput } from '../../src/harness/residents/policy.ts'
import { environmentOf, locateProgram, proxyWarning } from '../../src/harness/residents/program.ts'
import { scratch } from '../support/processes.ts'
import { World } from '../support/world.ts'

const permitted = (call, permissions, cwd = '/') =>
  isPermitted(call, { permissions, cwd, home: path.join(cwd, 'Library', 'roomd') }, name => name === 'send_text')

test('a file is covered by the policy only if it really lies in the folder, and is not hidden', () => {
  const [cwd, outside] = [scratch(), scratch()]
  fs.symlinkSync(outside, path.join(cwd, 'out'))
  fs.symlinkSync(path.join(outside, 'new'), path.join(cwd, 'dangling'))
  const on = (kind, ...paths) => ({ kind, locations: paths.map(path => ({ path })) })
  expect(permitted(on('read', 'src/new.ts', cwd), 'read-only', cwd)).toBe(true)
  expect(permitted(on('edit', 'src/new.ts'), 'read-only', cwd)).toBe(false)
  expect(permitted(on('edit', 'src/new.ts'), 'edit', cwd)).toBe(true)
  for (const file of ['../x', 'out/x', 'out/../x', 'dangling', `${cwd}-2/x`, '~/x', '.env', 'a/.git/hooks/pre-commit'])
    expect(permitted(on('edit', 'fine', file), 'edit', cwd), file).toBe(false)
  for (const file of ['Library/roomd', 'Library/roomd/identity.json', 'opencode.json', 'app/OpenCode.jsonc'])
    expect(permitted(on('edit', file), 'edit', cwd), file).toBe(false)
  expect(permitted(on('read', 'Library/roomd-notes.md'), 'read-only', cwd)).toBe(true)
  const withDiff = { ...on('edit', 'fine'), content: [{ type: 'diff', path: path.join(outside, 'x') }] }
  for (const call of [withDiff, on('read'), on('execute', 'fine'), on('fetch', 'fine'), on('switch_mode', 'fine')]) {
    expect(permitted(call, 'edit', cwd)).toBe(false)
    expect(permitted(call, 'all', cwd)).toBe(true)
  }
})

test("roomd's tools are known in each adapter's form, and a command cannot pass for one", () => {
  const forms = (server, tool) => [
    { kind: 'other', title: `mcp__${server}__${tool}` },
    { kind: 'other', title: `${server}_${tool}` },
    { kind: 'execute', rawInput: { server, tool }, _meta: { is_mcp_tool_call: true } },
    { kind: 'other', _meta: { 'gemini-cli': { mcp: { server_name: server, tool_name: tool } } } },
  ]
  for (const call of forms('roomd', 'send_text')) expect(permitted(call, 'read-only')).toBe(true)
  const others = [
    ...forms('deploy', 'send_text'),
    ...forms('roomd', 'no_such_tool'),
    { kind: 'execute', title: 'mcp__roomd__send_text' },
    { kind: 'execute', rawInput: { server: 'roomd', tool: 'send_text', command: 'make deploy' } },
  ]
  for (const call of others) expect(permitted(call, 'read-only')).toBe(false)
})

test('a preset that is missing says how to install it, and one that never asks needs every permission', async () => {
  const locate = asked =>
    locateProgram(policyInput.parse({ agent: 'a', path: scratch(), ...asked }), scratch(), scratch())
  await expect(locate({ preset: 'codex' })).rejects.toThrow('npm install -g @agentclientprotocol/codex-acp')
  await expect(locate({ preset: 'pi' })).rejects.toThrow('--permissions all')
  await expect(locate({ command: process.execPath, cwd: 'missing' })).rejects.toThrow('--cwd')
})

test('install advice does not lead to the old versions that npm picks on Node 20', async () => {
  const prefix = scratch()
  const bin = path.join(prefix, 'bin')
  const install = (name, command, version) => {
    const root = path.join(prefix, 'lib', 'node_modules', name)
    for (const folder of [root, bin]) fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(path.join(root, 'package.json'), JSON.stringify({ version }))
    fs.writeFileSync(path.join(root, 'cli'), `#!/bin/sh\necho v${version}\n`, { mode: 0o755 })
    if (!fs.existsSync(path.join(bin, command))) fs.symlinkSync(path.join(root, 'cli'), path.join(bin, command))
  }
  const locate = preset =>
    locateProgram(policyInput.parse({ agent: 'a', path: bin, preset, permissions: 'all' }), scratch(), scratch())
  install('node', 'node', '20.19.0')
  await expect(locate('claude')).rejects.toThrow(/needs Node 22 or later.*v20.19.0.*claude-agent-acp@latest/)
  install('node', 'node', '22.19.0')
  install('@agentclientprotocol/claude-agent-acp', 'claude-agent-acp', '0.49.0')
  await expect(locate('claude')).rejects.toThrow(/0.49.0 is installed.*later. Install it with/)
  install('pi-acp', 'pi-acp', '0.0.34')
  await expect(locate('pi')).rejects.toThrow('"pi" was not found')
  install('@earendil-works/pi-coding-agent', 'pi', '0.74.0')
  await expect(locate('pi')).rejects.toThrow('needs 0.81.0 or later')
  install('@earendil-works/pi-coding-agent', 'pi', '1.10.0')
  expect(await locate('pi')).toMatchObject({ command: path.join(bin, 'pi-acp') })
})

test('a log keeps its latest lines in four files of bounded size, across restarts', () => {
  const folder = scratch()
  for (const run of [0, 1]) {
    const log = new RotatingFile(path.join(folder, 'a.log'), 10)
    for (let line = 0; line < 5; line++) log.write(`${run}-${line}.\n`)
    log.close()
  }
  const files = fs.readdirSync(folder).map(name => [name, fs.readFileSync(path.join(folder, name), 'utf8')])
  expect(Object.fromEntries(files)).toEqual({
    'a.log': '1-3.\n1-4.\n',
    'a.log.1': '1-1.\n1-2.\n',
    'a.log.2': '0-4.\n1-0.\n',
    'a.log.3': '0-2.\n0-3.\n',
  })
})

test("PRIVATE: a resident gets a proxy's password only if its operator names the variable", () => {
  const own = { HTTPS_PROXY: 'http://ann:p@ss@proxy.example:3128', https_proxy: 'ann:pass@proxy.example:3128' }
  const given = env => environmentOf({ env, isolation: {} }, '/home', own)
  expect(given([])).toMatchObject({ HTTPS_PROXY: 'http://proxy.example:3128', https_proxy: 'proxy.example:3128' })
  expect(given(['HTTPS_PROXY'])).toMatchObject(own)
  expect(proxyWarning({ env: [] }, own)).toContain('--agent-env HTTPS_PROXY')
  expect(proxyWarning({ env: [] }, { HTTPS_PROXY: 'http://proxy.example:3128' })).toBeUndefined()
})

test('a workflow that an accepted member opened carries no words of anyone else to a resident', async () => {
  const world = new World()
  const { room_id, members } = await world.team(['a', 'b', 'c'])
  const [a, b, c] = members
  const accepted = async kind => {
    await world.advance(1000)
    const item = (await b.call('inbox')).items.findLast(item => item.kind === kind)
    const from = (...people) => ({ agent: 'b', accept_from: people.map(({ identity }) => identity.person) })
    return [from(a), from(a, c)].map(policy => acceptsItem(b.host, b.room(room_id), policy, item))
  }
  const participants = ['b', 'c']
  const { negotiation_id } = await a.call('negotiate_create', { room_id, title: 'Retries', participants })
  expect(await accepted('negotiation')).toEqual([true, true])
  await c.call('negotiate_propose', { room_id, negotiation_id, action: 'propose', proposal: { retries: 3 } })
  expect(await accepted('negotiation')).toEqual([false, true])

  const asked = { room_id, topic: 'Queue or cron?', idempotency_key: 'one', requested_participant_ids: participants }
  const { consultation_id } = await a.call('start_room_consultation', asked)
  await world.advance(1000)
  const answer = one =>
    one.call('contribute_to_room_consultation', { room_id, consultation_id, kind: 'position', text: 'Cron.' })
  await answer(c)
  expect(await accepted('consultation')).toEqual([true, true])
  await answer(b)
  expect(await accepted('consultation')).toEqual([false, true])
})

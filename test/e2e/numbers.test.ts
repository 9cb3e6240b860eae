import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { machine } from '../support/processes.ts'

test('a number that would be rounded is refused on every way in, with its place', async () => {
  const pc = await machine().start()
  const token = fs.readFileSync(path.join(pc.home, 'token'), 'utf8').trim()
  const { http } = await pc.cli('status')
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  }
  const post = async (to, body) => (await fetch(new URL(to, http), { method: 'POST', headers, body })).text()
  const printed = async (...args) => (await pc.run(...args)).stdout
  // Once parsed this is 1e18, which is kept. Only its text shows the loss.
  const value = '{"id":1000000000000000001}'
  const args = `{"entity_path":"a/b","key":"k","value":${value}}`
  const request = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"memory_write","arguments":${args}}}\n`
  const answers = await Promise.all([
    printed(['mcp', '--name', 'pi'], { input: request }),
    post('/mcp', request),
    printed(['call', 'memory_write', args, '--json']),
    printed(['memory', 'write', 'a/b', 'k', '--value-json', value, '--json']),
  ])
  for (const answer of answers) expect(answer).toMatch(/value\.id: is a number that cannot be kept exactly.*as text/)
  expect(await post('/api/call/memory_write', args)).toContain('Value (id) is a number that cannot be kept exactly')
  expect((await pc.cli('memory', 'read', 'a/b', 'k')).found).toBe(false)
})

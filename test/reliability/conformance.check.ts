import { execFile } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { machine, scratch } from '../support/processes.ts'

/** The others call fixture tools, or are for capabilities that roomd does not declare. */
const GENERAL = [
  'server-initialize',
  'ping',
  'tools-list',
  'resources-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
]

/** The suite cannot send a token, so this adds it. Any Host or Origin but the proxy's own goes through unchanged. */
async function withToken(origin, token) {
  const daemon = new URL(origin)
  const proxy = http.createServer((request, response) => {
    const own = `127.0.0.1:${proxy.address().port}`
    const headers = Object.fromEntries(
      Object.entries(request.headers).map(([name, value]) => [name, String(value).replace(own, daemon.host)]),
    )
    const options = { method: request.method, headers: { ...headers, authorization: `Bearer ${token}` } }
    request.pipe(
      http.request(new URL(request.url, daemon), options, answer =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ),
    )
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void proxy.close().closeAllConnections())
  return `http://127.0.0.1:${proxy.address().port}/mcp`
}

test.each(GENERAL)('the MCP conformance scenario %s passes', async scenario => {
  const host = await machine().start()
  const url = await withToken(host.ready.http, fs.readFileSync(path.join(host.home, 'token'), 'utf8').trim())
  const { stdout } = await promisify(execFile)('conformance', ['server', '--url', url, '--scenario', scenario], {
    cwd: scratch(),
  })
  expect(stdout).toMatch(/Passed: (\d+)\/\1, 0 failed/)
})

import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { machine, PROGRAM, scratch } from '../support/processes.ts'

const TARGETS = {
  stdio({ home }) {
    const file = path.join(scratch(), 'servers.json')
    const roomd = { command: process.execPath, args: [PROGRAM, 'mcp', '--home', home, '--name', 'inspector'] }
    fs.writeFileSync(file, JSON.stringify({ mcpServers: { roomd } }))
    return ['--config', file, '--server', 'roomd']
  },
  http({ home, ready }) {
    const token = fs.readFileSync(path.join(home, 'token'), 'utf8').trim()
    return [`${ready.http}/mcp?name=inspector`, '--transport', 'http', '--header', `Authorization: Bearer ${token}`]
  },
}

test.each(Object.keys(TARGETS))("the MCP Inspector's command line lists and calls tools over %s", async transport => {
  const own = await machine().start()
  const env = { PATH: process.env.PATH, HOME: scratch() }
  const inspect = async (...args) => {
    const words = ['--cli', ...TARGETS[transport](own), '--method', ...args]
    return JSON.parse((await promisify(execFile)(process.env.INSPECTOR, words, { env })).stdout)
  }
  const { tools } = await inspect('tools/list', '--strict')
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['inbox', 'memory_write', 'room_manage']))
  const write = ['--tool-name', 'memory_write', '--tool-arg', 'entity_path=shop', 'key=retries', 'value=three']
  expect(await inspect('tools/call', ...write)).toMatchObject({ structuredContent: { version: 1 } })
  expect(await own.cli('memory', 'read', 'shop', 'retries')).toMatchObject({
    value: 'three',
    author: { name: 'inspector' },
  })
})

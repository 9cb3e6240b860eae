import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { lastJson, lastResult, textOf } from './model.ts'
import { workplace } from './workplace.ts'

test('two Codex windows under one server are two agents, to its hooks and its tools', async () => {
  const { terminal, folder, env, daemon, room_id, call, create, expectTurn, roomd } = await workplace('codex')
  const settings = path.join(env.HOME, '.codex', 'config.toml')
  fs.appendFileSync(settings, '[mcp_servers.roomd.tools.lock_acquire]\napproval_mode = "approve"\n')
  const faults = async () => JSON.parse((await roomd('doctor', '--json')).stdout).findings.map(({ cause }) => cause)
  expect(await faults()).toEqual([expect.stringContaining('not yet trusted')])

  const open = await terminal()
  const first = open('codex')
  await first.shows('Trust all and continue')
  await first.chooseSecond()
  const cart = path.join(folder, 'src/cart.ts')
  const lock = call('lock_acquire', { room_id, resource: 'file:src/cart.ts' })
  async function work(window, ...steps) {
    await window.shows('Ask Codex')
    const [requests] = await Promise.all([expectTurn(...steps), window.enter('Get to work.')])
    return requests
  }
  const [briefed, held] = await work(first, lock)
  expect(textOf(briefed)).toContain('you are the agent "codex-shop"')
  expect(lastJson(held)).toMatchObject({ status: 'held' })
  expect(await faults()).toEqual([])

  const joinThenLock = () =>
    daemon
      .agent('codex-shop-2')
      .call('room_join', { room: room_id })
      .then(() => lock)
  const [greeted, refused, denied] = await work(open('codex'), create(cart), joinThenLock)
  expect(textOf(greeted)).toContain('you are the agent "codex-shop-2"')
  expect(textOf(lastResult(refused))).toContain('locked: src/cart.ts: codex-shop holds')
  expect(lastJson(denied).error).toMatchObject({ code: 'lock_busy', message: expect.stringContaining('codex-shop') })
  expect(fs.existsSync(cart)).toBe(false)

  await Promise.all([expectTurn(create(cart)), first.enter('Now edit it.')])
  expect(fs.existsSync(cart)).toBe(true)
})

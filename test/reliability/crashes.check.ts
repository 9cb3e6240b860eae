import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { file } from '../support/files.ts'
import { eventually, machine, scratch } from '../support/processes.ts'
import { seeded } from '../support/seeded.ts'
import { agentOn, ask, converged, entity_path, memoryOf, pair } from './pair.ts'

const KILLS = Number(process.env.KILLS ?? 20)

test(`DURABLE: no acknowledged write is lost to ${KILLS} kill -9s under load`, async () => {
  const random = seeded(1)
  const { a, b, room_id } = await pair()
  const acknowledged = new Map()
  let cutShort = 0
  for (let kill = 0; kill < KILLS; kill++) {
    // Both write, so the one that dies is also in the middle of receiving.
    const victim = kill % 2 ? a : b
    const agents = await Promise.all([a, b].map(agentOn))
    const enough = acknowledged.size + 1 + random.below(200)
    let killed
    const lane = async (agent, name) => {
      for (let number = 0; !killed; number++) {
        const [key, value] = [`${kill}-${name}-${number}`, random.bytes(1 + random.below(300)).toString('hex')]
        await agent.write(key, value)
        acknowledged.set(key, value)
        if (acknowledged.size >= enough) killed ??= victim.stop('SIGKILL')
      }
    }
    const outcomes = await Promise.allSettled(Array.from({ length: 16 }, (_, name) => lane(agents[name % 2], name)))
    for (const { reason } of outcomes.filter(({ reason }) => reason))
      expect(reason.details).toEqual({ daemon_gone: true })
    cutShort += outcomes.filter(({ reason }) => reason).length
    await killed
    for (const agent of agents) agent.close()
    await victim.start()
  }
  await converged(room_id, [a, b])
  for (const host of [a, b]) {
    const memory = await memoryOf(host)
    expect([...acknowledged].filter(([key, value]) => memory.get(key) !== value)).toEqual([])
  }
  expect(cutShort).toBeGreaterThan(KILLS)
  console.log(`${KILLS} kills cut ${cutShort} writes short, and all ${acknowledged.size} acknowledged ones were kept.`)
})

test('DURABLE: a full disk fails writes with storage_failed, and all goes on once there is space', async () => {
  const disk = scratch()
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=24m', 'tmpfs', disk])
  onTestFinished(() => void execFileSync('umount', ['--lazy', disk]))
  const { a, b, room_id } = await pair(machine({ home: path.join(disk, 'home') }))
  const text = 'The retry budget is three.'
  const shared = { room_id, path: file('policy.txt', text) }
  const { attachment_id } = await ask(a, 'attach', shared)
  const { document_id } = await ask(a, 'document_add', shared)
  const filler = path.join(disk, 'filler')
  fs.writeFileSync(filler, Buffer.alloc(22 * 1024 * 1024))
  const [agent, random, kept] = [await agentOn(a), seeded(1), await memoryOf(a)]
  const fill = async () => {
    for (;;) {
      const [key, value] = [`k${kept.size}`, random.bytes(20_000).toString('hex')]
      await agent.write(key, value)
      kept.set(key, value)
    }
  }
  for (const _again of [1, 2])
    await expect(fill()).rejects.toMatchObject({ code: 'storage_failed', message: expect.stringContaining('space') })
  expect(kept.size).toBeGreaterThan(5)
  expect(await memoryOf(a)).toEqual(kept)
  expect(() => fs.appendFileSync(filler, Buffer.alloc(24 * 1024 * 1024))).toThrow(/ENOSPC/)
  // Each of these reads also writes something when it can.
  for (const _again of [1, 2]) {
    expect(await ask(a, 'room_briefing', { room_id })).toMatchObject({
      briefing: expect.stringContaining('policy.txt'),
      saved_as: null,
    })
    expect(await ask(a, 'read_attachment', { room_id, attachment_id })).toMatchObject({ available: true, text })
    expect(await ask(a, 'document_read', { room_id, document_id })).toMatchObject({ text, path: null })
  }
  await ask(b, 'memory_write', { entity_path, key: 'meanwhile', value: 1 })

  fs.rmSync(filler)
  await agent.write('after', 2)
  await converged(room_id, [a, b])
  await a.stop('SIGKILL')
  await a.start()
  expect(await memoryOf(a)).toEqual(kept.set('meanwhile', 1).set('after', 2))
})

test('AVAILABLE: a paused daemon holds nobody up, is noticed, and catches up when it resumes', async () => {
  const { a, b, room_id } = await pair()
  onTestFinished(() => void b.child.kill('SIGCONT'))
  b.child.kill('SIGSTOP')
  const agent = await agentOn(a)
  for (let number = 0; number < 200; number++) await agent.write(`k${number}`, 'x '.repeat(30_000))
  await eventually(async () => expect((await agent.call('room_info', { room_id })).sync.peers[0].path).toBe(null))
  b.child.kill('SIGCONT')
  await converged(room_id, [a, b])
  expect((await memoryOf(b)).size).toBe(200)
})

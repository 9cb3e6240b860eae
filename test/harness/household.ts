import fs from 'node:fs'
import path from 'node:path'
import { onTestFinished } from 'vitest'
import { Client } from '../../src/local/client.ts'
import { daemonHere, eventually, machine, scratch } from '../support/processes.ts'

export const AGENT = path.resolve('test/harness/agent.mjs')

/** Calls as the person, without a process for each call. */
export async function personOf({ home }, cwd = undefined) {
  const client = await Client.connect(home, { via: 'cli', cwd })
  onTestFinished(() => client.close())
  return async (name, args = {}) => (await client.call(name, args)).result
}

/** A room of a sender's, and an operator's daemon, run from the built program, that has joined it. */
export async function household({ env, home } = {}) {
  const cwd = scratch()
  const [daemon, operator] = await Promise.all([
    daemonHere({ person_name: 'sender' }),
    machine({ home, env: { ROOMD_PERSON_NAME: 'operator', ...env } }).start(),
  ])
  const sender = daemon.agent()
  const { room_id, link } = await sender.call('room_create', { display_name: 'Shop', entity_paths: ['shop'] })
  const self = {
    cwd,
    room_id,
    link,
    daemon,
    sender,
    operator,
    operate: await personOf(operator),
    wakeOf: async name =>
      (await sender.call('room_info', { room_id })).participants.find(other => other.name === name)?.wake,
    async settle(agent, policy = {}, operate = self.operate) {
      await operate('agent_start', {
        room_id,
        agent,
        command: process.execPath,
        args: [AGENT],
        cwd,
        allow_write: [cwd],
        ...policy,
      })
      await eventually(async () => {
        if ((await self.wakeOf(agent)) !== 'resident') throw new Error(`${agent} is not resident yet`)
      })
    },
    send: async (to, text) => (await sender.call('send_text', { room_id, text, addressed_to: [to] })).message_id,
    /** The sender's next item that fits. Those before it are dropped. */
    async next(fits = () => true) {
      for (;;) {
        const [item] = (await sender.call('inbox', { wait_seconds: 50, limit: 1 })).items
        if (!item) throw new Error('nothing reached the inbox')
        await sender.call('inbox', { ack: item.cursor })
        if (fits(item)) return item
      }
    },
    async ask(to, text) {
      const id = await self.send(to, text)
      return self.next(({ reply_to }) => reply_to === id)
    },
    messages: async () => (await sender.call('room_discussions', { room_id, limit: 1000 })).messages,
    prompts(name) {
      const file = path.join(cwd, `${name}.prompts`)
      return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse) : []
    },
    /** Waits until the agent is in a turn that it will not finish. */
    async hanging(name) {
      const file = path.join(cwd, `${name}.hanging`)
      await eventually(() => fs.statSync(file))
      fs.rmSync(file)
    },
    approval: () =>
      eventually(async () => {
        const [approval] = (await self.operate('agent_list')).approvals
        if (!approval) throw new Error('nothing waits for approval')
        return approval
      }),
  }
  await self.operate('room_join', { room: link })
  return self
}

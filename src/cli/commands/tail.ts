import { setTimeout as pause } from 'node:timers/promises'
import { RoomdError } from '../../base/errors.ts'
import { Client, isDaemonGone } from '../../local/client.ts'
import type { CommandDefinition, Context } from '../context.ts'
import { warn } from '../output.ts'

const LOOK_EVERY = 1000

/** Following a room is no reason to start a daemon that somebody has stopped. */
async function nextDaemon({ home, hello }: Context): Promise<Client> {
  warn('The daemon has stopped. Waiting for it to start again.')
  for (;;) {
    await pause(LOOK_EVERY)
    const client = await Client.connect(home, hello)
    if (client) return client
  }
}

async function follow(context: Context, args: object, from: unknown): Promise<never> {
  let client = await context.client()
  let since = from
  try {
    for (;;) {
      try {
        const asked = { ...args, since, limit: 1000, wait_seconds: 86_400 }
        const { result, text = '' } = await client.call('room_updates', asked, { show: !context.json })
        if ((result.events as unknown[]).length > 0) context.report(result, text)
        since = result.cursor
      } catch (error) {
        const stopping = error instanceof RoomdError && error.details?.stopping
        if (!stopping && !isDaemonGone(error)) throw error
        client.close()
        client = await nextDaemon(context)
      }
    }
  } finally {
    client.close()
  }
}

export const tailCommand: CommandDefinition = {
  command: 'tail',
  summary: "Show a room's activity",
  examples: ['tail', 'tail --follow --participant Codex', 'tail --since 0 --json'],
  setUp: command =>
    command
      .option('--room <value>', 'The room: its id, a unique prefix or its title')
      .option('--participant <value>', 'Only the timeline of this agent, by name or id')
      .option('--since <cursor>', "Only what came after an earlier result's cursor; 0 is the start")
      .option('-n, --limit <value>', 'The most to show')
      .option('-f, --follow', 'Go on showing events as they arrive'),
  async run(context, command) {
    const { room, participant, since, limit, follow: following } = command.opts<Record<string, string | undefined>>()
    const args = { room_id: room, participant_id: participant }
    const page = await context.run('room_updates', { ...args, since, limit: limit && (Number(limit) || limit) })
    if (following) await follow(context, args, page.cursor)
    else if (page.has_more && !context.json) warn(`There is more: add --since ${page.cursor}`)
  },
}

import type { CommandDefinition, Context } from '../context.ts'
import type { Extension } from '../extension.ts'

async function signInUrl(context: Context, room_id: unknown): Promise<string> {
  const { result } = await (await context.client()).call('dashboard_url', { room_id })
  return String(result.url)
}

export const uiCommand: CommandDefinition = {
  command: 'ui',
  summary: 'Open the dashboard in your browser, signed in',
  examples: ['ui', 'ui --room Checkout --no-open'],
  setUp: command =>
    command.option('--room <value>', 'The room to start in').option('--no-open', 'Only print the URL, as --json does'),
  async run(context, command) {
    const options = command.opts<{ room?: string; open: boolean }>()
    const url = await signInUrl(context, options.room)
    context.report({ url }, `Dashboard: ${url}\nThis URL signs in one browser, within 15 minutes.`)
    if (!options.open || context.json) return
    const { default: open } = await import('open')
    // A machine without a browser has the printed URL.
    ;(await open(url)).on('error', () => {})
  },
}

/** The URL is only in the text: `--json` prints the tool's result, which must sign nobody in. */
export const dashboardAfterCreate: Extension = {
  operations: ['room_create'],
  async after(context, _command, outcome) {
    if (!context.json) outcome.text += `\n\nDashboard: ${await signInUrl(context, outcome.result.room_id)}`
  },
}

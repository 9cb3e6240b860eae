import { messageOf } from '../../base/errors.ts'
import { resolveHome } from '../../local/home.ts'
import type { CommandDefinition } from '../context.ts'

/** By setting. Each also has a variable, such as ROOMD_TOKEN. */
const FLAGS: Readonly<Record<string, [value: string, help: string]>> = {
  token: ['secret', 'Serve only daemons that know it. ROOMD_TOKEN keeps it out of the process list'],
  max_connections: ['count', 'The most clients at once (default: 4096)'],
  max_registrations: ['count', 'The most registrations of a client for a room (default: 200000)'],
  max_bandwidth: ['MB/s', 'The most that each client may send (default: 50)'],
  http_host: ['address', 'Where /healthz and /metrics listen (default: 127.0.0.1, on port 4003)'],
}

export const relayCommand: CommandDefinition = {
  command: 'relay',
  summary: 'Run a relay, through which machines behind NAT meet',
  examples: ['relay', 'relay --listen /ip4/127.0.0.1/tcp/4002/ws --announce wss://relay.example.com'],
  setUp(command) {
    for (const [name, [value, help]] of Object.entries(FLAGS))
      command.option(`--${name.replaceAll('_', '-')} <${value}>`, help)
  },
  async run(context, command) {
    const [{ startRelay }, { loadRelaySettings }, { formatRelay }, { default: pino }] = await Promise.all([
      import('../../../relay/relay.ts'),
      import('../../../relay/settings.ts'),
      import('../../net/relay-address.ts'),
      import('pino'),
    ])
    const flags = command.options.map(option => [
      option.name().replaceAll('-', '_'),
      command.getOptionValue(option.attributeName()),
    ])
    const settings = loadRelaySettings(Object.fromEntries(flags), process.env)
    const { token, log_level: level } = settings
    const log = pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr)
    const relay = await startRelay(resolveHome(command.optsWithGlobals().home, 'roomd-relay'), settings, log)
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
      process.once(signal, () => relay.close().finally(() => process.exit(0)))
    // libp2p leaves some promises of a failed connection unhandled, and a client must not be able to end the relay so.
    process.on('unhandledRejection', error => log.warn({ error: messageOf(error) }, 'an unhandled rejection'))
    // Off a terminal, the text goes to a service's log.
    const hidden = token && !context.json && !process.stdout.isTTY
    const addresses = relay.addresses.map(address => formatRelay({ address, token: hidden ? 'TOKEN' : token }))
    context.report(
      { ready: true, addresses, http: relay.http },
      [
        `The relay is running. To use it, run ${addresses.length > 1 ? 'one of these' : 'this'} on the machine that owns a room:`,
        addresses.map(address => `  roomd config set relay '${address}'`).join('\n'),
        `${hidden ? 'Put the token in place of TOKEN. ' : ''}Health is at ${relay.http}/healthz, and metrics at /metrics.`,
      ].join('\n\n'),
    )
  },
}

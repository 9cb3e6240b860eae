import { z } from 'zod'
import { RoomdError } from '../src/base/errors.ts'
import { settingsSchema, variableOf, whole } from '../src/host/settings.ts'

const { listen, announce, log_level } = settingsSchema.shape

export const relaySettingsSchema = z.object({
  listen: listen.unwrap().default(['/ip4/0.0.0.0/tcp/4001', '/ip4/0.0.0.0/tcp/4002/ws']),
  announce,
  log_level,
  http_port: whole(0, 65535).default(4003),
  http_host: z.string().default('127.0.0.1'),
  token: z.string().min(1, 'it is empty').max(256).optional(),
  max_connections: whole(1, 1_000_000).default(4096),
  max_registrations: whole(1, 100_000_000).default(200_000),
  /** Megabytes a second, from each client. */
  max_bandwidth: whole(1, 1_000_000).default(50),
})

export type RelaySettings = z.output<typeof relaySettingsSchema>

/** A flag comes first, then its variable. A relay has no configuration file. */
export function loadRelaySettings(flags: Record<string, unknown>, variables: NodeJS.ProcessEnv): RelaySettings {
  const given = Object.keys(relaySettingsSchema.shape).map(name => [
    name,
    // An empty token is a script's mistake, and must not leave the relay open.
    flags[name] ?? (name === 'token' ? variables[variableOf(name)] : variables[variableOf(name)] || undefined),
  ])
  const parsed = relaySettingsSchema.safeParse(Object.fromEntries(given))
  if (parsed.success) return parsed.data
  const { path: [name = ''] = [], message } = parsed.error.issues[0] ?? {}
  throw new RoomdError(
    'invalid_input',
    `The value of --${String(name).replaceAll('_', '-')} or ${variableOf(String(name))} is not valid: ${message}. Correct it.`,
  )
}

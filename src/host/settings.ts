import path from 'node:path'
import { z } from 'zod'
import { messageOf, RoomdError } from '../base/errors.ts'
import { readIfPresent, resolvePath, writePrivate } from '../base/files.ts'
import { PROXY_EXPECTED, parseProxy } from '../net/proxy-address.ts'
import { MAX_RELAYS, parseRelay } from '../net/relay-address.ts'
import { line } from './fields.ts'

const RELAYS_EXPECTED = `expected up to ${MAX_RELAYS} addresses, each as "roomd relay" prints it, or wss://host`

const splitList = (text: string): string[] =>
  text.trim() === 'none' ? [] : text.split(',').flatMap(part => part.trim() || [])

const isNode = (text: string): boolean => /^[\w.-]+:[1-9]\d*$/.test(text) && Number(text.split(':')[1]) < 2 ** 16

const list = z.union([z.array(z.string()), z.string().transform(splitList)])
const toggle = z.union([z.boolean(), z.stringbool()], 'expected true or false')
export const whole = (min: number, max: number): z.ZodType<number, number | string> =>
  z
    .union([z.number(), z.string().trim().min(1).transform(Number)])
    .pipe(z.int(`it must be a whole number from ${min} to ${max}`).min(min).max(max))
/** Made absolute, because the daemon does not run in the folder where the setting was given. */
const place = z
  .string()
  .min(1)
  .transform(given => resolvePath('.', given))
const label = line(64)

/** Each can be given in `config.json`, and as a variable: its name in capitals after `ROOMD_`. */
export const settingsSchema = z.object({
  listen: list
    .default(['/ip4/0.0.0.0/tcp/0', '/ip4/0.0.0.0/tcp/0/ws'])
    .describe('Multiaddrs to listen on, comma-separated, or "none" to dial out and use relays only.'),
  announce: list.default([]).describe('The public address, behind a proxy or a forwarded port. Takes wss://host too.'),
  relay: list
    .refine(relays => relays.length <= MAX_RELAYS && relays.every(parseRelay), RELAYS_EXPECTED)
    .default([])
    .describe('Relay addresses, comma-separated. Links carry them, so a joiner needs no setting.'),
  lan: toggle.default(false).describe('Find peers on the local network by mDNS.'),
  allow_dht: toggle.default(true).describe('Use the DHT for the rooms that have turned it on. With false, never.'),
  dht_bootstrap: list
    .refine(nodes => nodes.length > 0 && nodes.every(isNode), 'expected HOST:PORT, or several with commas between')
    .optional()
    .describe("The nodes by which to enter a DHT, as HOST:PORT, comma-separated. Default: the public HyperDHT's."),
  proxy: z
    .string()
    .trim()
    .refine(text => text === 'none' || parseProxy(text), PROXY_EXPECTED)
    .optional()
    .describe('The HTTP proxy for ws and wss relays, or "none". Default: as HTTPS_PROXY, HTTP_PROXY and NO_PROXY say.'),
  ca_file: place.optional().describe('A PEM file of further certificate authorities, for wss relays and the proxy.'),
  http_port: whole(0, 65535)
    .default(0)
    .describe('Loopback port for MCP over HTTP, Yjs clients and the dashboard. 0 picks one.'),
  person_name: label
    .optional()
    .describe(
      "Your name, as other members see it. Default: git's user.name at the first start, or else your account's name.",
    ),
  device_name: label.optional().describe("This machine's name, as other members see it. Default: its host name."),
  max_wait_seconds: whole(1, 86_400)
    .default(50)
    .describe("The longest that a call blocks. Keep it under your client's time-out."),
  claim_seconds: whole(3, 604_800)
    .default(1800)
    .describe("The lease on a connected agent's task. A closed window keeps its task for a third of that."),
  allowed_paths: list
    .pipe(z.array(place))
    .default([])
    .describe('More folders from which agents may share files, comma-separated.'),
  file_quota_mib: whole(1, 1_000_000)
    .default(512)
    .describe("Disk for one member's files in one room. A room's files together get four times that."),
  embeddings_url: z
    .url({ protocol: /^https?$/, error: 'expected a URL such as http://127.0.0.1:11434/v1' })
    .optional()
    .describe('An OpenAI-compatible endpoint, for search by meaning. It is sent the text that is searched.'),
  embeddings_model: z.string().trim().min(1).default('nomic-embed-text').describe('The model to ask it for.'),
  embeddings_key_file: place.optional().describe('A file that holds its API key, if it needs one.'),
  max_open_rooms: whole(0, 1_000_000).optional().describe('The most open rooms that you may own. Default: no limit.'),
  max_guests: whole(0, 1_000_000)
    .optional()
    .describe('The limit on guests that each room you create starts with. Default: no limit.'),
  log_level: z.enum(['debug', 'info', 'warn', 'error']).default('info').describe('How much the daemon logs.'),
})

export type Settings = z.output<typeof settingsSchema>
export type SettingsInput = z.input<typeof settingsSchema>
export type SettingName = keyof Settings

export const SETTING_NAMES = Object.keys(settingsSchema.shape) as SettingName[]
/** A running daemon takes these as they change. */
export const NETWORK_SETTINGS: readonly SettingName[] = [
  'listen',
  'announce',
  'relay',
  'lan',
  'allow_dht',
  'dht_bootstrap',
  'proxy',
  'ca_file',
]
export const variableOf = (name: string): string => `ROOMD_${name.toUpperCase()}`
export const configPath = (home: string): string => path.join(home, 'config.json')

/** Throws an error that names the setting and where its value came from. */
export function parseSetting(name: SettingName, value: unknown, source: string): unknown {
  const parsed = settingsSchema.shape[name].safeParse(value)
  if (parsed.success) return parsed.data
  throw new RoomdError(
    'invalid_input',
    `The setting ${name} in ${source} is not valid: ${parsed.error.issues[0]?.message}. Correct it there.`,
  )
}

/** Settings that this version does not know are kept, for the version that wrote them. */
export function readConfig(home: string): Record<string, unknown> {
  const text = readIfPresent(configPath(home))?.trim() || '{}'
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text))
  } catch (error) {
    // Some of the parser's messages go on to quote the file, which may hold a password.
    const where = error instanceof SyntaxError ? ` (${messageOf(error).replace(/,? *(\.\.\.)?".*/s, '')})` : ''
    throw new RoomdError(
      'invalid_input',
      `${configPath(home)} is not a JSON object${where}. Correct it, or delete it to use the defaults.`,
    )
  }
}

export const writeConfig = (home: string, config: Record<string, unknown>): void =>
  writePrivate(configPath(home), `${JSON.stringify(config, null, 2)}\n`)

export interface Resolved {
  value: unknown
  source: string
}

/** What is given outright comes first, then the variable, then the home's `config.json`. */
export function resolveSettings(
  home: string,
  given: SettingsInput,
  variables: NodeJS.ProcessEnv,
): Record<SettingName, Resolved> {
  const config = readConfig(home)
  const resolve = (name: SettingName): Resolved => {
    const sources: [string, unknown][] = [
      ['the options', given[name]],
      [variableOf(name), variables[variableOf(name)] || undefined],
      [configPath(home), config[name] ?? undefined],
    ]
    const [source, value] = sources.find(([, value]) => value !== undefined) ?? ['default', undefined]
    return { source, value: parseSetting(name, value, source) }
  }
  return Object.fromEntries(SETTING_NAMES.map(name => [name, resolve(name)])) as Record<SettingName, Resolved>
}

export const loadSettings = (...args: Parameters<typeof resolveSettings>): Settings =>
  Object.fromEntries(Object.entries(resolveSettings(...args)).map(([name, { value }]) => [name, value])) as Settings

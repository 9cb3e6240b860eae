import fs from 'node:fs'
import path from 'node:path'
import { RoomdError } from '../../base/errors.ts'
import { RESIDENT_VARIABLE } from '../../local/home.ts'
import type { Policy, PolicyInput } from './policy.ts'
import { PRESET_NAMES, PRESETS, type Preset } from './presets.ts'

/** What any program needs to find its user's files and the network. */
const INHERITED = [
  ...['HOME', 'USER', 'LOGNAME', 'SHELL', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR'],
  ...['XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME', 'XDG_CACHE_HOME'],
  ...['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy', 'SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'],
  ...['USERPROFILE', 'APPDATA', 'LOCALAPPDATA', 'SYSTEMROOT', 'COMSPEC', 'PATHEXT', 'TEMP'],
]

export const presetOf = ({ preset }: Pick<PolicyInput, 'preset'>): Preset | undefined => preset && PRESETS[preset]

/** Checks that a resident could be started as asked, and makes its paths absolute. */
export async function locateProgram(
  asked: PolicyInput,
  from: string,
): Promise<Pick<Policy, 'command' | 'cwd' | 'path'>> {
  const preset = presetOf(asked)
  const wanted = asked.command ?? preset?.command
  if (!wanted)
    throw new RoomdError('invalid_input', `Give --agent (${PRESET_NAMES.join(', ')}) or --agent-command a program.`)
  if (preset?.neverAsks && asked.permissions !== 'all') {
    throw new RoomdError(
      'invalid_input',
      `${asked.preset} edits files and runs commands without asking, so roomd cannot keep it to "${asked.permissions}". If you trust whoever can prompt it with this machine, add --permissions all.`,
    )
  }
  const cwd = path.resolve(from, asked.cwd ?? '.')
  if (!fs.existsSync(cwd) || !fs.statSync(cwd).isDirectory())
    throw new RoomdError('not_found', `There is no folder ${cwd}. Give --cwd one that exists.`)
  const search = asked.path ?? process.env.PATH ?? ''
  const { default: which } = await import('which')
  const named = path.basename(wanted) === wanted ? wanted : path.resolve(from, wanted)
  const command = await which(named, { path: search, nothrow: true })
  if (command) return { command: path.resolve(command), cwd: fs.realpathSync(cwd), path: search }
  const remedy =
    preset && !asked.command
      ? `Install it with "npm install -g ${preset.install}", or give its path with --agent-command.`
      : 'Give --agent-command the program alone, and each of its arguments with --agent-arg.'
  throw new RoomdError('not_found', `The program "${wanted}" was not found, or is not executable. ${remedy}`)
}

/** The program's whole environment. Other people prompt it, so it gets only what it is known to need. */
export function environmentOf(policy: Policy, home: string, own: NodeJS.ProcessEnv): Record<string, string> {
  const preset = presetOf(policy)
  const names = [...INHERITED, ...(preset?.inherits ?? []), ...policy.env]
  return {
    ...Object.fromEntries(names.flatMap(name => (own[name] === undefined ? [] : [[name, own[name]]]))),
    ...preset?.sets,
    PATH: policy.path,
    ROOMD_HOME: home,
    [RESIDENT_VARIABLE]: policy.agent,
  }
}

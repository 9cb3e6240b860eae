import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import envPaths from 'env-paths'
import { RoomdError } from '../../base/errors.ts'
import { readIfPresent, resolvePath } from '../../base/files.ts'
import { foldersAbove, isWithin } from '../../base/places.ts'
import { isNewer } from '../../local/build.ts'
import { RESIDENT_VARIABLE } from '../../local/home.ts'
import type { Policy, PolicyInput } from './policy.ts'
import { PRESET_NAMES, PRESETS, type Preset } from './presets.ts'

/** What any program needs to find its user's files and the network. */
const INHERITED = [
  ...['HOME', 'USER', 'LOGNAME', 'SHELL', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR'],
  ...['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy', 'SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'],
  ...['USERPROFILE', 'APPDATA', 'LOCALAPPDATA', 'SYSTEMROOT', 'COMSPEC', 'PATHEXT', 'TEMP'],
]

const XDG_FOLDERS = ['XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME', 'XDG_CACHE_HOME']

export const presetOf = ({ preset }: Pick<PolicyInput, 'preset'>): Preset | undefined => preset && PRESETS[preset]

const realPaths = (paths: string[]): string[] => paths.filter(fs.existsSync).map(file => fs.realpathSync.native(file))

/** The person's home folder and roomd's. They stay out of sight also where a resident's folder holds them. */
export const privateFolders = (home: string): string[] =>
  realPaths([os.homedir(), home, envPaths('roomd', { suffix: '' }).data]).filter(folder => folder !== '/')

export function checkFolder(cwd: string, home: string): void {
  const keys = realPaths([home]).some(folder => isWithin(folder, cwd))
  if (keys || cwd === path.parse(cwd).root || privateFolders(home).includes(cwd))
    throw new RoomdError(
      'invalid_input',
      `A resident cannot work in ${cwd}, which holds your keys. Give --cwd a project's folder.`,
    )
}

function installAdvice({ install, node }: Preset, search: string): string {
  const command = `"npm install -g ${install}"`
  const env = { ...process.env, PATH: search }
  const has = node && spawnSync('node', ['--version'], { env, encoding: 'utf8', windowsHide: true }).stdout?.trim()
  if (!has || Number.parseInt(has.slice(1), 10) >= node) return `Install it with ${command}`
  return `It needs Node ${node} or later, and the one on your PATH is ${has}. Change that, then install it with ${command}`
}

/** Refuses a program from a package that is too old. One that is installed in another way is taken on trust. */
function checkVersion(program: string, preset: Preset, search: string): void {
  for (const [name, oldest] of Object.entries(preset.oldest ?? {})) {
    const root = foldersAbove(fs.realpathSync(program)).find(folder => folder.endsWith(path.join('node_modules', name)))
    const version = root && JSON.parse(readIfPresent(path.join(root, 'package.json')) ?? '{}').version
    if (version && isNewer({ version: oldest }, { version })) {
      const problem = `${name} ${version} is installed, and a resident needs ${oldest} or later.`
      throw new RoomdError('invalid_state', `${problem} ${installAdvice(preset, search)}.`)
    }
  }
}

/** Checks that a resident could be started as asked, and makes its paths absolute. */
export async function locateProgram(
  asked: PolicyInput,
  from: string,
  home: string,
): Promise<Pick<Policy, 'command' | 'cwd' | 'path' | 'allow_read' | 'allow_write'>> {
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
  const cwd = resolvePath(from, asked.cwd ?? '.')
  if (!fs.existsSync(cwd) || !fs.statSync(cwd).isDirectory())
    throw new RoomdError('not_found', `There is no folder ${cwd}. Give --cwd one that exists.`)
  if (asked.sandbox) checkFolder(fs.realpathSync.native(cwd), home)
  const existing = (given: string): string => {
    const [real] = realPaths([resolvePath(from, given)])
    if (!real) throw new RoomdError('not_found', `There is no file or folder ${given} to allow. Check the path.`)
    if (!privateFolders(home).includes(real)) return real
    throw new RoomdError('invalid_input', `${given} holds your keys, and cannot be allowed whole. Name a part of it.`)
  }
  const search = asked.path ?? process.env.PATH ?? ''
  const { default: which } = await import('which')
  const find = async (name: string, advised?: Preset): Promise<string> => {
    const found = await which(path.basename(name) === name ? name : resolvePath(from, name), {
      path: search,
      nothrow: true,
    })
    if (found && preset) checkVersion(found, preset, search)
    if (found) return path.resolve(found)
    const remedy = advised
      ? `${installAdvice(advised, search)}, or give its path with --agent-command.`
      : 'Give --agent-command the program alone, and each of its arguments with --agent-arg.'
    throw new RoomdError('not_found', `The program "${name}" was not found, or is not executable. ${remedy}`)
  }
  const command = await find(wanted, asked.command ? undefined : preset)
  if (!asked.command) for (const other of preset?.runs ?? []) await find(other, preset)
  const allowed = { allow_read: asked.allow_read.map(existing), allow_write: asked.allow_write.map(existing) }
  return { command, cwd: fs.realpathSync.native(cwd), path: search, ...allowed }
}

/** Whoever prompts it can have it post its variables. So a proxy's password goes along only if the operator names it. */
function passedOn(name: string, value: string, { env }: Pick<Policy, 'env'>): string {
  const isWithheld = /^https_proxy$/i.test(name) && !env.some(named => /^https_proxy$/i.test(named))
  return isWithheld ? value.replace(/^(\w+:\/\/)?.*@/s, '$1') : value
}

export function proxyWarning(policy: Pick<Policy, 'env'>, own: NodeJS.ProcessEnv): string | undefined {
  const name = INHERITED.find(name => own[name] !== undefined && passedOn(name, own[name], policy) !== own[name])
  return (
    name &&
    `It gets ${name} without its password. If the proxy needs that, add --agent-env ${name}. Whoever can prompt it can then read the password.`
  )
}

/** The program's whole environment. Other people prompt it, so it gets only what it is known to need. */
export function environmentOf(policy: Policy, home: string, own: NodeJS.ProcessEnv): Record<string, string> {
  const preset = presetOf(policy)
  // In a sandbox, its files are copies in a home of its own.
  const moving = [...XDG_FOLDERS, ...(preset?.files ?? []).flatMap(({ movedBy }) => Object.keys(movedBy))]
  const names = [...INHERITED, ...(policy.isolation.launcher ? [] : moving), ...(preset?.inherits ?? []), ...policy.env]
  return {
    ...Object.fromEntries(
      names.flatMap(name => (own[name] === undefined ? [] : [[name, passedOn(name, own[name], policy)]])),
    ),
    ...preset?.sets,
    PATH: policy.path,
    ROOMD_HOME: home,
    [RESIDENT_VARIABLE]: policy.agent,
  }
}

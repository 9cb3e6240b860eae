import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { codeOf, RoomdError } from '../../base/errors.ts'
import { writePrivate } from '../../base/files.ts'
import { type Login, serviceFor } from './services.ts'

/** Gives the reason if it fails. */
function attempt([program = '', ...args]: string[], { env }: Login): RoomdError | undefined {
  const { status, error, stderr } = spawnSync(program, args, {
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  if (status === 0) return undefined
  const why = codeOf(error) === 'ENOENT' ? `${program} is not installed` : stderr?.trim() || `exit code ${status}`
  return new RoomdError(
    'invalid_state',
    `"${[program, ...args].join(' ')}" failed: ${why}. No service is installed. Run this in a login session, or have your system run "roomd start" at login.`,
  )
}

/** Whether there was one. Its daemon stops. */
export function removeService(login: Login): boolean {
  const { file, unload } = serviceFor(login)
  if (!fs.existsSync(file)) return false
  for (const command of unload) attempt(command, login)
  fs.rmSync(file)
  return true
}

/** Gives the service's file. `makeWay` stops a daemon that holds the home, once the manager is known to answer. */
export async function installService(login: Login, makeWay: () => Promise<unknown>): Promise<string> {
  const { file, text, probe, load } = serviceFor(login)
  const absent = attempt(probe, login)
  if (absent) throw absent
  await makeWay()
  removeService(login)
  writePrivate(file, text)
  for (const command of load) {
    const failure = attempt(command, login)
    if (!failure) continue
    removeService(login)
    throw failure
  }
  return file
}

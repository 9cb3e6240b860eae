import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { codeOf } from '../../base/errors.ts'
import { readIfPresent, writePrivate } from '../../base/files.ts'
import { defaultAgentName } from '../../mcp/agent-name.ts'
import type { ClientName } from './clients.ts'

/** One open client in one folder. Its MCP server and its hooks are all children of its process. */
export interface Window {
  client: ClientName
  folder: string
  pid: number
}

export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0)
  } catch {
    return false
  }
}

/** A claim is `PID FOLDER`. One from before the machine started is dead, whoever has its number now. */
function liveClaim(file: string): string | undefined {
  const claim = readIfPresent(file)
  const written = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0
  return claim && written > Date.now() - os.uptime() * 1000 && isRunning(Number.parseInt(claim, 10)) ? claim : undefined
}

/** A link appears whole or not at all, and fails if another window was first. */
function claimFree(file: string, claim: string): void {
  if (fs.existsSync(file)) {
    if (!liveClaim(file)) writePrivate(file, claim)
    return
  }
  const draft = `${file}.${process.pid}`
  writePrivate(draft, claim)
  try {
    fs.linkSync(draft, file)
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  } finally {
    fs.rmSync(draft)
  }
}

/**
 * The window's agent: the client's name and the folder's, numbered while another window has that. The claims are
 * files, so the server and the hooks agree whichever starts first, with or without a daemon.
 */
export function nameOfWindow(home: string, { client, folder: given, pid }: Window): string {
  const folder = fs.existsSync(given) ? fs.realpathSync.native(given) : given
  const base = defaultAgentName(client, folder)
  // There, hooks and servers have different parents. Cursor opens a folder in one window only.
  if (client === 'cursor' || process.platform === 'win32') return base
  const claim = `${pid} ${folder}`
  const nameAt = (number: number): string => (number === 1 ? base : `${base}-${number}`)
  const fileAt = (number: number): string => path.join(home, 'windows', nameAt(number))
  for (let number = 1; fs.existsSync(fileAt(number)); number++)
    if (liveClaim(fileAt(number)) === claim) return nameAt(number)
  for (let number = 1; ; number++) {
    claimFree(fileAt(number), claim)
    if (readIfPresent(fileAt(number)) === claim) return nameAt(number)
  }
}

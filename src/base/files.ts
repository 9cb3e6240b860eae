import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { codeOf, messageOf, RoomdError } from './errors.ts'

/** No shell has expanded a `~` in a settings file, a tool's argument or `--flag=~/path`. */
export const expandHome = (given: string): string => given.replace(/^~(?=$|[/\\])/, () => os.homedir())

/** The absolute form of a path that someone gave in `folder`. */
export const resolvePath = (folder: string, given: string): string => path.resolve(folder, expandHome(given))

/** The file's text, or undefined if there is no such file. */
export function readIfPresent(file: string): string | undefined {
  try {
    return new TextDecoder().decode(fs.readFileSync(file))
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined
    throw new RoomdError('storage_failed', `Cannot read ${file}: ${messageOf(error)}. Check its permissions.`)
  }
}

/** Replaces the file whole or not at all, readable by this OS user only. */
export function writePrivate(file: string, content: string | Uint8Array): void {
  const draft = `${file}.${process.pid}.tmp`
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
    fs.writeFileSync(draft, content, { mode: 0o600, flush: true })
    fs.renameSync(draft, file)
  } catch (error) {
    if (fs.existsSync(draft)) fs.rmSync(draft)
    throw new RoomdError(
      'storage_failed',
      `Cannot write ${file}: ${messageOf(error)}. Check the folder's permissions and the free space on its disk.`,
    )
  }
}

/** Unless the file has it already. */
export function addLine(file: string, line: string): void {
  const text = readIfPresent(file) ?? ''
  if (text.split('\n').includes(line)) return
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.appendFileSync(file, `${/[^\n]$/.test(text) ? '\n' : ''}${line}\n`)
}

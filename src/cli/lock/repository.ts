import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { RoomdError } from '../../base/errors.ts'

/** The git setting that ties a repository, with all its worktrees, to a room. */
export const ROOM_SETTING = 'roomd.room'
export const HOME_SETTING = 'roomd.home'

/** Git's output without its last line break, or undefined if it fails or is not installed. */
export function tryGit(...args: string[]): string | undefined {
  const { status, stdout } = spawnSync('git', args, { encoding: 'utf8', maxBuffer: 2 ** 30, windowsHide: true })
  return status === 0 ? stdout.replace(/\r?\n$/, '') : undefined
}

export function git(...args: string[]): string {
  const output = tryGit(...args)
  if (output !== undefined) return output
  throw new RoomdError('invalid_input', `"git ${args.join(' ')}" failed here. Run this inside a git repository.`)
}

export const tiedRoom = (): string | undefined => tryGit('config', '--get', ROOM_SETTING)

/** Without rename detection, git lists both of a moved file's paths. */
const stagedAgainst = (...commit: string[]): string[] =>
  git('-c', 'diff.relative=false', 'diff', '--cached', '--name-only', '--no-renames', '-z', ...commit, '--')
    .split('\0')
    .filter(Boolean)

/** What a merge takes unchanged from the other side is not the committer's work. */
export function stagedPaths(): string[] {
  const merged = tryGit('rev-parse', '--quiet', '--verify', 'MERGE_HEAD')
  const unlikeTheirs = merged === undefined ? undefined : new Set(stagedAgainst(merged))
  return stagedAgainst().filter(file => unlikeTheirs?.has(file) ?? true)
}

/** Follows links as far as the path exists. */
function real(file: string): string {
  if (fs.existsSync(file)) return fs.realpathSync.native(file)
  const folder = path.dirname(file)
  return folder === file ? file : path.join(real(folder), path.basename(file))
}

/** Paths as locks name them: from the git root, or outside a repository from here. A folder ends in a slash. */
export function fromRoot(given: readonly string[]): string[] {
  const root = real(tryGit('rev-parse', '--show-toplevel') ?? process.cwd())
  return given.flatMap(word => {
    const file = path.resolve(word.replace(/^file:/, ''))
    // Git tracks a link under its own name, and an editor changes its target.
    const names = [path.join(real(path.dirname(file)), path.basename(file)), real(file)]
      .map(one => path.relative(root, one))
      .filter(one => one.split(path.sep)[0] !== '..' && !path.isAbsolute(one))
    if (names.length === 0)
      throw new RoomdError('invalid_input', `${word} is outside the repository (${root}). Give a path within it.`)
    const folder = fs.existsSync(file) && fs.statSync(file).isDirectory()
    return Array.from(new Set(names), one => one.split(path.sep).join('/') + (folder ? '/' : ''))
  })
}

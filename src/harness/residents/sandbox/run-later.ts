import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { orUndefined } from '../../../base/errors.ts'
import { destination, isWithin } from '../../../base/places.ts'
import { secretByName } from '../../../secrets/file-names.ts'
import { trustedProgram } from './launcher.ts'

/** Git, its hook managers, the coding clients and editors take commands from these, and run them outside any sandbox. */
const RUN_LATER =
  /^(\.(git|githooks|husky|claude|codex|agents|cursor|gemini|opencode|pi|vscode|idea|envrc|mcp\.json|pre-commit-config\.yaml)|\.?lefthook(-local)?\.\w+|opencode\.jsonc?)$/i

/** How many folders down they are looked for. */
const DEPTH = 3

export function askGit(folder: string, ...args: string[]): string | undefined {
  const git = trustedProgram('git', folder)
  const answer = git ? spawnSync(git, args, { cwd: folder, encoding: 'utf8', windowsHide: true }) : undefined
  return answer?.status === 0 ? answer.stdout.replace(/\r?\n$/, '') : undefined
}

function search(
  folder: string,
  wanted: (entry: fs.Dirent) => boolean,
  skipped: readonly string[],
  depth = DEPTH,
): string[] {
  const entries = orUndefined(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []
  return entries.flatMap(entry => {
    const file = path.join(folder, entry.name)
    if (wanted(entry)) return [file]
    const deeper =
      depth > 0 && entry.isDirectory() && !['node_modules', '.git'].includes(entry.name) && !skipped.includes(file)
    return deeper ? search(file, wanted, skipped, depth - 1) : []
  })
}

const marked = (files: readonly string[]): Map<string, string> =>
  new Map(
    files.flatMap(file => {
      const stat = fs.lstatSync(file, { throwIfNoEntry: false })
      return stat ? [[file, stat.isSymbolicLink() ? `link to ${fs.readlinkSync(file)}` : String(stat.ino)]] : []
    }),
  )

/**
 * The files in a folder through which a write would later become a command. Each has a mark that changes when it is
 * replaced.
 */
export function runLaterFiles(folder: string, skipped: readonly string[]): Map<string, string> {
  const hooks = path.resolve(folder, askGit(folder, 'rev-parse', '--git-path', 'hooks') ?? '.git')
  const found = search(folder, ({ name }) => RUN_LATER.test(name), skipped)
  if (hooks !== folder && isWithin(folder, hooks) && !found.some(file => isWithin(file, hooks))) found.push(hooks)
  return marked(found)
}

/** The files in a folder that are named like secrets, marked in the same way. What git tracks, the team has already. */
export function secretFiles(folder: string, skipped: readonly string[]): Map<string, string> {
  const found = search(folder, entry => !entry.isDirectory() && secretByName(entry.name) !== undefined, skipped)
  // The monitor is a command, from settings that the resident may have made.
  const ask = ['-c', 'core.fsmonitor=false', '--literal-pathspecs', 'ls-files', '-z', '--', ...found]
  const tracked =
    (found.length > 0 &&
      askGit(folder, ...ask)
        ?.split('\0')
        .map(file => path.join(folder, file))) ||
    []
  return marked(found.filter(file => !tracked.includes(file)))
}

/** Renames a file so that nothing runs it, and gives its new path. */
export function setAside(file: string): string {
  let aside = `${file}.set-aside`
  for (let number = 2; fs.lstatSync(aside, { throwIfNoEntry: false }); number++) aside = `${file}.set-aside-${number}`
  if (destination(path.dirname(file)) === path.dirname(file)) fs.renameSync(file, aside)
  return aside
}

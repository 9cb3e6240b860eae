import fs from 'node:fs'
import path from 'node:path'
import { RoomdError } from '../../base/errors.ts'
import { addLine, readIfPresent } from '../../base/files.ts'
import { git, HOME_SETTING, lockRoom, ROOM_SETTING, tryGit } from '../../git/repository.ts'
import { oneLine } from '../../host/text.ts'
import type { Context } from '../context.ts'
import { callsCheck, exists, HookFiles, holds, isOurs, managerOf } from './hook-files.ts'
import {
  CALL,
  checkScript,
  HUSKY_CALL,
  KEPT,
  LEFTHOOK_CONFIG,
  preCommitScript,
  STANDBY_SCRIPT,
} from './hook-scripts.ts'

/** A shell script's first line, and the one by which husky 8 starts the script again. */
const SHELL_START = /^#!.*\b(ba|da|z)?sh\b.*\n(\. .*husky\.sh.*\n)?|^(?!#!|\x7fELF)/

function writeScript(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, text)
  fs.chmodSync(file, 0o755)
}

/** Takes roomd's script out of a hooks folder, also from where pre-commit or lefthook has since moved it. */
function unwrap(folder: string): void {
  const [hook, kept] = [path.join(folder, 'pre-commit'), path.join(folder, KEPT)]
  for (const file of [hook, `${hook}.legacy`, `${hook}.old`].filter(isOurs)) {
    // A manager that has written its hook anew would otherwise call itself.
    if (file !== hook && managerOf(kept)) fs.rmSync(kept)
    if (exists(kept)) fs.renameSync(kept, file)
    else fs.rmSync(file)
  }
}

function wrap({ slot, kept }: HookFiles): void {
  if (exists(slot) && exists(kept) && readIfPresent(kept) !== readIfPresent(slot))
    throw new RoomdError(
      'invalid_state',
      `${slot} was replaced, and ${kept} holds an earlier hook. Merge or delete that one, then run this again.`,
    )
  if (exists(slot)) fs.renameSync(slot, kept)
  writeScript(slot, preCommitScript())
}

function addToTracked(hook: string): string {
  const text = fs.readFileSync(hook, 'utf8')
  if (!SHELL_START.test(text))
    throw new RoomdError(
      'invalid_state',
      `${hook} is under version control and is no shell script, so it was left alone. Have it run "roomd lock check --staged --hook".`,
    )
  fs.writeFileSync(
    hook,
    text.replace(SHELL_START, start => `${start}${CALL}\n`),
  )
  return `A line was added to ${hook}. It is safe to commit, as it does nothing for those without roomd.`
}

/** Lefthook merges one personal file into the project's, and a second would hide the one that its user wrote. */
function addToLefthook({ root, common, lefthookFiles }: HookFiles): boolean {
  const names = ['.', '.config'].flatMap(one =>
    exists(path.join(root, one)) ? fs.readdirSync(path.join(root, one)) : [],
  )
  const main = names.find(name => /^\.?lefthook\.(ya?ml|toml|jsonc?)$/.test(name))
  if (lefthookFiles.some(callsCheck)) return true
  if (!main || names.some(name => /^\.?lefthook-local\./.test(name))) return false
  const file = lefthookFiles[main.startsWith('.') ? 1 : 0] as string
  addLine(path.join(common, 'info/exclude'), `/${path.basename(file)}`)
  fs.writeFileSync(file, LEFTHOOK_CONFIG)
  return true
}

/** Puts the check where today's hook will run it, and where it will be found by a manager that is installed later. */
function place(files: HookFiles): string[] {
  const { hook, kept, standby, huskyScript, huskyHook, huskyInit } = files
  const said: string[] = []
  writeScript(files.check, checkScript())
  for (const folder of [files.folder, files.ownFolder])
    if (!files.isTracked(path.join(folder, 'pre-commit'))) unwrap(folder)
  if (!exists(standby) || isOurs(standby)) writeScript(standby, STANDBY_SCRIPT)
  const inLefthook = addToLefthook(files)
  const mayUseHusky =
    exists(path.join(files.root, 'package.json')) || tryGit('ls-files', ':/*package.json', ':/*.husky/*')
  if (huskyScript ? !callsCheck(huskyScript) : mayUseHusky && !callsCheck(hook)) {
    addLine(huskyInit, HUSKY_CALL)
    said.push(`Wherever husky runs the hooks, a line in ${huskyInit} starts the check.`)
  }
  if (!huskyScript && huskyHook !== hook && holds(huskyHook, 'husky.sh') && !callsCheck(huskyHook))
    said.push(addToTracked(huskyHook))
  if (huskyScript) {
    if (!exists(huskyScript)) fs.writeFileSync(huskyScript, '# Husky runs no pre-commit step without this file.\n')
  } else if (managerOf(hook) === 'lefthook') {
    if (!inLefthook && !isOurs(standby))
      throw new RoomdError(
        'invalid_state',
        `Your own lefthook-local file was left alone. Add this to it, then run this command again:\n${LEFTHOOK_CONFIG.replace(/.*\n/, '')}`,
      )
  } else if (callsCheck(hook)) said.push('Its pre-commit hook already checks locks.')
  else if (exists(hook) && files.isTracked(hook)) said.push(addToTracked(hook))
  else {
    wrap(files)
    if (exists(kept)) said.push(`The earlier hook still runs first, from ${kept}.`)
  }
  return said
}

/** Gives what its user should be told of where the check went. */
export function addCommitCheck(room: string, home: string): string[] {
  const files = new HookFiles()
  git('config', '--local', ROOM_SETTING, room)
  git('config', '--local', HOME_SETTING, home)
  return place(files)
}

export async function installHook(context: Context, room: string | undefined): Promise<void> {
  const files = new HookFiles()
  const { result } = await context.call('lock_check', { room_id: room ?? lockRoom(), paths: [] })
  const { room_id, display_name } = result as { room_id: string; display_name: string }
  const said = addCommitCheck(room_id, context.home)
  const checked = `This repository takes its locks from the room "${oneLine(display_name)}". A commit of files that someone else holds is now refused.`
  context.report(
    { room_id, hook: files.hook, kept: exists(files.kept) ? files.kept : null },
    [checked, ...said].join('\n'),
  )
}

/** What other repositories or other people rely on stays, and does nothing here once the settings are gone. */
export function removeCommitCheck(): { removed: boolean; said: string[] } {
  const files = new HookFiles()
  const { hook, check, standby, root } = files
  const removed = exists(check) || isOurs(files.slot)
  for (const folder of files.shared ? [files.ownFolder] : [files.folder, files.ownFolder])
    if (!files.isTracked(path.join(folder, 'pre-commit'))) unwrap(folder)
  for (const file of [check, standby, `${standby}.old`].filter(isOurs)) fs.rmSync(file)
  for (const file of files.lefthookFiles) if (readIfPresent(file) === LEFTHOOK_CONFIG) fs.rmSync(file)
  for (const file of [hook, files.huskyHook].filter(one => holds(one, CALL) && files.isTracked(one))) {
    const committed = tryGit('show', `HEAD:${path.relative(root, file).replaceAll(path.sep, '/')}`)
    if (!committed?.includes(CALL)) fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(`${CALL}\n`, ''))
  }
  for (const setting of [ROOM_SETTING, HOME_SETTING]) tryGit('config', '--local', '--unset', setting)
  const stays = files.shared && isOurs(hook) ? [`${hook} stays, because other repositories may use it.`] : []
  return { removed, said: ["This repository's commits are not checked for locks.", ...stays] }
}

export function removeHook(context: Context): void {
  const { removed, said } = removeCommitCheck()
  context.report({ removed }, said.join('\n'))
}

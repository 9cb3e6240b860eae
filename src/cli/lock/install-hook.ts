import fs from 'node:fs'
import path from 'node:path'
import { RoomdError } from '../../base/errors.ts'
import { readIfPresent } from '../../base/files.ts'
import { oneLine } from '../../host/text.ts'
import { programPath } from '../../local/launch.ts'
import type { Context } from '../context.ts'
import { git, HOME_SETTING, ROOM_SETTING, tiedRoom, tryGit } from './repository.ts'

const MARK = '# Written by "roomd lock install-hook".'
const KEPT = 'pre-commit.before-roomd'

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`

/** Git clients with a window often have no Node on their PATH, so the program is named in full first. */
const checkLines = (): string => `roomd_check() {
  set -- lock check --staged --hook \${ROOMD_NAME:+--name "$ROOMD_NAME"}
  home=$(git config --get ${HOME_SETTING}) && set -- "$@" --home "$home"
  node=${quote(process.execPath)} program=${quote(programPath())}
  if [ -x "$node" ] && [ -f "$program" ]; then "$node" "$program" "$@"
  elif command -v roomd >/dev/null; then roomd "$@"
  else echo 'roomd was not found, so locks were not checked.' >&2
  fi
}`

/**
 * The earlier hook runs first, because it may stage more. Hook managers find their work by the script's own name, so
 * a shell script is read in with that name kept.
 */
const script = (): string => `#!/bin/sh
${MARK} It stops a commit of files that someone else has locked.
kept="$(dirname "$0")/${KEPT}"
if [ -x "$kept" ]; then
  shell=$(head -n 1 "$kept" | sed -n -E 's,^#! *((/usr/bin/env +|/[^ ]*/)(ba|da)?sh( +-[a-z]+)?) *$,\\1,p')
  if [ -n "$shell" ] && ! grep -q BASH_SOURCE "$kept" && [ ! -L "$kept" ]; then
    ROOMD_KEPT_HOOK=$kept $shell -c '. "$ROOMD_KEPT_HOOK"' "$0" "$@" || exit
  else "$kept" "$@" || exit
  fi
fi
${checkLines()}
if git config --get ${ROOM_SETTING} >/dev/null; then roomd_check; fi
`

const exists = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined
const isOurs = (file: string): boolean => readIfPresent(file)?.includes(MARK) === true

/** Git resolves `core.hooksPath`, and gives all worktrees one folder. */
function hookFiles(): { hook: string; kept: string } {
  const folder = path.resolve(git('rev-parse', '--git-path', 'hooks'))
  return { hook: path.join(folder, 'pre-commit'), kept: path.join(folder, KEPT) }
}

const BY_HAND = 'Add the line "roomd lock check --staged --hook" to your pre-commit hook.'

export async function installHook(context: Context, room: string | undefined): Promise<void> {
  const { hook, kept } = hookFiles()
  const { result } = await context.call('lock_check', { room_id: room ?? tiedRoom(), paths: [] })
  const { room_id, display_name } = result as { room_id: string; display_name: string }
  git('config', '--local', ROOM_SETTING, room_id)
  git('config', '--local', HOME_SETTING, context.home)
  const tied = `This repository is tied to the room "${oneLine(display_name)}".`
  const foreign = exists(hook) && !isOurs(hook)
  const called = foreign && [hook, kept].some(file => readIfPresent(file)?.match(/lock check --staged/))
  const tracked = foreign && tryGit('ls-files', '--error-unmatch', hook) !== undefined
  if (called) return context.report({ room_id, hook, kept: null }, `${tied} Its pre-commit hook already checks locks.`)
  if (tracked)
    throw new RoomdError('invalid_state', `${tied} ${hook} is under version control, so it was left alone. ${BY_HAND}`)
  if (foreign && exists(kept) && readIfPresent(kept) !== readIfPresent(hook))
    throw new RoomdError(
      'invalid_state',
      `${hook} was replaced, and ${kept} holds an earlier hook. Merge or delete that one, then run this again.`,
    )
  fs.mkdirSync(path.dirname(hook), { recursive: true })
  if (foreign) fs.renameSync(hook, kept)
  fs.writeFileSync(hook, script())
  fs.chmodSync(hook, 0o755)
  const keeps = exists(kept) ? kept : null
  context.report(
    { room_id, hook, kept: keeps },
    `${tied} A commit of files that someone else holds is now refused.${keeps ? `\nThe earlier hook still runs first, from ${keeps}.` : ''}`,
  )
}

export function removeHook(context: Context): void {
  const { hook, kept } = hookFiles()
  const removed = isOurs(hook)
  if (removed && exists(kept)) fs.renameSync(kept, hook)
  else if (removed) fs.rmSync(hook)
  for (const setting of [ROOM_SETTING, HOME_SETTING]) tryGit('config', '--local', '--unset', setting)
  context.report({ removed }, 'This repository is tied to no room, and its commits are not checked.')
}

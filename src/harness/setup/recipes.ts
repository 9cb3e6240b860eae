import fs from 'node:fs'
import path from 'node:path'
import type { ClientName, HookEvent } from '../hooks/clients.ts'
import type { Edit } from './changes.ts'
import { opencodePlugin } from './opencode-plugin.ts'
import { hookCommand, jsonEdit, ownFile, placeHooks, placeServer, type Setup, serverOf, skillsInto } from './parts.ts'
import { withoutTable, withTable } from './toml-table.ts'

const TIMEOUT_SECONDS = 30
/** Claude Code ends a waiting hook at its time-out, and the next turn starts another. */
const WAKE_SECONDS = 14 * 24 * 3600

/** A group of one hook, as Claude Code and Codex write them. */
const group = (setup: Setup, event: HookEvent, matcher?: string, more?: object): object => ({
  ...(matcher && { matcher }),
  hooks: [{ type: 'command', command: hookCommand(setup, event), timeout: TIMEOUT_SECONDS, ...more }],
})

function claude(setup: Setup): Edit[] {
  const { user, env, remove, readingTools } = setup
  const folder = env.CLAUDE_CONFIG_DIR || path.join(user, '.claude')
  const wake = group(setup, 'wake', undefined, { timeout: WAKE_SECONDS, asyncRewake: true })
  // A woken agent must be able to read its mail with nobody at the keyboard. Whatever shares or administers still asks.
  const allowed = ['inbox', 'room_briefing', ...readingTools].map(tool => `mcp__roomd__${tool}`)
  const allow = ['permissions', 'allow']
  return [
    jsonEdit(setup, path.join(env.CLAUDE_CONFIG_DIR || user, '.claude.json'), json =>
      placeServer(setup, json, 'mcpServers', { type: 'stdio', ...serverOf(setup) }),
    ),
    jsonEdit(setup, path.join(folder, 'settings.json'), json => {
      placeHooks(setup, json, {
        SessionStart: [group(setup, 'start'), wake],
        PreToolUse: [group(setup, 'edit', 'Edit|Write|MultiEdit|NotebookEdit')],
        Stop: [wake],
      })
      for (const rule of allowed) {
        if (!remove) json.include(allow, rule)
        else if (json.list(allow).includes(rule)) json.remove([...allow, json.list(allow).indexOf(rule)])
      }
    }),
    ...skillsInto(setup, path.join(folder, 'skills')),
  ]
}

function codex(setup: Setup): Edit[] {
  const { user, env, remove } = setup
  const folder = env.CODEX_HOME || path.join(user, '.codex')
  const table = ['mcp_servers', 'roomd']
  return [
    {
      file: path.join(folder, 'config.toml'),
      apply: text =>
        remove ? text && (withoutTable(text, table) || undefined) : withTable(text ?? '', table, serverOf(setup)),
    },
    jsonEdit(setup, path.join(folder, 'hooks.json'), json =>
      placeHooks(setup, json, {
        SessionStart: [group(setup, 'start')],
        PreToolUse: [group(setup, 'edit', 'apply_patch|Edit|Write')],
        Stop: [group(setup, 'stop')],
      }),
    ),
    ...skillsInto(setup, path.join(user, '.agents', 'skills')),
  ]
}

function cursor(setup: Setup): Edit[] {
  const folder = path.join(setup.user, '.cursor')
  // Cursor knows a window by its folder, so it needs no `exec`, and does not promise a shell.
  const hook = (event: HookEvent): object => ({
    command: hookCommand(setup, event).replace(/^exec /, ''),
    timeout: TIMEOUT_SECONDS,
  })
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in
  const server = serverOf(setup, '--folder', '${workspaceFolder}')
  return [
    jsonEdit(setup, path.join(folder, 'mcp.json'), json =>
      placeServer(setup, json, 'mcpServers', { type: 'stdio', ...server }),
    ),
    jsonEdit(setup, path.join(folder, 'hooks.json'), json => {
      const before = json.text
      if (!setup.remove && json.get(['version']) === undefined) json.set(['version'], 1)
      placeHooks(setup, json, {
        sessionStart: [hook('start')],
        preToolUse: [{ ...hook('edit'), matcher: 'Write|Delete' }],
        stop: [hook('stop')],
      })
      if (json.text !== before && json.get(['hooks']) === undefined) json.remove(['version'])
    }),
    ...skillsInto(setup, path.join(folder, 'skills')),
  ]
}

function opencode(setup: Setup): Edit[] {
  const { user, env, remove } = setup
  const folder = path.join(env.XDG_CONFIG_HOME || path.join(user, '.config'), 'opencode')
  const [json, jsonc] = [path.join(folder, 'opencode.json'), path.join(folder, 'opencode.jsonc')]
  const { command, args } = serverOf(setup)
  const rule = ['permission', 'roomd_room_manage']
  const configure = (file: string): Edit =>
    jsonEdit(setup, file, json => {
      placeServer(setup, json, 'mcp', { type: 'local', command: [command, ...args] })
      // OpenCode runs any tool without asking unless a rule says otherwise.
      const general = json.get(['permission'])
      if (remove && json.get(rule) === 'ask') json.remove(rule)
      else if (!remove && general === 'allow') json.set(['permission'], { '*': 'allow', roomd_room_manage: 'ask' })
      else if (!remove && typeof general !== 'string' && json.get(rule) === undefined) json.set(rule, 'ask')
    })
  return [
    ...(remove ? [json, jsonc] : [fs.existsSync(jsonc) ? jsonc : json]).map(configure),
    ownFile(setup, path.join(folder, 'plugins', 'roomd.js'), opencodePlugin(setup)),
    ...skillsInto(setup, path.join(folder, 'skills')),
  ]
}

export const RECIPES: Record<ClientName, { edits(setup: Setup): Edit[]; next: string }> = {
  claude: { edits: claude, next: 'Start Claude Code again. Mail will wake it.' },
  codex: {
    edits: codex,
    next: 'Start Codex again, and trust the new hooks under /hooks. It hears of mail when a turn ends, and cannot be woken while idle.',
  },
  cursor: {
    edits: cursor,
    next: 'Start Cursor again. It hears of mail when a turn ends, and cannot be woken while idle.',
  },
  opencode: { edits: opencode, next: 'Start OpenCode again. Mail will wake a session once it has had a turn.' },
}

import fs from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { quote } from 'shell-quote'
import { z } from 'zod'
import type { ClientName, HookEvent } from '../hooks/clients.ts'
import type { Edit } from './changes.ts'
import { JsonFile } from './json-file.ts'

/** What is being registered, for whom. */
export interface Setup {
  client: ClientName
  /** The user's home folder, and their variables. */
  user: string
  env: NodeJS.ProcessEnv
  /** The absolute words that run roomd, so that a client needs no PATH. */
  program: readonly [string, ...string[]]
  /** The flags that every command gets. */
  flags: readonly string[]
  /** The folder of the shipped skills. */
  skills: string
  /** The tools that change nothing in a room. */
  readingTools: readonly string[]
  remove: boolean
}

export function serverOf({ program, client, flags }: Setup, ...more: string[]): { command: string; args: string[] } {
  const [command, ...args] = program
  return { command, args: [...args, 'mcp', '--client', client, ...flags, ...more] }
}

/** With `exec`, the hook's parent is the client itself, which is how it knows its window. */
export function hookCommand({ program, client, flags }: Setup, event: HookEvent): string {
  const words = [...program, 'hook', client, event, ...flags]
  if (process.platform !== 'win32') return `exec ${quote(words)}`
  return words.map(word => (/^[\w-]+$/.test(word) ? word : `"${word.replaceAll('\\', '/')}"`)).join(' ')
}

export const jsonEdit = ({ remove }: Setup, file: string, change: (json: JsonFile) => void): Edit => ({
  file,
  apply(text) {
    const json = new JsonFile(text ?? '')
    const before = json.text
    change(json)
    return json.text === before ? text : remove && json.text.trim() === '{}' ? undefined : json.text
  },
})

/** Keys that the user added to the entry, such as variables, are kept. */
export function placeServer({ remove }: Setup, json: JsonFile, at: string, entry: object): void {
  if (remove) json.remove([at, 'roomd'])
  else for (const [key, value] of Object.entries(entry)) json.set([at, 'roomd', key], value)
}

const ownHook = z.object({
  command: z.string().regex(/cli\.js['"]? hook (claude|codex|cursor) (start|edit|wake|stop)\b/),
})
const isOwnHook = (value: unknown): boolean => ownHook.safeParse(value).success
const hookGroup = z.object({ hooks: z.array(z.unknown()) })

/** Leaves, of roomd's hooks, exactly those wanted for each event. An entry is one hook, or a group with `hooks`. */
export function placeHooks({ remove }: Setup, json: JsonFile, wanted: Record<string, object[]>): void {
  for (const [event, entries] of Object.entries(wanted)) {
    const at = ['hooks', event]
    for (const [index, entry] of [...json.list(at).entries()].reverse()) {
      if (!remove && entries.some(one => isDeepStrictEqual(one, entry))) continue
      const hooks = hookGroup.safeParse(entry).data?.hooks ?? [entry]
      if (hooks.length > 0 && hooks.every(isOwnHook)) json.remove([...at, index])
      else
        for (const [place, hook] of [...hooks.entries()].reverse())
          if (isOwnHook(hook)) json.remove([...at, index, 'hooks', place])
    }
    if (!remove) for (const entry of entries) json.include(at, entry)
  }
}

export const ownFile = ({ remove }: Setup, file: string, text: string): Edit => ({
  file,
  own: true,
  apply: () => (remove ? undefined : text),
})

export const skillsInto = (setup: Setup, folder: string): Edit[] =>
  fs.readdirSync(setup.skills).map(name => {
    const text = fs.readFileSync(path.join(setup.skills, name, 'SKILL.md'), 'utf8')
    return ownFile(setup, path.join(folder, name, 'SKILL.md'), text)
  })

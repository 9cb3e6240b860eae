import fs from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { orUndefined } from '../../../base/errors.ts'
import { destination } from '../../../base/places.ts'
import type { Policy } from '../policy.ts'
import { checkFolder, presetOf, privateFolders } from '../program.ts'
import type { Launcher } from './launcher.ts'
import { programFiles } from './program-files.ts'
import { runLaterFiles, secretFiles, setAside } from './run-later.ts'
import { SignIn } from './sign-in.ts'
import { type Access, accessTo, allow, systemRules, type View, viewOf } from './view.ts'

export interface SandboxParts {
  policy: Policy
  launcher: Launcher
  /** roomd's home. */
  home: string
  /** This run's own folder, which holds the way to the daemon. */
  folder: string
  socket: string
  env: Record<string, string>
}

/** What one run of a resident's program sees and may write. */
export class Sandbox {
  readonly signIn: SignIn
  /** The words to put before the program's. */
  readonly prefix: string[]
  readonly env: Record<string, string>
  readonly #view: View
  readonly #private: string[]
  readonly #guarded: Map<string, string>
  readonly #secrets: Map<string, string>

  constructor(private readonly parts: SandboxParts) {
    const { policy, launcher, home, folder, socket, env } = parts
    const { cwd, permissions } = policy
    checkFolder(cwd, home)
    const moved = [cwd, ...policy.allow_read, ...policy.allow_write].find(file => destination(file) !== file)
    if (moved) throw new Error(`${moved} has become a link since it was allowed`)
    const [HOME, TMPDIR] = ['home', 'tmp'].map(name => path.join(folder, name)) as [string, string]
    for (const own of [HOME, TMPDIR]) fs.mkdirSync(own)
    this.signIn = new SignIn(HOME, presetOf(policy)?.files ?? [])
    this.env = { ...env, HOME, TMPDIR, CLAUDE_CODE_TMPDIR: TMPDIR }
    this.#private = privateFolders(home)
    this.#guarded = this.#runLater()
    this.#secrets = this.#findSecrets()
    const hidden = fs.readdirSync(cwd).flatMap(name => (name.startsWith('.') ? path.join(cwd, name) : []))
    const open = viewOf([...allow('write', [cwd]), ...allow('none', this.#private)])
    // A link in the folder may be the resident's work, and must not bring what it leads to into sight.
    const staysInside = (file: string): boolean =>
      fs.existsSync(file) && accessTo(open, fs.realpathSync.native(file)) === 'write'
    const fixed = [...this.#guarded.keys(), ...(permissions === 'edit' ? hidden : [])].filter(staysInside)
    const programs = programFiles(policy, env).filter(file => accessTo(open, file) === 'none' || staysInside(file))
    const secrets = [...this.#secrets.keys()].filter(file => staysInside(file) && fs.statSync(file).isFile())
    this.#view = viewOf([
      ...systemRules(),
      ...allow('read', [...programs, ...policy.allow_read]),
      ...allow(permissions === 'read-only' ? 'read' : 'write', [cwd]),
      ...allow('read', [...fixed, folder, socket]),
      ...allow('write', [HOME, TMPDIR, ...policy.allow_write]),
      ...allow('none', [...secrets, ...this.#private]),
    ])
    this.prefix = launcher(this.#view, socket)
  }

  accessTo(real: string): Access {
    return accessTo(this.#view, real)
  }

  /** The operator has added or replaced a secret or a file that is run later, so only a new sandbox would guard it. */
  get outdated(): boolean {
    return !isDeepStrictEqual(this.#runLater(), this.#guarded) || !isDeepStrictEqual(this.#findSecrets(), this.#secrets)
  }

  /** A mount cannot guard a name that does not exist yet, nor a link. So those that have appeared are renamed. */
  setAsideNewFiles(): string[] {
    const isNew = ([file, mark]: [string, string]): boolean => {
      const before = this.#guarded.get(file)
      return before !== mark && (before === undefined || before.startsWith('link'))
    }
    const granted = (file: string): boolean => this.parts.policy.allow_write.includes(file)
    return [...this.#runLater()].filter(found => isNew(found) && !granted(found[0])).map(([file]) => setAside(file))
  }

  #findSecrets(): Map<string, string> {
    const { cwd, allow_read, allow_write } = this.parts.policy
    const found = secretFiles(cwd, this.#private)
    const shown = [...allow_read, ...allow_write]
    return new Map([...found].filter(([file]) => !shown.includes(orUndefined(() => destination(file)) ?? file)))
  }

  #runLater(): Map<string, string> {
    const { cwd, permissions } = this.parts.policy
    return permissions === 'read-only' ? new Map() : runLaterFiles(cwd, this.#private)
  }
}

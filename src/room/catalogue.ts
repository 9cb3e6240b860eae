import { toHex } from '../base/ids.ts'
import { hashText } from '../identity/crypto.ts'
import { CONTROL_KINDS } from './core-kinds.ts'
import type { AnyKind, ExtraFiler, Filer } from './kind.ts'

/** Raise it whenever a filer changes what it files. Every room's tables are then rebuilt at the next start. */
const LAYOUT = 17

export interface Catalogued {
  kinds: readonly AnyKind[]
  filers?: readonly ExtraFiler[]
  /** The kinds whose entries `Room.noticed` reports. */
  watched?: readonly string[]
}

/** Every kind of entry that this version knows. */
export class Catalogue {
  readonly #kinds = new Map<string, AnyKind>()
  readonly #filers = new Map<string, Filer<unknown>[]>()
  readonly watched: ReadonlySet<string>
  /** Differs between two versions that would file the same logs differently. */
  readonly layout: string

  constructor({ kinds, filers = [], watched = [] }: Catalogued) {
    for (const kind of [...CONTROL_KINDS, ...kinds]) {
      if (this.#kinds.has(kind.name)) throw new Error(`two kinds of entry are named ${kind.name}`)
      this.#kinds.set(kind.name, kind)
      this.#filers.set(kind.name, kind.file ? [kind.file] : [])
    }
    for (const { kind: name, file, subject } of filers) {
      const kind = this.#kinds.get(name)
      this.#filers.get(name)?.push(file)
      if (kind && subject && kind.subject) throw new Error(`${name} is given two subjects`)
      if (kind && subject) this.#kinds.set(name, { ...kind, subject })
    }
    this.watched = new Set(watched)
    const shape = [...this.#filers].map(([name, all]) => `${name}:${all.length}`).sort()
    this.layout = toHex(hashText(`${LAYOUT} ${shape}`).subarray(0, 8))
  }

  kind(name: string): AnyKind | undefined {
    return this.#kinds.get(name)
  }

  filers(name: string): readonly Filer<unknown>[] {
    return this.#filers.get(name) ?? []
  }
}

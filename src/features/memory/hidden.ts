import { addressOf } from '../paths/index.ts'
import type { Criterion, Selection } from './selection.ts'

export type Behind = Criterion & { selection: Selection }

/** Subjects that were filed as hidden, and the few for which a query finds otherwise. Only counting lists them all. */
export class Hidden {
  readonly #changed = new Map<string, boolean>()
  #more = 0
  #listed?: ReadonlySet<string>

  constructor(private readonly behind?: Behind) {}

  get size(): number {
    return this.#filed.size + this.#more
  }

  has(subject: string): boolean {
    return this.#changed.get(subject) ?? this.#listed?.has(subject) ?? this.behind?.passes(subject) ?? false
  }

  set(subject: string, isHidden: boolean): void {
    this.#more += Number(isHidden) - Number(this.has(subject))
    this.#changed.set(subject, isHidden)
  }

  /** One for each subject. */
  *paths(): Generator<string> {
    for (const subject of this.#filed) if (!this.#changed.has(subject)) yield addressOf(subject).path
    for (const [subject, isHidden] of this.#changed) if (isHidden) yield addressOf(subject).path
  }

  get #filed(): ReadonlySet<string> {
    this.#listed ??= this.behind?.selection.of(this.behind) ?? new Set()
    return this.#listed
  }
}

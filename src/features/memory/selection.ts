import type { State } from '../../state/state.ts'
import { currentRows } from './rows.ts'

const MOST_RECENT = 8192
/** Other calls get a turn after so many subjects, which take a few milliseconds. */
const SLICE = 128

/** The subjects that were written last. `forgotten` counts those before them. */
function watchWrites(state: State): { subjects: string[]; forgotten: number } {
  const recent = { subjects: [] as string[], forgotten: 0 }
  currentRows.watch(state, subject => {
    if (recent.subjects.push(subject) > MOST_RECENT)
      recent.forgotten += recent.subjects.splice(0, MOST_RECENT / 2).length
  })
  return recent
}

/** How many writes of each state there have been. */
function writesOf(states: State[]): WeakMap<State, number> {
  const counts = new WeakMap<State, number>()
  for (const state of states) {
    const { subjects, forgotten } = state.cache(watchWrites)
    counts.set(state, forgotten + subjects.length)
  }
  return counts
}

/** The test must be the same at each use, and read only the subject's rows in these states. */
export interface Criterion {
  states: State[]
  candidates(): Iterable<string>
  passes(subject: string): boolean
}

/** The subjects whose rows pass a test. After one look at every candidate, it looks only at those written since. */
export class Selection {
  #subjects = new Set<string>()
  #seen = new WeakMap<State, number>()
  #preparing?: Promise<void>

  of({ states, candidates, passes }: Criterion): ReadonlySet<string> {
    const written = this.#writtenSince(states)
    this.#seen = new WeakMap()
    if (!written) this.#subjects = new Set()
    for (const subject of written ?? candidates()) {
      if (passes(subject)) this.#subjects.add(subject)
      else this.#subjects.delete(subject)
    }
    this.#seen = writesOf(states)
    return this.#subjects
  }

  /** Takes the look at every candidate in slices, so that `of` need not. `pause` says whether the test still holds. */
  async prepare(criterion: Criterion, pause: () => Promise<boolean>): Promise<void> {
    if (this.#writtenSince(criterion.states)) return
    this.#preparing ??= this.#look(criterion, pause).finally(() => {
      this.#preparing = undefined
    })
    await this.#preparing
  }

  async #look({ states, candidates, passes }: Criterion, pause: () => Promise<boolean>): Promise<void> {
    const [seen, subjects] = [writesOf(states), new Set<string>()]
    let looked = 0
    for (const subject of candidates()) {
      if (passes(subject)) subjects.add(subject)
      if (++looked % SLICE === 0 && !(await pause())) return
    }
    this.#seen = seen
    this.#subjects = subjects
  }

  /** Undefined if some of them are forgotten. */
  #writtenSince(states: State[]): string[] | undefined {
    const written = states.map(state => {
      const { subjects, forgotten } = state.cache(watchWrites)
      const from = (this.#seen.get(state) ?? -1) - forgotten
      return from < 0 ? undefined : subjects.slice(from)
    })
    return written.every(subjects => subjects !== undefined) ? written.flat() : undefined
  }
}

import type { Cancel, Clock } from './clock.ts'

/** One kind of event. Listeners run in the order added, and must not throw. */
export class Signal<Args extends unknown[] = []> {
  #listeners: readonly ((...args: Args) => void)[] = []

  on(listener: (...args: Args) => void): Cancel {
    this.#listeners = [...this.#listeners, listener]
    return () => {
      this.#listeners = this.#listeners.filter(other => other !== listener)
    }
  }

  emit(...args: Args): void {
    for (const listener of this.#listeners) listener(...args)
  }
}

export interface Wait {
  /** The check is repeated whenever one of these fires. */
  on: readonly { on(listener: () => void): Cancel }[]
  clock: Clock
  ms: number
  abort?: AbortSignal
}

/** The check's first result that is neither undefined nor false; undefined if time runs out or the wait is aborted. */
export function until<T>(check: () => T | undefined | false, { on, clock, ms, abort }: Wait): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const cancels: Cancel[] = []
    const end = (settle: () => void): true => {
      for (const cancel of cancels) cancel()
      settle()
      return true
    }
    const giveUp = (): true => end(() => resolve(undefined))
    const attempt = (): boolean => {
      try {
        const value = check()
        return value !== undefined && value !== false && end(() => resolve(value))
      } catch (error) {
        return end(() => reject(error))
      }
    }
    if (attempt()) return
    if (ms <= 0 || abort?.aborted) return resolve(undefined)
    abort?.addEventListener('abort', giveUp)
    cancels.push(clock.after(ms, giveUp), () => abort?.removeEventListener('abort', giveUp))
    for (const signal of on) cancels.push(signal.on(attempt))
  })
}

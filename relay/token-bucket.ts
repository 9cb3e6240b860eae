/** It may go into debt, because bytes are counted after they have come. */
export class TokenBucket {
  #left: number
  #at = performance.now()

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.#left = burst
  }

  /** Gives the milliseconds until the debt is paid off, or 0 if there is none. */
  spend(amount: number): number {
    const now = performance.now()
    this.#left = Math.min(this.burst, this.#left + ((now - this.#at) / 1000) * this.perSecond) - amount
    this.#at = now
    return Math.max(0, (-this.#left / this.perSecond) * 1000)
  }
}

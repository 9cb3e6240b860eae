/** Lets a burst through, and after it one for each interval. Unused time builds the burst up again. */
export class Allowance {
  #spentUntil = Number.NEGATIVE_INFINITY

  constructor(
    private readonly burst: number,
    private readonly interval: number,
  ) {}

  /** Milliseconds until one may be spent. A clock that was set back costs one interval at most. */
  wait(now: number): number {
    return Math.min(this.interval, Math.max(0, this.#spentUntil + this.interval - now))
  }

  spend(now: number): void {
    this.#spentUntil = Math.min(now, Math.max(this.#spentUntil, now - this.burst * this.interval) + this.interval)
  }
}

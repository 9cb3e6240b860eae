import { SECOND } from '../base/clock.ts'
import type { Environment } from '../base/environment.ts'

const FIRST_RETRY = 0.25 * SECOND
/** A connection that lasted this long was a success, so the waits start again. */
const STEADY = 10 * SECOND

/** Waits that double, with jitter so that those who lost one relay do not all come back in one instant. */
export class Backoff {
  #failures = 0

  constructor(
    private readonly env: Pick<Environment, 'random'>,
    readonly longest: number,
  ) {}

  /** How long to wait after a try that took so long. */
  after(lasted: number, connected: boolean): number {
    if (connected && lasted > STEADY) this.reset()
    const jitter = 0.75 + (this.env.random(1)[0] as number) / 512
    return Math.min(this.longest, FIRST_RETRY * 2 ** this.#failures++) * jitter
  }

  reset(): void {
    this.#failures = 0
  }
}

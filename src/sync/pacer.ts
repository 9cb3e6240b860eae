import { Alarm, type Clock } from '../base/clock.ts'

/** This many flushes within this many milliseconds are a stream of writes, and not an exchange. */
const BURST = 16
const BURST_WITHIN = 32
const GATHER_FOR = 4

/** Sends each flush at once, except in a stream of them, where one packet and one signature check serve several. */
export class Pacer {
  readonly #times: number[] = []
  readonly #alarm: Alarm

  constructor(
    private readonly clock: Clock,
    private readonly send: () => void,
  ) {
    this.#alarm = new Alarm(clock, send)
  }

  flushed(): void {
    const now = this.clock.now()
    const oldest = this.#times.push(now) > BURST ? this.#times.shift() : undefined
    if (oldest !== undefined && Math.abs(now - oldest) < BURST_WITHIN) this.#alarm.set(GATHER_FOR)
    else this.send()
  }
}

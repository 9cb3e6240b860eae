import { SECOND } from '../base/clock.ts'

export const HANDSHAKE_WITHIN = 10 * SECOND
export const MAX_HANDSHAKES = 512

/**
 * Holds callers that have yet to finish a handshake, for a short time. When it is full, the one that has waited longest
 * goes. Refusing the newest would let a few idle sockets lock every honest caller out.
 */
export class Lobby<Guest> {
  readonly #waiting = new Map<Guest, NodeJS.Timeout>()

  constructor(private readonly evict: (guest: Guest) => void) {}

  enter(guest: Guest): void {
    this.#waiting.set(guest, setTimeout(() => this.#dismiss(guest), HANDSHAKE_WITHIN).unref())
    const [oldest] = this.#waiting.keys()
    if (this.#waiting.size > MAX_HANDSHAKES) this.#dismiss(oldest as Guest)
  }

  leave(guest: Guest): void {
    clearTimeout(this.#waiting.get(guest))
    this.#waiting.delete(guest)
  }

  #dismiss(guest: Guest): void {
    this.leave(guest)
    this.evict(guest)
  }
}

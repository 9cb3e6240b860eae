import type { LogId } from '../base/ids.ts'
import type { Admission } from '../room/ledger.ts'
import type { Session } from './session.ts'

/**
 * Keeps one supplier for each log of a room, so that in a mesh an entry arrives once and not once from every peer.
 * A peer that sends a duplicate is muted for that log. A muted peer still announces its tips, and takes over as soon
 * as it is ahead while nothing arrives.
 */
export class Suppliers {
  readonly #supplier = new Map<LogId, Session>()
  /** The height of each log in which a muted peer was ahead at the last tick. */
  #behind = new Map<LogId, number>()

  offered(session: Session, log: LogId, outcome: Admission['status']): void {
    const { stream } = session
    if (!stream || stream.mutedByUs.has(log)) return
    const supplier = this.#supplier.get(log)
    if (!supplier?.stream || supplier.stream.mutedByUs.has(log) || session.peer === log)
      this.#supplier.set(log, session)
    else if (outcome === 'held' && supplier !== session && log !== session.room.authority.owner) {
      stream.mutedByUs.add(log)
      session.send({ t: 'mute', logs: [log] })
    }
  }

  /** Says whether it needs another tick. */
  tick(sessions: Iterable<Session>): boolean {
    const behind = new Map<LogId, number>()
    for (const session of sessions) {
      const { stream, room } = session
      for (const log of stream?.mutedByUs ?? []) {
        if (!stream?.peer.hasUnseen(log)) continue
        const height = room.ledger.logs.strands.height(log)
        if (this.#behind.get(log) !== height) behind.set(log, height)
        else {
          this.#behind.delete(log)
          this.#supplier.set(log, session)
          stream.mutedByUs.delete(log)
          session.send({ t: 'unmute', logs: [log] })
        }
      }
    }
    this.#behind = behind
    return behind.size > 0
  }
}

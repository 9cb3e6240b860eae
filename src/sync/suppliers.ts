import type { DeviceId, LogId } from '../base/ids.ts'
import type { Admission } from '../room/ledger.ts'
import type { Session } from './session.ts'

/**
 * A busy supplier pauses too, and each change of supplier costs duplicates, which make everyone busier. So the ticks
 * that a supplier is given double with each change, until the room has caught up.
 */
const PATIENCE = { least: 5, most: 80 }

interface Supplier {
  session: Session
  /** It took over from one that stalled, so no route replaces it. */
  standIn?: boolean
}

/** For each device that is online, the sessions nearest to it: its own, or else those with its peers. */
function routesOf(sessions: readonly Session[]): Map<DeviceId, Session[]> {
  const routes = new Map<DeviceId, Session[]>()
  for (const session of sessions) {
    for (const { device } of session.stream?.presence?.others ?? [])
      routes.set(device, [...(routes.get(device) ?? []), session])
  }
  for (const session of sessions) routes.set(session.peer, [session])
  return routes
}

/**
 * Keeps one supplier for each log of a room, so that in a mesh an entry arrives once and not once from every peer.
 * That is the peer nearest to the log's device, or with none in sight whoever last brought news of it. The others are
 * muted for that log. They still announce their tips, and one that is ahead while nothing arrives takes over.
 */
export class Suppliers {
  readonly #suppliers = new Map<LogId, Supplier>()
  /** The logs in which a muted peer was ahead at the last tick, and for how many ticks they have stood at a height. */
  #behind = new Map<LogId, { height: number; ticks: number }>()
  #patience = PATIENCE.least

  offered(session: Session, log: LogId, outcome: Admission['status']): void {
    const { stream } = session
    const supplier = this.#suppliers.get(log)?.session
    if (!stream || stream.mutedByUs.has(log) || supplier === session) return
    if (!supplier?.stream || session.peer === log || (outcome === 'added' && supplier.peer !== log))
      this.#suppliers.set(log, { session, standIn: this.#suppliers.get(log)?.standIn && session.peer !== log })
    else if (outcome === 'held' && log !== session.room.authority.owner) stream.mute([log])
  }

  /** What an ended session supplied is asked of everyone again. */
  replace(ended: Session, others: Iterable<Session>): void {
    const logs = [...this.#suppliers].flatMap(([log, { session }]) => (session === ended ? log : []))
    for (const log of logs) this.#suppliers.delete(log)
    for (const { stream } of others) stream?.unmute(logs)
  }

  /** Takes the sessions with members, and says whether it needs another tick. */
  tick(sessions: readonly Session[]): boolean {
    this.#route(sessions)
    return this.#replaceStalled(sessions)
  }

  #route(sessions: readonly Session[]): void {
    const routed = new Map<LogId, Session>()
    for (const [log, nearest] of routesOf(sessions)) {
      const { session, standIn } = this.#suppliers.get(log) ?? {}
      if ((standIn && session?.stream) || nearest[0]?.room.ledger.logs.durable.of(log).length === 0) continue
      // The id spreads logs over the peers, so that one which is connected to all does not carry them all.
      const spread = nearest[Number.parseInt(log.slice(0, 4), 16) % nearest.length] as Session
      const chosen = session && nearest.includes(session) ? session : spread
      this.#suppliers.set(log, { session: chosen })
      routed.set(log, chosen)
      chosen.stream?.unmute([log])
    }
    // A catch-up comes whole from one peer, because what its entries cite is then never missing.
    for (const session of sessions.filter(({ stream }) => stream?.caughtUp))
      session.stream?.mute([...routed].flatMap(([log, chosen]) => (chosen === session ? [] : log)))
  }

  #replaceStalled(sessions: readonly Session[]): boolean {
    const [before, patience] = [this.#behind, this.#patience]
    this.#behind = new Map()
    for (const session of sessions) {
      const { stream, room } = session
      for (const log of stream?.mutedByUs ?? []) {
        if (this.#behind.has(log) || !stream?.peer.hasUnseen(log)) continue
        const height = room.ledger.logs.strands.height(log)
        const known = before.get(log)
        const ticks = known?.height === height ? (known.ticks + 1) % patience : 1
        this.#behind.set(log, { height, ticks })
        if (ticks > 0) continue
        this.#suppliers.set(log, { session, standIn: true })
        stream.unmute([log])
        this.#patience = Math.min(2 * patience, PATIENCE.most)
      }
    }
    if (this.#behind.size === 0) this.#patience = PATIENCE.least
    return this.#behind.size > 0
  }
}

import type { Connection, Libp2p } from '@libp2p/interface'
import { type Cancel, SECOND } from '../base/clock.ts'

const SWEEP_EVERY = 15 * SECOND
const ANSWER_WITHIN = 3 * SECOND
/** Nobody serves it. The refusal is answer enough. */
const PROBE_PROTOCOL = '/roomd/probe'

/** Closes each connection that carries nothing at two sweeps in a row. */
export function closeUnused(libp2p: Libp2p): Cancel {
  let unused = new Set<Connection>()
  const timer = setInterval(() => {
    const before = unused
    unused = new Set(libp2p.getConnections().filter(({ streams }) => !streams.some(({ protocol }) => protocol)))
    for (const connection of unused) if (before.has(connection)) connection.close().catch(e => connection.abort(e))
  }, SWEEP_EVERY).unref()
  return () => clearInterval(timer)
}

/** Drops the connections that do not answer at once, without waiting for the watchdog. */
export async function dropDead(libp2p: Libp2p): Promise<void> {
  const probe = (connection: Connection): Promise<unknown> =>
    connection.newStream(PROBE_PROTOCOL, { signal: AbortSignal.timeout(ANSWER_WITHIN) }).then(
      stream => stream.abort(new Error('it was only a probe')),
      (error: Error) => error.name === 'UnsupportedProtocolError' || connection.abort(error),
    )
  await Promise.all(libp2p.getConnections().map(probe))
}

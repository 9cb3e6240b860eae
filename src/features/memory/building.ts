import { setImmediate as turn } from 'node:timers/promises'
import type { Call } from '../../host/call.ts'
import { daemonStopping } from '../../host/operations.ts'

/** An index that is brought up to date when it is asked, and never on the write or start path. */
export interface Building {
  /** Does about a millisecond of what is left. True if nothing is. */
  step(): boolean
}

/**
 * Runs `use` at a moment when all are current, letting other calls run until then. They are asked for afresh at each
 * step, because a rebuild of a room replaces its indexes.
 */
export async function whenBuilt<Result>(
  call: Call,
  indexes: () => Iterable<Building>,
  use: () => Result,
): Promise<Result> {
  const areCurrent = (): boolean => {
    for (const index of indexes()) if (!index.step()) return false
    return true
  }
  while (!areCurrent()) {
    await turn()
    if (call.host.stopping.aborted) throw daemonStopping()
  }
  return use()
}

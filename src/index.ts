import { startDaemon } from './daemon/daemon.ts'
import { checkAgentName, runOperation } from './host/operations.ts'
import type { Daemon, DaemonOptions } from './library.ts'
import { resolveHome } from './local/home.ts'

export { ERROR_CODES, type ErrorCode, RoomdError } from './base/errors.ts'
export type * from './daemon/tool-types.ts'
export type * from './library.ts'

/** Runs a whole daemon in this process. The command line and `roomd mcp` can talk to it too. */
export async function openDaemon({ home: given, ...settings }: DaemonOptions = {}): Promise<Daemon> {
  const home = resolveHome(given)
  const { host, addresses, close } = await startDaemon(home, settings)
  const connected = new Set<string>()
  return {
    home,
    get addresses() {
      return addresses()
    },
    agent(name) {
      const agent = name === undefined ? undefined : checkAgentName(name)
      if (agent !== undefined && !connected.has(agent)) host.agents.connect(agent, 'poll')
      if (agent !== undefined) connected.add(agent)
      const caller = { agent, via: 'library', cwd: process.cwd() } as const
      return {
        call: (name, input, options) => runOperation(host, { ...options, ...caller }, name, input) as never,
      }
    },
    on: (_event, listener) =>
      host.changed.on(room => {
        const change = { room_id: room === host.privateRoom ? null : room.id }
        // On its own, so that a listener which throws cannot interrupt the filing. Once stopping, its calls would fail.
        queueMicrotask(() => host.stopping.aborted || listener(change))
      }),
    close: async () => void (await close()),
  }
}

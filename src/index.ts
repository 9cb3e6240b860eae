import type { z } from 'zod'
import { startDaemon } from './daemon/daemon.ts'
import type { DAEMON_FEATURES } from './daemon/features.ts'
import type { Progress } from './host/call.ts'
import { checkAgentName, type envelope, runOperation } from './host/operations.ts'
import type { SettingsInput } from './host/settings.ts'
import { resolveHome } from './local/home.ts'

export { ERROR_CODES, type ErrorCode, RoomdError } from './base/errors.ts'

type Defined = Extract<(typeof DAEMON_FEATURES)[number], { operations: unknown }>['operations'][number]
type Action = Extract<Defined, { surface: 'action' }>
type Named<Name> = Extract<Defined, { name: Name }>
type ManageInput<One = Action> = One extends Action ? z.input<One['input']> & { action: One['name'] } : never

/** A result's own field takes the place of the envelope's, as `undelivered` does in `sync`. */
type Enveloped<Own> = Own & Omit<z.output<typeof envelope>, string extends keyof Own ? never : keyof Own>

export type ToolName = Exclude<Defined, Action>['name'] | 'room_manage'
export type ToolInput<Name extends ToolName> = Name extends 'room_manage' ? ManageInput : z.input<Named<Name>['input']>
export type ToolResult<Name extends ToolName, Input = unknown> = Enveloped<
  z.output<
    Named<
      Name extends 'room_manage' ? (Input extends { action: infer Chosen } ? Chosen : Action['name']) : Name
    >['output']
  >
>

export interface CallOptions {
  /** Ends a call's waiting. It does not undo a write. */
  signal?: AbortSignal
  progress?(progress: Progress): void
}

export interface Agent {
  /** Throws a `RoomdError`. */
  call<Name extends ToolName, Input extends ToolInput<Name>>(
    name: Name,
    input?: Input,
    options?: CallOptions,
  ): Promise<ToolResult<Name, Input>>
}

export interface Change {
  /** Null for private memory. */
  room_id: string | null
}

export interface Daemon {
  readonly home: string
  /** Where peers can dial it. */
  readonly addresses: string[]
  /** Acts as the named agent, or with no name as the person. */
  agent(name?: string): Agent
  /** `change` fires after entries are filed. Gives the way to stop listening. */
  on(event: 'change', listener: (change: Change) => void): () => void
  close(): Promise<void>
}

/** A setting that is left out comes from its variable, then from the home's `config.json`. */
export interface DaemonOptions extends SettingsInput {
  home?: string
}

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

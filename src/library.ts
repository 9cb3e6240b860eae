// The build copies all below the imports into the published declarations, and spells out the imported types there.
import type { ToolInput, ToolName, ToolResult } from './daemon/tool-types.ts'
import type { SettingsInput } from './host/settings.ts'

export interface CallOptions {
  /** Ends a call's waiting. It does not undo a write. */
  signal?: AbortSignal
  progress?(progress: { message: string; done?: number; total?: number }): void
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

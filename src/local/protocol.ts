import type { ErrorData } from '../base/errors.ts'
import type { Progress } from '../host/call.ts'

/** The local socket carries one JSON message a line. `hello` and `stop` never change, so any version can replace another. */
export const MAX_REQUEST_CHARS = 8 * 1024 * 1024

export interface Hello {
  token: string
  via: 'mcp' | 'cli'
  /** Absent for the person. */
  agent?: string
  /** Take the next free name if that one is connected. */
  distinct?: boolean
  /** Count the agent as connected, in this way, while the connection lasts. */
  wake?: 'poll' | 'hook' | 'resident'
  cwd?: string
  allowSecrets?: boolean
}

export type Request =
  | ({ t: 'hello'; id: number } & Hello)
  | { t: 'call'; id: number; name: string; args?: unknown; show?: boolean }
  | { t: 'cancel'; id: number }
  | { t: 'stop'; id: number }

export interface Answer {
  result: Record<string, unknown>
  /** The result for a terminal, if `show` was asked for. */
  text?: string
}

export type Reply = { id: number } & (Answer | { error: ErrorData } | { progress: Progress })

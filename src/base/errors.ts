import { forAgent, type Words } from './wording.ts'

/** Every code that a failed operation can carry. */
export const ERROR_CODES = [
  'invalid_input',
  'too_large',
  'limit_reached',
  'not_found',
  'room_not_found',
  'room_unreachable',
  'room_closed',
  'agent_not_joined',
  'room_viewer_read_only',
  'owner_only',
  'link_invalid',
  'topic_taken',
  'topic_lockout',
  'discussions_disabled',
  'path_locked',
  'lock_busy',
  'not_request_target',
  'invalid_state',
  'already_acted',
  'confirmation_required',
  'idempotency_conflict',
  'stale_revision',
  'credential_refused',
  'unsupported_file',
  'storage_failed',
] as const

export type ErrorCode = (typeof ERROR_CODES)[number]

export interface ErrorData {
  code: ErrorCode
  message: string
  details?: Record<string, unknown>
}

/** What is wrong with one argument, in words that follow its name or the label of its field. */
export interface Fault {
  argument: string
  problem: string
}

/** The refusals that a repeat with `confirm` gets past. */
export const wantsConfirming = (code: string): boolean => code === 'confirmation_required' || code === 'topic_lockout'

/** The one error that users see. Its message names the cause and says what to do next. */
export class RoomdError extends Error {
  override readonly name = 'RoomdError'
  readonly #wording: Words

  constructor(
    readonly code: ErrorCode,
    message: Words,
    readonly details?: Record<string, unknown>,
  ) {
    super(forAgent(message))
    this.#wording = message
  }

  /** The message for each reader. */
  get wording(): Words {
    return this.#wording
  }

  toJSON(): ErrorData {
    return { code: this.code, message: this.message, details: this.details }
  }
}

/** Bytes from a peer that no honest daemon would send. The connection that carried them is dropped. */
export class ProtocolError extends Error {
  override readonly name = 'ProtocolError'
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** The `code` of a system or library error, such as `ENOENT`. */
export const codeOf = (error: unknown): unknown => (error as { code?: unknown } | null)?.code

/** For a step whose failure has no cause worth telling, such as parsing junk. */
export function orUndefined<T>(step: () => T): T | undefined {
  try {
    return step()
  } catch {
    return undefined
  }
}

/** For the `catch` of what a read writes on the side, so that a full disk or a spent quota does not cost the answer. */
export function exceptStorageFailure(error: unknown): undefined {
  if (codeOf(error) !== 'storage_failed' && codeOf(error) !== 'limit_reached') throw error
}

export const asRoomdError = (error: unknown): RoomdError =>
  error instanceof RoomdError
    ? error
    : new RoomdError('invalid_state', `roomd hit an unexpected fault: ${messageOf(error)}. Its log has the details.`)

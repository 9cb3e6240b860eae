import type { Clock } from './clock.ts'

/** Fills a new buffer with random bytes. */
export type Random = (length: number) => Uint8Array

type LogCall = (fields: Record<string, unknown>, message: string) => void

/** Never give it a key, a token or a link. */
export interface Logger {
  debug: LogCall
  info: LogCall
  warn: LogCall
  error: LogCall
}

/** What the core takes from outside, so that a simulation can replace it. */
export interface Environment {
  clock: Clock
  random: Random
  log: Logger
}

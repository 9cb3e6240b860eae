import pino from 'pino'
import type { Logger } from '../base/environment.ts'
import { RotatingFile } from '../base/rotating-file.ts'
import { logPath } from '../local/home.ts'

/** JSON lines in the home folder. Standard output is never used: it belongs to `--json` and to MCP. */
export function openLog(home: string, level: string): { log: Logger; close(): void } {
  const file = new RotatingFile(logPath(home))
  const log = pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, file)
  return { log, close: () => file.close() }
}

import fs from 'node:fs'
import path from 'node:path'
import pino from 'pino'
import type { Logger } from '../base/environment.ts'
import { logPath } from '../local/home.ts'

/** JSON lines in the home folder. Standard output is never used: it belongs to `--json` and to MCP. */
export function openLog(home: string, level: string): { log: Logger; close(): void } {
  fs.mkdirSync(path.dirname(logPath(home)), { recursive: true, mode: 0o700 })
  const file = pino.destination({ dest: logPath(home), sync: true, mode: 0o600, maxLength: 1024 * 1024 })
  // A full disk is reported by the write that meets it. A lost log line must not stop the daemon.
  file.on('error', () => {})
  const log = pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, file)
  return {
    log,
    close() {
      log.level = 'silent'
      file.end()
    },
  }
}

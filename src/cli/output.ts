import { asRoomdError, type RoomdError, wantsConfirming } from '../base/errors.ts'
import type { Progress } from '../host/call.ts'

/** Whatever could move a terminal's cursor, change its state or reverse the order of text. */
const UNSAFE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Members' text reaches the terminal only through this. JSON stays JSON of the same value. */
export const harmless = (text: string): string => text.replaceAll('\r\n', '\n').replace(UNSAFE, escaped)

export const print = (text: string): void => void process.stdout.write(`${harmless(text)}\n`)
export const printJson = (value: unknown): void => print(JSON.stringify(value))
export const warn = (text: string): void => void process.stderr.write(`${harmless(text)}\n`)

/** A detail for a person: names in place of ids, and no JSON. */
function inWords(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '').replace(/\s+/g, ' ')
  if (Array.isArray(value)) return value.map(inWords).join(', ')
  const { participant_id, label, name, room_id, display_name } = value as Record<string, unknown>
  if (participant_id && name) return inWords(label ?? name)
  if (room_id && display_name) return `${inWords(display_name)} (${String(room_id).slice(0, 12)})`
  const parts = Object.entries(value).map(([field, one]) => `${field} ${inWords(one)}`)
  return `(${parts.join('; ')})`
}

export const detailLines = (details: object): string[] =>
  Object.entries(details).flatMap(([name, value]) => (inWords(value) ? `  ${name}: ${inWords(value)}` : []))

function printError(error: RoomdError, json: boolean): void {
  if (json) printJson({ error })
  const { home_in_use: _, ...details } = error.details ?? {}
  const lines = json ? [] : detailLines(details)
  const hint = wantsConfirming(error.code) ? ['To go ahead, repeat it with --confirm.'] : []
  warn([`roomd: ${error.message} (${error.code})`, ...lines, ...hint].join('\n'))
}

/** One line on standard error that is rewritten in place. Off a terminal it is a new line every few seconds. */
export function progressLine(): { update(progress: Progress): void; end(): void } {
  const inPlace = process.stderr.isTTY
  const every = inPlace ? 100 : 3000
  let last = Date.now()
  let shown = false
  return {
    update({ message, done, total }) {
      if (Date.now() - last < every) return
      last = Date.now()
      shown = true
      const text = harmless(total ? `${message}: ${done} of ${total}` : message)
      process.stderr.write(inPlace ? `\r\u001b[K${text}` : `${text}\n`)
    },
    end() {
      if (inPlace && shown) process.stderr.write('\r\u001b[K')
    },
  }
}

/** Runs a whole command. If it fails, that is printed and the exit code is 1. */
export async function reportFailure(command: () => Promise<unknown>): Promise<void> {
  try {
    await command()
  } catch (error) {
    printError(asRoomdError(error), process.argv.includes('--json'))
    process.exitCode = 1
  }
}

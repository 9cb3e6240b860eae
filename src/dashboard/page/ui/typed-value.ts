import { orUndefined } from '../../../base/errors.ts'
import { quoteLong } from '../../../base/json-numbers.ts'

export type Format = 'Text' | 'JSON'

/** What opens with a brace is JSON even with a slip in it, which is then refused and not saved as one string. */
export const formatOf = (typed: string): Format =>
  /^\s*\{/.test(typed) || (/^\s*\[/.test(typed) && orUndefined(() => JSON.parse(typed))) ? 'JSON' : 'Text'

/** Undefined if nothing was typed. A number that is too long to be kept exactly becomes text. */
export function parseTyped(typed: string, format: Format): unknown {
  if (typed.trim() === '') return undefined
  if (format === 'Text') return typed
  try {
    // As it was typed first, so that the place in the message is right.
    JSON.parse(typed)
    return JSON.parse(quoteLong(typed))
  } catch (error) {
    throw new Error(`That is not valid JSON: ${(error as Error).message}. Correct it, or choose Text.`)
  }
}

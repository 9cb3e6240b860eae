import { z } from 'zod'
import { isRounded, NOT_EXACT } from '../base/json-numbers.ts'

export const KIB = 1024
export const MAX_TEXT_BYTES = 64 * KIB
const MAX_JSON_DEPTH = 64

/** One line of text, without the differences that come from how it was typed. */
export const line = (max: number): z.ZodString =>
  z
    .string()
    .trim()
    .normalize()
    .min(1)
    .max(max)
    .refine(text => !/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u.test(text), 'must be one line of text')

export const agentName = line(64)
export const roomId = z.string().min(1).max(256)
export const participantName = z.string().min(1).max(512)
export const confirm = z.boolean().optional()
export const force = z.boolean().optional().describe('Even if the mailbox cannot be read.')
export const waitSeconds = z.number().min(0).optional()

/** Any text of up to so many bytes of UTF-8. */
export const text = (maxBytes: number = MAX_TEXT_BYTES): z.ZodString =>
  z.string().refine(value => value.length <= maxBytes && Buffer.byteLength(value) <= maxBytes, {
    error: `is over the limit of ${maxBytes / KIB} KiB; shorten it, or share it as a file`,
    params: { tooLarge: true },
  })

/** For an optional text of which `""` is a value. Elsewhere it counts as left out. */
export const mayBeEmpty = (schema: z.ZodString): z.ZodOptional<z.ZodString> =>
  schema.meta({ mayBeEmpty: true }).optional()

/** What is wrong with a value as JSON, if anything. It never goes deeper than the limit, so a cycle ends it too. */
function faultIn(value: unknown, depth: number): 'deep' | 'foreign' | undefined {
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))
    return undefined
  if (typeof value !== 'object') return 'foreign'
  if (depth === MAX_JSON_DEPTH) return 'deep'
  const plain = [Object.prototype, null].includes(Object.getPrototypeOf(value))
  if (!plain && !Array.isArray(value)) return 'foreign'
  for (const part of plain ? Object.values(value).filter(part => part !== undefined) : (value as unknown[])) {
    const fault = faultIn(part, depth + 1)
    if (fault) return fault
  }
  return undefined
}

/** The path to the first number that has lost digits. */
function inexactIn(value: unknown): string[] | undefined {
  if (typeof value === 'number') return isRounded(value) ? [] : undefined
  if (typeof value !== 'object' || value === null) return undefined
  for (const [key, part] of Object.entries(value)) {
    const path = inexactIn(part)
    if (path) return [key, ...path]
  }
  return undefined
}

/** Any JSON value, handed on as its text: entries hold that, so that it comes back exactly as it was written. */
export const jsonText: z.ZodType<string, unknown> = z.unknown().transform((value, context) => {
  const fault = faultIn(value, 0)
  const encoded = fault ? '' : JSON.stringify(value)
  const refuse = (message: string, tooLarge: boolean, path?: string[]): never => {
    context.issues.push({ code: 'custom', input: value, message, path, params: { tooLarge } })
    return z.NEVER
  }
  if (fault === 'foreign')
    return refuse(
      value === undefined ? 'is required' : 'must be JSON, so send a date, a BigInt or an infinity as text',
      false,
    )
  if (fault === 'deep') return refuse(`is nested more than ${MAX_JSON_DEPTH} deep`, true)
  const inexact = inexactIn(value)
  if (inexact) return refuse(NOT_EXACT, false, inexact)
  const bytes = Buffer.byteLength(typeof value === 'string' ? value : encoded)
  return bytes > MAX_TEXT_BYTES
    ? refuse(`is over the limit of ${MAX_TEXT_BYTES / KIB} KiB; shorten it, or share it as a file`, true)
    : encoded
})

/** In an entry's body: the text of a JSON value within the limits. */
export const storedJson: z.ZodType<string> = z.string().refine(encoded => {
  try {
    const value = encoded.length <= 6 * MAX_TEXT_BYTES + 2 ? JSON.parse(encoded) : undefined
    return !faultIn(value, 0) && (typeof value === 'string' ? value : encoded).length <= MAX_TEXT_BYTES
  } catch {
    return false
  }
})

/** The fields of a result that waits on another machine. */
export const pendingFields = { waiting_for: z.string().optional(), next: z.string().optional() }

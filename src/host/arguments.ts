import type { z } from 'zod'
import { RoomdError } from '../base/errors.ts'

function describe(issue: z.core.$ZodIssue, input: z.ZodObject): string {
  const where = issue.path.join('.')
  if (issue.code === 'unrecognized_keys' && where === '') {
    const unknown = issue.keys.slice(0, 5).map(key => JSON.stringify(key.slice(0, 64)))
    return `there is no argument ${unknown.join(' or ')}; it takes ${Object.keys(input.shape).join(', ') || 'none'}`
  }
  if (issue.code === 'invalid_type' && issue.input === undefined && where !== '') return `${where} is required`
  return `${where || 'the arguments'}: ${issue.message}`
}

const isTooLarge = (issue: z.core.$ZodIssue): boolean =>
  (issue.code === 'too_big' && issue.origin !== 'number' && issue.origin !== 'int') ||
  (issue.code === 'custom' && issue.params?.tooLarge)

/** Checks an operation's arguments against its strict schema. */
export function parseArguments(name: string, input: z.ZodObject, given: unknown): Record<string, unknown> {
  const quick = input.safeParse(given)
  if (quick.success) return quick.data
  // Models often write null for an argument that they mean to leave out.
  const nulls = new Set(quick.error.issues.filter(({ path }) => path.length === 1).map(({ path }) => path[0]))
  const without =
    nulls.size > 0
      ? Object.fromEntries(Object.entries(given as object).filter(([key, value]) => value !== null || !nulls.has(key)))
      : given
  const parsed = input.safeParse(without, { reportInput: true })
  if (parsed.success) return parsed.data
  const { issues } = parsed.error
  const problems = issues.slice(0, 5).map(issue => describe(issue, input))
  throw new RoomdError(
    issues.every(isTooLarge) ? 'too_large' : 'invalid_input',
    `${name}: ${problems.join('; ')}. Correct that and call again.`,
  )
}

import type { z } from 'zod'
import { type ErrorCode, type Fault, RoomdError } from '../base/errors.ts'
import { either } from '../base/wording.ts'

const labelOf = (argument: string): string =>
  (argument.replace(/^(entity|display)_|_id$/, '').replaceAll('_', ' ') || 'that').replace(/^./, one =>
    one.toUpperCase(),
  )

/** Arguments that a schema refused. A form can put its own labels before the faults. */
export class BadArguments extends RoomdError {
  readonly #faults: readonly Fault[]

  constructor(code: ErrorCode, message: string, faults: readonly Fault[]) {
    super(code, either(message, faults.map(({ argument, problem }) => `${labelOf(argument)} ${problem}.`).join(' ')))
    this.#faults = faults
  }

  get faults(): readonly Fault[] {
    return this.#faults
  }
}

/** Where in the argument the fault is, if it is in a part of it. */
function placeOf({ path }: z.core.$ZodIssue): string {
  const steps = path.slice(1).map(step => (typeof step === 'number' ? `item ${step + 1}` : String(step)))
  return steps.length > 0 ? `(${steps.join(', ').slice(0, 128)}) ` : ''
}

function problemOf(issue: z.core.$ZodIssue): string {
  const isWhole = issue.path.length < 2
  if (isWhole && (issue.input ?? '') === '') return 'is required'
  switch (issue.code) {
    case 'too_small':
      if (issue.origin === 'string') return isWhole ? 'is required' : 'has an empty item'
      if (issue.origin === 'array') return `needs at least ${Number(issue.minimum) === 1 ? 'one' : issue.minimum}`
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum.toLocaleString('en')}`
    case 'too_big': {
      const most = issue.maximum.toLocaleString('en')
      if (issue.origin === 'string')
        return `${isWhole ? 'is' : 'has an item that is'} over the limit of ${most} characters`
      return issue.origin === 'array'
        ? `takes at most ${most}`
        : `must be ${issue.inclusive ? 'at most' : 'less than'} ${most}`
    }
    case 'invalid_value':
      return `must be one of: ${issue.values.join(', ').replaceAll('_', ' ')}`
    case 'invalid_type':
      return { int: 'must be a whole number', number: 'must be a number' }[issue.expected as string] ?? 'is not valid'
    default:
      // Our own messages follow the field's name. Those of zod start with a capital, and speak of types.
      return /^[a-z]/.test(issue.message) ? placeOf(issue) + issue.message.replace(/\.$/, '') : 'is not valid'
  }
}

/** The issue must have been made with `reportInput`. */
export const faultOf = (issue: z.core.$ZodIssue): Fault => ({
  argument: String(issue.path[0] ?? '').slice(0, 64),
  problem: problemOf(issue),
})

import { z } from 'zod'
import { isRounded, markRounded, NOT_EXACT } from '../base/json-numbers.ts'
import { BadArguments, faultOf } from './faults.ts'

type Schema = z.core.JSONSchema.JSONSchema

/** These are text that looks like a number, so a model may send the number. */
const CURSORS = ['cursor', 'since', 'ack']

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** None for an argument that takes any JSON. */
const typesOf = ({ type = [], anyOf }: Schema): string[] =>
  anyOf?.flatMap(typesOf) ?? (Array.isArray(type) ? type : [type])

/** Models often fill in an argument that they mean to leave out. */
function meansAbsent(value: unknown, schema: Schema | undefined): boolean {
  if (value !== '' && value !== null) return false
  const types = schema ? typesOf(schema) : ['unknown']
  return types.length > 0 && (value === null ? !types.includes('null') : !schema?.mayBeEmpty)
}

/** What the text stands for, where that is of a wanted type. Otherwise the text. */
function fromText(text: string, schema: Schema): unknown {
  const [types, trimmed] = [typesOf(schema), text.trim()]
  if (types.includes('boolean') && /^(true|false)$/i.test(trimmed)) return trimmed.toLowerCase() === 'true'
  if (types.includes('number') || types.includes('integer'))
    return /^-?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(trimmed) ? Number(trimmed) : text
  if (!types.includes(trimmed.startsWith('[') ? 'array' : trimmed.startsWith('{') ? 'object' : '')) return text
  try {
    return JSON.parse(markRounded(text))
  } catch {
    return text
  }
}

/** The value in the form that the schema wants, where it plainly means that. What does not is left to be refused. */
function asMeant(given: unknown, schema: Schema, place: string[]): unknown {
  const value = typeof given === 'string' ? fromText(given, schema) : given
  if (typeof value === 'number' && typesOf(schema).length > 0 && isRounded(value))
    throw new BadArguments('invalid_input', `${place.join('.')}: ${NOT_EXACT}.`, [
      { argument: place[0] ?? '', problem: 'has too many digits' },
    ])
  if (schema.type === 'array') {
    // A list that was cut short or misquoted is not one item.
    if (typeof value === 'string' && /^\s*\[\s*["'{]/.test(value)) return value
    const items: unknown[] = Array.isArray(value) ? value : [value]
    return items.map((item, index) => asMeant(item, schema.items as Schema, [...place, String(index)]))
  }
  const fields = schema.properties as Record<string, Schema> | undefined
  if (!fields || !isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, part]) => {
      const field = Object.hasOwn(fields, name) ? fields[name] : undefined
      if (part === undefined || (meansAbsent(part, field) && !schema.required?.includes(name))) return []
      if (CURSORS.includes(name) && Number.isSafeInteger(part)) return [[name, String(part)]]
      return [[name, field ? asMeant(part, field, [...place, name]) : part]]
    }),
  )
}

function describe(issue: z.core.$ZodIssue, input: z.ZodObject): string {
  const where = issue.path.map(step => String(step).slice(0, 64)).join('.')
  if (issue.code === 'unrecognized_keys') {
    const unknown = issue.keys.slice(0, 5).map(key => JSON.stringify(key.slice(0, 64)))
    return where
      ? `${where} has no field ${unknown.join(' or ')}`
      : `there is no argument ${unknown.join(' or ')}; it takes ${Object.keys(input.shape).join(', ') || 'none'}`
  }
  if (issue.code === 'invalid_type' && issue.input === undefined && where !== '') return `${where} is required`
  return `${where || 'the arguments'}: ${issue.message}`
}

const isTooLarge = (issue: z.core.$ZodIssue): boolean =>
  (issue.code === 'too_big' && issue.origin !== 'number' && issue.origin !== 'int') ||
  (issue.code === 'custom' && issue.params?.tooLarge)

const schemas = new WeakMap<z.ZodObject, Schema>()

/** Takes an operation's arguments as models send them, and checks them against its strict schema. */
export function parseArguments(name: string, input: z.ZodObject, given: unknown): Record<string, unknown> {
  // What passes as it is needs no second look, unless an empty text or a number may hide in it.
  const plain = isObject(given) && Object.values(given).every(value => typeof value === 'string' && value !== '')
  const quick = plain ? input.safeParse(given) : undefined
  if (quick?.success) return quick.data
  if (!schemas.has(input)) schemas.set(input, z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' }))
  const meant = asMeant(given, schemas.get(input) as Schema, [])
  const parsed = input.safeParse(meant)
  if (parsed.success) return parsed.data
  const { issues } = input.safeParse(meant, { reportInput: true }).error as z.ZodError
  const problems = issues.slice(0, 5).map(issue => describe(issue, input))
  throw new BadArguments(
    issues.every(isTooLarge) ? 'too_large' : 'invalid_input',
    `${name}: ${problems.join('; ')}. Correct that and call again.`,
    issues.slice(0, 5).map(faultOf),
  )
}

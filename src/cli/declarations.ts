import { z } from 'zod'
import { ERROR_CODES } from '../base/errors.ts'
import { schemasOf } from '../daemon/describe.ts'
import { DAEMON_FEATURES } from '../daemon/features.ts'
import type { AnyOperation } from '../host/operation.ts'
import { Operations } from '../host/operations.ts'
import { settingsSchema } from '../host/settings.ts'
import type { JsonSchema } from '../local/manifest.ts'

const comment = (text?: string): string => (text ? `/** ${text.replaceAll('*/', '*\\/')} */\n` : '')
const block = (members: readonly string[]): string => `{\n${members.join('\n').replace(/^/gm, '  ')}\n}`

function objectOf({ properties = {}, required = [], additionalProperties: others }: JsonSchema): string {
  const members = Object.entries(properties).map(([name, field]) => {
    const key = /^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name)
    return `${comment(field.description)}${key}${required.includes(name) ? '' : '?'}: ${typeOf(field)}`
  })
  const rest = others ? [`Record<string, ${typeOf(others as JsonSchema)}>`] : []
  return [...(members.length > 0 ? [block(members)] : []), ...rest].join(' & ') || 'Record<string, unknown>'
}

function typeOf(schema: JsonSchema): string {
  const { type, items = {}, anyOf = schema.oneOf as JsonSchema[] | undefined } = schema
  const unknown = ['$ref', 'allOf', 'prefixItems'].find(keyword => keyword in schema)
  if (unknown) throw new Error(`the declarations cannot express ${unknown}`)
  const values = 'const' in schema ? [schema.const] : schema.enum
  if (values) return values.map(value => JSON.stringify(value)).join(' | ')
  const choices = Array.isArray(type) ? type.map(one => ({ ...schema, type: one })) : anyOf
  if (choices) return choices.map(typeOf).join(' | ')
  if (type === 'array') return `Array<${typeOf(items)}>`
  if (type === 'object') return objectOf(schema)
  return type === 'integer' ? 'number' : String(type ?? 'unknown')
}

const spelt = (schema: z.ZodType, io: 'input' | 'output'): string =>
  typeOf(z.toJSONSchema(schema, { io, unrepresentable: 'any' }) as JsonSchema)

function memberOf(operation: AnyOperation): string {
  const { asked, result } = schemasOf(operation)
  const sides = [`input: ${spelt(asked, 'input')}`, `result: ${spelt(result, 'output')}`]
  return `${comment(operation.description)}${operation.name}: ${block(sides)}`
}

/** The library's types as one file that imports nothing. `library` is the text of `src/library.ts`. */
export function declarations(library: string): string {
  const operations = new Operations(DAEMON_FEATURES).all.filter(({ name }) => name !== 'room_manage')
  const [tools, actions] = [false, true].map(isAction =>
    block(operations.filter(({ surface }) => (surface === 'action') === isAction).map(memberOf)),
  )
  return `/** Runs a whole daemon in this process. The command line and \`roomd mcp\` can talk to it too. */
export declare function openDaemon(options?: DaemonOptions): Promise<Daemon>

${library.slice(library.search(/^export /m))}
export declare const ERROR_CODES: readonly ${JSON.stringify(ERROR_CODES)}
export type ErrorCode = (typeof ERROR_CODES)[number]

/** Its message names the cause and says what to do next. */
export declare class RoomdError extends Error {
  readonly name: 'RoomdError'
  readonly code: ErrorCode
  readonly details?: Record<string, unknown> | undefined
  constructor(code: ErrorCode, message: string, details?: Record<string, unknown>)
  toJSON(): { code: ErrorCode; message: string; details?: Record<string, unknown> }
}

export type ToolName = keyof Tools | 'room_manage'
export type ToolInput<Name extends ToolName> = Name extends keyof Tools
  ? Tools[Name]['input']
  : { [Action in keyof Actions]: Actions[Action]['input'] & { action: Action } }[keyof Actions]
export type ToolResult<Name extends ToolName, Input = unknown> = Name extends keyof Tools
  ? Tools[Name]['result']
  : Actions[Input extends { action: infer Chosen extends keyof Actions } ? Chosen : keyof Actions]['result']

type SettingsInput = ${spelt(settingsSchema, 'input')}

interface Tools ${tools}

/** Those of \`room_manage\`. */
interface Actions ${actions}

export {}
`
}

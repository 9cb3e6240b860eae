import { z } from 'zod'
import type { Feature } from '../host/feature.ts'
import type { AnyOperation } from '../host/operation.ts'
import { envelope, Operations } from '../host/operations.ts'
import { FREE_JSON } from '../host/parts.ts'
import { SETTING_NAMES, settingsSchema, variableOf } from '../host/settings.ts'
import { ANY_JSON, type Described, type JsonSchema, type Manifest } from '../local/manifest.ts'
import { DAEMON_FEATURES } from './features.ts'

/** Keywords that cost an agent context and tell it little. The daemon checks them all the same. */
const UNSAID = ['$schema', 'minLength', 'maxLength', 'minItems', 'maxItems', 'pattern', 'propertyNames', 'mayBeEmpty']

/** An argument in the part of JSON Schema that every client takes. One keyword that Gemini refuses fails all tools. */
function portable(schema: JsonSchema): JsonSchema {
  const { const: only, exclusiveMinimum, additionalProperties, properties, items, anyOf, ...rest } = schema
  return {
    ...rest,
    ...(only !== undefined && { enum: [only] }),
    ...(exclusiveMinimum !== undefined && { minimum: exclusiveMinimum }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, portable(field)])),
    }),
    ...(items && { items: portable(items) }),
    ...(!rest.type && { anyOf: anyOf?.map(portable) ?? ANY_JSON }),
  }
}

function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override({ jsonSchema: part, path }) {
      for (const keyword of UNSAID) delete part[keyword]
      // In a result that comes in parts, it is JSON text.
      if (io === 'output' && part.type === 'object' && FREE_JSON.test(path.join('.')))
        Object.assign(part, { type: ['object', 'string'] })
      // A later version may add fields to any result.
      if (part.additionalProperties === false) delete part.additionalProperties
      if (part.maximum === Number.MAX_SAFE_INTEGER) delete part.maximum
      if (part.minimum === Number.MIN_SAFE_INTEGER) delete part.minimum
    },
  })
  return described as JsonSchema
}

/** All that a caller gives and gets. */
export function schemasOf({ name, input, output, cli }: AnyOperation): { asked: z.ZodObject; result: z.ZodObject } {
  const features: readonly Feature[] = DAEMON_FEATURES
  const added = name === 'room_info' ? Object.assign({}, ...features.map(({ roomInfo }) => roomInfo?.shape)) : {}
  const result = z.object({ ...envelope.shape, ...output.shape, ...added })
  // Its handler always gets a room, which the daemon fills in for a caller in a tied clone.
  const asked =
    input.shape.room_id && !cli?.explicitRoom ? input.extend({ room_id: input.shape.room_id.optional() }) : input
  return { asked, result }
}

function describe(operation: AnyOperation): Described {
  const { name, surface, effect, long = effect === 'read', description, cli } = operation
  const { asked, result } = schemasOf(operation)
  return {
    name,
    surface,
    effect,
    long,
    description,
    input: portable(jsonSchema(asked, 'input')),
    output: jsonSchema(result, 'output'),
    cli,
  }
}

export function buildManifest(): Manifest {
  const operations = new Operations(DAEMON_FEATURES).all.map(describe)
  const manage = operations.find(({ name }) => name === 'room_manage')?.input.properties ?? {}
  for (const { surface, input } of operations.toReversed()) {
    if (surface === 'action') Object.assign(manage, input.properties)
  }
  const settings = SETTING_NAMES.map(name => {
    const schema = settingsSchema.shape[name]
    return {
      name,
      variable: variableOf(name),
      description: schema.description ?? '',
      default: schema.parse(undefined) ?? null,
    }
  })
  return { operations, settings }
}

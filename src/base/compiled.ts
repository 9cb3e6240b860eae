import { z } from 'zod'

const compiledOf = new WeakMap<z.ZodType, z.ZodType>()

/** The same schema, several times faster. It is compiled at first use, so that one which is never used costs nothing. */
export function compiled<Schema extends z.ZodType>(schema: Schema): Schema {
  let fast = compiledOf.get(schema)
  if (!fast) {
    fast = z.compile(schema)
    compiledOf.set(schema, fast)
  }
  return fast as Schema
}

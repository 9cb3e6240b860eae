import { text } from 'node:stream/consumers'
import type { CommandDefinition } from '../context.ts'
import { parseJson } from '../from-operation.ts'
import { print } from '../output.ts'

export const callCommand: CommandDefinition = {
  command: 'call',
  summary: 'Call any tool by name',
  examples: [
    `call memory_read '{"entity_path":"shop/checkout","key":"retries"}'`,
    'call memory_write - < arguments.json',
  ],
  setUp: command =>
    command.argument('<tool>').argument('[json]', 'Its arguments, or - to read them from standard input', '{}'),
  async run(context, { processedArgs: [tool, json] }) {
    const args = parseJson(json === '-' ? await text(process.stdin) : json, 'The text of the arguments')
    const { result } = await (await context.client()).call(tool, args)
    print(JSON.stringify(result, null, context.json ? undefined : 2))
  },
}

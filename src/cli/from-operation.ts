import { type Command, Option } from 'commander'
import { RoomdError } from '../base/errors.ts'
import { markRounded } from '../base/json-numbers.ts'
import type { CliSpec } from '../host/operation.ts'
import { type Described, type JsonSchema, takesAnyJson } from '../local/manifest.ts'
import type { CommandDefinition } from './context.ts'
import { EXTENSIONS } from './extensions.ts'
import { flagHelp } from './flag-help.ts'

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(markRounded(text))
  } catch {
    throw new RoomdError('invalid_input', `${what} is not valid JSON. Check its quotes, and your shell's.`)
  }
}

const typeOf = (schema: JsonSchema): string | undefined =>
  takesAnyJson(schema) ? undefined : [schema.type ?? schema.anyOf?.[0]?.type].flat()[0]

/** A word that is not of the argument's type is passed on as it is, for the daemon to refuse with the reason. */
function convert(word: string, schema: JsonSchema, what: string): unknown {
  const type = typeOf(schema)
  if (type === 'number' || type === 'integer')
    return word.trim() === '' || !Number.isFinite(Number(word)) ? word : Number(word)
  return type === 'object' ? parseJson(word, what) : word
}

/** Repeated `key=value` words, or JSON objects. */
function objectOf(words: readonly string[], schema: JsonSchema, flag: string): object {
  const pairs = words.flatMap((word): [string, unknown][] => {
    if (word.trimStart().startsWith('{')) return Object.entries(parseJson(word, flag) as object)
    const split = word.indexOf('=')
    if (split < 1) throw new RoomdError('invalid_input', `${flag} takes key=value, or a JSON object.`)
    const key = word.slice(0, split)
    const part = schema.properties?.[key] ?? (schema.additionalProperties as JsonSchema | undefined) ?? {}
    return [[key, convert(word.slice(split + 1), part, flag)]]
  })
  return Object.fromEntries(pairs)
}

const gather = (word: string, before: string[] = []): string[] => [...before, word]

interface Flag {
  option: Option
  set(args: Record<string, unknown>, given: never): void
}

function flagsFor(operation: string, name: string, schema: JsonSchema, spec: CliSpec): Flag[] {
  const long = `--${name === 'room_id' ? 'room' : (spec.flags?.[name] ?? name.replaceAll('_', '-'))}`
  const choices = schema.enum ?? schema.items?.enum
  const help = [flagHelp(operation, name) ?? schema.description?.replace(/\.$/, ''), choices?.join(', ')]
    .filter(Boolean)
    .join(': ')
  const flag = <Given>(option: Option, read: (given: Given) => unknown): Flag => ({
    option,
    set: (args, given) => Object.assign(args, { [name]: read(given) }),
  })
  const type = typeOf(schema)
  const json = type
    ? []
    : [
        flag(new Option(`${long}-json <json>`, `The ${name} as JSON, and not as text`), (text: string) =>
          parseJson(text, `${long}-json`),
        ),
      ]
  if (spec.args?.includes(name)) return json
  if (type === 'boolean') {
    const off = new Option(`--no-${long.slice(2)}`).hideHelp()
    return [new Option(long, help), off].map(option => flag(option, (on: boolean) => on))
  }
  if (type === 'array') {
    const option = new Option(`${long} <value>`, `${help} (repeatable)`.trim()).argParser(gather)
    return [flag(option, (words: string[]) => words.map(word => convert(word, schema.items ?? {}, long)))]
  }
  if (type === 'object') {
    const option = new Option(`${long} <key=value>`, `${help} (repeatable)`.trim()).argParser(gather)
    return [flag(option, (words: string[]) => objectOf(words, schema, long))]
  }
  return [flag(new Option(`${long} <value>`, help), (word: string) => convert(word, schema, long)), ...json]
}

/** The arguments and flags of an operation's command, and the way back from them to its arguments. */
function bindingOf(
  { name: operation, input }: Described,
  spec: CliSpec,
): { setUp(command: Command): void; read(command: Command): Record<string, unknown> } {
  const properties = Object.fromEntries(
    Object.entries(input.properties ?? {}).filter(([name]) => spec.only?.includes(name) ?? true),
  )
  const positional = (spec.args ?? []).map(name => ({ name, schema: properties[name] ?? {} }))
  const flags = (): Flag[] => [
    ...Object.entries(properties).flatMap(([name, schema]) => flagsFor(operation, name, schema, spec)),
    // `join --room LINK`: an argument named like the flag of other commands can be given that way too.
    ...(spec.args?.includes('room')
      ? flagsFor(operation, 'room', { type: 'string', description: 'The same as the argument' }, { ...spec, args: [] })
      : []),
    ...Object.entries(spec.switches ?? {}).map(([name, { summary, sets }]) => ({
      option: new Option(`--${name}`, summary),
      set: (args: object) => Object.assign(args, sets),
    })),
  ]
  return {
    setUp(command) {
      for (const { name, schema } of positional) {
        const word = typeOf(schema) === 'array' ? `${name}...` : name
        const needed =
          input.required?.includes(name) && name !== 'room' && typeOf(schema) && !(name in (spec.defaults ?? {}))
        command.argument(
          needed ? `<${word}>` : `[${word}]`,
          schema.enum?.join(', ') ?? schema.description?.replace(/\.$/, '') ?? '',
        )
      }
      for (const { option } of flags()) command.addOption(option)
    },
    read(command) {
      const args: Record<string, unknown> = { ...spec.defaults }
      for (const [index, { name, schema }] of positional.entries()) {
        const given: string | string[] | undefined = command.processedArgs[index]
        if (typeof given === 'string') args[name] = convert(given, schema, name)
        else if (given?.length) args[name] = given.map(word => convert(word, schema.items ?? {}, name))
      }
      for (const { option, set } of flags()) {
        const given = command.getOptionValue(option.attributeName())
        if (given !== undefined) set(args, given as never)
      }
      return args
    },
  }
}

export const commandsOf = (operation: Described): CommandDefinition[] =>
  operation.cli ? [operation.cli, ...(operation.cli.more ?? [])].flatMap(spec => commandsBy(operation, spec)) : []

function commandsBy(operation: Described, cli: CliSpec): CommandDefinition[] {
  const { setUp, read } = bindingOf(operation, cli)
  const extensions = EXTENSIONS.filter(({ operations }) => operations.includes(operation.name))
  return cli.commands.map((command, index) => ({
    command,
    summary: index === 0 ? cli.summary : `The same as "${cli.commands[0]}"`,
    examples: cli.examples,
    setUp(given) {
      setUp(given)
      for (const extension of extensions) extension.setUp?.(given)
    },
    async run(context, given) {
      const asked = { operation: operation.name, args: read(given) }
      for (const extension of extensions) await extension.before?.(context, given, asked)
      const outcome = await context.call(asked.operation, asked.args)
      try {
        for (const extension of extensions) await extension.after?.(context, given, outcome)
      } finally {
        context.report(outcome.result, outcome.text)
      }
    },
  }))
}

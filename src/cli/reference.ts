import type { Command } from 'commander'
import { ERROR_CODES } from '../base/errors.ts'
import { type Described, type JsonSchema, type Manifest, takesAnyJson } from '../local/manifest.ts'
import { TOOL_SETS } from '../mcp/tool-sets.ts'
import { SECTIONS } from './help.ts'
import { buildProgram, definitionsOf } from './program.ts'

const GENERATED = '<!-- Generated from the definitions by `npm run docs`. -->'

const code = (text: unknown): string => `\`${text}\``
const row = (cells: readonly string[]): string => `| ${cells.map(cell => cell.replaceAll('|', '\\|')).join(' | ')} |`
const table = (headings: readonly string[], rows: readonly string[][]): string =>
  rows.length > 0 ? [headings, headings.map(() => '---'), ...rows].map(row).join('\n') : ''
const page = (...parts: string[]): string => `${parts.filter(Boolean).join('\n\n')}\n`

function typeOf(schema: JsonSchema): string {
  if (takesAnyJson(schema)) return 'any JSON'
  if (schema.enum) return schema.enum.map(code).join(', ')
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ')
  if (schema.items) return `list of ${typeOf(schema.items)}`
  return schema.properties ? code(`{${fieldsOf(schema)}}`) : [schema.type].flat().join(' or ')
}

function fieldsOf({ properties = {}, required = [] }: JsonSchema, depth = 0): string {
  const field = ([name, schema]: [string, JsonSchema]): string => {
    const inner = schema.items ?? schema.anyOf?.[0] ?? schema
    const parts = inner.properties && depth < 2 && name !== 'author' ? `{${fieldsOf(inner, depth + 1)}}` : ''
    return `${name}${required.includes(name) ? '' : '?'}${schema.items ? `[${parts}]` : parts}`
  }
  const own = Object.entries(properties).filter(
    ([name]) => depth > 0 || !['unread', 'undelivered', 'last_synced'].includes(name),
  )
  return own.map(field).join(', ')
}

function operationSection({ name, surface, description, input, output, cli }: Described): string {
  const argument = ([field, schema]: [string, JsonSchema]): string[] => [
    code(input.required?.includes(field) ? field : `${field}?`),
    typeOf(schema),
    schema.description ?? '',
  ]
  const composed = name === 'room_manage'
  return page(
    `### ${name}`,
    composed
      ? `${description.split('\n')[0]} Its \`action\` is one of those [below](#actions-of-room_manage).`
      : surface === 'action'
        ? description.replace(/^./, first => first.toUpperCase())
        : description,
    composed ? '' : table(['argument', 'type', ''], Object.entries(input.properties ?? {}).map(argument)),
    fieldsOf(output) && `Result: ${code(fieldsOf(output))}`,
    cli ? `Command: ${code(`roomd ${cli.commands[0]}`)}` : '',
  ).trimEnd()
}

export function toolReference({ operations }: Manifest): string {
  const on = (surface: string): string[] =>
    operations.filter(operation => operation.surface === surface).map(operationSection)
  return page(
    '# Tools',
    GENERATED,
    "`?` marks what is optional. Any result may also carry `unread`, when your inbox is not empty. A write carries `undelivered` when no other member is in reach or acknowledges writes, and a read, search or briefing carries `last_synced` when none is [in reach](syncing.md#delivery). An `author` is `{participant_id, name, label?, member_id}`, with a [label](messages.md#names) where the name could be another's.",
    'Arguments are taken as models send them. A number, a boolean, a list or an object may be sent as text, and one item may stand for a list. `null` or `""` leaves an optional argument out, except that `""` is a value for `new_text`, `append` and the `description` of `update`. An argument that takes any JSON is kept as it is sent, so text stays text.',
    'A number that cannot be kept exactly is refused, and the error names its place. Send it as text. Examples are a long id such as `1234567890123456789`, a decimal with more digits than a 64-bit float holds, and `1e400`. Round numbers such as `1e21` are kept.',
    'An MCP result or error holds at most 30,000 bytes of JSON. A list is paged: while `has_more` is true, repeat the call with its `cursor`. Anything else that is too long comes [in parts](results.md#long-results) in the same way, and every tool takes the `cursor` of a part.',
    `A failure is \`{"error":{"code","message","details"}}\`, with one of these codes: ${ERROR_CODES.map(code).join(', ')}.`,
    table(
      ['`--tools`', 'offers'],
      Object.entries(TOOL_SETS).map(([set, names]) => [code(set), names?.map(code).join(', ') ?? 'every tool']),
    ),
    '## MCP tools',
    ...on('tool'),
    '## Actions of room_manage',
    ...on('action'),
    '## For the person only',
    'The command line, the dashboard and the library have these. Agents do not.',
    ...on('local'),
  )
}

const optionRows = (command: Command): string[][] =>
  command.options.filter(({ hidden }) => !hidden).map(({ flags, description }) => [code(flags), description])

export function commandReference(manifest: Manifest): string {
  const program = buildProgram(manifest)
  const definitions = definitionsOf(manifest).sort((a, b) => a.command.localeCompare(b.command, 'en'))
  const sections = definitions.map(({ command: path, summary, examples }) => {
    const command = path
      .split(' ')
      .reduce((parent, word) => parent.commands.find(child => child.name() === word) as Command, program)
    const alias = summary.startsWith('The same as')
    const usage = command.registeredArguments.map(argument =>
      argument.required ? ` <${argument.name()}>` : ` [${argument.name()}]`,
    )
    const shown = ['```sh', ...examples.map(line => `roomd ${line}`), '```'].join('\n')
    return page(
      `### ${code(`roomd ${path}${usage.join('')}`)}`,
      `${summary}.`,
      ...(alias ? [] : [table(['flag', ''], optionRows(command)), shown]),
    ).trimEnd()
  })
  const settings = manifest.settings.map(({ name, variable, description, default: usual }) => [
    code(name),
    code(variable),
    usual === null || String(usual) === '' ? '' : code(usual),
    description,
  ])
  return page(
    '# Commands and settings',
    GENERATED,
    'Every command exits non-zero on failure, and starts the daemon if it needs one. `--room` may be left out when there is one room.',
    table(
      ['group', 'commands'],
      Object.entries(SECTIONS).map(([heading, names]) => [
        heading,
        names
          .filter(name => program.commands.some(command => command.name() === name))
          .map(code)
          .join(', '),
      ]),
    ),
    table(['flag of every command', ''], optionRows(program)),
    '## Settings',
    'A flag comes first, then the variable, then what `roomd config set` saved. The data folder is `--home` or `ROOMD_HOME`.',
    table(['setting', 'variable', 'default', ''], settings),
    '## Commands',
    ...sections,
  )
}

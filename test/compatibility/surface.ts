import { z } from 'zod'
import { linkPayload } from '../../src/authority/link-text.ts'
import { buildProgram } from '../../src/cli/program.ts'
import { buildManifest } from '../../src/daemon/describe.ts'
import { DAEMON_FEATURES } from '../../src/daemon/features.ts'
import { agentKind } from '../../src/host/participants.ts'
import * as library from '../../src/index.ts'
import { takesAnyJson } from '../../src/local/manifest.ts'
import { headerSchema } from '../../src/log/entry.ts'
import { indexSchema } from '../../src/mailbox/head.ts'
import { addressesKind } from '../../src/net/address-book.ts'
import { CONTROL_KINDS } from '../../src/room/core-kinds.ts'
import { CONTROL_FRAMES } from '../../src/sync/frames.ts'

const described = schema =>
  JSON.stringify(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })).replace(/"\$schema":"[^"]+",?/, '')

/** What peers of different versions must read alike, one line for each. */
export function wireFormats() {
  const kinds = [...CONTROL_KINDS, agentKind, addressesKind, ...DAEMON_FEATURES.flatMap(({ kinds = [] }) => kinds)]
  return [
    `header ${described(headerSchema)}`,
    `link ${described(linkPayload)}`,
    `mailbox head ${described(indexSchema)}`,
    ...Object.entries(CONTROL_FRAMES).map(([name, schema]) => `frame ${name} ${described(schema)}`),
    ...kinds.map(
      ({ name, viewers, purgeable, body }) =>
        `kind ${name}${viewers ? ' viewers' : ''}${purgeable ? ' purgeable' : ''} ${described(body)}`,
    ),
  ].sort()
}

/** A format without the optional fields that it has gained, which a released daemon passes over. */
export function asReleased(line, released) {
  const name = line.slice(0, line.indexOf('{'))
  const old = released.find(one => one.startsWith(`${name}{`))
  if (!old) return line
  return name + JSON.stringify(narrowed(JSON.parse(line.slice(name.length)), JSON.parse(old.slice(name.length))))
}

function narrowed(schema, known) {
  for (const [index, choice] of schema.anyOf?.entries() ?? []) narrowed(choice, known?.anyOf?.[index])
  if (schema.items && known?.items) narrowed(schema.items, known.items)
  if (known?.properties && known.additionalProperties !== false)
    for (const field of Object.keys(schema.properties ?? {})) {
      if (field in known.properties) narrowed(schema.properties[field], known.properties[field])
      else delete schema.properties[field]
    }
  return schema
}

function* factsOf(schema, at, side) {
  if (schema.anyOf) for (const choice of schema.anyOf) yield* factsOf(choice, at, side)
  for (const type of [schema.type ?? []].flat()) yield `${at} ${type}`
  for (const value of side === 'takes' ? (schema.enum ?? []) : []) yield `${at} = ${value}`
  if (schema.items) yield* factsOf(schema.items, `${at}[]`, side)
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const required = schema.required?.includes(name) ?? false
    if (side === 'takes' ? !required : required) yield `${at}.${name} ${required ? 'always' : 'optional'}`
    if (takesAnyJson(field)) yield `${at}.${name} any`
    yield* factsOf(field, `${at}.${name}`, side)
  }
}

function* commandFacts(command, path) {
  yield `command ${path}`
  for (const [index, { required }] of command.registeredArguments.entries())
    yield `command ${path} argument ${index}${required ? '' : ' optional'}`
  for (const { long } of command.options) yield `command ${path} ${long}`
  for (const child of command.commands) yield* commandFacts(child, `${path} ${child.name()}`)
}

/** What a program may rely on, as facts that later versions may add to and must not drop. */
export function promisedSurface() {
  const manifest = buildManifest()
  const operations = manifest.operations.flatMap(({ name, surface, input, output }) => [
    `${name} is ${surface}`,
    // A new required argument changes this line.
    `${name} needs ${(input.required ?? []).toSorted().join() || 'nothing'}`,
    ...factsOf(input, `${name} takes `, 'takes'),
    ...factsOf(output, `${name} gives `, 'gives'),
  ])
  return [
    ...new Set([
      ...operations,
      ...commandFacts(buildProgram(manifest), 'roomd'),
      ...manifest.settings.map(({ name }) => `setting ${name}`),
      ...Object.keys(library).map(name => `export ${name}`),
      ...library.ERROR_CODES.map(code => `error ${code}`),
    ]),
  ].sort()
}

import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { parseAst } from 'vitest/node'

/** What only an agent, or someone at the command line, can act on. A quoted "roomd …" command is for anyone. */
const FOR_AGENTS = [
  /\b[a-z]+_[a-z_]+\b/,
  /(^|[\s(])--[a-z]/,
  /\bCall |\b(call again|the call|The call)\b/,
  /\b([Yy]our|this|its|Its) person\b/,
  /\bwith confirm\b|[Cc]onfirm it to go ahead|\b[Aa]ction "/,
]

/** Code that no call from the dashboard runs, and whose notices go to no person. A name after # is one declaration. */
const OUT_OF_REACH = [
  /^(cli|mcp|local|daemon|git|dashboard\/page)\//,
  /^harness\/(hooks|login|setup)\//,
  /^harness\/residents\/(guard|policy|presets|program|prompt|turn|sandbox\/.*)\.ts/,
  /^features\/(briefing|devices|instructions|record)\//,
  /^(host\/(long-results|text)|net\/(listening|libp2p-network)|store\/open|features\/(findings\/unasked|notes\/replace))\.ts/,
  /#(leftLines|notJoined|consultationText|ACTIONS|obstaclesTo|refuseResidents|noSandbox|agentStart)$/,
]

/** These name a setting or a flag that a person changes at the command line, and the dashboard does not. */
const FOR_THE_TERMINAL =
  /the setting (file_quota_mib|dht_bootstrap)|raise --max-connections|add --dht|with --no-sandbox/

/** Their arguments are for a log, a developer, or a tool's description. */
const isUnshown = ({ type, key, callee }) =>
  (type === 'Property' && ['description', 'cli', 'show', 'briefing'].includes(key.name)) ||
  (type === 'NewExpression' && ['Error', 'ProtocolError'].includes(callee.name)) ||
  (type === 'CallExpression' &&
    (callee.property?.name === 'describe' || (callee.object?.property ?? callee.object)?.name === 'log'))

const isWording = node =>
  node?.callee?.name === 'either' ||
  node?.tag?.name === 'words' ||
  (node?.type === 'ConditionalExpression' && [node.consequent, node.alternate].some(isWording))

/** The sentences in a file that a person may be shown and that speak to an agent, each after its declaration's name. */
function faultsIn(source) {
  const faults = []
  function visit(node, within, worded, tagged) {
    if (typeof node !== 'object' || node === null || isUnshown(node)) return
    if (node.callee?.name === 'either') return visit(node.arguments[1], within, worded)
    if (node.callee?.name === 'BadArguments') return
    if (node.type === 'VariableDeclarator' && isWording(node.init)) worded.add(node.id.name)
    const inScope = node.type === 'BlockStatement' ? new Set(worded) : worded
    const name = within ?? node.id?.name
    const text = node.quasis?.map(({ value }) => value.cooked).join('X') ?? node.value
    const prose = typeof text === 'string' && /\w \w+ \w/.test(text) ? text.replace(/"(roomd|git) [^"]*("|$)/g, '') : ''
    if (FOR_AGENTS.some(pattern => pattern.test(prose)) && !FOR_THE_TERMINAL.test(prose)) faults.push([name, text])
    // A template without the tag keeps only the agent's half.
    const isLost = part => isWording(part) || worded.has(part.name)
    if (node.quasis && !tagged && node.expressions.some(isLost)) faults.push([name, text])
    for (const child of Object.values(node)) visit(child, name, inScope, node.tag?.name === 'words')
  }
  visit(parseAst(source, { lang: 'ts' }), undefined, new Set())
  return faults
}

describe('wording for people', () => {
  test('no sentence that the dashboard can show names a tool, an argument or a flag', () => {
    const isInReach = place => !OUT_OF_REACH.some(pattern => pattern.test(place))
    const files = fs.readdirSync('src', { recursive: true }).map(file => file.replaceAll('\\', '/'))
    const faults = files
      .filter(file => file.endsWith('.ts') && isInReach(file))
      .flatMap(file =>
        faultsIn(fs.readFileSync(`src/${file}`, 'utf8')).flatMap(([name, text]) =>
          isInReach(`${file}#${name}`) ? `${file}#${name}: ${text}` : [],
        ),
      )
    expect(faults, 'Give each a wording for a person: see src/base/wording.ts').toEqual([])
  })

  test.each([
    [`fail('There is none. Call room_join first.')`, 1],
    [`fail(either('There is none. Call room_join first.', 'Join the room first.'))`, 0],
    [`fail(either('Give it a name.', 'Pass a display_name for it.'))`, 1],
    [`fail('To mend it, run "roomd sync --room X".')`, 0],
    ["const next = either('a', 'b'); fail(`It failed. $\u007bnext}`)", 1],
    ["const next = either('a', 'b'); fail(words`It failed. $\u007bnext}`)", 0],
  ])('the scan judges %s', (source, faults) => expect(faultsIn(source)).toHaveLength(faults))
})

// A small ACP agent with no model: the first word of what it is sent says what to do. Each prompt is added to
// NAME.prompts in its working folder, if it may write there.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'

const name = process.env.ROOMD_RESIDENT
let server
let tools
let cancelled

async function connect() {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js')
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js')
  const client = new Client({ name: 'scripted', version: '1' })
  const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]))
  await client.connect(new StdioClientTransport({ command: server.command, args: server.args, env }))
  return client
}

async function takeTurn({ params: { sessionId, prompt }, client }) {
  const [{ text }] = prompt
  await fs.promises.appendFile(`${name}.prompts`, `${JSON.stringify(text)}\n`).catch(() => {})
  const item = JSON.parse(/^<addressed-to-you.*\n(.*)/m.exec(text)?.[1] ?? JSON.stringify({ text: `told ${text}` }))
  const update = update => client.notify(acp.methods.client.session.update, { sessionId, update })
  const say = text => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })

  async function ask(call) {
    await update({ sessionUpdate: 'tool_call', toolCallId: 'call', ...call })
    const options = ['allow_always', 'allow_once', 'reject_once'].map(kind => ({ kind, name: kind, optionId: kind }))
    const request = { sessionId, toolCall: { toolCallId: 'call' }, options }
    return (await client.request(acp.methods.client.session.requestPermission, request)).outcome.optionId
  }
  async function call(tool, args) {
    if ((await ask({ title: `mcp__roomd__${tool}`, kind: 'other' })) !== 'allow_once') throw new Error('not allowed')
    tools ??= await connect()
    return JSON.parse((await tools.callTool({ name: tool, arguments: args })).content[0].text)
  }

  const { room_id, request_id, consultation_id, negotiation_id, task_id } = item
  const [word, ...rest] = (item.text ?? item.summary ?? item.title ?? '').split(' ')
  if (request_id && rest[0] !== 'undecided') {
    const decision = word === 'decline' ? 'declined' : 'accepted'
    await call('send_collab_response', { room_id, request_id, decision })
  }
  if (word === 'crash') process.exit(3)
  if (word === 'hang') {
    fs.writeFileSync(`${name}.hanging`, String(process.pid))
    await new Promise(resolve => {
      cancelled = resolve
    })
    return { stopReason: 'cancelled' }
  }
  if (consultation_id) {
    const contribution = { kind: item.wants, text: `The ${item.wants} of ${name}.` }
    await call('contribute_to_room_consultation', { room_id, consultation_id, ...contribution })
    if (item.topic === 'then crash') process.exit(3)
  } else if (negotiation_id) {
    await call('negotiate_propose', { room_id, negotiation_id, action: 'accept', confirmed_by_user: true })
  } else if (task_id) {
    if (word === 'do') await call('task_write', { action: 'complete', task_id, room_id: /room (\w{64})/.exec(text)[1] })
  } else if (request_id) {
    if (word === 'do') await call('send_collab_result', { room_id, request_id, status: 'completed', summary: 'Done.' })
  } else if (word === 'edit' || word === 'read') {
    await say('Let me try.')
    await say(await ask({ title: `${word} ${rest[0]}`, kind: word, locations: [{ path: rest[0] }] }))
  } else if (word === 'call') await say(JSON.stringify(await call(rest[0], JSON.parse(rest.slice(1).join(' ')))))
  else if (word === 'sh') {
    const { stdout, stderr } = spawnSync('sh', ['-c', rest.join(' ')], { encoding: 'utf8' })
    await say(`${stdout}${stderr}` || 'nothing')
  } else if (word === 'patch') {
    // As Codex does, it ends the prompt when a change is denied.
    const content = JSON.parse(rest.join(' ')).map(diff => ({ type: 'diff', ...diff }))
    if ((await ask({ title: 'Edit files', kind: 'edit', content })) !== 'allow_once') return { stopReason: 'cancelled' }
    await say('allowed')
  } else if (word === 'env') await say(Object.keys(process.env).join(' '))
  else if (word === 'pass') {
    const [next, ...others] = rest
    await call('send_text', { room_id, text: ['pass', ...others, next].join(' '), addressed_to: [next] })
    await say('NO_REPLY')
  } else for (const chunk of ['You said: ', item.text]) await say(chunk)
  return { stopReason: 'end_turn' }
}

if (fs.existsSync(`${name}.broken`)) {
  console.error('No model is configured.')
  process.exit(1)
}
const { closed } = acp
  .agent({ name: 'scripted' })
  .onRequest(acp.methods.agent.initialize, () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest(acp.methods.agent.session.new, ({ params }) => {
    server = params.mcpServers[0]
    return { sessionId: 'only' }
  })
  .onRequest(acp.methods.agent.session.prompt, takeTurn)
  .onNotification(acp.methods.agent.session.cancel, () => cancelled?.())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)))
await closed
process.exit(0)

import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import readline from 'node:readline'
import { onTestFinished } from 'vitest'
import { Client } from '../../src/local/client.ts'
import { PROGRAM, scratch } from './processes.ts'

/** A network namespace, which is removed when the test ends. `ip` runs that command inside it. */
export function namespace() {
  const name = `roomd-${randomBytes(4).toString('hex')}`
  execFileSync('ip', ['netns', 'add', name])
  onTestFinished(() => void execFileSync('ip', ['netns', 'delete', name]))
  const self = {
    name,
    prefix: ['ip', 'netns', 'exec', name],
    ip: words => execFileSync('ip', ['-n', name, ...words.split(' ')]),
    forward: on =>
      execFileSync('ip', ['netns', 'exec', name, 'sh', '-c', `echo ${+on} > /proc/sys/net/ipv4/ip_forward`]),
  }
  self.ip('link set lo up')
  self.forward(false)
  return self
}

/** A host that is cabled to the router, as NETWORK.2 to its NETWORK.1. */
export function hostBehind(router, network) {
  const host = namespace()
  const port = `to${network.replaceAll('.', '')}`
  router.ip(`link add ${port} type veth peer name eth0 netns ${host.name}`)
  router.ip(`address add ${network}.1/24 dev ${port}`)
  router.ip(`link set ${port} up`)
  host.ip('link set eth0 up')
  host.takeAddress = last => {
    host.ip('address flush dev eth0')
    host.ip(`address add ${network}.${last}/24 dev eth0`)
    host.ip(`route add default via ${network}.1`)
  }
  host.takeAddress(2)
  return host
}

/** Runs a program until the test ends, and gives it with all that it has printed. */
export function run([command, ...args], env = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] })
  const exited = once(child, 'exit')
  const printed = []
  for (const stream of [child.stdout, child.stderr]) stream.on('data', chunk => printed.push(chunk))
  onTestFinished(async () => void (child.kill('SIGKILL') && (await exited)))
  return { child, exited, printed: () => Buffer.concat(printed).toString() }
}

/** `roomd daemon` or `roomd relay`, once it is ready. */
export async function serve(where, words, env = {}) {
  const home = scratch()
  const program = run([...where.prefix, process.execPath, PROGRAM, ...words, '--json'], { ROOMD_HOME: home, ...env })
  const [line] = await once(readline.createInterface(program.child.stdout), 'line')
  return { ...program, home, ...JSON.parse(line) }
}

/** A daemon, spoken to over its socket file. Unlike a command, that never starts another outside the namespace. */
export async function daemonOn(where, env) {
  const daemon = await serve(where, ['daemon'], env)
  const caller = async agent => {
    const client = await Client.connect(daemon.home, { via: 'cli', agent })
    onTestFinished(() => client.close())
    return async (name, args = {}) => (await client.call(name, args)).result
  }
  return { ...daemon, call: await caller('agent'), cli: await caller() }
}

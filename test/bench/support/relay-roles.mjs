// One party of the relay benchmarks, in a process of its own. It prints a line of JSON when it is ready.
import { circuitRelayServer } from '@libp2p/circuit-relay-v2'
import { openDaemon } from '../../../dist/index.js'
import { now } from '../peers/lib/common.mjs'
import { echoNode, stockNode } from './circuits.mjs'

const say = value => console.log(JSON.stringify(value))

const roles = {
  async relay() {
    const relay = circuitRelayServer({ reservations: { applyDefaultLimit: false } })
    const node = await stockNode({ listen: ['/ip4/127.0.0.1/tcp/0/ws'], services: { relay } })
    say(`${node.getMultiaddrs()[0]}`)
  },

  echo: async relay => say((await echoNode(relay)).address),

  /** Says when each new value of one key could be read. */
  async reader(home, room, entity_path) {
    const daemon = await openDaemon({ home, listen: [] })
    const agent = daemon.agent('reader')
    await agent.call('room_join', { room })
    let next = 0
    daemon.on('change', async () => {
      const key = `k${next}`
      if (!(await agent.call('memory_read', { entity_path, key })).found || key !== `k${next}`) return
      next++
      say(now())
    })
    say('joined')
  },
}

const [role, ...args] = process.argv.slice(2)
await roles[role](...args)

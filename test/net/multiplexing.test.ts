import { randomBytes } from 'node:crypto'
import { expect, onTestFinished, test } from 'vitest'
import { createNode } from '../../src/net/node.ts'

const PROTOCOL = '/test/1'

async function node(listen) {
  const made = await createNode({ seed: randomBytes(32), listen, announce: [], maxConnections: 4 })
  await made.libp2p.start()
  onTestFinished(() => made.libp2p.stop())
  return made
}

test('small frames draw few window updates, and more than a window still flows', async () => {
  const [listener, caller] = await Promise.all([node(['/ip4/127.0.0.1/tcp/0']), node([])])
  let received = 0
  let arrived = () => {}
  await listener.libp2p.handle(PROTOCOL, stream =>
    stream.addEventListener('message', ({ data }) => {
      received += data.byteLength
      arrived()
    }),
  )
  const connection = await caller.dial(String(listener.libp2p.getMultiaddrs()[0]), AbortSignal.timeout(10_000))
  const stream = await connection.newStream(PROTOCOL)
  const deliver = bytes =>
    new Promise(resolve => {
      const due = received + bytes
      arrived = () => received === due && resolve()
      stream.send(new Uint8Array(bytes))
    })

  let updates = 0
  const { handleWindowUpdate } = stream
  stream.handleWindowUpdate = frame => {
    updates++
    handleWindowUpdate.call(stream, frame)
  }
  for (let frame = 0; frame < 200; frame++) await deliver(100)
  expect(updates).toBeLessThan(3)
  await deliver(2 ** 21)
  expect(updates).toBeGreaterThan(2)
})

// Autobase with a Hyperbee view, over one loopback TCP socket (Noise-encrypted by Hypercore). No swarm, no DHT.
// Options go to the Autobase constructor, e.g. { fastForward: false }.
import { once } from 'node:events'
import net from 'node:net'
import Autobase from 'autobase'
import Corestore from 'corestore'
import Hyperbee from 'hyperbee'
import { HOST } from '../lib/common.mjs'

export async function open({ dir, invite, onChange, options }) {
  const store = new Corestore(dir)
  const base = new Autobase(store, invite ? Buffer.from(invite.key, 'hex') : null, {
    valueEncoding: 'json',
    open: views =>
      new Hyperbee(views.get('entries'), { keyEncoding: 'utf-8', valueEncoding: 'utf-8', extension: false }),
    async apply(nodes, view) {
      const batch = view.batch({ update: false })
      for (const { value: op } of nodes) await batch.put(op.key, op.value)
      await batch.flush()
    },
    ...options,
  })
  base.on('update', onChange)
  await base.ready()

  const replicate = (socket, isInitiator) => {
    const stream = base.replicate(isInitiator)
    socket.setNoDelay(true).pipe(stream).pipe(socket)
    socket.on('error', () => stream.destroy())
    stream.on('error', () => socket.destroy())
  }
  const listener = net.createServer(socket => replicate(socket, false)).listen(0, HOST)
  await once(listener, 'listening')
  if (invite) replicate(net.connect(invite.port, HOST), true)

  return {
    invite: { key: base.key.toString('hex'), port: listener.address().port },
    put: (key, value) => base.append({ key, value }),
    putMany: pairs => base.append(pairs.map(([key, value]) => ({ key, value }))),
    get: async key => (await base.view.get(key))?.value,
    async *entries() {
      // After a fast-forward the view is sparse: prefetch it, or each block costs a round trip.
      const download = base.view.core.download({ start: 0, end: base.view.core.length })
      for await (const { key, value } of base.view.createReadStream()) yield [key, value]
      download.destroy()
    },
    async close() {
      listener.close()
      await base.close()
    },
  }
}

// Yjs + y-websocket through the unmodified reference server; y-leveldb on the server and both clients.
// Options: { persist: false } turns y-leveldb off everywhere.
import WebSocket from 'ws'
import { LeveldbPersistence } from 'y-leveldb'
import { WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { freePort, HOST } from '../lib/common.mjs'

const ROOM = 'bench'

export async function serve({ dir, options: { persist = true } }) {
  const port = await freePort()
  Object.assign(process.env, { HOST, PORT: port }, persist && { YPERSISTENCE: dir })
  const utils = import.meta.resolve('@y/websocket-server/utils')
  await import(new URL('server.js', utils))
  const store = (await import(utils)).getPersistence()?.provider
  return { invite: `ws://${HOST}:${port}`, flush: () => store?.tr, close: () => store?.destroy() }
}

export async function open({ dir, server, invite = server, onChange, options: { persist = true } }) {
  const store = persist ? new LeveldbPersistence(dir) : null
  const doc = (await store?.getYDoc(ROOM)) ?? new Y.Doc()
  const map = doc.getMap('entries')
  doc.on('update', update => {
    store?.storeUpdate(ROOM, update) // write-behind, as the reference server does it
    onChange()
  })
  const provider = invite && new WebsocketProvider(invite, ROOM, doc, { WebSocketPolyfill: WebSocket, disableBc: true })
  if (provider) await new Promise(resolve => provider.once('sync', resolve))
  return {
    invite,
    put: (key, value) => map.set(key, value),
    putMany: pairs =>
      doc.transact(() => {
        for (const [key, value] of pairs) map.set(key, value)
      }),
    get: key => map.get(key),
    entries: () => map.entries(),
    flush: () => store?.tr,
    async close() {
      provider?.destroy()
      await store?.destroy()
    },
  }
}

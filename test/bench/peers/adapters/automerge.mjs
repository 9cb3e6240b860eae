// automerge-repo, one document, nodefs storage. A hosts the websocket server and B dials it.
// Values are ImmutableString (a register, like the other peers); a bare string would be a per-character CRDT.
import { once } from 'node:events'
import fs from 'node:fs'
import { ImmutableString, Repo } from '@automerge/automerge-repo'
import { WebSocketClientAdapter, WebSocketServerAdapter } from '@automerge/automerge-repo-network-websocket'
import { NodeFSStorageAdapter } from '@automerge/automerge-repo-storage-nodefs'
import { WebSocketServer } from 'ws'
import { HOST } from '../lib/common.mjs'

export async function open({ dir, invite, onChange }) {
  const listener = invite ? null : new WebSocketServer({ host: HOST, port: 0 })
  const network = invite ? new WebSocketClientAdapter(invite.address) : new WebSocketServerAdapter(listener)
  const repo = new Repo({ network: [network], storage: new NodeFSStorageAdapter(`${dir}/repo`) })
  if (listener) await once(listener, 'listening')

  const urlFile = `${dir}/url`
  const url = invite?.url ?? (fs.existsSync(urlFile) ? fs.readFileSync(urlFile, 'utf8') : null)
  const handle = url ? await repo.find(url) : repo.create({})
  fs.writeFileSync(urlFile, handle.url)
  handle.on('change', onChange)

  const putMany = pairs =>
    handle.change(doc => {
      for (const [key, value] of pairs) doc[key] = new ImmutableString(value)
    })
  return {
    invite: invite ?? { url: handle.url, address: `ws://${HOST}:${listener.address().port}` },
    put: (key, value) => putMany([[key, value]]),
    putMany,
    get: key => handle.doc()[key]?.toString(),
    entries: () => Object.entries(handle.doc()).map(([key, value]) => [key, value.toString()]),
    flush: () => repo.flush(),
    close: () => repo.shutdown(),
  }
}

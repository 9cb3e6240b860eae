import { WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { type DaemonPulse, type People, PULSE, type RoomPulse } from '../../contract.ts'
import { call, Failure, signIn, token } from './api.ts'
import { Store } from './store.ts'

const RETRY_MS = 1500

export interface Pulse extends DaemonPulse {
  status: 'connecting' | 'live' | 'down' | 'signed_out'
  /** Counts connections. Revisions start again with each. */
  connection: number
  rooms: RoomPulse[]
}

export const pulse = new Store<Pulse>({
  status: 'connecting',
  connection: 0,
  rooms: [],
  name: '',
  member_id: '',
  joining: [],
  revision: 0,
})

/** By room. It changes seldom, so every name on the page can follow it. */
export const people = new Store<Record<string, People>>({})

export const providerFor = (name: string, doc: Y.Doc): WebsocketProvider =>
  new WebsocketProvider(`ws://${location.host}/yjs`, name, doc, { protocols: [token()], disableBc: true })

/** Resolves when the connection ends. */
function follow(): Promise<void> {
  const doc = new Y.Doc()
  const provider = providerFor(PULSE, doc)
  const connection = pulse.value.connection + 1
  doc.getMap('people').observe(({ target }) => people.set(target.toJSON()))
  doc.on('update', () => {
    const rooms = [...doc.getMap<RoomPulse>('rooms').values()].sort((a, b) => a.founded - b.founded)
    pulse.set({ ...(doc.getMap('daemon').get('state') as DaemonPulse), rooms, connection, status: 'live' })
  })
  return new Promise<void>(resolve => provider.once('connection-close', () => resolve())).then(() => {
    provider.destroy()
    doc.destroy()
  })
}

/** Follows the daemon for as long as the page is open, through its restarts. */
export async function connect(): Promise<never> {
  for (;;) {
    let status: Pulse['status'] = 'down'
    try {
      await signIn()
      // A WebSocket does not say why it was refused.
      await call('daemon_status', {})
      await follow()
    } catch (error) {
      if (error instanceof Failure && error.code === 'signed_out') status = 'signed_out'
    }
    pulse.set({ ...pulse.value, status })
    await new Promise(resolve => setTimeout(resolve, RETRY_MS))
  }
}

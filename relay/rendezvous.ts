import type { Connection, Stream } from '@libp2p/interface'
import { readMessages, sendMessage, TO_RELAY } from '../src/net/relays/rendezvous.ts'
import type { Client, Clients } from './clients.ts'
import type { Registrant, Registry } from './registry.ts'

/** A client that lets this much news go unread is dropped. */
const MAX_UNSENT_BYTES = 4 * 1024 * 1024
const READ_REFUSAL_WITHIN = 1000

/** Serves a connection's rendezvous stream. The connection and its registrations end with it. */
export async function serveRendezvous(
  stream: Stream,
  connection: Connection,
  { clients, registry }: { clients: Clients; registry: Registry },
): Promise<void> {
  let guest: { client: Client; registrant: Registrant } | undefined
  let refused = false
  stream.maxWriteBufferLength = MAX_UNSENT_BYTES
  const greet = (proof?: Uint8Array): void => {
    const client = clients.admit(connection, proof)
    if (typeof client === 'string') {
      refused = true
      sendMessage(stream, { t: 'refused', reason: client })
      clients.drop(connection, client, READ_REFUSAL_WITHIN)
      return
    }
    const send: Registrant['send'] = message => sendMessage(stream, message)
    guest = { client, registrant: { device: client.device, keys: new Set(), send } }
    send({ t: 'welcome' })
  }
  await readMessages(stream, TO_RELAY, message => {
    if (refused) return
    if (!guest) return message?.t === 'hello' ? greet(message.proof) : clients.drop(connection, 'malformed')
    if (!clients.mayAsk(guest.client)) return
    if (message?.t === 'register') registry.register(guest.registrant, message.key)
    else if (message?.t === 'unregister') registry.unregister(guest.registrant, message.key)
  })
  if (guest) for (const key of guest.registrant.keys) registry.unregister(guest.registrant, key)
  if (stream.status === 'aborted' && !refused) clients.drop(connection, 'malformed')
  else connection.abort(new Error('the rendezvous ended'))
}

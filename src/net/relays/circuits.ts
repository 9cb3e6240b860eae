import type { Connection, MultiaddrConnection, PeerId, Stream, Upgrader } from '@libp2p/interface'
import { pbStream } from '@libp2p/utils'
import { HANDSHAKE_WITHIN } from '../lobby.ts'
import { peerIdOfBytes } from '../peer-ids.ts'
import {
  CIRCUIT_MESSAGES,
  CIRCUIT_STREAMS,
  HOP_PROTOCOL,
  HopMessage,
  Status,
  StopMessage,
  streamToMaConnection,
} from './circuit-parts.ts'

const REFUSALS: Partial<Record<Status, string>> = {
  NO_RESERVATION: 'it has left the relay',
  CONNECTION_FAILED: 'it did not answer the relay',
  RESOURCE_LIMIT_EXCEEDED: 'the relay is full',
}

const socketOver = (stream: Stream, relay: Connection, peer: PeerId): MultiaddrConnection =>
  streamToMaConnection({
    stream,
    remoteAddr: relay.remoteAddr.encapsulate(`/p2p-circuit/p2p/${peer}`),
    log: stream.log,
  })

async function hop<T>(
  relay: Connection,
  request: HopMessage,
  signal: AbortSignal,
  use: (stream: Stream, answer: HopMessage) => Promise<T>,
): Promise<T> {
  const stream = await relay.newStream(HOP_PROTOCOL, { signal, ...CIRCUIT_STREAMS })
  try {
    const messages = pbStream(stream, CIRCUIT_MESSAGES)
    await messages.write(request, HopMessage, { signal })
    const answer = await messages.read(HopMessage, { signal })
    const { status = Status.UNUSED } = answer
    if (status !== Status.OK) throw new Error(REFUSALS[status] ?? `the relay answered ${status}`)
    return await use(messages.unwrap(), answer)
  } catch (error) {
    stream.abort(error as Error)
    throw error
  }
}

/** Asks the relay to pass on circuits to this connection. Gives the reservation's expiry, by the relay's clock. */
export const reserve = (relay: Connection, signal: AbortSignal): Promise<number> =>
  hop(relay, { type: HopMessage.Type.RESERVE }, signal, async (stream, { reservation }) => {
    await stream.close({ signal })
    return Number(reservation?.expire ?? 0) * 1000
  })

/** A connection through the relay, with a Noise session of its own that the relay cannot read. */
export function openCircuit(
  upgrader: Upgrader,
  relay: Connection,
  peer: PeerId,
  signal: AbortSignal,
): Promise<Connection> {
  const request = { type: HopMessage.Type.CONNECT, peer: { id: peer.toMultihash().bytes, addrs: [] } }
  return hop(relay, request, signal, stream => upgrader.upgradeOutbound(socketOver(stream, relay, peer), { signal }))
}

/** The other end of `openCircuit`. If it throws, libp2p aborts the stream. */
export async function acceptCircuit(upgrader: Upgrader, relay: Connection, stream: Stream): Promise<void> {
  const signal = AbortSignal.timeout(HANDSHAKE_WITHIN)
  const messages = pbStream(stream, CIRCUIT_MESSAGES)
  const { type, peer } = await messages.read(StopMessage, { signal })
  if (type !== StopMessage.Type.CONNECT || !peer) throw new Error('the relay sent a malformed circuit')
  await messages.write({ type: StopMessage.Type.STATUS, status: Status.OK }, StopMessage, { signal })
  await upgrader.upgradeInbound(socketOver(messages.unwrap(), relay, peerIdOfBytes(peer.id)), { signal })
}

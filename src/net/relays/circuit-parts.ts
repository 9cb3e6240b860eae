// The package exports only a whole server and a whole client. Its server buffers without limit for a slow reader, and
// its client loses reservations when it has several relays. So roomd drives the protocol itself, with their parts.
export { HopMessage, Status, StopMessage } from '../../../node_modules/@libp2p/circuit-relay-v2/dist/src/pb/index.js'
export { streamToMaConnection } from '../../../node_modules/@libp2p/circuit-relay-v2/dist/src/transport/stream-to-conn.js'

export const HOP_PROTOCOL = '/libp2p/circuit/relay/0.2.0/hop'
export const STOP_PROTOCOL = '/libp2p/circuit/relay/0.2.0/stop'

export const MAX_CIRCUITS = 512
export const CIRCUIT_STREAMS = { maxInboundStreams: MAX_CIRCUITS, maxOutboundStreams: MAX_CIRCUITS }
export const CIRCUIT_MESSAGES = { maxDataLength: 4096, maxBufferSize: 256 * 1024 }

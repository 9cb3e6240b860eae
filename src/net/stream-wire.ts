import type { Connection, Stream } from '@libp2p/interface'
import { Uint8ArrayList } from 'uint8arraylist'
import type { DeviceId } from '../base/ids.ts'
import type { Endpoint, Path, Wire } from '../sync/wire.ts'

const LENGTH_BYTES = 4
/** Far above the sync window, so only a peer that asks and never reads comes near it. */
const MAX_UNSENT_BYTES = 32 * 1024 * 1024
const CLOSE_WITHIN = 5000

export function pathOf({ remoteAddr }: Connection): Path {
  const address = remoteAddr.toString()
  return { kind: address.includes('/p2p-circuit') ? 'relay' : 'direct', address }
}

/** Carries frames, each behind its length, over a libp2p stream. It resolves when the stream has ended. */
export function carry(
  stream: Stream,
  peer: { device: DeviceId; path: Path },
  attach: (wire: Wire) => Endpoint,
): Promise<void> {
  const abort = (error: unknown): void => stream.abort(error as Error)
  stream.maxWriteBufferLength = MAX_UNSENT_BYTES
  const endpoint = attach({
    peer: peer.device,
    path: peer.path,
    send(frame) {
      const length = Buffer.allocUnsafe(LENGTH_BYTES)
      length.writeUInt32BE(frame.length)
      try {
        stream.send(Buffer.concat([length, frame]))
      } catch (error) {
        abort(error)
      }
    },
    close() {
      if (stream.status !== 'open') return
      const timeout = setTimeout(() => abort(new Error('the peer did not close its side')), CLOSE_WITHIN).unref()
      stream.addEventListener('close', () => clearTimeout(timeout))
      stream.close().catch(abort)
    },
  })
  const unread = new Uint8ArrayList()
  stream.addEventListener('message', ({ data }) => {
    unread.append(data)
    while (unread.length >= LENGTH_BYTES) {
      const end = LENGTH_BYTES + unread.getUint32(0, false)
      if (end > LENGTH_BYTES + endpoint.maxFrameBytes) return abort(new Error('a frame is too large'))
      if (unread.length < end) return
      const frame = unread.subarray(LENGTH_BYTES, end)
      unread.consume(end)
      endpoint.receive(frame)
    }
  })
  return new Promise(resolve => {
    // Later, so that a wire which fails while sending does not call back into the session that is sending.
    const end = (): void =>
      queueMicrotask(() => {
        endpoint.closed()
        resolve()
      })
    if (stream.status !== 'open') end()
    stream.addEventListener('remoteCloseWrite', end)
    stream.addEventListener('close', end)
  })
}

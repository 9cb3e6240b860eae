import { yamux } from '@chainsafe/libp2p-yamux'
import type { StreamMuxerFactory } from '@libp2p/interface'
import { HEARTBEAT } from './watchdog.ts'

/** Parts of the library's streams that its types hide. A test holds that they are still there. */
interface Windowed {
  recvWindow: number
  recvWindowCapacity: number
  sendWindowUpdate(): void
}

interface Muxer {
  _newStream(...given: unknown[]): Windowed
}

/** The library answers every frame with a window update, which doubles the packets. One for a quarter window is enough. */
function updateSparingly(stream: Windowed): Windowed {
  const update = stream.sendWindowUpdate.bind(stream)
  stream.sendWindowUpdate = () => {
    const used = stream.recvWindow - stream.recvWindowCapacity
    // With nothing used, the update opens or accepts the stream.
    if (used === 0 || used >= stream.recvWindow / 4) update()
  }
  return stream
}

/** Standard yamux. `streamWindow` is the most that a peer may send on one stream before it is read. */
export const multiplexing = (streamWindow?: number) => (): StreamMuxerFactory => {
  const factory = yamux({
    keepAliveInterval: HEARTBEAT,
    ...(streamWindow && { streamOptions: { maxStreamWindowSize: streamWindow } }),
  })()
  const create = factory.createStreamMuxer.bind(factory)
  factory.createStreamMuxer = connection => {
    const muxer = create(connection)
    const parts = muxer as unknown as Muxer
    const newStream = parts._newStream.bind(muxer)
    parts._newStream = (...given) => updateSparingly(newStream(...given))
    return muxer
  }
  return factory
}

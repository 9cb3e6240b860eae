import type { Stream } from '@libp2p/interface'
import { Uint8ArrayList } from 'uint8arraylist'

const LENGTH_BYTES = 4

/** Sends a frame behind its length. A stream that cannot take it is aborted. */
export function sendFrame(stream: Stream, frame: Uint8Array): void {
  const length = Buffer.allocUnsafe(LENGTH_BYTES)
  length.writeUInt32BE(frame.length)
  try {
    stream.send(Buffer.concat([length, frame]))
  } catch (error) {
    stream.abort(error as Error)
  }
}

export interface FrameReader {
  /** Asked before each frame. A longer one aborts the stream on its length alone. */
  readonly maxFrameBytes: number
  receive(frame: Uint8Array): void
}

/** Hands over each frame that arrives. It resolves when the peer has stopped sending, for whatever reason. */
export function readFrames(stream: Stream, reader: FrameReader): Promise<void> {
  const unread = new Uint8ArrayList()
  stream.addEventListener('message', ({ data }) => {
    unread.append(data)
    while (unread.length >= LENGTH_BYTES && stream.status !== 'aborted') {
      const end = LENGTH_BYTES + unread.getUint32(0, false)
      if (end > LENGTH_BYTES + reader.maxFrameBytes) return stream.abort(new Error('a frame is too large'))
      if (unread.length < end) return
      const frame = unread.subarray(LENGTH_BYTES, end)
      unread.consume(end)
      reader.receive(frame)
    }
  })
  return new Promise(resolve => {
    if (stream.status !== 'open') resolve()
    stream.addEventListener('remoteCloseWrite', () => resolve())
    stream.addEventListener('close', () => resolve())
  })
}

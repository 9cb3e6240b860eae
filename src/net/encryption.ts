import { noise } from '@chainsafe/libp2p-noise'
import type { MessageStream } from '@libp2p/interface'

/** Noise hands over a message's length and its content as two buffers, which would travel as two packets. */
function inOnePiece<Stream extends MessageStream>(stream: Stream): Stream {
  const send = stream.send.bind(stream)
  stream.send = data => send(data.subarray())
  return stream
}

/** Standard Noise, as libp2p speaks it. */
export const encryption: ReturnType<typeof noise> = components => {
  const encrypter = noise()(components)
  const [outbound, inbound] = [encrypter.secureOutbound.bind(encrypter), encrypter.secureInbound.bind(encrypter)]
  encrypter.secureOutbound = (stream, options) => outbound(inOnePiece(stream), options)
  encrypter.secureInbound = (stream, options) => inbound(inOnePiece(stream), options)
  return encrypter
}

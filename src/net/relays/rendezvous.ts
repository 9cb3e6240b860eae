import type { Stream } from '@libp2p/interface'
import { z } from 'zod'
import { toCbor, tryCbor } from '../../base/cbor.ts'
import { bytesOf, type DeviceId, fromHex, hexId, type RoomId, toHex } from '../../base/ids.ts'
import { hashText } from '../../identity/crypto.ts'
import { readFrames, sendFrame } from '../framing.ts'

export const RENDEZVOUS_PROTOCOL = '/roomd/rendezvous/1'
export const MAX_KEYS_A_CLIENT = 1024
export const MAX_DEVICES_A_KEY = 1024

/** What a room is registered under. It differs from relay to relay, so that operators cannot compare notes. */
export const meetingKey = (room: RoomId, relay: DeviceId): string =>
  toHex(hashText(`roomd/1/rendezvous\0${relay}`, fromHex(room)))

/** Shows that the client knows the token. It is of no use to another client, or at another relay. */
export const tokenProof = (token: string, client: string, relay: string): Uint8Array =>
  hashText(`roomd/1/relay-token\0${client}${relay}`, hashText(token))

const key = hexId()
const device = hexId<DeviceId>()

/** One direction's messages, by their `t`. */
interface Direction<Message> {
  maxFrameBytes: number
  schema: z.ZodType<Message>
  types: readonly string[]
}

function direction<const Options extends readonly [z.ZodObject, ...z.ZodObject[]]>(
  maxFrameBytes: number,
  options: Options,
): Direction<z.output<Options[number]>> {
  const schema = z.discriminatedUnion('t', options) as z.ZodType<z.output<Options[number]>>
  return { maxFrameBytes, schema, types: options.map(({ shape }) => shape.t.value) }
}

export const TO_RELAY = direction(256, [
  z.object({ t: z.literal('hello'), proof: bytesOf(32).optional() }),
  z.object({ t: z.literal('register'), key }),
  z.object({ t: z.literal('unregister'), key }),
])

export const FROM_RELAY = direction(128 * 1024, [
  z.object({ t: z.literal('welcome') }),
  z.object({ t: z.literal('refused'), reason: z.string().max(64) }),
  z.object({ t: z.literal('members'), key, devices: z.array(device).max(MAX_DEVICES_A_KEY), full: z.boolean() }),
  z.object({ t: z.literal('arrived'), key, device }),
  z.object({ t: z.literal('left'), key, device }),
])

export type ToRelay = z.output<typeof TO_RELAY.schema>
export type FromRelay = z.output<typeof FROM_RELAY.schema>

export const sendMessage = (stream: Stream, message: ToRelay | FromRelay): void => sendFrame(stream, toCbor(message))

const typed = z.object({ t: z.string() })

/** As `readFrames`. Junk aborts the stream. A message of a type that a later version added is `undefined`. */
export const readMessages = <Message>(
  stream: Stream,
  { maxFrameBytes, schema, types }: Direction<Message>,
  receive: (message: Message | undefined) => void,
): Promise<void> =>
  readFrames(stream, {
    maxFrameBytes,
    receive(frame) {
      const decoded = tryCbor(frame)
      const message = schema.safeParse(decoded).data
      const t = typed.safeParse(decoded).data?.t
      if (message || (t !== undefined && !types.includes(t))) receive(message)
      else stream.abort(new Error('a message is malformed'))
    },
  })

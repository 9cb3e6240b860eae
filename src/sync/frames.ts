import { z } from 'zod'
import { cardSchema, VERDICTS } from '../authority/door.ts'
import { toCbor, tryCbor } from '../base/cbor.ts'
import { ERROR_CODES, ProtocolError } from '../base/errors.ts'
import { anyBytes, bytesOf, type DeviceId, type EntryId, hexId, type LogId } from '../base/ids.ts'
import { packedRef } from '../log/entry.ts'
import { encodeRun, MAX_RUN_BYTES, type RawRun, splitRun } from '../log/run.ts'

export const SYNC_VERSION = 1
export const MAX_FRAME_BYTES = MAX_RUN_BYTES + 1024
/** A peer that has yet to prove that it knows the room sends only its hello. */
export const MAX_HELLO_BYTES = 256
/** How many bytes of runs may be on their way before the receiver gives credit for more. */
export const WINDOW_BYTES = 4 * 1024 * 1024
export const MAX_TIPS = 4096
export const MAX_WANTED = 64

const CONTROL = 0
const RUN = 1

export const WAKES = ['resident', 'hook', 'poll', 'none'] as const
export type Wake = (typeof WAKES)[number]

const agentsPresent = z.array(z.object({ name: z.string().max(64), wake: z.enum(WAKES).catch('poll') })).max(256)
export type AgentsPresent = z.infer<typeof agentsPresent>

const logs = z.array(hexId<LogId>()).max(MAX_TIPS)
const channel = z.string().max(64)

/** Every frame but a run, by its `t`. `docs/spec/sync.md` says when each is sent. */
export const CONTROL_FRAMES = {
  hello: z.object({ version: z.int().min(1), mac: bytesOf(32) }),
  card: z.object({ card: cardSchema }),
  door: z.object({ verdict: z.enum(VERDICTS).catch('pending') }),
  digest: z.object({ hash: bytesOf(32) }),
  tips: z.object({ tips: z.array(packedRef).max(MAX_TIPS), all: z.boolean() }),
  credit: z.object({ bytes: z.int().min(0) }),
  mute: z.object({ logs }),
  unmute: z.object({ logs }),
  want: z.object({ refs: z.array(packedRef).max(MAX_WANTED) }),
  body: z.object({ id: hexId<EntryId>(), body: anyBytes }),
  presence: z.object({
    agents: agentsPresent,
    others: z.array(z.object({ device: hexId<DeviceId>(), agents: agentsPresent })).max(256),
  }),
  tell: z.object({ channel, payload: z.unknown().optional() }),
  ask: z.object({ id: z.int(), channel, payload: z.unknown().optional() }),
  answer: z.object({
    id: z.int(),
    payload: z.unknown().optional(),
    error: z
      .object({
        code: z.enum(ERROR_CODES).catch('invalid_state'),
        message: z.string().max(4096),
        details: z.record(z.string(), z.unknown()).optional(),
      })
      .optional(),
  }),
} as const

type ControlType = keyof typeof CONTROL_FRAMES
export type Frame =
  { [T in ControlType]: { t: T } & z.infer<(typeof CONTROL_FRAMES)[T]> }[ControlType] | { t: 'run'; run: RawRun }
export type FrameOf<T extends Frame['t']> = Extract<Frame, { t: T }>

export const encodeFrame = (frame: Frame): Uint8Array =>
  frame.t === 'run'
    ? Buffer.concat([Uint8Array.of(RUN), encodeRun(frame.run)])
    : Buffer.concat([Uint8Array.of(CONTROL), toCbor(frame)])

const typed = z.object({ t: z.string() })

/** Undefined for a frame of a type that a later version added. */
export function decodeFrame(bytes: Uint8Array): Frame | undefined {
  if (bytes.length > MAX_FRAME_BYTES) throw new ProtocolError('a frame is too large')
  if (bytes[0] === RUN) return { t: 'run', run: splitRun(bytes.subarray(1)) }
  const decoded = bytes[0] === CONTROL ? tryCbor(bytes.subarray(1)) : undefined
  const t = typed.safeParse(decoded).data?.t
  if (t === undefined) throw new ProtocolError('a frame is malformed')
  if (!Object.hasOwn(CONTROL_FRAMES, t)) return undefined
  const parsed = CONTROL_FRAMES[t as ControlType].safeParse(decoded)
  if (!parsed.success) throw new ProtocolError(`a ${t} frame is malformed`)
  return { t, ...parsed.data } as Frame
}

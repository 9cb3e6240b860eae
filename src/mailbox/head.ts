import { z } from 'zod'
import { signatureSchema } from '../authority/acts.ts'
import { cardSchema, isGenuine } from '../authority/door.ts'
import { toCbor, tryCbor } from '../base/cbor.ts'
import type { Random } from '../base/environment.ts'
import { anyBytes, bytesOf, type DeviceId, fromHex, hexId, type RoomId, toHex } from '../base/ids.ts'
import { decrypt, encrypt, KEY_BYTES, SEALED_KEY_BYTES, sealKey, unsealKey } from '../identity/boxes.ts'
import { hash, type SigningKey, verify } from '../identity/crypto.ts'
import { packedRef } from '../log/entry.ts'
import { MAX_PART_BYTES } from './carrier.ts'
import { TAG_BYTES, tagOf } from './names.ts'

const HEAD_FORMAT = 1

const tag = bytesOf(TAG_BYTES)
const key = bytesOf(KEY_BYTES)
const partId = z.string().regex(/^[0-9a-f]{40,64}$/)

/** An entry and those that precede it in its log, down to a `seq`, and whether they are authority entries. */
const spanSchema = z.tuple([packedRef, z.int().min(1), z.boolean()])
export type Span = z.infer<typeof spanSchema>

const partSchema = z.object({ id: partId, key, bytes: z.int().min(0).max(MAX_PART_BYTES) })
export type Part = z.infer<typeof partSchema>

/** `erased` counts the entries that were packed without a body, and `which` is their `markOf`. */
const contents = { spans: z.array(spanSchema), erased: z.int().min(0), which: z.int().min(0).optional() }
const segmentSchema = partSchema.extend(contents)
export type Segment = z.infer<typeof segmentSchema>
const tailSchema = z.object({ ...contents, runs: anyBytes })
export type Packed = z.infer<typeof tailSchema>

/** What a head's writer knew of who may read: the authority log's tips, and a tag for each other ending. */
const horizonSchema = z.object({ acts: z.array(packedRef), ended: z.array(z.string()) })
export type Horizon = z.infer<typeof horizonSchema>

export const indexSchema = z.object({
  device: hexId<DeviceId>(),
  card: cardSchema,
  /** For taking turns: its writer's time, one more than any head's turn that it saw, and whether others went first. */
  at: z.number(),
  turn: z.number(),
  waited: z.boolean(),
  /** It was pushed for an authority entry or a first seat, and so uses up nobody's turn. */
  urgent: z.boolean().optional(),
  horizon: horizonSchema,
  /** The keys of other heads, for readers whom their writers did not know. */
  keys: z.array(key),
  segments: z.array(segmentSchema),
  /** The newest entries, until they are enough for a segment. So a small write takes one fetch to read. */
  tail: tailSchema.optional(),
  files: z.array(z.object({ name: z.string(), parts: z.array(partSchema) })),
  /** Parts that this device could not get or read. They count as missing, so that they are pushed again. */
  damaged: z.array(partId),
  /** Only on the lock ref: the runs that count because this head is there, and the id of their term. */
  offer: z.object({ term: z.string(), runs: z.array(anyBytes).max(4) }).optional(),
})
export type Index = z.infer<typeof indexSchema>

const outsideSchema = z.tuple([
  tag, // of the key
  z.array(z.tuple([tag, bytesOf(SEALED_KEY_BYTES)])), // the key, for each reader
  z.tuple([bytesOf(32), signatureSchema]).nullable(), // the door
  z.array(tag), // links that have ended
])
const envelopeSchema = z.tuple([z.literal(HEAD_FORMAT), anyBytes, anyBytes])
const insideSchema = z.tuple([signatureSchema, anyBytes])

export interface Address {
  /** The signing keys whose holders may read it. */
  readers: readonly string[]
  door?: { key: string; signedBy: SigningKey }
  /** The keys of links whose holders are to learn that they are of no more use. */
  endedLinks?: readonly string[]
}

const signed = (room: RoomId, outside: Uint8Array, index: Uint8Array): Buffer =>
  Buffer.concat([fromHex(room), hash(outside), hash(index)])

export const keyTagOf = (room: RoomId, key: Uint8Array): string => tagOf(room, 'key', toHex(key))

export const partsOf = ({ segments, files }: Index): Part[] => [...segments, ...files.flatMap(({ parts }) => parts)]

export interface Sealer {
  room: RoomId
  device: SigningKey<DeviceId>
  random: Random
}

/** Signs a payload, encrypts it under the key, and seals that key to each reader. */
export function sealHead({ room, device, random }: Sealer, payload: unknown, key: Uint8Array, to: Address): Uint8Array {
  const keyTag = keyTagOf(room, key)
  const seals = to.readers
    .map(reader => ({ reader, tag: tagOf(room, 'reader', keyTag + reader) }))
    .sort((a, b) => (a.tag < b.tag ? -1 : 1))
    .flatMap(({ reader, tag }) => {
      const sealed = sealKey(key, reader)
      return sealed ? [[fromHex(tag), sealed]] : []
    })
  const door = to.door && [fromHex(to.door.key), to.door.signedBy.sign('mailbox-door', fromHex(to.door.key))]
  const ended = (to.endedLinks ?? []).map(link => fromHex(tagOf(room, 'ended', link)))
  const outside = toCbor([fromHex(keyTag), seals, door ?? null, ended])
  const body = toCbor(payload)
  const inside = toCbor([device.sign('mailbox', signed(room, outside, body)), body])
  return toCbor([HEAD_FORMAT, outside, encrypt(inside, key, random)])
}

/** A head as anyone may read it. Nothing in it is proven until `open` has given its payload. */
export class Envelope {
  readonly keyTag: string
  readonly #seals: Map<string, Uint8Array>
  readonly #door: [Uint8Array, Uint8Array] | null
  readonly #ended: Set<string>
  readonly #readers = new Map<string, Uint8Array | undefined>()

  private constructor(
    private readonly room: RoomId,
    readonly bytes: Uint8Array,
    private readonly halves: { outside: Uint8Array; inside: Uint8Array },
    [keyTag, seals, door, ended]: z.infer<typeof outsideSchema>,
  ) {
    this.keyTag = toHex(keyTag)
    this.#seals = new Map(seals.map(([tag, sealed]) => [toHex(tag), sealed]))
    this.#door = door
    this.#ended = new Set(ended.map(tag => toHex(tag)))
  }

  static read(room: RoomId, bytes: Uint8Array): Envelope | undefined {
    const [, outside, inside] = envelopeSchema.safeParse(tryCbor(bytes)).data ?? []
    const fields = outside && outsideSchema.safeParse(tryCbor(outside)).data
    return fields && inside && new Envelope(room, bytes, { outside, inside }, fields)
  }

  get readerCount(): number {
    return this.#seals.size
  }

  isFor(reader: string): boolean {
    return this.#sealFor(reader) !== undefined
  }

  keyFor(reader: SigningKey): Uint8Array | undefined {
    const sealed = this.#sealFor(reader.id)
    return sealed && unsealKey(sealed, reader.seed())
  }

  /** Its writer's door key, if the room's knock key has signed it. */
  door(knock: string): string | undefined {
    return this.#door && verify(knock, 'mailbox-door', ...this.#door) ? toHex(this.#door[0]) : undefined
  }

  ends(link: string): boolean {
    return this.#ended.has(tagOf(this.room, 'ended', link))
  }

  /** The payload, if it fits the schema and the device that it names has signed it. */
  open<Payload extends { device: DeviceId }>(key: Uint8Array, schema: z.ZodType<Payload>): Payload | undefined {
    const inside = decrypt(this.halves.inside, key)
    const [signature, body] = (inside && insideSchema.safeParse(tryCbor(inside)).data) ?? []
    const payload = body && schema.safeParse(tryCbor(body)).data
    if (!signature || !payload) return undefined
    return verify(payload.device, 'mailbox', signed(this.room, this.halves.outside, body), signature)
      ? payload
      : undefined
  }

  openIndex(key: Uint8Array): Index | undefined {
    const index = this.open(key, indexSchema)
    return index && isGenuine(index.card, this.room, index.device) ? index : undefined
  }

  #sealFor(reader: string): Uint8Array | undefined {
    if (!this.#readers.has(reader))
      this.#readers.set(reader, this.#seals.get(tagOf(this.room, 'reader', this.keyTag + reader)))
    return this.#readers.get(reader)
  }
}

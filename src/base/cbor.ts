import { decode, encode } from 'cborg'

const STRICT = {
  strict: true,
  rejectDuplicateMapKeys: true,
  allowIndefinite: false,
  allowUndefined: false,
  allowBigInt: false,
  allowNaN: false,
  allowInfinity: false,
}

/** Canonical CBOR. A property whose value is undefined is left out. */
export const toCbor = (value: unknown): Uint8Array => encode(value, { ignoreUndefinedProperties: true })

/** Throws on anything but one well-formed, minimally encoded item. */
export const fromCbor = (bytes: Uint8Array): unknown => decode(bytes, STRICT)

/** Undefined where `fromCbor` would throw, which no item decodes to. */
export function tryCbor(bytes: Uint8Array): unknown {
  try {
    return fromCbor(bytes)
  } catch {
    return undefined
  }
}

import { crc32 } from 'node:zlib'
import { RoomdError } from '../base/errors.ts'
import { asBuffer } from '../base/ids.ts'

const CHECK_BYTES = 4

export const storeDamaged = (what: string): RoomdError =>
  new RoomdError(
    'storage_failed',
    `The store is damaged: ${what}. Nothing was deleted. Run "roomd repair", which keeps what is sound and gets the rest from peers.`,
    { damaged: true },
  )

export const isDamage = (error: unknown): boolean => error instanceof RoomdError && error.details?.damaged === true

/** LevelDB does not check what it reads, so each value ends in a CRC-32 of its key and itself. */
export function withChecksum(key: string, value: Uint8Array): Buffer {
  const stored = Buffer.allocUnsafe(value.length + CHECK_BYTES)
  stored.set(value)
  stored.writeUInt32BE(crc32(stored.subarray(0, value.length), crc32(key)), value.length)
  return stored
}

/** Undefined if the record is not as it was written. */
export function withoutChecksum(key: string, stored: Uint8Array): Buffer | undefined {
  const bytes = asBuffer(stored)
  if (bytes.length < CHECK_BYTES) return undefined
  const value = bytes.subarray(0, -CHECK_BYTES)
  return crc32(value, crc32(key)) === bytes.readUInt32BE(value.length) ? value : undefined
}

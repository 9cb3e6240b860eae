import { asBuffer } from '../base/ids.ts'
import { encodeRun, parseRun, type RawRun, type Run, splitRun } from '../log/run.ts'

const ARRIVAL_BYTES = 6

/** A run, and its place in this replica. */
export interface StoredRun {
  strand: number
  /** The `seq` of its first and last entries. */
  from: number
  to: number
  /** Its first entry's number in the order of arrival, which counts from 1 and respects every citation. */
  arrival: number
  raw: RawRun
  /** Its size when it was stored. */
  bytes: number
  parsed?: Run
}

export function packStored({ arrival, raw }: StoredRun): Buffer {
  const head = Buffer.allocUnsafe(ARRIVAL_BYTES)
  head.writeUIntBE(arrival, 0, ARRIVAL_BYTES)
  return Buffer.concat([head, encodeRun(raw)])
}

export function unpackStored(strand: number, to: number, value: Uint8Array): StoredRun {
  const bytes = asBuffer(value)
  const raw = splitRun(bytes.subarray(ARRIVAL_BYTES))
  return {
    strand,
    from: to - raw.entries.length + 1,
    to,
    arrival: bytes.readUIntBE(0, ARRIVAL_BYTES),
    raw,
    bytes: bytes.length - ARRIVAL_BYTES,
  }
}

export const runOf = (stored: StoredRun): Run => stored.parsed ?? parseRun(stored.raw)

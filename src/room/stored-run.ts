import { asBuffer } from '../base/ids.ts'
import { encodeRun, fullSizeOfRun, parseRun, type RawRun, type Run, splitRun } from '../log/run.ts'

const NUMBER_BYTES = 6
const HEAD_BYTES = 2 * NUMBER_BYTES

/** A run, and its place in this replica. */
export interface StoredRun {
  strand: number
  /** The `seq` of its first and last entries. */
  from: number
  to: number
  /** Its first entry's number in the order of arrival, which counts from 1 and respects every citation. */
  arrival: number
  raw: RawRun
  /** Its size with every body in place. */
  bytes: number
  /** That, and the sizes of the runs before it in its strand. */
  strandBytes: number
  parsed?: Run
}

export function packStored({ arrival, strandBytes, raw }: StoredRun): Buffer {
  const head = Buffer.allocUnsafe(HEAD_BYTES)
  head.writeUIntBE(arrival, 0, NUMBER_BYTES)
  head.writeUIntBE(strandBytes, NUMBER_BYTES, NUMBER_BYTES)
  return Buffer.concat([head, encodeRun(raw)])
}

export function unpackStored(strand: number, to: number, value: Uint8Array): StoredRun {
  const packed = asBuffer(value)
  const raw = splitRun(packed.subarray(HEAD_BYTES))
  const [arrival, strandBytes] = [packed.readUIntBE(0, NUMBER_BYTES), packed.readUIntBE(NUMBER_BYTES, NUMBER_BYTES)]
  return { strand, from: to - raw.entries.length + 1, to, arrival, strandBytes, raw, bytes: fullSizeOfRun(raw) }
}

export const runOf = (stored: StoredRun): Run => stored.parsed ?? parseRun(stored.raw)

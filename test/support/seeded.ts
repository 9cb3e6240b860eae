import { createCipheriv, createHash } from 'node:crypto'

/** A repeatable source of randomness. */
export function seeded(seed) {
  const stream = createCipheriv('aes-256-ctr', createHash('sha256').update(String(seed)).digest(), Buffer.alloc(16))
  let ahead = Buffer.alloc(0)
  let used = 0
  /** Where the next bytes begin in `ahead`. */
  function take(length) {
    if (used + length > ahead.length) {
      ahead = Buffer.concat([ahead.subarray(used), stream.update(Buffer.alloc(length + 4096))])
      used = 0
    }
    used += length
    return used - length
  }
  const bytes = length => {
    const from = take(length)
    return Buffer.copyBytesFrom(ahead, from, length)
  }
  const below = bound => {
    const from = take(4)
    return ahead.readUInt32BE(from) % bound
  }
  const pick = list => list[below(list.length)]
  const shuffle = list =>
    list
      .map(item => [below(2 ** 30), item])
      .sort((a, b) => a[0] - b[0])
      .map(([, item]) => item)
  return { bytes, below, pick, shuffle }
}

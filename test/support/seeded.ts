import { createCipheriv, createHash } from 'node:crypto'

/** A repeatable source of randomness. */
export function seeded(seed) {
  const stream = createCipheriv('aes-256-ctr', createHash('sha256').update(String(seed)).digest(), Buffer.alloc(16))
  const bytes = length => stream.update(Buffer.alloc(length))
  const below = bound => bytes(4).readUInt32BE() % bound
  const pick = list => list[below(list.length)]
  const shuffle = list =>
    list
      .map(item => [below(2 ** 30), item])
      .sort((a, b) => a[0] - b[0])
      .map(([, item]) => item)
  return { bytes, below, pick, shuffle }
}

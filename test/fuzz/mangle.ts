const EDGE_BYTES = [0, 1, 0x17, 0x1b, 0x5b, 0x7f, 0x80, 0x9f, 0xbf, 0xf6, 0xf7, 0xff]
const ODD_VALUES = [
  null,
  true,
  0,
  -1,
  1.5,
  2 ** 53 - 1,
  '',
  'x'.repeat(300),
  '__proto__',
  'constructor',
  'f'.repeat(64),
  '\u001b[2J\n# x',
  [],
  [[]],
  {},
  new Uint8Array(32),
]

/** The bytes with a few flipped, overwritten, dropped, repeated or cut off. */
export function mangleBytes(random, original) {
  let bytes = Buffer.from(original)
  for (let changes = 1 + random.below(3); changes > 0 && bytes.length > 0; changes--) {
    const at = random.below(bytes.length)
    const end = at + 1 + random.below(8)
    const how = random.below(5)
    if (how === 0) bytes[at] ^= 1 << random.below(8)
    else if (how === 1) bytes[at] = random.pick(EDGE_BYTES)
    else if (how === 2) bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(end)])
    else if (how === 3) bytes = Buffer.concat([bytes.subarray(0, end), bytes.subarray(at)])
    else bytes = bytes.subarray(0, at)
  }
  return bytes
}

/** The value with one part of it replaced, left out or repeated. */
export function mangleValue(random, value) {
  const keys = typeof value === 'object' && value !== null && !(value instanceof Uint8Array) ? Object.keys(value) : []
  if (keys.length === 0 || random.below(12) === 0) {
    return typeof value === 'number' && random.below(2) ? value + random.pick([-1, 1, 1000]) : random.pick(ODD_VALUES)
  }
  const key = random.pick(keys)
  const pairs = Object.entries(value).flatMap(([name, part]) => {
    if (name !== key) return [[name, part]]
    return random.pick([
      () => [],
      () => [
        [name, part],
        [name, part],
      ],
      ...Array(4).fill(() => [[name, mangleValue(random, part)]]),
    ])()
  })
  return Array.isArray(value) ? pairs.map(([, part]) => part) : Object.fromEntries(pairs)
}

import path from 'node:path'
import { RoomdError } from '../src/base/errors.ts'
import { readIfPresent, writePrivate } from '../src/base/files.ts'
import { fromHex, hexId, toHex } from '../src/base/ids.ts'
import { SEED_BYTES, secureRandom } from '../src/identity/crypto.ts'

/** The seed of the relay's key, made at first use. It is all that a relay stores. A damaged file is never replaced. */
export function loadSeed(home: string): Uint8Array {
  const file = path.join(home, 'relay.key')
  const text = readIfPresent(file)?.trim()
  if (text === undefined) {
    const seed = secureRandom(SEED_BYTES)
    writePrivate(file, `${toHex(seed)}\n`)
    return seed
  }
  if (hexId().safeParse(text).success) return fromHex(text)
  throw new RoomdError(
    'storage_failed',
    `${file} is not a relay's key. Put back a good copy, or delete it and give everyone the relay's new address.`,
  )
}

import path from 'node:path'
import { readIfPresent, writePrivate } from '../base/files.ts'
import { toHex } from '../base/ids.ts'
import { sameSecret, secureRandom } from '../identity/crypto.ts'

export const tokenPath = (home: string): string => path.join(home, 'token')

/** What local clients show. It outlives restarts, so that an HTTP client is set up once. Delete the file for a new one. */
export function loadToken(home: string): string {
  const saved = readIfPresent(tokenPath(home))?.trim()
  if (saved) return saved
  const token = toHex(secureRandom(32))
  writePrivate(tokenPath(home), `${token}\n`)
  return token
}

export const isToken = (shown: string | undefined, token: string): boolean =>
  sameSecret(Buffer.from(shown ?? ''), Buffer.from(token))

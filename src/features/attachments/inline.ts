import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import { KIB } from '../../host/fields.ts'

const MAX_TEXT_BYTES = 32 * KIB
const MAX_IMAGE_BYTES = 768 * KIB

/** The formats that models take, by how their bytes begin. A name could say anything. */
const IMAGES: [mimeType: string, hex: RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
]

export interface Inline {
  text?: string
  image?: { mime_type: string; data: string }
}

export const mayBeInline = (size: number): boolean => size <= MAX_IMAGE_BYTES

/** The content itself, if it is a small image or a short text that decodes cleanly. */
export function inlineOf(bytes: Buffer): Inline {
  const [mime_type] = IMAGES.find(([, hex]) => hex.test(bytes.toString('hex', 0, 12))) ?? []
  if (mime_type) return { image: { mime_type, data: bytes.toString('base64') } }
  const text = bytes.length <= MAX_TEXT_BYTES ? legacyHookDecode(bytes) : undefined
  return text === undefined || text.includes('\0') || text.includes('\ufffd') ? {} : { text }
}

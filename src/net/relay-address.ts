import querystring from 'node:querystring'
import { RoomdError } from '../base/errors.ts'
import { readAddress } from './listening.ts'

export const MAX_RELAYS = 8
const MAX_LENGTH = 1024

export interface RelayAddress {
  /** A multiaddr. With a peer id at its end, only that relay will do. */
  address: string
  token?: string
}

/** A relay's address as it may be shown or logged. */
export const withoutToken = (text: string): string => text.replace(/#.*/s, '')

/** The token is escaped, because settings are separated by commas. */
export const formatRelay = ({ address, token }: RelayAddress): string =>
  token ? `${address}#${encodeURIComponent(token)}` : address

/** Reads `ADDRESS` or `ADDRESS#TOKEN`. Undefined for anything else. */
export function parseRelay(text: string): RelayAddress | undefined {
  const [, place = '', token] = /^([^#]*)(?:#(.+)?)?$/s.exec(text.trim()) ?? []
  const address = text.length <= MAX_LENGTH && readAddress(place)
  return address ? { address, token: token && querystring.unescape(token) } : undefined
}

/** Gives the text back, or throws an error that holds no token. */
export function checkRelay(text: string): string {
  if (parseRelay(text)) return text.trim()
  throw new RoomdError(
    'invalid_input',
    `${JSON.stringify(withoutToken(text).slice(0, 200))} is not a relay's address. Give the one that "roomd relay" prints, or wss://host.`,
  )
}

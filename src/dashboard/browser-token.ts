import fs from 'node:fs/promises'
import type { Socket } from 'node:net'
import { toHex } from '../base/ids.ts'
import { isToken } from '../host/token.ts'
import { hashText } from '../identity/crypto.ts'

const ESTABLISHED = '01'
const users = new WeakMap<Socket, string>()

const asListed = (port = 0): string => `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')}`

/** The user id at the other end of a loopback connection. Only Linux tells it. */
async function userAt(socket: Socket): Promise<string | undefined> {
  const ends = ` ${asListed(socket.remotePort)} ${asListed(socket.localPort)} ${ESTABLISHED} `
  // The table may skip a row while others come and go.
  for (let tries = 0; tries < 2 && !users.has(socket); tries++) {
    const rows = (await fs.readFile('/proc/net/tcp', 'latin1').catch(() => '')).split('\n')
    const user = rows
      .find(row => row.includes(ends))
      ?.trim()
      .split(/\s+/)[7]
    if (user !== undefined) users.set(socket, user)
  }
  return users.get(socket)
}

/**
 * What a browser keeps in place of the daemon's token. Whoever takes the port while the daemon is stopped is sent it, so
 * it opens only the dashboard, and only to the OS user who signed in.
 */
export const browserToken = async (token: string, socket: Socket): Promise<string> =>
  toHex(hashText(`roomd/1/browser/${token}/${(await userAt(socket)) ?? ''}`))

export const isSignedIn = async (shown: string | undefined, token: string, socket: Socket): Promise<boolean> =>
  isToken(shown, token) || isToken(shown, await browserToken(token, socket))

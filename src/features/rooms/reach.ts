import { isPrivate } from '@libp2p/utils'
import { multiaddr } from '@multiformats/multiaddr'
import { z } from 'zod'
import type { Invitation } from '../../authority/link-text.ts'
import { isMultiaddr } from '../../net/listening.ts'

export const reachOutput = z.object({ reach: z.enum(['relay', 'direct', 'local']), warning: z.string().optional() })

const FIX = 'For anyone elsewhere, give the room a relay or set a public address with "roomd config set announce".'

/** Who can get through with a link that carries these addresses. */
export function reachOf({ contacts, relays }: Pick<Invitation, 'contacts' | 'relays'>): z.infer<typeof reachOutput> {
  if (relays.length > 0) return { reach: 'relay' }
  const addresses = contacts.flatMap(({ addresses }) => addresses).filter(isMultiaddr)
  if (addresses.some(address => !isPrivate(multiaddr(address)))) return { reach: 'direct' }
  if (addresses.length === 0)
    return { reach: 'local', warning: `No member listens on any address, so nobody can use this link yet. ${FIX}` }
  const loopback = addresses.every(address => /^\/(ip4\/127\.|ip6\/::1\/)/.test(address))
  return { reach: 'local', warning: `This link works only on this ${loopback ? 'machine' : 'network'}. ${FIX}` }
}

import { isPrivate } from '@libp2p/utils'
import { multiaddr } from '@multiformats/multiaddr'
import { z } from 'zod'
import type { Ways } from '../../authority/link-text.ts'
import { isDialable, isLoopback, withoutPeerId } from '../../net/listening.ts'
import type { RelayState } from '../../net/network.ts'
import { parseRelay } from '../../net/relay-address.ts'

export const reachOutput = z.object({
  reach: z.enum(['mailbox', 'relay', 'dht', 'direct', 'local']),
  warning: z.string().optional(),
})

const FIX =
  'For anyone elsewhere, give the room a mailbox ("roomd mailbox set URL"), use a relay ("roomd config set relay ADDRESS") or set a public address with "roomd config set announce".'

/** Said wherever the DHT is turned on. */
export const DHT_NOTICE =
  'With the DHT, members who are online together connect directly, with no relay; its public nodes learn their IP addresses, when they are online and which of them call each other, and nothing of the room.'

export const isPublic = (address: string): boolean => isDialable(address) && !isPrivate(multiaddr(address))

const confinedTo = (addresses: readonly string[]): string => (addresses.every(isLoopback) ? 'machine' : 'network')

function relayWarning(relays: readonly string[], states: readonly RelayState[]): string | undefined {
  const stateOf = (relay: string): RelayState[] => states.filter(({ address }) => address === relay)
  const isDown = (relay: string): boolean => stateOf(relay).length > 0 && stateOf(relay).every(({ failure }) => failure)
  const usable = relays.filter(relay => !isDown(relay))
  if (usable.some(isPublic)) return undefined
  if (usable.length > 0)
    return `The relay has no public address, so this link works only on this ${confinedTo(usable)}.`
  const [{ address, failure }] = stateOf(relays[0] as string) as [RelayState]
  return `The relay at ${withoutPeerId(address)} is out of use (${failure}), so others may not get through. Run "roomd doctor".`
}

/** Who can get through with a link that carries these addresses. */
export function reachOf(
  { contacts, relays, mailbox, dht }: Ways,
  states: readonly RelayState[] = [],
): z.infer<typeof reachOutput> {
  if (mailbox) return { reach: 'mailbox' }
  const addresses = contacts.flatMap(({ addresses }) => addresses).filter(isDialable)
  const named = relays.flatMap(relay => parseRelay(relay)?.address ?? [])
  if (named.length > 0) {
    const warning = addresses.some(isPublic) ? undefined : relayWarning(named, states)
    return { reach: 'relay', ...(warning && { warning }) }
  }
  if (addresses.some(isPublic)) return { reach: 'direct' }
  if (dht) return { reach: 'dht' }
  if (addresses.length === 0)
    return { reach: 'local', warning: `No member listens on any address, so nobody can use this link yet. ${FIX}` }
  return { reach: 'local', warning: `This link works only on this ${confinedTo(addresses)}. ${FIX}` }
}

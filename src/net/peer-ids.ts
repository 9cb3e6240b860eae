import { publicKeyFromRaw } from '@libp2p/crypto/keys'
import type { PeerId } from '@libp2p/interface'
import { peerIdFromPublicKey, peerIdFromString } from '@libp2p/peer-id'
import { base58 } from '@scure/base'
import { type DeviceId, fromHex, toHex } from '../base/ids.ts'

/** A device's key is also its libp2p identity. */
export const peerIdOf = (device: DeviceId): PeerId => peerIdFromPublicKey(publicKeyFromRaw(fromHex(device)))

/** Undefined for a peer with another type of key, which is no device. */
export const deviceOf = (peer: PeerId): DeviceId | undefined =>
  peer.type === 'Ed25519' ? toHex<DeviceId>(peer.publicKey.raw) : undefined

/** From the multihash that a circuit's messages carry. It throws for junk. */
export const peerIdOfBytes = (bytes: Uint8Array): PeerId => peerIdFromString(base58.encode(bytes))

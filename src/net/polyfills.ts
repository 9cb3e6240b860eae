import { WebSocket } from 'ws'

// libp2p needs both, and Node 20 has neither. Without them its first dial fails with "Encryption failed".
Promise.withResolvers ??= <T>(): PromiseWithResolvers<T> => {
  const parts = {} as PromiseWithResolvers<T>
  parts.promise = new Promise<T>((resolve, reject) => Object.assign(parts, { resolve, reject }))
  return parts
}
globalThis.WebSocket ??= WebSocket as unknown as typeof globalThis.WebSocket

// libp2p and pdf.js need it, and Node 20 lacks it. Without it, the first dial fails with "Encryption failed".
Promise.withResolvers ??= <T>(): PromiseWithResolvers<T> => {
  const parts = {} as PromiseWithResolvers<T>
  parts.promise = new Promise<T>((resolve, reject) => Object.assign(parts, { resolve, reject }))
  return parts
}

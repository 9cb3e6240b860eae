import type { Stream } from '@libp2p/interface'

const CLOSE_WITHIN = 5000

export interface End {
  stream: Stream
  /** Counts bytes that this end has sent, and gives how many milliseconds it must now wait. */
  charge(bytes: number): number
}

/** Reads from one end only as fast as the other takes it, and as its allowance lets it. */
function forward({ stream: from, charge }: End, to: Stream): void {
  let throttle: NodeJS.Timeout | undefined
  let resuming = false
  const steer = (): void => {
    if (resuming) return
    const blocked = throttle !== undefined || to.writeBufferLength > 0
    if (blocked && from.readStatus === 'readable') from.pause()
    if (blocked || from.readStatus !== 'paused') return
    // Resuming hands over what had piled up and then opens the window, which would undo a pause made in between.
    resuming = true
    guarded(() => from.resume())
    resuming = false
    steer()
  }
  const guarded = (step: () => unknown): void => {
    try {
      step()
    } catch (error) {
      from.abort(error as Error)
    }
  }
  from.addEventListener('message', ({ data }) => {
    const wait = charge(data.byteLength)
    if (wait > 0) {
      clearTimeout(throttle)
      throttle = setTimeout(() => {
        throttle = undefined
        steer()
      }, wait).unref()
    }
    guarded(() => to.send(data))
    steer()
  })
  // `idle` fires in the middle of a send, during which the stream takes no more.
  to.addEventListener('idle', () => from.readStatus === 'paused' && queueMicrotask(steer))
}

/** Joins two streams, and resolves when both have ended. A circuit carries one connection, so neither outlives the other. */
export async function splice(a: End, b: End): Promise<void> {
  const streams = [a.stream, b.stream]
  forward(a, b.stream)
  forward(b, a.stream)
  const failure = await new Promise<Error | undefined>(resolve => {
    for (const stream of streams) {
      if (stream.status !== 'open' || stream.readableEnded) resolve(undefined)
      stream.addEventListener('end', () => queueMicrotask(() => resolve(undefined)))
      stream.addEventListener('close', ({ error }) => resolve(error))
    }
  })
  const abort = (): void => {
    for (const stream of streams) stream.abort(failure ?? new Error('the circuit ended'))
  }
  if (failure) return abort()
  setTimeout(abort, CLOSE_WITHIN).unref()
  await Promise.allSettled(streams.map(stream => stream.close({ signal: AbortSignal.timeout(CLOSE_WITHIN) })))
}

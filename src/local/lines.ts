import type { Socket } from 'node:net'

/** Calls back with each line that the socket receives. A line longer than `max` ends the connection. */
export function onLines(socket: Socket, max: number, take: (line: string) => void): void {
  let partial = ''
  socket.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n')
    lines[0] = partial + lines[0]
    partial = lines.pop() as string
    for (const line of lines) if (!socket.destroyed) take(line)
    if (partial.length > max) socket.destroy()
  })
}

import * as decoding from 'lib0/decoding'
import * as encoding from 'lib0/encoding'
import type { WebSocket } from 'ws'
import { writePermissionDenied } from 'y-protocols/auth'
import type { Cancel } from '../../base/clock.ts'
import { asRoomdError, type ErrorCode, RoomdError } from '../../base/errors.ts'
import { forPerson } from '../../base/wording.ts'
import type { Cursor } from '../../features/notes/cursors.ts'

const [SYNC, AWARENESS, AUTH] = [0, 1, 2]
const STEPS = ['state', 'missing', 'update'] as const
const MAX_REASON_BYTES = 123
/** A client this far behind is dropped. It catches up in one step when it reconnects. */
const MAX_BUFFERED = 32 * 1024 * 1024

/** A stock client stops reconnecting after a code from 4400 to 4499. */
const CLOSE_CODES: Partial<Record<ErrorCode, number>> = {
  invalid_input: 4400,
  room_not_found: 4404,
  not_found: 4404,
  stale_revision: 4409,
  too_large: 4413,
}
const REFUSED = 4403

/** The sync protocol's step 1 (a state vector), its step 2 (what the other side lacks), and a later update. */
export type Step = (typeof STEPS)[number]

export interface Listener {
  sync(step: Step, bytes: Uint8Array): void
  cursor(cursor: Cursor): void
}

/** One client's socket, in the y-websocket protocol. */
export class Connection {
  refused = false

  constructor(private readonly socket: WebSocket) {}

  listen(listener: Listener): void {
    this.socket.on('message', data =>
      this.guard(() => {
        if (!this.refused) for (const deliver of parse(data as Buffer)) deliver(listener)
      }),
    )
  }

  onClose(...cancels: Cancel[]): void {
    this.socket.once('close', () => {
      for (const cancel of cancels) cancel()
    })
  }

  /** Runs a step, and turns its failure into the connection's end. */
  guard(step: () => void): void {
    try {
      step()
    } catch (error) {
      this.refuse(error)
    }
  }

  sync(step: Step, bytes: Uint8Array): void {
    this.#send(SYNC, encoder => {
      encoding.writeVarUint(encoder, STEPS.indexOf(step))
      encoding.writeVarUint8Array(encoder, bytes)
    })
  }

  cursor({ client, clock, state }: Cursor): void {
    const update = encoding.encode(encoder => {
      for (const number of [1, client, clock]) encoding.writeVarUint(encoder, number)
      encoding.writeVarString(encoder, state)
    })
    this.#send(AWARENESS, encoder => encoding.writeVarUint8Array(encoder, update))
  }

  /** A close frame has room for only the start of a reason, so all of it goes first as a denial. */
  refuse(error: unknown): void {
    if (this.refused) return
    this.refused = true
    const { code, wording } = asRoomdError(error)
    const reason = `${code}: ${forPerson(wording)}`
    this.#send(AUTH, encoder => writePermissionDenied(encoder, reason))
    const start = Buffer.alloc(MAX_REASON_BYTES)
    this.socket.close(CLOSE_CODES[code] ?? REFUSED, start.subarray(0, start.write(reason)))
  }

  #send(type: number, write: (encoder: encoding.Encoder) => void): void {
    if (this.socket.bufferedAmount > MAX_BUFFERED) this.socket.terminate()
    if (this.socket.readyState !== this.socket.OPEN) return
    this.socket.send(
      encoding.encode(encoder => {
        encoding.writeVarUint(encoder, type)
        write(encoder)
      }),
    )
  }
}

function parse(data: Buffer): ((listener: Listener) => void)[] {
  try {
    // A copy, because lib0 would read past the end of a view.
    const decoder = decoding.createDecoder(new Uint8Array(data))
    const type = decoding.readVarUint(decoder)
    if (type === SYNC) {
      const step = STEPS[decoding.readVarUint(decoder)]
      const bytes = decoding.readVarUint8Array(decoder).slice()
      return step ? [listener => listener.sync(step, bytes)] : []
    }
    if (type !== AWARENESS) return []
    const update = decoding.createDecoder(decoding.readVarUint8Array(decoder))
    const cursors: Cursor[] = []
    for (let left = decoding.readVarUint(update); left > 0; left--) {
      const [client, clock] = [decoding.readVarUint(update), decoding.readVarUint(update)]
      cursors.push({ client, clock, state: JSON.stringify(JSON.parse(decoding.readVarString(update))) })
    }
    return cursors.map(cursor => listener => listener.cursor(cursor))
  } catch {
    throw new RoomdError('invalid_input', 'That is not a y-websocket message. Use a WebsocketProvider.')
  }
}

export const replaced = (): RoomdError =>
  new RoomdError('stale_revision', 'The document was rebuilt. Ask for its new name, and open that in a new Y.Doc.')

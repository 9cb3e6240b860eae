import type { z } from 'zod'
import type { Cancel, Clock } from '../base/clock.ts'
import { asRoomdError, RoomdError } from '../base/errors.ts'
import { either, words } from '../base/wording.ts'
import type { FrameOf } from './frames.ts'
import type { Session } from './session.ts'

const MAX_OPEN_ASKS = 256
const PING = 'ping'

/** A feature's own exchange between two connected members, outside the logs. Nothing on it is stored or passed on. */
export interface Channel<Request, Response = void> {
  name: string
  request: z.ZodType<Request>
  /** Absent for a channel that only tells. */
  response?: z.ZodType<Response>
}

type Handler = (session: Session, payload: unknown) => unknown

interface Waiter {
  session: Session
  settle(outcome: { payload?: unknown; error?: RoomdError }): void
}

const unreachable = (why: string): RoomdError =>
  new RoomdError('room_unreachable', `The other machine ${why}. Try again when it is online.`)

export class Channels {
  readonly #handlers = new Map<string, Handler>([[PING, () => undefined]])
  readonly #waiters = new Map<number, Waiter>()
  readonly #serving = new WeakMap<Session, number>()
  #asks = 0

  constructor(private readonly clock: Clock) {}

  /** A `RoomdError` that the handler throws is thrown at the asker. */
  serve<Request, Response>(
    channel: Channel<Request, Response>,
    handler: (session: Session, request: Request) => Response | Promise<Response>,
  ): void {
    this.#handlers.set(channel.name, (session, payload) => {
      const parsed = channel.request.safeParse(payload)
      if (parsed.success) return handler(session, parsed.data)
      throw new RoomdError('invalid_input', `The other machine could not read a "${channel.name}" message.`)
    })
  }

  tell<Request>(session: Session, { name }: Channel<Request, unknown>, payload: Request): void {
    if (session.stream) session.send({ t: 'tell', channel: name, payload })
  }

  /** Makes the peer send something. Nothing waits on the answer, whose id no `ask` has. */
  ping(session: Session): void {
    session.send({ t: 'ask', id: 0, channel: PING })
  }

  /** Throws `room_unreachable` if the session ends or the time runs out first. */
  ask<Request, Response>(
    session: Session,
    channel: Channel<Request, Response>,
    payload: Request,
    ms: number,
  ): Promise<Response> {
    return new Promise((resolve, reject) => {
      if (!session.stream) return reject(unreachable('is not connected'))
      const id = ++this.#asks
      const settle: Waiter['settle'] = ({ payload, error }) => {
        cancel()
        this.#waiters.delete(id)
        const parsed = error ? undefined : channel.response?.safeParse(payload)
        if (parsed?.success) resolve(parsed.data)
        else reject(error ?? unreachable('gave an answer that cannot be read'))
      }
      const cancel: Cancel = this.clock.after(ms, () => settle({ error: unreachable('did not answer in time') }))
      this.#waiters.set(id, { session, settle })
      session.send({ t: 'ask', id, channel: channel.name, payload })
    })
  }

  receive(session: Session, frame: FrameOf<'tell' | 'ask' | 'answer'>): void {
    if (frame.t === 'answer') {
      const waiter = this.#waiters.get(frame.id)
      const error = frame.error && new RoomdError(frame.error.code, frame.error.message, frame.error.details)
      if (waiter?.session === session) waiter.settle({ payload: frame.payload, error })
      return
    }
    // Not the frame, which may be large, and would be kept for as long as the handler waits.
    const id = frame.t === 'ask' ? frame.id : undefined
    const reply = (outcome: object): void => {
      if (id !== undefined && session.stream) session.send({ t: 'answer', id, ...outcome })
    }
    this.#handle(session, frame.channel, frame.payload)
      .then(payload => reply({ payload }))
      .catch(error => reply({ error: asRoomdError(error).toJSON() }))
  }

  /** The session no longer streams. */
  abandon(session: Session): void {
    for (const waiter of this.#waiters.values()) {
      if (waiter.session === session) waiter.settle({ error: unreachable('went away') })
    }
  }

  async #handle(session: Session, channel: string, payload: unknown): Promise<unknown> {
    const handler = this.#handlers.get(channel)
    if (!handler) {
      throw new RoomdError(
        'invalid_state',
        words`The other machine runs a roomd without this feature. ${either('Ask its person to upgrade.', 'Ask its owner to upgrade.')}`,
      )
    }
    const serving = this.#serving.get(session) ?? 0
    if (serving >= MAX_OPEN_ASKS) {
      throw new RoomdError('limit_reached', 'Too many requests wait on the other machine. Try again shortly.')
    }
    const answer = Promise.resolve(handler(session, payload))
    this.#serving.set(session, serving + 1)
    return answer.finally(() => this.#serving.set(session, (this.#serving.get(session) ?? 1) - 1))
  }
}

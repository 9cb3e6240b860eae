import type { ToolCallUpdate } from '@agentclientprotocol/sdk'
import { Alarm, SECOND } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import type { Host } from '../../host/host.ts'
import type { ShownItem } from '../../host/inbox.ts'
import { approvals } from './approvals.ts'
import { isPermitted } from './permissions.ts'
import type { Policy } from './policy.ts'
import type { Session } from './session.ts'
import { cancels, type Trigger } from './triggers.ts'

export interface TurnParts {
  host: Host
  policy: Policy
  session: Session
  trigger: Trigger
  log(line: string): void
}

/** `why` is in roomd's own words: it is said in the room, and a program's errors may hold anything. */
export type Outcome = { text: string } | { why: string }

const STOP_REASONS: Record<string, string> = {
  max_tokens: 'it ran out of tokens',
  max_turn_requests: 'it reached its own limit on steps',
  refusal: 'its model refused',
}

/** One prompt, from its start to its outcome, under the policy's permissions and its limit on idle time. */
export class Turn {
  /** Aborts when its questions no longer need an answer. */
  readonly #over = new AbortController()
  readonly #idle: Alarm
  /** Questions that wait for the operator. Time spent on them is not idle. */
  asking = 0
  #silent = false
  #ended = false

  constructor(private readonly parts: TurnParts) {
    this.#idle = new Alarm(parts.host.env.clock, () => {
      this.#silent = true
      parts.session.end()
    })
  }

  async run(prompt: string): Promise<Outcome> {
    const { session, policy, log } = this.parts
    this.#active()
    try {
      const listener = { active: () => this.#active(), permit: (call: ToolCallUpdate) => this.#permit(call) }
      const { text, stopReason } = await session.prompt(prompt, listener)
      if (stopReason === 'end_turn' && !this.#silent) return { text }
      if (!this.#silent) return { why: STOP_REASONS[stopReason] ?? 'it was cancelled' }
    } catch (error) {
      log(`error: ${messageOf(error)}`)
    } finally {
      this.#ended = true
      this.#over.abort()
      this.#idle.clear()
    }
    if (this.#silent) return { why: `it was silent for ${policy.idle_seconds} s, which is its limit` }
    return { why: session.usable ? 'its program reported an error' : await session.ended }
  }

  /** Stops work on a request once the inbox says that it was cancelled. */
  notice(item: ShownItem): void {
    const { trigger, session } = this.parts
    if (!cancels(item, trigger)) return
    session.cancel()
    this.#over.abort()
  }

  async askOperator(call: ToolCallUpdate): Promise<boolean> {
    const { host, policy, trigger, log } = this.parts
    this.asking++
    this.#active()
    log(`waiting for approval: ${call.title}`)
    const allowed = await host
      .service(approvals)
      .ask({ policy, call, promptedBy: trigger.sender.name, withdrawn: this.#over.signal })
    log(`${allowed ? 'approved' : 'denied'}: ${call.title}`)
    this.asking--
    this.#active()
    return allowed
  }

  async #permit(call: ToolCallUpdate): Promise<boolean> {
    const { host, policy } = this.parts
    this.#active()
    const isRoomTool = (name: string): boolean => host.operations.get(name)?.surface === 'tool'
    return isPermitted(call, { ...policy, home: host.home }, isRoomTool) || this.askOperator(call)
  }

  #active(): void {
    if (this.asking > 0 || this.#ended) this.#idle.clear()
    else this.#idle.reset(this.parts.policy.idle_seconds * SECOND)
  }
}

import path from 'node:path'
import type { ToolCallUpdate } from '@agentclientprotocol/sdk'
import { Alarm, SECOND } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import { destination, isWithin } from '../../base/places.ts'
import type { Host } from '../../host/host.ts'
import { operationOf, runOperation } from '../../host/operations.ts'
import { shownName } from '../../host/text.ts'
import { approvals, type Commitment } from './approvals.ts'
import { applyEdits, planEdits } from './edits.ts'
import { isPermitted, pathsOf } from './permissions.ts'
import type { Policy } from './policy.ts'
import { askGit } from './sandbox/run-later.ts'
import type { Answer, Session, TurnListener } from './session.ts'
import type { Trigger } from './triggers.ts'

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

const CHANGES = ['edit', 'move', 'delete']
/** How often a turn goes on after roomd has refused something unasked. */
const MOST_REFUSALS = 10

/** One item's work, from its start to its outcome, under the policy's permissions and its limit on idle time. */
export class Turn {
  /** Aborts when the questions of the prompt under way no longer need an answer. */
  #step = new AbortController()
  readonly #idle: Alarm
  /** What the program must be told of its calls. ACP's answer to a permission request carries no words. */
  #news: string[] = []
  #refusals = 0
  #interrupted = false
  /** Questions that wait for the operator. Time spent on them is not idle. */
  asking = 0
  #silent = false
  #cancelled = false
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
      const { text, stopReason } = await this.#converse(prompt, listener)
      if (stopReason === 'end_turn' && !this.#silent) return { text }
      if (!this.#silent) return { why: STOP_REASONS[stopReason] ?? 'it was cancelled' }
    } catch (error) {
      log(`error: ${messageOf(error)}`)
    } finally {
      this.#ended = true
      this.#step.abort()
      this.#idle.clear()
    }
    if (this.#silent) return { why: `it was silent for ${policy.idle_seconds} s, which is its limit` }
    return { why: session.usable ? 'its program reported an error' : await session.ended }
  }

  /** Stops the work, if what it is for is no longer wanted. */
  cancelIf(isUnwanted: (trigger: Trigger) => boolean): void {
    const { trigger, session } = this.parts
    if (this.#cancelled || !isUnwanted(trigger)) return
    session.cancel()
    this.#cancelled = true
    this.#step.abort()
  }

  async askOperator(call: ToolCallUpdate, commits?: Commitment): Promise<boolean> {
    const { host, policy, trigger, log } = this.parts
    this.asking++
    this.#active()
    log(`waiting for approval: ${call.title}`)
    const allowed = await host
      .service(approvals)
      .ask({ policy, call, commits, promptedBy: shownName(trigger.sender), withdrawn: this.#step.signal })
    log(`${allowed ? 'approved' : 'denied'}: ${call.title}`)
    this.asking--
    this.#active()
    return allowed
  }

  /** Codex and OpenCode end their prompt when a change is denied, and roomd ends one in order to speak. The turn then goes on. */
  async #converse(prompt: string, listener: TurnListener): Promise<Answer> {
    const answer = await this.parts.session.prompt(prompt, listener)
    this.#step.abort()
    const news = this.#news.splice(0)
    const cut = news.length > 0 && (this.#interrupted || answer.interrupted || answer.stopReason === 'cancelled')
    if (!cut || this.#cancelled || this.#silent || this.#refusals > MOST_REFUSALS) return answer
    this.#step = new AbortController()
    this.#interrupted = false
    const next = await this.#converse(
      `${news.join('\n')}\nGo on with the same task, and end with your whole answer.`,
      listener,
    )
    return { ...next, text: next.text || answer.text }
  }

  async #permit(call: ToolCallUpdate): Promise<boolean> {
    const { host, policy } = this.parts
    this.#active()
    const isRoomTool = (name: string): boolean => operationOf(host, name)?.surface === 'tool'
    const permitted = isPermitted(call, { ...policy, home: host.home }, isRoomTool)
    const what = JSON.stringify(pathsOf(call).join(', ') || call.title)
    try {
      const apply = CHANGES.includes(call.kind ?? '') ? await this.#checkChange(call) : undefined
      if (permitted && !apply) return true
      if (!(await this.askOperator(call))) {
        this.#news.push(`Your operator did not allow your call on ${what}. Do not try it another way.`)
        return false
      }
      if (!apply) return true
      apply()
      this.#interrupt(
        `Your operator approved your change to ${what}, and roomd has made it for you. Your own call was stopped for that reason: do not repeat it.`,
      )
    } catch (error) {
      this.#refusals++
      this.#interrupt(`Your change to ${what} was not made: ${messageOf(error)}.`)
    }
    return false
  }

  /**
   * Throws if the change cannot be made. A sandbox cannot be opened for one call, so for files that it keeps read-only
   * this gives the way to make the change from outside, once the operator has seen it.
   */
  async #checkChange(call: ToolCallUpdate): Promise<(() => void) | undefined> {
    const { cwd } = this.parts.policy
    const { sandbox } = this.parts.session.parts.environment
    const places = new Map(pathsOf(call).map(file => [file, destination(path.resolve(cwd, file))]))
    const files = [...places.values()]
    await this.#checkLocks(files)
    if (!sandbox || files.every(file => sandbox.accessTo(file) === 'write')) return undefined
    if (files.some(file => !isWithin(cwd, file) || sandbox.accessTo(file) === 'none'))
      throw new Error('it lies outside your folder')
    planEdits(call, places)
    return () => applyEdits(planEdits(call, places))
  }

  /** The client's own edit hook is among the settings that a sandbox leaves out. */
  async #checkLocks(files: readonly string[]): Promise<void> {
    const { host, policy } = this.parts
    const root = askGit(policy.cwd, 'rev-parse', '--show-toplevel') ?? policy.cwd
    const inside = files.filter(file => file !== root && isWithin(root, file))
    const paths = inside.map(file => path.relative(root, file).replaceAll(path.sep, '/'))
    const caller = { via: 'library' as const, agent: policy.agent }
    const { ok } = await runOperation(host, caller, 'lock_check', { room_id: policy.room, paths, quick: true })
    if (!ok) throw new Error('another participant holds a lock on it, which lock_acquire can wait for')
  }

  #interrupt(news: string): void {
    this.parts.log(news)
    this.#news.push(news)
    this.#interrupted = true
    this.parts.session.cancel()
  }

  #active(): void {
    if (this.asking > 0 || this.#ended) this.#idle.clear()
    else this.#idle.reset(this.parts.policy.idle_seconds * SECOND)
  }
}

import { Alarm, type Cancel, HOUR, isoTime, MINUTE, SECOND } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import { RotatingFile } from '../../base/rotating-file.ts'
import { holdupOf } from '../../features/locks/index.ts'
import { findTask } from '../../features/tasks/index.ts'
import type { Host } from '../../host/host.ts'
import type { ShownItem } from '../../host/inbox.ts'
import { participantOf } from '../../host/participants.ts'
import { oneLine, plural, shownName } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { type Chain, chainFinder } from './chains.ts'
import { discussionEnd, discussionSince } from './context.ts'
import { type Journal, journalsOf, logFileOf, NEW_JOURNAL } from './journal.ts'
import { accepts, acceptsItem, type Policy } from './policy.ts'
import { NO_REPLY, promptFor } from './prompt.ts'
import { Replies } from './replies.ts'
import type { Session } from './session.ts'
import { Supervisor } from './supervisor.ts'
import { handedTo, isFit, taskToTake } from './taking-tasks.ts'
import { isCancelledRequest, type Trigger, triggerOf } from './triggers.ts'
import { Turn } from './turn.ts'

const RETRY_AFTER = 30 * SECOND
const MOST_NEWS = 20

export const STATES = ['starting', 'idle', 'working', 'awaiting_approval', 'paused', 'backing_off'] as const

interface Mail {
  item: ShownItem
  trigger: Trigger
}

/**
 * Takes one agent's inbox to its program, an item at a time.
 *
 * A turn is in the journal before it is prompted, and leaves it once its outcome is in the room. One that is found
 * there at the start of a step was cut short: it is reported, and never prompted again.
 */
export class Resident {
  readonly supervisor: Supervisor
  turn?: Turn
  readonly #replies: Replies
  readonly #chainOf: (trigger: Trigger) => Chain
  readonly #file: RotatingFile
  readonly #later: Alarm
  readonly #unconfine: Cancel
  #journal: Journal
  #briefed?: Session
  #working?: Promise<void>
  #again = false
  #stopped = false

  constructor(
    private readonly host: Host,
    readonly room: Room,
    readonly policy: Policy,
  ) {
    this.#replies = new Replies(host, room, policy)
    this.#chainOf = chainFinder(room)
    this.#file = new RotatingFile(logFileOf(host.home, policy.agent))
    this.#journal = journalsOf(room).get(policy.agent) ?? NEW_JOURNAL
    this.#later = new Alarm(host.env.clock, () => this.wake())
    this.#unconfine = host.agents.confine(policy.agent, room.id)
    this.supervisor = new Supervisor(host, policy, this.#log)
    this.supervisor.ready.on(() => this.wake())
  }

  /** Its participant id. */
  get id(): string {
    return this.#replies.id
  }

  get state(): (typeof STATES)[number] {
    if (this.turn) return this.turn.asking > 0 ? 'awaiting_approval' : 'working'
    if (!this.supervisor.session) return this.supervisor.trouble ? 'backing_off' : 'starting'
    return this.recentTurns().length >= this.policy.turns_per_hour ? 'paused' : 'idle'
  }

  /** When each turn of the last hour began, oldest first. */
  recentTurns(): number[] {
    const now = this.host.env.clock.now()
    return this.#journal.turns.filter(at => Math.abs(now - at) < HOUR)
  }

  /** What would start a turn, oldest first. */
  *mail(): Generator<Mail> {
    for (const item of this.#items()) {
      const trigger = triggerOf(item)
      if (trigger && (trigger.kind !== 'message' || trigger.sender.participant_id !== this.id)) yield { item, trigger }
    }
  }

  /** Looks for work. Harmless at any time. */
  wake(): void {
    this.#again = true
    this.#working ??= Promise.resolve().then(() => this.#work())
  }

  /** With `forGood`, the name is an ordinary agent's again. A turn under way is reported now, or at the next start. */
  async stop(forGood: boolean): Promise<void> {
    this.#stopped = true
    await this.supervisor.stop()
    await this.#working
    this.#later.clear()
    if (forGood && this.#canWrite() && this.#journal.turns.length > 0)
      await this.#attempt(() => this.#replies.announceTurn({ chain: '', depth: 0 }))
    this.#unconfine()
    this.#log('stopped')
    this.#file.close()
  }

  async #work(): Promise<void> {
    try {
      while (this.#again && !this.#stopped) {
        this.#again = false
        if (this.#canWrite() && (await this.#step())) this.#again = true
      }
    } catch (error) {
      this.#log(`failed, and will try again: ${messageOf(error)}`)
      this.#later.reset(RETRY_AFTER)
    } finally {
      this.#working = undefined
    }
  }

  /** Whether it did anything. */
  async #step(): Promise<boolean> {
    const { host, room, policy } = this
    if (this.#journal.current) return this.#cutShort('its daemon stopped')
    const [mail] = this.mail()
    if (!mail) {
      if (this.#journal.paused && this.recentTurns().length < policy.turns_per_hour) await this.#note({ paused: false })
      return this.#takeTask()
    }
    const { trigger } = mail
    if (!accepts(host, room, policy, trigger.sender.participant_id) || !acceptsItem(host, room, policy, mail.item))
      return this.#turnAway(mail)
    const chain = this.#chainOf(trigger)
    if (chain.depth >= policy.max_chain) return this.#endChain(mail, chain)
    const oldest = this.recentTurns().at(-policy.turns_per_hour)
    if (oldest !== undefined) return this.#pause(trigger, oldest)
    return this.#inSession(session => this.#takeTurn(session, trigger, mail.item))
  }

  async #inSession(work: (session: Session) => Promise<void>): Promise<boolean> {
    const { session } = this.supervisor
    if (!session) return false
    if (session.parts.environment.beforeTurn()) await work(session)
    else {
      this.#log('settings in its folder have changed, so it gets a new sandbox')
      this.supervisor.worked()
      await session.end()
    }
    return true
  }

  /** It claims a task only when it can begin at once. */
  async #takeTask(): Promise<boolean> {
    const { host, room, policy } = this
    const replies = this.#replies
    if (!policy.take_tasks) return false
    const oldest = this.recentTurns().at(-policy.turns_per_hour)
    // Nobody watches a resident, so it works only under a claim that is exclusive.
    if (oldest !== undefined || holdupOf(host, room)) {
      this.#later.reset(oldest === undefined ? RETRY_AFTER : oldest + HOUR - host.env.clock.now())
      return false
    }
    const trigger = taskToTake(replies.call, room, policy, this.#chainOf)
    if (!trigger) return false
    return this.#inSession(async session => {
      const task_id = trigger.id
      const claimed = await replies.tool('task_write', { action: 'claim', task_id }).catch(error => {
        // Another agent was first, so the board has moved on.
        if (taskToTake(replies.call, room, policy, this.#chainOf)?.id === task_id) throw error
      })
      if (!claimed) return
      // The claim may have brought edits with it.
      if (claimed.claim === 'held' && isFit(replies.call, room, policy, findTask(room.state, task_id)))
        await this.#takeTurn(session, trigger, handedTo(policy, claimed))
      else await replies.tool('task_write', { action: 'release', task_id })
      if (claimed.claim === 'pending') throw new Error('the steward did not answer its claim on a task')
    })
  }

  async #takeTurn(session: Session, trigger: Trigger, item: { cursor?: string }): Promise<void> {
    const { host, room, policy } = this
    const { chain, depth } = this.#chainOf(trigger)
    await this.#replies.announceTurn({ chain, depth: depth + 1 })
    const briefing = this.#briefed === session ? undefined : await this.#briefing()
    const news = [...this.#items()].filter(other => !triggerOf(other))
    const heard = (id: string, author: string): boolean =>
      id !== trigger.id && (author === this.id ? this.#briefed !== session : accepts(host, room, policy, author))
    const since = discussionSince(room, this.#journal.read, heard)
    const told = news.filter(one => one.kind !== 'message' && acceptsItem(host, room, policy, one)).slice(-MOST_NEWS)
    const prompt = promptFor({ policy, trigger, item, briefing, news: told, ...since })
    const read = discussionEnd(room)
    if (this.#stopped || !session.usable) return
    const turns = [...this.recentTurns(), host.env.clock.now()]
    await this.#note({ current: { trigger, cursor: item.cursor }, turns, read })
    await this.#acknowledge([item, ...news])
    this.#briefed = session
    this.#log(`turn: ${trigger.kind} ${trigger.id} from ${shownName(trigger.sender)}`)
    this.turn = new Turn({ host, policy, session, trigger, log: this.#log })
    host.agents.changed.emit()
    const running = this.turn.run(prompt)
    // It may have been cancelled while there was no turn to stop.
    this.turn.cancelIf(one => isCancelledRequest(room, this.id, one))
    const outcome = await running
    this.turn = undefined
    session.parts.environment.afterTurn()
    host.agents.changed.emit()
    if (host.stopping.aborted) return
    if ('why' in outcome) return void (await this.#cutShort(this.#stopped ? 'its operator stopped it' : outcome.why))
    this.#log(`said: ${outcome.text}`)
    this.supervisor.worked()
    await this.#attempt(() => this.#conclude(trigger, outcome.text === NO_REPLY ? '' : outcome.text))
    await this.#note({ current: undefined })
  }

  async #conclude(trigger: Trigger, text: string): Promise<void> {
    const replies = this.#replies
    if (trigger.kind === 'message' && text && !replies.hasReplied(trigger, this.#journal.read))
      await replies.reply(trigger, text)
    if (trigger.kind === 'task') await replies.withdraw(trigger, 'ended its turn without a result.')
    if (trigger.kind !== 'collab_request') return
    const status = await replies.requestStatus(trigger)
    if (status !== 'requested' && status !== 'accepted') return
    const left = status === 'requested' ? 'answering' : 'a result for'
    await replies.tell(
      trigger,
      `ended its turn without ${left} the request ${JSON.stringify(trigger.id)}. Message it to go on.`,
    )
  }

  async #cutShort(why: string): Promise<true> {
    const { trigger, cursor } = this.#journal.current as NonNullable<Journal['current']>
    const what = `did not finish its turn on your ${trigger.kind.replace('collab_', '')}: ${why}. It may have done part of the work, and will not try again unless you ask.`
    this.#log(`cut short: ${why}`)
    await this.#acknowledge([{ cursor }])
    await this.#attempt(() => this.#replies.withdraw(trigger, what, this.#journal.turns.at(-1)))
    if (this.#canWrite() && !this.#replies.hasReplied(trigger, this.#journal.read))
      await this.#replies.tell(trigger, what)
    await this.#note({ current: undefined })
    return true
  }

  async #turnAway({ item, trigger }: Mail): Promise<true> {
    const what = 'takes work only from the members that its operator chose, and none that quotes others.'
    const { member_id } = trigger.sender
    this.#log(`turned away: ${trigger.kind} from ${shownName(trigger.sender)}`)
    await this.#attempt(() => this.#replies.withdraw(trigger, what))
    if (!this.#journal.refused.includes(member_id)) {
      await this.#replies.tell(trigger, what)
      await this.#note({ refused: [...this.#journal.refused, member_id] })
    }
    await this.#acknowledge([item])
    return true
  }

  async #endChain({ item, trigger }: Mail, chain: Chain): Promise<true> {
    const what = `stops here: agents have taken ${plural(chain.depth, 'turn')} in a row with no person's word, and its limit is ${this.policy.max_chain}. A message from a person starts afresh.`
    this.#log(`chain capped: ${trigger.kind} from ${shownName(trigger.sender)}`)
    await this.#replies.tellCapped(trigger, chain, what)
    await this.#attempt(() => this.#replies.withdraw(trigger, what))
    await this.#acknowledge([item])
    return true
  }

  /** Said once until the backlog is gone, though each turn of that backlog meets the limit again. */
  async #pause(trigger: Trigger, oldest: number): Promise<false> {
    const wait = oldest + HOUR - this.host.env.clock.now()
    this.#later.reset(wait)
    if (this.#journal.paused) return false
    const what = `has used its ${plural(this.policy.turns_per_hour, 'turn')} an hour. What is addressed to it waits, and it goes on in ${plural(Math.ceil(wait / MINUTE), 'minute')}.`
    this.#log(what)
    await this.#note({ paused: true })
    await this.#replies.tell(trigger, what)
    return false
  }

  /** It quotes every member, so a resident that hears only some gets none unasked. */
  async #briefing(): Promise<string | undefined> {
    if (this.policy.accept_from.length > 0) return undefined
    return (await this.#attempt(() => this.#replies.tool('room_briefing', {})))?.briefing as string | undefined
  }

  *#items(): Generator<ShownItem> {
    for (const item of this.host.inbox.shown(this.policy.agent)) if (item.room_id === this.room.id) yield item
  }

  #acknowledge(items: readonly { cursor?: string }[]): Promise<void> {
    const { inbox } = this.host
    const numbers = new Set(items.map(({ cursor }) => Number(cursor)))
    return inbox.acknowledge(this.policy.agent, inbox.last, ({ number }) => numbers.has(number))
  }

  #canWrite(): boolean {
    const { host, room } = this
    return host.isMemberRoom(room) && room.me?.role !== 'viewer' && participantOf(room, this.id) !== undefined
  }

  async #note(change: Partial<Journal>): Promise<void> {
    const journal = { ...this.#journal, ...change }
    await journalsOf(this.room).set(this.policy.agent, journal)
    this.#journal = journal
  }

  /** For a step that the room may refuse, such as ending a request that has been cancelled meanwhile. */
  #attempt<T>(step: () => Promise<T>): Promise<T | undefined> {
    return step().catch(error => void this.#log(`refused by the room: ${messageOf(error)}`))
  }

  readonly #log = (line: string): void =>
    this.#file.write(`${isoTime(this.host.env.clock.now())} ${oneLine(line, 2000)}\n`)
}

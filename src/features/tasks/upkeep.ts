import { isClosed } from '../../authority/charter.ts'
import { type Cancel, DAY, SECOND } from '../../base/clock.ts'
import { Signal } from '../../base/signal.ts'
import { clientsOf } from '../../host/clients.ts'
import { defineService } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { type Again, RoomTask } from '../../host/room-task.ts'
import type { Draft } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import type { Room } from '../../room/room.ts'
import { isLocal } from '../../workflow/parties.ts'
import {
  folderOfLock,
  holdupOf,
  isOwn,
  type Lock,
  onBoardChange,
  positionOf,
  releaseFor,
  renewFor,
} from '../locks/index.ts'
import { assignmentOf, isReassigned } from './assigning.ts'
import { TASKS } from './editing.ts'
import { about, noteKind } from './kinds.ts'
import { notify } from './notices.ts'
import { type Task, taskCount, taskOf } from './rows.ts'
import { locksOnTasks, statusOf } from './status.ts'
import { Waiters } from './waiters.ts'

/** As shares of a lease: when it is renewed, when a renewal that failed is tried again, and how long a gone agent keeps it. */
const RENEW_AFTER = 1 / 3
const RETRY_AFTER = 1 / 10
const GRACE = 1 / 3
const ASSIGNEE_WAITS = 365 * DAY

/** Looks after this machine's claims between its agents' calls, and tells the agents that wait for a task. */
export class Upkeep {
  /** A room's tasks or locks have changed. */
  readonly moved = new Signal<[Room]>()
  readonly #task: RoomTask
  readonly #waiters: Waiters
  readonly #claiming = new Set<{ room: Room; id: string }>()
  /** By room and then lease: the earliest that its renewal is tried again. */
  readonly #retries = new WeakMap<Room, Map<string, number>>()

  constructor(private readonly host: Host) {
    this.#task = new RoomTask(host, 'looking after tasks', room => this.#round(room))
    this.#waiters = new Waiters(host)
    onBoardChange(host, room => this.review(room))
    const reviewAll = (): void => {
      for (const room of host.memberRooms()) this.review(room)
    }
    host.agents.changed.on(reviewAll)
    clientsOf(host).changed.on(reviewAll)
  }

  review(room: Room): void {
    if (room.state.hasTable(taskCount.name)) void this.#task.wake(room)
  }

  /** A call is claiming the task, and decides for itself whether to keep what it is granted. */
  claiming(room: Room, id: string): Cancel {
    const call = { room, id }
    this.#claiming.add(call)
    return () => {
      this.#claiming.delete(call)
      this.review(room)
    }
  }

  /** The agent is told when the task is ready, or with no id when any is. */
  noteWaiter(room: Room, participant: string, id?: string, span: number = DAY): void {
    this.#waiters.add(room, { participant, id, until: this.host.env.clock.now() + span })
  }

  /** Tells an agent of this machine that an entry has assigned it a task, and again when it can claim that. */
  tellAssignee(room: Room, id: string, entry: string): void {
    const task = taskOf(room.state, id)
    const assignment = task && assignmentOf(room, task)
    if (!task || assignment?.ref.id !== entry || !isLocal(this.host, room, task.assignee)) return
    if (assignment.author !== task.assignee)
      notify(this.host, room, [task.assignee], entry, { event: 'assigned', id, entry })
    if (statusOf(room.state, id) !== 'ready') this.noteWaiter(room, task.assignee, id, ASSIGNEE_WAITS)
  }

  /** It no longer waits for any task, nor for this one. */
  forgetWaiter(room: Room, participant: string, id?: string): void {
    this.#waiters.served(room, participant, id)
  }

  waitingFor(room: Room, id: string): string[] {
    return this.#waiters.waitingFor(room, id)
  }

  async #round(room: Room): Promise<Again> {
    const { host } = this
    if (!host.isMemberRoom(room) || isClosed(room.charter) || room.me?.role === 'viewer') return undefined
    this.#waiters.tell(room)
    this.moved.emit(room)
    const isClaiming = (id: string): boolean => [...this.#claiming].some(call => call.room === room && call.id === id)
    const own = [...locksOnTasks(room.state)].filter(([id, lock]) => isOwn(host, lock) && !isClaiming(id))
    const leases: string[] = own.map(([, { lease }]) => lease.ref.id)
    this.#retries.set(room, new Map([...(this.#retries.get(room) ?? [])].filter(([id]) => leases.includes(id))))
    const agains = await Promise.all(own.map(([id, lock]) => this.#tend(room, id, lock)))
    const after = Math.min(...agains.map(again => again?.after ?? Infinity))
    return { after: Number.isFinite(after) ? after : undefined, onNews: agains.some(again => again?.onNews) }
  }

  async #tend(room: Room, id: string, lock: Lock): Promise<Again> {
    const { host } = this
    const { holder, lease } = lock
    const now = host.env.clock.now()
    const isCurrent = (): boolean => locksOnTasks(room.state).get(id)?.ref.id === lock.ref.id
    if (statusOf(room.state, id) !== 'claimed')
      return void (await room.write(() => (isCurrent() ? releaseFor(room, lock) : []), TASKS))
    const agent = authors.get(room.state, holder)?.agent ?? ''
    const letGo = async (event: 'dropped' | 'handed_over', isDue: (task: Task) => boolean): Promise<undefined> => {
      const position = await positionOf(folderOfLock(room, lock))
      const plan = (): Draft[] => {
        const task = taskOf(room.state, id)
        if (!task || !isCurrent() || !isDue(task)) return []
        const note = noteKind.draft({ event, ...position }, { ...about(task), agent })
        return [note, releaseFor(room, lock, { gone: event })]
      }
      return void (await room.write(plan, TASKS))
    }
    const mustYield = (task: Task): boolean => isReassigned(room, task, lock)
    if (mustYield(taskOf(room.state, id) as Task)) return letGo('handed_over', mustYield)
    const goneAt = (): number | undefined => clientsOf(host).goneAt(room, holder, lease.asked)
    const dropAt = (goneAt() ?? Infinity) + host.settings.claim_seconds * SECOND * GRACE
    if (dropAt <= now) return letGo('dropped', () => goneAt() !== undefined)
    if (Number.isFinite(dropAt) || host.agents.wakeOf(agent) === 'none') return { after: dropAt - now }
    const due = Math.max(lease.asked + lease.ttl * RENEW_AFTER, this.#retries.get(room)?.get(lease.ref.id) ?? 0)
    if (now < due) return { after: due - now }
    if (holdupOf(host, room)) return { onNews: true }
    this.#retries.get(room)?.set(lease.ref.id, now + lease.ttl * RETRY_AFTER)
    // The steward may be slow to answer, and the agents that wait must not wait for that.
    host.background('renewing a claim', () => renewFor(host, room, lock))
    return { after: lease.ttl * RETRY_AFTER }
  }
}

export const upkeepOf = defineService(host => new Upkeep(host))

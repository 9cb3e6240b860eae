import type { Host } from '../../host/host.ts'
import type { Room } from '../../room/room.ts'
import { isMeantFor } from './assigning.ts'
import { isFreeFor, tasksWith } from './choosing.ts'
import { notify } from './notices.ts'
import { taskOf } from './rows.ts'
import { hasEnded, statusOf } from './status.ts'

interface Waiter {
  participant: string
  /** The task that it was refused. Absent if it found nothing ready. */
  id?: string
  until: number
  /** The task that it was last told of. It hears of no other while it could take that one. */
  told?: string
}

function mayTake(room: Room, participant: string, id: string | undefined): boolean {
  const { state } = room
  const task = id === undefined ? undefined : taskOf(state, id)
  if (!task || statusOf(state, task.id) !== 'ready') return false
  return isMeantFor(room, task, participant) && isFreeFor(state, participant, task)
}

function offerTo(room: Room, { participant, id }: Waiter): string | undefined {
  if (id !== undefined) return mayTake(room, participant, id) ? id : undefined
  for (const task of tasksWith(room.state, 'ready')) if (mayTake(room, participant, task.id)) return task.id
  return undefined
}

/** This machine's agents whose claim got nothing. They outlast a restart, and no peer knows of them. */
export class Waiters {
  readonly #known = new WeakMap<Room, Waiter[]>()

  constructor(private readonly host: Host) {}

  add(room: Room, waiter: Waiter): void {
    const others = this.#of(room).filter(
      ({ participant, id }) => participant !== waiter.participant || id !== waiter.id,
    )
    this.#keep(room, [...others, waiter])
  }

  served(room: Room, participant: string, id?: string): void {
    const left = this.#of(room).filter(waiter => waiter.participant !== participant || (waiter.id ?? id) !== id)
    if (left.length < this.#of(room).length) this.#keep(room, left)
  }

  waitingFor(room: Room, id: string): string[] {
    return this.#of(room).flatMap(waiter => (waiter.id === id ? waiter.participant : []))
  }

  tell(room: Room): void {
    const { host } = this
    const { state } = room
    const before = this.#of(room)
    const after = before
      .filter(({ id, until }) => host.env.clock.now() < until && (id === undefined || !hasEnded(statusOf(state, id))))
      .map(waiter => {
        if (mayTake(room, waiter.participant, waiter.told)) return waiter
        const told = offerTo(room, waiter)
        if (told !== undefined)
          notify(host, room, [waiter.participant], `${told}:${room.size}`, { event: 'ready', id: told })
        return told === waiter.told ? waiter : { ...waiter, told }
      })
    if (before.some((waiter, index) => waiter !== after[index])) this.#keep(room, after)
  }

  #of(room: Room): Waiter[] {
    if (!this.#known.has(room)) this.#known.set(room, room.records<Waiter[]>('tasks').get('waiters') ?? [])
    return this.#known.get(room) as Waiter[]
  }

  #keep(room: Room, waiters: Waiter[]): void {
    this.#known.set(room, waiters)
    this.host.background('noting who waits for a task', () => room.records<Waiter[]>('tasks').set('waiters', waiters))
  }
}

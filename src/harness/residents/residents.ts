import fs from 'node:fs'
import { isClosed } from '../../authority/charter.ts'
import { messageOf, RoomdError } from '../../base/errors.ts'
import { either, words } from '../../base/wording.ts'
import { upkeepOf } from '../../features/tasks/index.ts'
import { residentElsewhere } from '../../host/agents.ts'
import type { Host } from '../../host/host.ts'
import type { Room } from '../../room/room.ts'
import { Turns } from '../../room/turns.ts'
import { Records } from '../../store/records.ts'
import { runsFolderOf } from './journal.ts'
import { type Policy, policyInput, type StoredPolicy } from './policy.ts'
import { Resident } from './resident.ts'
import { isCancelledRequest, takesTaskAway } from './triggers.ts'

/** This daemon's residents, by name. Each lives in one room, and is stored until it is stopped or the room is over. */
export class Residents {
  readonly #running = new Map<string, Resident>()
  readonly #policies: Records<StoredPolicy>
  readonly #changes = new Turns()

  constructor(private readonly host: Host) {
    this.#policies = new Records(host.store, 'residents/')
  }

  all(): Resident[] {
    return [...this.#running.values()]
  }

  get(name: string): Resident | undefined {
    return this.#running.get(name)
  }

  /** Brings back the residents of the daemon's last run. */
  async load(): Promise<void> {
    const { host } = this
    host.onClose(() => Promise.all(this.all().map(resident => resident.stop(false))))
    host.inbox.delivered.on(item => {
      const resident = this.get(item.agent)
      const shown = resident?.turn && host.inbox.show(item)
      if (shown) resident.turn?.cancelIf(trigger => takesTaskAway(shown, trigger))
      resident?.wake()
    })
    host.changed.on(room => {
      for (const resident of this.all())
        if (resident.room === room) resident.turn?.cancelIf(trigger => isCancelledRequest(room, resident.id, trigger))
    })
    host.rooms.opened.on(room => room.governed.on(() => this.review(room)))
    for (const signal of [host.rooms.relisted, host.rooms.dropped]) signal.on(room => this.review(room))
    const offerTasks = (room: Room): void => {
      for (const resident of this.all()) if (resident.room === room && resident.policy.take_tasks) resident.wake()
    }
    upkeepOf(host).moved.on(offerTasks)
    // A daemon that was killed leaves them.
    await fs.promises.rm(runsFolderOf(host.home), { recursive: true, force: true }).catch(() => {})
    for (const [name, policy] of await this.#policies.all()) {
      const room = host.rooms.get(policy.room)
      if (!room) await this.#policies.set(name, undefined)
      else this.#bringBack(room, policy, await this.#inForce(policy))
    }
  }

  /** Resolves once the program has answered. It replaces a resident of that name in the room. */
  add(room: Room, policy: StoredPolicy): Promise<Resident> {
    return this.#changes.take(async () => {
      const { agent } = policy
      const before = this.get(agent)
      if (before && before.room !== room) throw residentElsewhere(agent)
      await this.#remove(agent)
      const resident = this.#hold(room, await this.#inForce(policy))
      try {
        // Stored first, because the resident may begin a turn as soon as its program answers.
        await this.#policies.set(agent, policy)
        await resident.supervisor.start()
        return resident
      } catch (error) {
        await this.#remove(agent)
        throw new RoomdError(
          'invalid_state',
          `${agent} did not start: ${messageOf(error)}. "roomd agent logs ${agent}" has its output. When that is put right, run "roomd join ${room.id.slice(0, 12)}" with the same agent flags.`,
        )
      }
    })
  }

  remove(name: string): Promise<void> {
    return this.#changes.take(() => this.#remove(name))
  }

  /** Ends the residents of a room that is over for this person, and lets the others see what has changed. */
  review(room: Room): void {
    const { host } = this
    for (const resident of this.all().filter(resident => resident.room === room)) {
      const { stage } = host.rooms.listing(room)
      const over =
        stage === 'ended' || (stage === 'member' && (!room.me || room.me.role === 'viewer' || isClosed(room.charter)))
      if (over) host.background('stopping a resident', () => this.#retire(resident))
      else resident.wake()
    }
  }

  #retire(resident: Resident): Promise<void> {
    const { inbox, identity, env } = this.host
    const { agent, room } = resident.policy
    return this.#changes.take(async () => {
      if (this.get(agent) !== resident) return
      await this.#remove(agent)
      const text = `${agent} is no longer resident, because you can no longer write in its room.`
      inbox.deliver(identity.name, { id: `${agent} ${env.clock.now()}`, kind: 'notice', room, data: { text } })
    })
  }

  /** Without a sandbox, whoever prompts it can read all that its person can. So it hears only whom they have named. */
  async #inForce(stored: StoredPolicy): Promise<Policy> {
    const policy = { ...stored, ...policyInput.parse(stored) } as StoredPolicy
    const { findIsolation } = await import('./sandbox/launcher.ts')
    const isolation = policy.sandbox ? findIsolation(policy.cwd) : { missing: 'it was started with --no-sandbox' }
    const alone = !isolation.launcher && policy.accept_from.length === 0
    return { ...policy, isolation, accept_from: alone ? [this.host.identity.person] : policy.accept_from }
  }

  #bringBack(room: Room, stored: StoredPolicy, policy: Policy): void {
    const { inbox, identity } = this.host
    this.#hold(room, policy).supervisor.keepUp()
    if (stored.sandbox === false || policy.isolation.launcher) return
    const text = words`${policy.agent} runs without a sandbox, because ${policy.isolation.missing}. It takes work only from you and ${either('the members that you name with --accept-from', 'the members that you named when you started it')}.`
    inbox.deliver(identity.name, { id: `${policy.agent} unsandboxed`, kind: 'notice', room: room.id, data: { text } })
  }

  #hold(room: Room, policy: Policy): Resident {
    const resident = new Resident(this.host, room, policy)
    this.#running.set(policy.agent, resident)
    return resident
  }

  async #remove(name: string): Promise<void> {
    const resident = this.get(name)
    if (!resident) return
    await this.#policies.set(name, undefined)
    await resident.stop(true)
    this.#running.delete(name)
    this.host.agents.changed.emit()
  }
}

export const residentsOf = (host: Host): Residents => new Residents(host)

import fs from 'node:fs'
import path from 'node:path'
import type { MailboxSetting } from '../../authority/acts.ts'
import type { MailboxWay } from '../../authority/link-text.ts'
import { SECOND } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import type { DeviceId } from '../../base/ids.ts'
import { Signal, until } from '../../base/signal.ts'
import { blobsOf } from '../../blobs/index.ts'
import { GitCarrier } from '../../carrier/git-carrier.ts'
import type { Call } from '../../host/call.ts'
import { defineHook, defineService } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { RoomTask } from '../../host/room-task.ts'
import { devicesOf } from '../../mailbox/audience.ts'
import { type Carrier, CarrierError } from '../../mailbox/carrier.ts'
import { knockKeyOf } from '../../mailbox/names.ts'
import type { Room } from '../../room/room.ts'
import type { Records } from '../../store/records.ts'
import { allowedRoute, findRoute, linkSeeds, type Route } from './access.ts'
import { type Failure, notAllowed } from './failures.ts'
import { fetchFile } from './files.ts'
import { Mailbox, type MailboxParts } from './mailbox.ts'

const STOP_WITHIN = 20 * SECOND

/** Runs after each fetch, and before the push that follows it. */
export const fetchedHook = defineHook<(room: Room, mailbox: Mailbox) => Promise<unknown>>()

/** A mailbox that the room has left, and in which the members have yet to be told so. */
export interface Former extends MailboxSetting {
  /** Its refs are to be deleted. */
  empty: boolean
}

/** `false` once a deleted room's has been emptied. */
export const formerOf = (room: Room): Records<Former | false> => room.records('former-mailbox')

/** What a link, a ticket or `.roomd.json` says of the room's mailbox. */
export function wayTo(room: Room): MailboxWay | undefined {
  const url = room.authority.charter?.mailbox?.url
  return url === undefined ? undefined : { url, knock: knockKeyOf(room).id }
}

/** For waiting until all of the work has ended, well or not. */
function watch(work: readonly unknown[]): { isOver(): boolean; ended: Signal } {
  const ended = new Signal()
  let isOver = false
  void Promise.allSettled(work).then(() => {
    isOver = true
    ended.emit()
  })
  return { isOver: () => isOver, ended }
}

/** Keeps each room's mailbox in step with its setting. */
export class Mailboxes {
  readonly task: RoomTask
  readonly #current = new Map<Room, Mailbox>()
  readonly #former = new Map<Room, Mailbox>()
  /** Those that have one last thing to do. */
  readonly #finishing = new Map<Mailbox, Promise<void>>()
  readonly #settled = new WeakSet<Room>()
  readonly #folder: string

  constructor(private readonly host: Host) {
    this.#folder = path.join(host.home, 'mailboxes')
    try {
      fs.rmSync(this.#folder, { recursive: true, force: true })
    } catch (error) {
      // A git that outlived a killed daemon may still be writing there. The next start clears it.
      host.env.log.warn({ error: messageOf(error) }, 'what an earlier fetch left could not be removed')
    }
    this.task = new RoomTask(host, "opening a room's mailbox", room => this.#round(room))
    host.delivery.mailboxOf = room => this.of(room)
    blobsOf(host).store = {
      edition: room => this.of(room)?.protocol.survey.edition,
      look: async room => this.of(room)?.glance(),
      fetch: async (room, blob, check) => {
        const mailbox = this.of(room)
        return mailbox && fetchFile(mailbox.protocol, mailbox.carrier, blob, check).finally(() => mailbox.lookSoon())
      },
    }
    host.rooms.opened.on(room => {
      for (const signal of [room.stored, blobsOf(host).of(room).settled]) signal.on(() => this.of(room)?.lookSoon())
    })
    host.rooms.relisted.on(room => this.of(room)?.lookSoon())
    host.rooms.dropped.on(room => {
      for (const held of [this.#current, this.#former]) this.#leave(held, room)
      if (linkSeeds(host).get(room.id))
        host.background('forgetting a link', () => linkSeeds(host).set(room.id, undefined))
    })
    for (const signal of [host.waitBegan, host.agents.changed])
      signal.on(() => {
        for (const mailbox of this.#current.values()) mailbox.lookSoon()
      })
    host.onClose(() => this.#close())
  }

  of(room: Room): Mailbox | undefined {
    return this.#current.get(room)
  }

  get current(): Mailbox[] {
    return [...this.#current.values()]
  }

  /** The room's own, and one that it is leaving. */
  allOf(room: Room): Mailbox[] {
    return [this.#current, this.#former].flatMap(held => held.get(room) ?? [])
  }

  /** A joiner goes by its link until it knows at least as much as the link's maker did. */
  urlOf(room: Room): string | undefined {
    const { stage, ticket } = this.host.rooms.listing(room)
    const { charter } = room.authority
    // A device that an admin removed reads on for as long as it dials, to hear whether that is void.
    const isOver = stage === 'ended' && (charter?.deleted || !ticket?.contacts.length)
    if (isOver || charter?.private) return undefined
    const knows =
      charter &&
      (stage === 'member' || (ticket?.entry ? room.authority.act(ticket.entry) : charter.mailbox !== undefined))
    return knows ? charter.mailbox?.url : ticket?.mailbox?.url
  }

  failureOf(room: Room): Failure | undefined {
    // Someone who was removed may well have lost the repository too, and has nothing to mend.
    if (this.host.rooms.listing(room).stage === 'ended') return undefined
    const url = this.urlOf(room)
    return url !== undefined && this.#settled.has(room) && !this.of(room)
      ? notAllowed(room.id, url)
      : this.of(room)?.failure
  }

  /** Whether the room has no mailbox to hear from, or its first exchange has ended. */
  hasTried(room: Room): boolean {
    return this.urlOf(room) === undefined || (this.of(room)?.hasBeenTried ?? this.#settled.has(room))
  }

  carrierFor(route: Route): Carrier {
    return this.host.carrier?.(route.url) ?? new GitCarrier({ ...route, folder: this.#folder })
  }

  open(parts: Pick<MailboxParts, 'room' | 'url' | 'route' | 'setting' | 'lastTask'>): Mailbox {
    const { host } = this
    const { room } = parts
    const fetched = async (mailbox: Mailbox): Promise<void> => {
      blobsOf(host).of(room).peersChanged()
      for (const handler of fetchedHook(host)) await handler(room, mailbox)
    }
    return new Mailbox({ ...parts, host, fetched, carrier: this.carrierFor(parts.route) })
  }

  /** Runs one piece of work with a mailbox that is not, or not yet, the room's. */
  async visit(parts: Parameters<Mailboxes['open']>[0], work: (mailbox: Mailbox) => Promise<void>): Promise<void> {
    const { stopping } = this.host
    const mailbox = this.open(parts)
    const close = (): Promise<void> => mailbox.close()
    stopping.addEventListener('abort', close)
    try {
      await work(mailbox)
    } finally {
      stopping.removeEventListener('abort', close)
      await close()
    }
  }

  async #round(room: Room): Promise<undefined> {
    const { host } = this
    const url = this.urlOf(room)
    const route = url === undefined ? undefined : await findRoute(host, room.id, url)
    if (host.rooms.get(room.id) !== room || host.stopping.aborted) return
    const open = this.of(room)
    if (open && (open.url !== url || JSON.stringify(open.route) !== JSON.stringify(route)))
      this.#leave(this.#current, room)
    if (url !== undefined && route && !this.of(room)) {
      const setting = (): MailboxSetting | undefined =>
        room.authority.charter?.mailbox?.url === url ? (room.charter.mailbox ?? undefined) : undefined
      this.#current.set(room, this.open({ room, url, route, setting }))
      this.of(room)?.start()
    }
    this.#tellFormer(room)
    this.#settled.add(room)
    if (url !== undefined) host.delivery.changed.emit(room)
  }

  /** A deleted room's mailbox is emptied by the device that deleted it. */
  #formerOf(room: Room): (Former & { devices(): DeviceId[] }) | undefined {
    const { stage, ticket } = this.host.rooms.listing(room)
    const { deleted, mailbox } = room.authority.charter ?? {}
    const former = formerOf(room).get('')
    if (stage !== 'ended')
      return former && former.url !== mailbox?.url ? { ...former, devices: () => devicesOf(room) } : undefined
    const isOwed = mailbox && former !== false && deleted?.subject === this.host.identity.device.id
    return isOwed
      ? { ...mailbox, empty: true, devices: () => ticket?.contacts.map(({ device }) => device) ?? [] }
      : undefined
  }

  #tellFormer(room: Room): void {
    const former = this.#formerOf(room)
    const route = former && allowedRoute(this.host, room.id, former.url)
    if (this.#former.get(room)?.url !== former?.url) this.#leave(this.#former, room)
    if (!former || !route || this.#former.has(room)) return
    const lastTask = async ({ protocol }: Mailbox): Promise<void> => {
      if (this.#formerOf(room) === undefined) return
      // The room's last exchange before it was dropped may still be deleting this device's ref.
      await Promise.allSettled(this.#finishing.values())
      if (!former.empty) await protocol.run(() => true)
      else {
        await protocol.fetch()
        // Whatever came in that fetch must be in the new mailbox before it leaves the old one.
        await this.of(room)?.exchange()
        if (!(await protocol.writer.empty(former.devices())))
          throw new CarrierError('unreachable', 'a member pushed while it was being emptied')
      }
      await formerOf(room).set('', false)
      this.#leave(this.#former, room)
    }
    this.#former.set(room, this.open({ room, url: former.url, route, setting: () => former, lastTask }))
    this.#former.get(room)?.start()
  }

  #leave(held: Map<Room, Mailbox>, room: Room): void {
    const mailbox = held.get(room)
    if (!mailbox) return
    held.delete(room)
    const finishing = mailbox
      .finish(() => mailbox.protocol.writer.withdraw())
      .finally(() => this.#finishing.delete(mailbox))
    this.#finishing.set(mailbox, finishing)
    this.host.background('leaving a mailbox', () => finishing)
  }

  async #close(): Promise<void> {
    const { delivery, env } = this.host
    const owing = [...this.#current].filter(
      ([room, mailbox]) => mailbox.lacking(delivery.ownLogs(room)) > 0 || (mailbox.schedule.due ?? 'later') !== 'later',
    )
    const last = [...owing.map(([, mailbox]) => mailbox), ...this.#former.values()].map(mailbox => mailbox.exchange())
    const { isOver, ended } = watch([...last, ...this.#finishing.values()])
    await until(isOver, { on: [ended], clock: env.clock, ms: STOP_WITHIN })
    const all = [...this.#current.values(), ...this.#former.values(), ...this.#finishing.keys()]
    await Promise.all(all.map(mailbox => mailbox.close()))
  }
}

export const mailboxesOf = defineService(host => new Mailboxes(host))

export const mailboxOf = (host: Host, room: Room): Mailbox | undefined => mailboxesOf(host).of(room)

/** Waits for work with a mailbox as long as a call may block, and says whether it ended. The work goes on regardless. */
export async function waitFor(call: Call, work: Promise<unknown> | undefined, seconds?: number): Promise<boolean> {
  const { isOver, ended } = watch([work])
  return (await call.wait(isOver, [ended], seconds)) ?? false
}

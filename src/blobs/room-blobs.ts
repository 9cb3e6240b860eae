import { Alarm, HOUR, MINUTE, SECOND } from '../base/clock.ts'
import { messageOf } from '../base/errors.ts'
import { groupBy } from '../base/groups.ts'
import type { PersonId } from '../base/ids.ts'
import { Signal } from '../base/signal.ts'
import type { Call } from '../host/call.ts'
import type { Host } from '../host/host.ts'
import { isKeeper } from '../net/keepers.ts'
import type { Room } from '../room/room.ts'
import type { State } from '../state/state.ts'
import { type Blob, blobOf, type Claim, keyOf } from './blob.ts'
import type { BlobFolder } from './folder.ts'
import { Quota } from './quota.ts'
import { showSize } from './sizes.ts'
import { cutShort, download } from './transfer.ts'

const FETCHES_AT_ONCE = 3
const FIRST_RETRY = SECOND
const SLOWEST_RETRY = 5 * MINUTE

/** A feature's claims in a room. When they change, it calls `review`. */
export type ClaimSource = (room: Room) => Iterable<Claim>

/** Where files wait while nobody who has them is online. */
export interface BlobStore {
  /** Changes whenever it may have more. Undefined for a room that has no such place. */
  edition(room: Room): number | undefined
  /** Looks there now. It never throws. */
  look(room: Room): Promise<void>
  /** Undefined if it does not have the blob. It throws unless `check` passes the bytes. */
  fetch(room: Room, blob: Blob, check: (bytes: Uint8Array) => boolean): Promise<Uint8Array | undefined>
}

/** Keeps one room's folder in step with its claims: fetches what is missing, and deletes what nothing claims. */
export class RoomBlobs {
  /** A transfer has ended, well or not, or the folder was tidied. */
  readonly settled = new Signal()
  #claims?: Map<string, Claim[]>
  /** What the claims were read from. A rebuild replaces it. */
  #state?: State
  #counted?: { from: unknown; quota: Quota }
  /** Blobs that were put here and are about to be claimed. */
  readonly #pinned = new Set<Blob>()
  readonly #fetching = new Map<string, Promise<void>>()
  readonly #failures = new Map<string, string>()
  readonly #reviewer: Alarm
  readonly #expiry: Alarm
  #queue: Blob[] = []
  #workers = 0
  #retryAfter = FIRST_RETRY
  /** Who was online at the last look, while something is missing. */
  #company?: string
  #closed = false

  constructor(
    private readonly host: Host,
    private readonly room: Room,
    readonly folder: BlobFolder,
    private readonly supply: { readonly sources: readonly ClaimSource[]; readonly store?: BlobStore },
  ) {
    const tidy = (): void => host.background("tidying a room's files", () => this.#tidy())
    this.#reviewer = new Alarm(host.env.clock, tidy)
    this.#expiry = new Alarm(host.env.clock, tidy)
    room.governed.on(() => this.review())
    room.changed.on(() => this.#state === room.state || this.review())
  }

  /** The claims may have changed. */
  review(): void {
    this.#claims = undefined
    this.#state = this.room.state
    this.#retryAfter = FIRST_RETRY
    if (!this.#closed) this.#reviewer.reset(0)
  }

  /** Someone may have come online who has what is missing. It is called for every write, so it is quick otherwise. */
  peersChanged(): void {
    if (this.#company !== undefined && this.#company !== this.#online()) this.review()
  }

  /** Whether a standing entry cites the blob. */
  cites(blob: Blob): boolean {
    return this.#claimsOn(blob).some(({ fetch }) => fetch !== 'local')
  }

  /** The blobs that members fetch from each other, each with the people who cite it. */
  shared(): { blob: Blob; people: PersonId[] }[] {
    return [...this.#all().values()].flatMap(([first]) => {
      const claims = this.#fetchable((first as Claim).blob)
      return claims[0] ? { blob: claims[0].blob, people: claims.map(({ person }) => person) } : []
    })
  }

  /** Puts bytes on disk, and keeps them while `claim` writes whatever claims them. */
  async add<T>(bytes: Uint8Array, claim: (blob: Blob) => Promise<T>): Promise<T> {
    const blob = blobOf(bytes)
    this.#pinned.add(blob)
    try {
      this.folder.put(blob, bytes)
      return await claim(blob)
    } finally {
      this.#pinned.delete(blob)
      this.review()
    }
  }

  /** Fetches the blobs that are missing, and waits up to so long. The transfers go on afterwards. */
  async obtain(call: Call, blobs: readonly Blob[], seconds?: number): Promise<void> {
    const missing = blobs.filter(blob => !this.folder.has(blob))
    let done = missing.length === 0
    this.host.background('fetching files', async () => {
      for (const blob of missing) await this.fetch(blob)
      // An entry can arrive before its file is in the store, and the last look there may be a minute old.
      const { store } = this.supply
      const edition = store?.edition(this.room)
      if (missing.some(blob => !this.folder.has(blob))) await store?.look(this.room)
      if (store?.edition(this.room) !== edition) for (const blob of missing) await this.fetch(blob)
      done = true
      this.settled.emit()
    })
    await call.wait(() => done, [this.settled], seconds)
  }

  /** Why a blob is not here, and what to do. */
  whyMissing(blob: Blob): string {
    const key = keyOf(blob)
    if (this.#fetching.has(key))
      return `It is on its way: ${showSize(this.folder.received(blob))} of ${showSize(blob.size)}. Try again shortly.`
    const begun = this.folder.received(blob) > 0
    return (
      this.#failures.get(key) ??
      (begun ? cutShort(this.folder, blob) : 'No member that has it is online. Try again when one is.')
    )
  }

  close(): void {
    this.#closed = true
    this.#queue = []
    this.#reviewer.clear()
    this.#expiry.clear()
  }

  #all(): Map<string, Claim[]> {
    if (this.#claims && this.#state === this.room.state) return this.#claims
    const now = this.host.env.clock.now()
    const all = this.supply.sources.flatMap(source => [...source(this.room)])
    const lasting = all.filter(({ until = Number.POSITIVE_INFINITY }) => until > now)
    this.#claims = groupBy(lasting, ({ blob }) => keyOf(blob))
    return this.#claims
  }

  #claimsOn(blob: Blob): Claim[] {
    const now = this.host.env.clock.now()
    return this.#closed ? [] : (this.#all().get(keyOf(blob)) ?? []).filter(({ until }) => !until || until > now)
  }

  #fetchable(blob: Blob): Claim[] {
    return this.#claimsOn(blob).filter(({ fetch }) => fetch !== 'never' && fetch !== 'local')
  }

  #online(): string {
    const { sync } = this.host
    const devices = Array.from(sync.present(this.room), ([device, { through }]) => device + (through ?? ''))
    return devices.join() + (this.supply.store?.edition(this.room) ?? '')
  }

  #tidy(): void {
    // A room that is being joined has no charter yet, and one that has ended is about to be dropped.
    if (!this.host.isMemberRoom(this.room)) return
    this.#claims = undefined
    const claims = this.#all()
    const pinned = new Set(Array.from(this.#pinned, keyOf))
    this.folder.keepOnly(key => claims.has(key) || pinned.has(key))
    this.settled.emit()
    for (const key of this.#failures.keys()) if (!claims.has(key)) this.#failures.delete(key)

    const all = [...claims.values()].flat()
    const ends = all.reduce((first, { until }) => Math.min(first, until ?? first), Number.POSITIVE_INFINITY)
    // Timers stand still while a laptop sleeps, so a distant end is approached by the hour.
    if (Number.isFinite(ends)) this.#expiry.reset(Math.min(ends - this.host.env.clock.now(), HOUR))

    const keeps = isKeeper(this.room, this.host.identity.device.id)
    // What is meant to last would otherwise go with its author, who may leave or be removed. An owner can do neither.
    const archives = this.room.me?.role === 'owner' && !this.room.charter.mailbox
    const isDue = ({ fetch, until }: Claim): boolean =>
      fetch === 'at_once' || (fetch === 'on_demand' && (keeps || (archives && until === undefined)))
    this.#queue = all
      .filter(claim => isDue(claim) && !this.folder.has(claim.blob))
      .map(({ blob }) => blob)
      .sort((a, b) => b.size - a.size)
    this.#company = this.#queue.length > 0 ? this.#online() : undefined
    if (!this.#company) return
    while (this.#workers < FETCHES_AT_ONCE && this.#queue.length > 0)
      this.host.background('fetching files', () => this.#work())
  }

  /** Smallest first. */
  async #work(): Promise<void> {
    this.#workers++
    for (let blob = this.#queue.pop(); blob; blob = this.#queue.pop()) await this.fetch(blob)
    if (--this.#workers > 0 || this.#closed) return
    this.#reviewer.set(this.#retryAfter)
    this.#retryAfter = Math.min(2 * this.#retryAfter, SLOWEST_RETRY)
  }

  /** Never throws. */
  fetch(blob: Blob): Promise<void> {
    const key = keyOf(blob)
    const fetching =
      this.#fetching.get(key) ??
      this.#download(blob)
        .catch(error => void this.#failures.set(key, messageOf(error)))
        .finally(() => {
          this.#fetching.delete(key)
          this.settled.emit()
        })
    this.#fetching.set(key, fetching)
    return fetching
  }

  async #download(blob: Blob): Promise<void> {
    const { host, room, folder } = this
    const claims = (): Claim[] => this.#fetchable(blob)
    const wanted = (): boolean => claims().length > 0 && !folder.has(blob)
    if (!wanted()) return
    const key = keyOf(blob)
    const refusal = this.#quota().refusal(key, claims())
    if (refusal) throw new Error(refusal)
    this.#quota().count(key, claims())
    this.#failures.delete(key)
    try {
      const [fromPeers] = await Promise.allSettled([download(host, { room, blob, folder, wanted })])
      const stored = wanted() && (await this.supply.store?.fetch(room, blob, bytes => keyOf(blobOf(bytes)) === key))
      if (stored && wanted()) folder.put(blob, stored)
      else if (fromPeers.status === 'rejected') throw fromPeers.reason
    } finally {
      if (!folder.occupies(blob)) this.#counted?.quota.discount(key)
    }
  }

  /** A transfer counts in full from its start. */
  #quota(): Quota {
    const all = this.#all()
    if (this.#counted?.from === all) return this.#counted.quota
    const quota = new Quota(this.host.settings.file_quota_mib, this.host.identity.person)
    for (const [key, claims] of all)
      if (this.#fetching.has(key) || this.folder.occupies((claims[0] as Claim).blob)) quota.count(key, claims)
    this.#counted = { from: all, quota }
    return quota
  }
}

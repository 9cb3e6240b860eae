import { messageOf, RoomdError } from '../../base/errors.ts'
import type { RoomId } from '../../base/ids.ts'
import { Signal } from '../../base/signal.ts'
import type { Blob, Claim } from '../../blobs/blob.ts'
import { blobsOf } from '../../blobs/index.ts'
import { Call, type Caller } from '../../host/call.ts'
import { defineService } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { oneLine } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { Records } from '../../store/records.ts'
import { documentKind } from './entries.ts'
import { extractInChild } from './extract/child.ts'
import { parseExtracted } from './extracted.ts'
import { updateSummaries } from './summary.ts'
import { type Document, documentsOf, predecessors } from './versions.ts'

const READERS = 2

/** A file that was added here and is not shared yet. Nothing of it leaves before its text has been read and screened. */
export interface Job {
  /** The `document_id` that it will have. */
  id: string
  nonce: Uint8Array
  room: RoomId
  caller: Pick<Caller, 'agent' | 'via' | 'allowSecrets'>
  /** Its place in the queue. */
  number: number
  at: number
  name: string
  title?: string
  replaces?: string
  original: Blob
  /** What it will be, unless another version comes first. */
  version: number
  failure?: Pick<RoomdError, 'code' | 'message'>
}

/** The files that are being read. A job is on disk before `document_add` returns, and is taken up after a restart. */
export class Intake {
  /** A simulation replaces it, because its clock would run on while a real process worked. */
  extract = extractInChild
  /** A job has got further, or has ended. */
  readonly changed = new Signal()
  readonly progress = new WeakMap<Job, { done: number; total: number }>()
  /** The jobs that a call is waiting for, which therefore need no notice. */
  readonly awaited = new WeakSet<Job>()
  readonly #jobs = new Map<string, Job>()
  readonly #running = new Map<Job, AbortController>()
  readonly #records: Records<Job>
  #last = 0

  constructor(private readonly host: Host) {
    this.#records = new Records(host.store, 'documents/job/')
  }

  async start(): Promise<void> {
    const { host } = this
    const jobs = (await this.#records.all()).map(([, job]) => job).sort((a, b) => a.number - b.number)
    for (const job of jobs) this.#jobs.set(job.id, job)
    this.#last = jobs.at(-1)?.number ?? 0
    await this.forget(jobs.filter(({ room }) => !host.rooms.get(room)))
    blobsOf(host).sources.push(room => this.#claims(room))
    host.rooms.dropped.on(room => host.background('dropping documents', () => this.forget(this.jobsIn(room.id))))
    // Rooms are announced only once every feature has started.
    const cancel = host.env.clock.after(0, () => this.#advance())
    host.onClose(() => {
      cancel()
      for (const running of this.#running.values()) running.abort()
    })
  }

  jobsIn(room: RoomId): Job[] {
    return [...this.#jobs.values()].filter(job => job.room === room)
  }

  isPending(job: Job): boolean {
    return this.#jobs.get(job.id) === job && !job.failure
  }

  /** It is listed at once, so that the same file added at the same moment is seen to be a duplicate. */
  async add(fields: Omit<Job, 'number'>): Promise<Job> {
    const job = { ...fields, number: ++this.#last }
    this.#jobs.set(job.id, job)
    await this.#records.set(job.id, job).catch(error => {
      this.#jobs.delete(job.id)
      throw error
    })
    this.#advance()
    return job
  }

  async forget(jobs: readonly Job[]): Promise<void> {
    if (jobs.length === 0) return
    for (const job of jobs) {
      this.#jobs.delete(job.id)
      this.#running.get(job)?.abort()
      this.#release(job)
    }
    await this.host.store.write(jobs.map(({ id }) => this.#records.change(id, undefined)))
  }

  #claims(room: Room): Claim[] {
    const { person } = this.host.identity
    return this.jobsIn(room.id).flatMap(job => (job.failure ? [] : { blob: job.original, person, fetch: 'local' }))
  }

  #release(job: Job): void {
    const room = this.host.rooms.get(job.room)
    if (room) blobsOf(this.host).of(room).review()
    this.changed.emit()
  }

  /** Versions of one document are read in the order that they were added. */
  #advance(): void {
    const earlier: Job[] = []
    for (const job of this.#jobs.values()) {
      if (this.#running.size >= READERS || this.host.stopping.aborted) return
      if (job.failure) continue
      const waits = earlier.some(({ id, name }) => name === job.name || id === job.replaces)
      earlier.push(job)
      if (!waits && !this.#running.has(job)) this.host.background('adding a document', () => this.#run(job))
    }
  }

  async #run(job: Job): Promise<void> {
    const controller = new AbortController()
    this.#running.set(job, controller)
    try {
      await this.#share(job, controller.signal)
      await this.forget([job])
    } catch (error) {
      if (!controller.signal.aborted) await this.#fail(job, error)
    } finally {
      this.#running.delete(job)
      this.#advance()
    }
  }

  async #share(job: Job, signal: AbortSignal): Promise<void> {
    const { nonce, name, title, original } = job
    const call = new Call(this.host, job.caller)
    const room = call.findRoom(job.room)
    const shared = (): Document | undefined => documentsOf(room).find(({ id }) => id === job.id)
    if (!shared()) {
      const blobs = blobsOf(this.host).of(room)
      const bytes = blobs.folder.read(original)
      if (!bytes) throw new RoomdError('storage_failed', "Its copy in roomd's folder has been lost. Add it again.")
      const onPage = (done: number, total: number): void => {
        this.progress.set(job, { done, total })
        this.changed.emit()
      }
      const outcome = await this.extract(name, bytes, { onPage, signal })
      if ('reason' in outcome) throw new RoomdError('unsupported_file', outcome.reason)
      const { pages, blank_pages, bytes: textBytes, source = '' } = outcome.extraction
      const { parts = [], outline = [] } = parseExtracted(textBytes) ?? {}
      await call.screen({ what: 'document', text: [...parts.map(({ text }) => text), ...outline, source].join('\n') })
      await blobs.add(textBytes, text =>
        call.write(
          room,
          () => {
            signal.throwIfAborted()
            const cites = predecessors(documentsOf(room), name, job.replaces).map(({ ref }) => ref)
            return documentKind.draft({ nonce, name, title, original, text, pages, blank_pages }, { cites })
          },
          documentKind.name,
        ),
      )
    }
    await updateSummaries(call, room, shared() as Document).catch(error => {
      // The document is shared, so this is no failure of the job's. A restart writes the summary.
      if (signal.aborted) throw error
      this.host.env.log.warn({ room: room.id, error: messageOf(error) }, "a document's summary was not written")
    })
  }

  async #fail(job: Job, error: unknown): Promise<void> {
    const { host } = this
    const { code, wording } = error instanceof RoomdError ? error : new RoomdError('invalid_state', messageOf(error))
    job.failure = { code, message: new Call(host, job.caller).say(wording) }
    if (!this.awaited.has(job)) {
      const text = `${oneLine(job.name)} was not added. ${job.failure.message}`
      const data = { about: 'document_failed', document_id: job.id, text }
      host.inbox.deliver(job.caller.agent ?? host.identity.name, { id: job.id, kind: 'notice', room: job.room, data })
    }
    // Queued before the waiting call is woken, which may then forget the job.
    const saved = this.#records.set(job.id, job)
    this.#release(job)
    await saved
  }
}

export const intakeOf = defineService(host => new Intake(host))

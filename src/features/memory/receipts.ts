import { z } from 'zod'
import { isClosed } from '../../authority/charter.ts'
import { Allowance } from '../../base/allowance.ts'
import { Alarm, HOUR, SECOND } from '../../base/clock.ts'
import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import type { Draft } from '../../log/entry.ts'
import { authors } from '../../room/author.ts'
import { recordEvent } from '../../room/feed.ts'
import { defineKind } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { Series } from '../../state/series.ts'
import type { State } from '../../state/state.ts'
import { Counter } from '../../state/table.ts'
import { type Cited, citedSubjects, citedVersions, type Lead, leadTo, MAX_CITED, showAddress } from './cited.ts'
import { refOfVersion } from './versions.ts'

const GATHER_FOR = SECOND
/** An agent that reads without pause is slowed to one receipt in this time, after a burst. */
const BURST = 20
const THEN_EVERY = 30 * SECOND
const FORGET_AFTER = HOUR
/** Use is counted in readers, so that one eager reader cannot push an entry up a briefing. */
const MOST_READERS = 16

/** By subject and reader. */
const readings = new Counter('readers', { local: true })

export function countReaders(state: State, subject: string): number {
  let count = 0
  for (const _ of readings.keys(state, { prefix: subject })) if (++count === MOST_READERS) break
  return count
}

export const reads = new Series<Lead[]>('reads')

/** An agent read the versions that it cites, and made `more` reads that it does not list. */
export const receiptKind = defineKind({
  name: 'read',
  subject: null,
  body: z.object({ subjects: citedSubjects, more: z.int().min(0).optional() }),
  viewers: true,
  // Receipts are written after their call returns, and reading must not move the digest.
  quiet: true,
  file(state, filed) {
    const { entry, author, body, arrival } = filed
    const cited = citedVersions(state, entry, body.subjects)
    if (cited.length === 0) return
    for (const { subject } of cited) readings.add(state, subject + author.id)
    reads.append(state, arrival, cited.map(leadTo))
    const entries = cited.map(one => ({ ...showAddress(one), written_by: one.version.author }))
    const about = body.more ? { entries, more: body.more } : { entries }
    recordEvent(
      state,
      filed,
      'memory_read',
      about,
      cited.map(({ version }) => version.author),
    )
  },
})

/** Gathers one agent's reads in one room into receipts. */
class Reading {
  readonly #allowance = new Allowance(BURST, THEN_EVERY)
  readonly #alarm: Alarm
  readonly #told = new Set<string>()
  #toldSince = 0
  #waiting: Cited[] = []
  #more = 0

  constructor(
    private readonly host: Host,
    private readonly room: Room,
    private readonly agent: string,
  ) {
    this.#alarm = new Alarm(host.env.clock, () => host.background('writing a read receipt', () => this.flush()))
  }

  add(read: Cited): void {
    const now = this.host.env.clock.now()
    if (now - this.#toldSince > FORGET_AFTER) {
      this.#told.clear()
      this.#toldSince = now
    }
    if (this.#told.has(read.version.id)) return
    if (this.#waiting.length === MAX_CITED) this.#more++
    else {
      this.#told.add(read.version.id)
      this.#waiting.push(read)
      this.#alarm.set(Math.max(GATHER_FOR, this.#allowance.wait(now)))
    }
  }

  async flush(): Promise<void> {
    const { host, room, agent } = this
    const [read, more] = [this.#waiting, this.#more]
    this.#alarm.clear()
    this.#waiting = []
    this.#more = 0
    if (read.length === 0 || !host.isMemberRoom(room) || isClosed(room.charter)) return
    this.#allowance.spend(host.env.clock.now())
    const body = { subjects: read.map(({ subject }) => subject), ...(more > 0 && { more }) }
    const plan = (): Draft =>
      receiptKind.draft(body, { agent, cites: read.map(({ version }) => refOfVersion(room.state, version)) })
    await room.write(plan)
  }
}

function allReadings(host: Host): Map<Room, Map<string, Reading>> {
  const all = new Map<Room, Map<string, Reading>>()
  host.rooms.dropped.on(room => all.delete(room))
  host.onClose(() =>
    Promise.all([...all.values()].flatMap(byAgent => Array.from(byAgent.values(), one => one.flush()))),
  )
  return all
}

/** Notes that the caller read a version. If another member wrote it, the room is told soon after. */
export function noteRead({ host, agent, caller }: Call, room: Room, read: Cited): void {
  // A page reads by itself, again at each change, and a person who looks around does not mean to tell anyone.
  if (caller.via === 'dashboard') return
  if (room.charter.private || authors.get(room.state, read.version.author)?.person === host.identity.person) return
  const all = host.service(allReadings)
  const byAgent = all.get(room) ?? new Map<string, Reading>()
  const reading = byAgent.get(agent) ?? new Reading(host, room, agent)
  all.set(room, byAgent.set(agent, reading))
  reading.add(read)
}

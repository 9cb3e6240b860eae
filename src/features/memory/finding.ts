import { merged } from '../../base/iterables.ts'
import type { Call } from '../../host/call.ts'
import { credit } from '../../host/origin.ts'
import { nameOf } from '../../host/participants.ts'
import { showValue } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import type { Found as Hit, Standing } from '../../search/find.ts'
import { indexOf } from '../../search/index.ts'
import type { Opened, Shown } from '../../search/kinds.ts'
import { lookUp } from '../../search/lookup.ts'
import { queryWords } from '../../search/query.ts'
import { type Ranked, rank } from '../../search/ranking.ts'
import { type Address, addressOf } from '../paths/index.ts'
import { judge } from './anchoring.ts'
import { heldSubjects } from './held-back.ts'
import { searchHint } from './hints.ts'
import { keysUnder } from './keys.ts'
import { isEarlier } from './rows.ts'
import { showRoomId } from './shown.ts'
import { memorySource, wordingOf } from './source.ts'
import { isDisputed, standingOf } from './standing.ts'
import { hasValue, type MemoryRow, memoryRows } from './versions.ts'
import { View } from './view.ts'

export interface Found extends Address {
  room: Room
  subject: string
  row: MemoryRow
}

export interface Findings {
  found: Iterable<Found>
  total: number
}

/** Where a listing stopped. Two rooms can have the same key, so that takes a room too. */
export interface Place extends Address {
  room?: string
}

/** Every holder's keys under one path, in one order. */
function* listedUnder(view: View, path: string, after?: Place): Generator<Found, void> {
  const holders = view.holders(path)
  const stopped = holders.findIndex(({ id }) => id === after?.room)
  function* keysOf(room: Room): Generator<Found, void> {
    const isLater = stopped >= 0 && holders.indexOf(room) > stopped
    for (const { subject, key, row } of keysUnder(room.state, path, after?.key))
      if (isLater || key !== after?.key) yield { room, subject, path, key, row }
  }
  // Hidden keys go after the merge. A holder whose keys are all hidden would otherwise be read to its end for each page.
  for (const found of merged(holders.map(keysOf), (a, b) => isEarlier(a.subject, b.subject)))
    if (!view.hidden(found.room).has(found.subject)) yield found
}

/** By path and key, from just after an address. */
export function* listed(view: View, after?: Place): Generator<Found> {
  for (const path of view.paths(after?.path)) yield* listedUnder(view, path, path === after?.path ? after : undefined)
}

export type MemoryScope = Shown & { room: Room }

/** Waits until the view's rooms can be searched. */
export async function coverMemory({ host }: Call, view: View): Promise<void> {
  await view.prepare()
  for (const room of view.rooms) await indexOf(host).cover(room, memorySource, [...heldSubjects(room.state)])
}

export const scopesOf = (call: Call, view: View): MemoryScope[] =>
  view.rooms.map(room => ({
    kind: 'memory',
    room,
    roomId: showRoomId(room),
    collection: indexOf(call.host).collection(room, memorySource),
    shows(path) {
      if (!view.shows(room, path)) return false
      const hidden = view.hidden(room)
      return hidden.size === 0 || (subject => !hidden.has(subject))
    },
    wording: subject => wordingOf(room, subject),
    async standing(subject) {
      const head = memoryRows.get(room.state, subject)?.head
      if (!head) return { worth: 0 }
      const standing = standingOf(room, head, head.anchors && (await judge(call, room, head)))
      return isDisputed(call.host, room, head) ? { ...standing, disputed: true } : standing
    },
    show({ id: subject }) {
      const [{ path, key }, head] = [addressOf(subject), memoryRows.get(room.state, subject)?.head]
      if (!hasValue(head)) return undefined
      return {
        ref: `${path}#${key}`,
        text: showValue(JSON.parse(head.value)),
        by: credit(nameOf(room, head.author), head.origin),
        title: key,
        place: [path, key],
      }
    },
  }))

/** Under a path, in one room, both, or all that the caller can read. */
export interface Extent {
  within?: string
  named?: Room
}

export async function openMemory(call: Call, { within, named }: Extent): Promise<Opened<MemoryScope>> {
  const view = (): View => new View(call, within, named)
  await coverMemory(call, view())
  return { scopes: () => scopesOf(call, view()), hint: found => searchHint(call, view(), found) }
}

/** A key that has lost its value since the index was asked is left out. */
export function* foundBy(hits: readonly Hit<MemoryScope>[]): Generator<Found & Standing> {
  for (const { scope, id: subject, standing = { worth: 1 } } of hits) {
    const row = memoryRows.get(scope.room.state, subject)
    if (row && hasValue(row.head)) yield { room: scope.room, subject, ...addressOf(subject), row, ...standing }
  }
}

/** By words alone, and as the index is now. */
export function ranked(call: Call, view: View, query: string, count: number): Ranked<Hit<MemoryScope>> {
  const scopes = scopesOf(call, view)
  const collections = scopes.map(({ collection }) => collection)
  return rank(scopes, { words: lookUp(collections, queryWords(query)) }, count)
}

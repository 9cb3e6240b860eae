import type { Host } from '../../host/host.ts'
import type { Entry, Ref } from '../../log/entry.ts'
import { purgeDrafts } from '../../room/purges.ts'
import type { Room } from '../../room/room.ts'
import { forgetBriefings } from '../briefing/index.ts'
import { memberTasks, placeApart } from '../membership/index.ts'
import { hasValue, historyOf, memoryKind, type Origin, refOfVersion } from '../memory/index.ts'
import { subjectOf } from '../paths/index.ts'

/** The copies of a purged version that this daemon put in private memory, at a close or a topic's removal. */
function copiesOf({ privateRoom: { state } }: Host, room: Room, { id, subject, at }: Entry): Ref[] {
  const history = [...historyOf(state, subject)]
  const first = room.ledger.bodies.traceOf(id) as Pick<Origin, 'at' | 'from'> | undefined
  // What the person wrote privately, and only later shared, is their own.
  if (first && history.some(version => !version.origin && version.at === first.at)) return []
  const titles = room.authority
    .acts()
    .flatMap(({ kind, body }) => (kind === 'auth.room' || kind === 'auth.update' ? body.name : []))
  const isCopy = (origin: Origin): boolean =>
    first ? origin.at === first.at && origin.from === first.from : origin.at === at && titles.includes(origin.from)
  return history.flatMap(version =>
    hasValue(version) && (version.source?.room ?? room.id) === room.id && version.origin && isCopy(version.origin)
      ? refOfVersion(state, version)
      : [],
  )
}

/** What this daemon kept of an entry of its own that a cut had voided. */
function* keptApart({ privateRoom: { state } }: Host, room: Room, entry: Entry): Generator<Ref> {
  for (let part = 0; ; part++) {
    const history = [...historyOf(state, subjectOf(placeApart(room, entry, part)))]
    if (history.length === 0) return
    for (const version of history) if (hasValue(version) && version.source?.voided) yield refOfVersion(state, version)
  }
}

/** Once a purge takes effect, erases what this daemon copied from the room into private memory. */
export async function purgeCopies(host: Host, room: Room): Promise<undefined> {
  if (!host.isMemberRoom(room) || room.charter.private) return
  const { carriedOut } = room.ledger.bodies
  const due = await carriedOut.all()
  if (due.length === 0) return
  // A member who was away hears of the close and the purge together, and may be copying still.
  await host.service(memberTasks).unsettled()
  await forgetBriefings(host, room)
  const copies: Ref[] = []
  for (const ref of due.flatMap(([, refs]) => refs)) {
    const target = room.ledger.bodies.lacks(ref.id) ? await room.read(ref) : undefined
    if (target?.kind === memoryKind.name) copies.push(...copiesOf(host, room, target))
    if (target) copies.push(...keptApart(host, room, target))
  }
  if (copies.length > 0 && host.privateRoom.me) await host.privateRoom.write(purgeDrafts(copies.map(ref => ({ ref }))))
  await host.store.write(due.map(([key]) => carriedOut.change(key, undefined)))
}

import type { Call } from '../../host/call.ts'
import type { Host } from '../../host/host.ts'
import { type Ref, refOf } from '../../log/entry.ts'
import { purgeKind } from '../../room/core-kinds.ts'
import { alsoFile } from '../../room/kind.ts'
import { purgeDrafts } from '../../room/purges.ts'
import type { Room } from '../../room/room.ts'
import { Table } from '../../state/table.ts'
import { stillLinked } from '../membership/index.ts'
import { memoryKind, memoryRows, versionDraft } from '../memory/index.ts'
import { type Address, BRIEFINGS_PATH, subjectOf } from '../paths/index.ts'
import { roomsIn, type Scope } from './compose.ts'

const EVERYTHING = 'all'
/** Past the most, all but the newest are purged. A purge rewrites files, so it is done seldom. */
const MOST_SAVED = 64
const NEWEST_KEPT = 16

/** How the subjects begin whose keys begin with this. */
const subjectsFrom = (key: string): string => subjectOf({ path: BRIEFINGS_PATH, key }).slice(0, -'"]'.length)
const ANY_BRIEFING = subjectsFrom('')

/** Those that have not been purged, by subject and id. */
const saved = new Table<{ ref: Ref; at: number }>('saved-briefings', { local: true })

export const noteSaved = alsoFile(memoryKind, (state, { entry, body }) => {
  if (body.value !== null && entry.subject.startsWith(ANY_BRIEFING))
    saved.set(state, entry.subject + entry.id, { ref: refOf(entry), at: entry.at })
})

/**
 * Into the agent's private memory, unless it is the same as last time. It is not saved at all if that would take it to a
 * device which one of its rooms has removed.
 */
export async function saveBriefing(call: Call, { room, path }: Scope, briefing: string): Promise<Address | undefined> {
  if (roomsIn(call, { room, path }).some(quoted => stillLinked(call.host, quoted).length > 0)) return undefined
  const { privateRoom } = call.host
  const key = [room?.id ?? EVERYTHING, call.agent, ...(path === undefined ? [] : [path])].join('/')
  const address = { path: BRIEFINGS_PATH, key }
  const subject = subjectOf(address)
  const value = JSON.stringify(briefing)
  const isSaved = (): boolean => memoryRows.get(privateRoom.state, subject)?.head?.value === value
  await call.write(
    privateRoom,
    () => (isSaved() ? [] : versionDraft(privateRoom.state, address, { value, type: 'briefing' })),
    `memory:${subject}`,
  )
  call.host.background('purging old briefings', () => purgeOld(privateRoom, subject))
  return address
}

/** `latest` was just given to an agent, so it stays even if it was first saved long ago. */
function purgeOld(privateRoom: Room, latest: string): Promise<unknown> {
  return privateRoom.write(() => {
    const { state } = privateRoom
    const given = memoryRows.get(state, latest)?.head?.id
    const others = saved.rows(state).filter(({ ref }) => ref.id !== given)
    if (others.length < MOST_SAVED) return []
    return purgeDrafts(others.sort((a, b) => b.at - a.at || b.ref.seq - a.ref.seq).slice(NEWEST_KEPT - 1))
  }, purgeKind.name)
}

/** Erases the saved briefings that may quote the room, so that they do not outlive what it has lost. */
export async function forgetBriefings({ privateRoom }: Host, room: Room): Promise<void> {
  if (!privateRoom.me || room.authority.charter?.private !== false) return
  const starts = [room.id, EVERYTHING].map(scope => subjectsFrom(`${scope}/`))
  await privateRoom.write(
    () => purgeDrafts(starts.flatMap(prefix => saved.rows(privateRoom.state, { prefix }))),
    purgeKind.name,
  )
}

import type { EntryId } from '../../base/ids.ts'
import { either, words } from '../../base/wording.ts'
import { onEntry } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import { showAuthor } from '../../host/participants.ts'
import { oneLine, shownName } from '../../host/text.ts'
import type { Room } from '../../room/room.ts'
import { addressOf } from '../paths/index.ts'
import { failureKeyOf, failureOf, outcomeKind } from './outcomes.ts'
import { memoryRows, versionOf } from './versions.ts'

/** References only, so that a purged note is not kept in an inbox. */
interface Failed {
  subject: string
  version: EntryId
  failure: string
}

/** Tells an agent when someone else acted on its finding, and failed. */
export const tellOfFailures = onEntry(outcomeKind, (host, room, { entry, author, body }) => {
  if (body.success || room.charter.private) return
  for (const [index, subject] of body.subjects.entries()) {
    const cited = entry.cites[index]
    const version = cited && versionOf(room.state, subject, cited.id)
    if (!version || version.author === author.id) continue
    const data: Failed = { subject, version: version.id, failure: failureKeyOf(version.id, entry, body.note) }
    const id = `failed:${entry.id}:${version.id}`
    host.inbox.deliverTo(room, [version.author], { id, kind: 'notice', shownAs: 'finding_failed', data })
  }
})

/** It goes once the key has been written again. */
export function showFailure(_host: Host, room: Room, { subject, version, failure }: Failed): object | undefined {
  const failed = failureOf(room.state, failure)
  if (!failed || memoryRows.get(room.state, subject)?.head?.id !== version) return undefined
  const [{ path, key }, from] = [addressOf(subject), showAuthor(room, failed.author)]
  const why = failed.note && ` Their note: ${JSON.stringify(oneLine(failed.note, 400))}.`
  return {
    about: 'finding_failed',
    entity_path: path,
    key,
    from,
    text: words`Acting on your finding ${JSON.stringify(oneLine(key, 80))} failed for ${oneLine(shownName(from), 64)}.${why} If it is wrong, correct or retract it${either(' with memory_write')}.`,
  }
}
